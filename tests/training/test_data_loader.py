import random

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary

from dcmn_plugin.data import Passage, PassageReader, Question
from dcmn_plugin.data.readers import PassageSample
from dcmn_plugin.training import QuestionDataLoader

QUESTION = Question("Which", ("red", "blue"), answer=0)


def epochs(counts, texts=None, **settings):
    texts = texts or list(map(str, range(len(counts))))
    passages = [Passage(texts[number], (QUESTION,) * count, id=number) for number, count in enumerate(counts)]
    loader = QuestionDataLoader(PassageReader(), PassageSample("sample", passages), **settings)
    loader.index_with(Vocabulary())
    return len(loader), [[[p.id for p in batch["passages"]] for batch in loader] for _ in range(2)]


def test_the_batch_size_counts_questions():
    assert epochs([1, 3, 0, 4, 9, 1], batch_size=4) == (4, [[[0, 1], [3], [4], [5]]] * 2)


def test_shuffled_epochs_differ_but_hold_every_passage_in_as_many_batches():
    random.seed(0)
    length, (first, second) = epochs([1, 5, 2] * 10, batch_size=8, shuffle=True)
    assert first != second
    assert len(first) == len(second) == length == 10
    assert sorted(number for batch in first for number in batch) == list(range(30))


def test_split_passages_fills_every_batch_exactly():
    length, (first, _) = epochs([1, 5, 0, 3], batch_size=4, split_passages=True)
    assert (length, first) == (3, [[0, 1, 1, 1], [1, 1, 3, 3], [3]])


def test_lines_that_repeat_a_passage_share_a_batch():
    assert epochs([1] * 8, "abbaaaaa", batch_size=2)[1][0] == [[0, 1, 2], [3, 4], [5, 6], [7]]
    random.seed(0)
    assert sorted(epochs([1] * 6, "abcabc", batch_size=2, shuffle=True)[1][0]) == [[0, 3], [1, 4], [2, 5]]


def test_a_heavy_batch_is_sliced_for_scoring_but_not_for_training():
    assert epochs([2, 100], batch_size=4)[1][0] == [[0, 1]]
    with torch.no_grad():
        assert epochs([2, 100], batch_size=4)[1][0] == [[0, 1], [1]]


@pytest.mark.parametrize(("workers", "share"), [(1, 8), (2, 4), (8, 1)])
def test_workers_share_a_step(monkeypatch, workers, share):
    monkeypatch.setattr("dcmn_plugin.training.data_loader.is_distributed", lambda: True)
    monkeypatch.setattr("torch.distributed.get_world_size", lambda: workers)
    assert set(map(len, epochs([4] * 4, batch_size=8, split_passages=True)[1][0])) == {share}


def test_a_worker_with_no_question_can_validate_but_not_train(monkeypatch):
    monkeypatch.setattr("dcmn_plugin.training.data_loader.is_distributed", lambda: True)
    monkeypatch.setattr("dcmn_plugin.training.data_loader.over_workers", lambda own: [own, 0])
    monkeypatch.setattr("torch.distributed.get_world_size", lambda: 2)
    with torch.no_grad():
        assert epochs([3], batch_size=4)[1][0] == [[0]]
    with pytest.raises(ConfigurationError, match="too few passages: 1 of the workers"):
        epochs([3], batch_size=4)
