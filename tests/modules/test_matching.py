import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from dcmn_plugin.modules import BidirectionalMatcher
from dcmn_plugin.modules.matching import FUSIONS
from tests.modules import looped


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("fusion", FUSIONS)
@pytest.mark.parametrize("both_directions", [True, False])
@pytest.mark.parametrize("pairs", [None, ["passage_question"], ["option_passage", "question_option"]])
def test_equations_7_and_8(pairs, both_directions, fusion, shared):
    examples, batch = looped.examples_and_batch(shared)
    matcher = looped.randomised(BidirectionalMatcher(looped.WIDTH, pairs, both_directions, fusion))
    matched = matcher(batch.passage, batch.question, batch.options)
    assert matched.size(-1) == matcher.get_output_dim() == looped.WIDTH * (len(pairs) if pairs else 3)
    for q, example in enumerate(examples):
        for o, (sentences, question) in enumerate(example.readings):
            texts = {"passage": torch.cat(sentences), "question": question, "option": example.options[o]}
            assert_close(matched[q, o], looped.match(matcher, texts, both_directions, fusion))


@pytest.mark.parametrize("settings", [{"pairs": []}, {"pairs": ["passage_answer"]}, {"fusion": "sum"}])
def test_unknown_settings_are_refused(settings):
    with pytest.raises(ConfigurationError):
        BidirectionalMatcher(4, **settings)
