from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.answering.planner import answer_in_order
from dcmn_plugin.data import Passage, Question

QUESTION = Question("Which", ("red", "blue"))


def run(texts, batch_size, look_ahead):
    batches = []

    def answer(batch):
        batches.append("".join(passage.text for passage in batch))
        return [passage.id for passage in batch]

    passages = (Passage(text, (QUESTION,), number) for number, text in enumerate(texts))
    return answer_in_order(answer, passages, batch_size, look_ahead), batches


def test_repeats_within_the_look_ahead_share_a_batch():
    ids, batches = run("abcabcaab", batch_size=3, look_ahead=7)
    assert list(ids) == list(range(9))
    assert batches == ["aaa", "bbcc", "ab"]


def test_answers_come_before_the_input_ends():
    source = count()
    ids, batches = run(map(str, source), batch_size=2, look_ahead=6)
    assert (next(ids), batches, next(source)) == (0, ["01"], 6)


@given(texts=st.text("abc", max_size=40), batch_size=st.integers(1, 5), look_ahead=st.integers(1, 30))
def test_order_is_kept_and_batches_are_bounded(texts, batch_size, look_ahead):
    ids, batches = run(texts, batch_size, look_ahead)
    assert list(ids) == list(range(len(texts)))
    assert all(0 < len(batch) < 2 * batch_size for batch in batches)
