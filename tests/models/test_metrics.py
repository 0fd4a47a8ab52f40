from dcmn_plugin.data import Passage, Question
from dcmn_plugin.models.answering import Tally


def test_groups_are_counted_however_they_are_typed():
    tally, passage = Tally(), Passage("Text.", (), subset="high")
    for kind, choice in [("Main idea", 0), (" main_idea.", 1), (None, 0), ("detail", 0)]:
        tally.add(passage, Question("Which", ("a", "b"), 0, kind), choice, False, [])
    assert tally.metrics(reset=True) == {
        "accuracy": 0.75,
        "accuracy_detail": 1.0,
        "accuracy_high": 0.75,
        "accuracy_main_idea": 0.5,
        "questions": 4,
        "warnings": 0,
    }
    assert tally.metrics(reset=False) == {"accuracy": 0.0, "questions": 0, "warnings": 0}
