"""The temperature and the ceiling, on generated tests whose truth is known."""

import numpy
import pytest
from scipy.special import softmax

from dcmn_plugin.audit.audited import audit
from dcmn_plugin.audit.ceiling import ceiling_of
from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.audit.scores import USUAL_FAULTS
from dcmn_plugin.data import Passage, Question


def audited(count, too_sure_by, wrong=0.1):
    draw, passages, readings = numpy.random.default_rng(0), [], []
    for at, logits in enumerate(draw.normal(0, 3, (count, 4))):
        key = (draw.choice(4, p=softmax(logits)) + (draw.random() < wrong) * draw.integers(1, 4)) % 4
        passages.append(Passage(f"Text {at}.", (Question("Who?", tuple("abcd"), int(key)),)))
        answer = {"index": int(logits.argmax()), "probabilities": softmax(logits * too_sure_by).tolist()}
        readings.append(
            Reading(answer | {"evidence": [], "warnings": [], "truncated": False, "passage_read": 1})
        )
    return audit(passages, readings)


def test_a_model_that_is_too_sure_gets_a_calibrated_ones_findings():
    calibrated, too_sure = audited(400, 1), audited(400, 8)
    assert calibrated[0].reading.temperature == pytest.approx(1, rel=0.2)
    assert too_sure[0].reading.temperature == pytest.approx(8, rel=0.25)
    assert sum(one.level != other.level for one, other in zip(calibrated, too_sure, strict=True)) < 25
    line = too_sure[0].to_json()
    assert (
        line["probabilities"]
        == too_sure[0].given["probabilities"]
        != too_sure[0].reading.answer["probabilities"]
    )


def test_wrong_keys_in_a_short_test_are_not_blamed_on_the_model():
    assert audited(25, 1, wrong=0.2)[0].reading.temperature == 1


def test_a_few_keys_move_no_temperature():
    assert audited(10, 8)[0].reading.temperature == 1


@pytest.mark.parametrize("faulty", [0.02, 0.1, 0.3])
def test_the_ceiling_follows_the_share_of_faults(faulty):
    is_faulty = numpy.arange(500) < 500 * faulty
    odds = (
        numpy.exp(numpy.random.default_rng(0).normal(4 * is_faulty - 2, 2))
        * USUAL_FAULTS
        / (1 - USUAL_FAULTS)
    )
    ceiling = ceiling_of(odds / (1 + odds))
    assert ceiling.low <= 1 - faulty <= ceiling.high < ceiling.low + 0.2
