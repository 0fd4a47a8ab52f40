"""The paper's form of selection, which encodes the chosen sentences again."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from dcmn_plugin.data import Passage, Question
from tests.helpers import LAYOUTS, answers, build_model, fixture_passages, one_by_one, probabilities


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_option_scores_as_if_its_sentences_were_the_whole_passage(encoders, layout):
    settings = {"embedder": {"mark_overlap": True}, "option_interaction": None}
    model = build_model(encoders["bert"], layout, reencode_selection=True, **settings)
    without_selector = build_model(encoders["bert"], layout, sentence_selector=None, **settings)
    without_selector.load_state_dict(model.state_dict())
    outputs = model(fixture_passages())
    for number, passage in enumerate(one_by_one(fixture_passages())):
        for option in range(len(passage.questions[0].options)):
            spans = [passage.sentences[n] for n in sorted(outputs["sentences"][number, option]) if n >= 0]
            excerpt = replace(passage, text=" ".join(passage.text[start:end] for start, end in spans))
            assert_close(outputs["logits"][number, option], without_selector([excerpt])["logits"][0, option])


def test_per_option_reads_one_more_row_for_each_option(encoders):
    model, rows = build_model(encoders["bert"], "per_option", reencode_selection=True), []
    model.embedder.encoder.register_forward_hook(lambda module, inputs, output: rows.extend(output))
    model(fixture_passages()[:1])
    assert len(rows) == 2 * 3


def test_option_order_and_the_batch_move_no_probability(encoders):
    model = build_model(encoders["t5"], "prompt", {"frozen": True}, reencode_selection=True)
    alone = []
    for passage in one_by_one(fixture_passages()):
        turned = replace(passage.questions[0], options=passage.questions[0].options[::-1])
        alone += probabilities(model, [replace(passage, questions=(turned,))])[::-1]
    assert probabilities(model, fixture_passages()) == pytest.approx(alone, abs=1e-5)


def test_the_bilinear_scorer_gets_a_gradient_through_the_second_reading(encoders):
    model = build_model(encoders["bert"], sentence_selector="bilinear", reencode_selection=True).train()
    for _ in range(2):  # its last weights start at zero
        model(fixture_passages())["loss"].backward()
        torch.optim.SGD(model.sentence_selector.parameters(), lr=1).step()
    assert all(weight.grad.abs().sum() > 0 for weight in model.sentence_selector.parameters())


def test_evidence_points_into_the_whole_passage_and_an_empty_one_is_answered(encoders):
    model = build_model(encoders["bert"], reencode_selection=True)
    first = fixture_passages()[0]
    found, empty = answers(model, [first, Passage("", (Question("", ("red", "blue")),))])
    assert [first.text[e["start"] : e["end"]] for e in found["evidence"]] == [
        e["text"] for e in found["evidence"]
    ]
    assert len(found["evidence"]) == 2
    assert torch.tensor(empty["probabilities"]).isfinite().all()


def test_a_cut_excerpt_is_reported_and_an_id_may_be_a_list(encoders):
    model = build_model(encoders["bert"], "per_option", {"max_length": 64}, reencode_selection=True)
    question = Question("Which", ("red", "blue"))
    passages = [Passage("The " + "red " * count + "cat. It is.", (question,), id=[1, 2]) for count in (9, 99)]
    assert [answer["truncated"] for answer in answers(model, passages)] == [False, True]
