import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import replace
from string import ascii_letters

import joblib
import pytest
import torch
from allennlp.predictors import Predictor

from dcmn_plugin.answering.planner import answer_in_order
from dcmn_plugin.backbones.cores import UNREAD_RESULTS_IN_A_LANE, map_in_lanes, side_by_side, usable_cores
from dcmn_plugin.data import Passage, Question
from tests.helpers import fixture_passages

PATIENCE = 60


@pytest.fixture(autouse=True)
def six_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    torch.set_num_threads(6)
    yield
    torch.set_num_threads(1)


def test_batches_run_at_once_on_a_share_of_the_cores_and_no_other_thread_notices():
    all_there = threading.Barrier(3, timeout=PATIENCE)

    def count_threads(batch):
        with ThreadPoolExecutor(1) as other:
            all_there.wait()
            return torch.get_num_threads(), other.submit(torch.get_num_threads).result()

    assert list(map_in_lanes(count_threads, "abc", 3)) == [(2, 6)] * 3
    assert torch.get_num_threads() == 6


def test_the_lower_of_a_quota_and_torchs_setting_holds(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    assert list(map_in_lanes(lambda _: torch.get_num_threads(), "a", 1)) == [2]
    assert torch.get_num_threads() == 6
    torch.set_num_threads(1)
    assert usable_cores() == 1


def test_a_backbones_workers_know_whose_work_they_do():
    job = ContextVar("job")
    job.set("mine")
    assert side_by_side(lambda _: (job.get(), torch.get_num_threads()), "abcd") == [("mine", 1)] * 4


def test_results_and_errors_come_in_order():
    results = map_in_lanes(lambda number: 60 // number, [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 0, 30], 2)
    assert [next(results) for _ in range(10)] == [60, 30, 20, 15, 12, 10, 6, 5, 4, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_stopping_ends_a_batch_part_way_and_starts_few_others():
    layer, begun, finished, busy = torch.nn.Identity(), [], [], threading.Event()

    def read(number):
        begun.append(number)
        for _ in range(10**7 * number):
            busy.set()
            layer(None)
        finished.append(number)

    results = map_in_lanes(read, range(100), 2)
    next(results)
    busy.wait(PATIENCE)
    results.close()
    assert finished == [0]
    assert 1 < len(begun) <= 2 * UNREAD_RESULTS_IN_A_LANE
    assert layer(7) == 7


@pytest.mark.parametrize(
    "texts, batch_size, in_lanes, sizes",
    [
        ("abcdefghijkl", 4, True, [2] * 6),
        ("abcdefghijkl", 1, False, [1] * 12),
        (ascii_letters, 13, True, [4] * 13),
        ("abcdef", 4, False, [4, 2]),
        (["long" * 9, *"bcdefghijkl"], 4, False, [4] * 3),
    ],
)
def test_lanes_share_a_batch_and_only_work_that_divides_evenly(texts, batch_size, in_lanes, sizes):
    calls = []

    def answer(batch):
        calls.append((threading.current_thread() is not threading.main_thread(), len(batch)))
        return [passage.text for passage in batch]

    passages = [Passage(text, (Question("Which", ("red", "blue")),)) for text in texts]
    assert list(answer_in_order(answer, passages, batch_size, 100, side_by_side=True)) == list(texts)
    assert calls == [(in_lanes, size) for size in sizes]


def test_a_passages_many_questions_are_read_a_batch_at_a_time_and_come_out_as_one_line():
    sizes = []

    def answer(batch):
        sizes.append(sum(len(passage.questions) for passage in batch))
        return [{"answers": [each.text for each in passage.questions]} for passage in batch]

    questions = tuple(Question(letter, ("red", "blue")) for letter in ascii_letters)
    lines = answer_in_order(answer, [Passage("a", questions), Passage("b", questions[:1])], 10, 100)
    assert list(lines) == [{"answers": list(ascii_letters)}, {"answers": ["a"]}]
    assert sizes == [10, 10, 10, 10, 10, 3]


def test_a_model_answers_in_lanes_as_it_does_in_turn(archive):
    predictor = Predictor.from_path(archive)
    passages = [
        replace(each, text=f"{each.text} {n}.", id=n) for n in range(6) for each in fixture_passages()
    ]
    assert predictor.is_stateless
    for line, passage in zip(predictor.predict_passages(passages, 4), passages, strict=True):
        alone = predictor.predict_json(passage.to_json())
        assert line["id"] == alone["id"]
        for got, expected in zip(line["answers"], alone["answers"], strict=True):
            assert got["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)
            assert got["evidence"] == [pytest.approx(each, abs=1e-5) for each in expected["evidence"]]


def test_a_users_own_part_or_hook_keeps_a_model_out_of_lanes(archive):
    class OwnDropout(torch.nn.Dropout):
        pass

    predictor = Predictor.from_path(archive)
    model = predictor._model
    with model.matcher.register_forward_hook(print):
        assert not predictor.is_stateless
    assert predictor.is_stateless
    model.dropout = OwnDropout()
    assert not predictor.is_stateless
