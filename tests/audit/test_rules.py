import pytest

from dcmn_plugin.answering.statistics import calibration_error, describe, key_spread
from dcmn_plugin.audit.categories import Categoriser
from dcmn_plugin.audit.question_types import question_type
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.readers import parse_passage

STORY = "Ida keeps her bees behind the mill. Her brother Tom bakes bread. The loaves are sold in Leeds."
NEWS = "@entity1 opened a new bridge on monday . @entity2 smiled . crowds cheered @entity3 ."
NAMES = {"@entity1": "Ann Reed", "@entity2": "Reed", "@entity3": "Rovers"}


@pytest.mark.parametrize(
    ("question", "answer", "category"),
    [
        ("Ida keeps her bees _ .", "behind the mill", "exact_match"),
        ("Where are the loaves sold?", "In Leeds", "exact_match"),
        ("Where does Ida keep insects?", "Near a mill", "paraphrase"),
        ("What does the tall, quiet Tom enjoy?", "Baking", "partial_clue"),
        ("Where is Tom's bread sold?", "Leeds", "multiple_sentences"),
        ("How does Ida feel?", "Proud", "ambiguous_or_hard"),
    ],
)
def test_categories(question, answer, category):
    assert Categoriser(Passage(STORY, ()))(Question(question, (answer, "No")), 0) == category


def test_a_question_that_the_model_understands_or_that_has_no_passage_is_not_called_hard():
    question = Question("How does Ida feel?", ("Proud", "No"))
    assert Categoriser(Passage(STORY, ()))(question, 0, 0.9) == "paraphrase"
    assert Categoriser(Passage("", ()))(question, 0) == "no_passage"


@pytest.mark.parametrize(
    ("question", "key", "category"),
    [
        ("@placeholder opened a new road", 0, "exact_match"),
        ("the bridge was opened by @placeholder", 0, "paraphrase"),
        ("the bridge was opened by @placeholder", 1, "coreference_error"),
        ("happy fans and crowds greet @placeholder", 2, "partial_clue"),
        ("@placeholder won the league", 2, "ambiguous_or_hard"),
    ],
)
def test_cloze_categories(question, key, category):
    passage = parse_passage({"passage": NEWS, "question": question, "entities": NAMES})
    assert Categoriser(passage)(passage.questions[0], key) == category


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who bakes the bread?", "detail"),
        ("We can infer that Ida _ .", "inference"),
        ("", "inference"),
        ("What would be the best TITLE?", "main_idea"),
        ("What is the writer\u2019s view of bees?", "attitude"),
        ('The word "loaves" probably means _ .', "vocabulary"),
        ("What does grumbled mean as it is used in line 2?", "vocabulary"),
        ("Which sentence best states a central idea of the article?", "main_idea"),
        ("Which detail would be most important to include in a summary?", "main_idea"),
        ("How does Ida feel when the bees leave?", "attitude"),
        ("What do paragraphs 3 and 4 reveal about Tom?", "inference"),
        ("What can be inferred from the passage about bees?", "inference"),
        ("What did Tom do in the summer?", "detail"),
    ],
)
def test_question_types(question, expected):
    assert question_type(question) == expected


def test_statistics_count_a_repeated_passage_once():
    passages = [Passage("One two. Three.", (Question("Why", ("a", "b", "c"), key),)) for key in (2, 2, 0)]
    figures = describe(passages)
    assert (figures["passages"], figures["questions"], figures["sentences in a passage, mean"]) == (1, 3, 2)
    assert key_spread(passages) == {0: 1, 1: 0, 2: 2}
    assert calibration_error([1.0, 0.92, 0.5, 0.5], [True, False, True, False]) == pytest.approx(0.92 / 4)
