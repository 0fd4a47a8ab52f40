import math

import pytest
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.data.cloze import Cloze
from dcmn_plugin.data.readers import parse_passage
from dcmn_plugin.data.words import content_words
from dcmn_plugin.models.cloze.features import COLUMNS, FARTHEST, EntityFeatures

LINE = {
    "passage": "@entity1 slept . today @entity2 repaired old @entity3 . @entity2 left .",
    "question": "today @placeholder repaired @entity3",
    "options": ["@entity1", "@entity2", "@entity3", "@entity4"],
}


def columns(**settings):
    passage, features = parse_passage(LINE), EntityFeatures(**settings)
    return dict(
        zip(features.names, features(Cloze.of(passage, passage.questions[0])).T.tolist(), strict=True)
    )


def test_every_template_against_values_worked_out_on_paper(rule_parser):
    found = columns(parser=rule_parser)
    expected = {name: [0, 0, 0, 0] for name in found} | {
        "in_passage": [1, 1, 1, 0],
        "in_question": [0, 0, 1, 0],
        "frequency": [math.log1p(count) for count in (1, 2, 1, 0)],
        "first_position": [math.log1p(position) for position in (0, 4, 7, 12)],
        "ngram_left0_right1": [0, 1, 0, 0],
        "ngram_left1_right0": [0, 1, 0, 0],
        "ngram_left1_right1": [0, 1, 0, 0],
        "word_distance": [total / (3 * FARTHEST) for total in (4 + 4 + 5, 0 + 0 + 1, 3 + 3 + 2)] + [1],
        "cooccurrence_entity": [0, 1, 0, 0],
        "cooccurrence_verb": [0, 1, 1, 0],
        # @entity3 hangs on the same verb, but as its object.
        "dependency_child": [0, 1, 0, 0],
    }
    assert found == {name: pytest.approx(values) for name, values in expected.items()}


@pytest.mark.parametrize("template", COLUMNS)
def test_a_template_can_be_switched_off(rule_parser, template):
    whole = columns(parser=rule_parser)
    assert columns(parser=rule_parser, **{template: False}) == {
        name: values for name, values in whole.items() if name not in COLUMNS[template]
    }


def test_a_missing_parser_is_needed_only_for_dependencies():
    with pytest.raises(ConfigurationError, match="`python -m spacy download xx_absent_sm`"):
        EntityFeatures(parser="xx_absent_sm")
    assert "frequency" in columns(parser="xx_absent_sm", dependency=False)


def test_a_verb_that_is_a_stop_word_counts_too(rule_parser):
    passage = parse_passage(
        {"passage": "@entity1 used it . @entity2 left .", "question": "@placeholder used it"}
    )
    assert not content_words(["used"])
    features = EntityFeatures(parser=rule_parser)
    values = features(Cloze.of(passage, passage.questions[0]))
    assert values[:, features.names.index("cooccurrence_verb")].tolist() == [1, 0]
