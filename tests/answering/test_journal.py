import json
import shutil
import zlib
from dataclasses import replace

import pytest
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.answering.stamp import model_stamp
from dcmn_plugin.data import Passage, Question

WHO, WHY, HOW = (Question(text, ("a", "b")) for text in ("Who?", "Why?", "How?"))


def run(path, *batches, model="one", recover=False, forget=False):
    """The questions that the model had to read, and the journal."""
    journal, read = Journal(path, model, recover), []

    def lines(batch):
        return [
            {"id": each.id, "answers": [{"echo": each.text + q.text} for q in each.questions]}
            for each in batch
        ]

    def answer(batch):
        read.extend(question.text for passage in batch for question in passage.questions)
        return lines(batch)

    for batch in batches:
        assert journal.answer(answer, batch) == lines(batch)
    if forget:
        journal.forget_unused()
    journal.close()
    return read, journal


def test_only_changed_questions_are_read_again(tmp_path):
    path = tmp_path / "journal"
    assert run(path, [Passage("A", (WHO, WHY), 1), Passage("B", (WHO,))])[0] == ["Who?", "Why?", "Who?"]
    edited = [Passage("C", (WHO,)), Passage("A", (HOW, replace(WHO, answer=1)), 2), Passage("D", ())]
    read, journal = run(path, edited, forget=True)
    assert (read, journal.read, journal.recalled, journal.unused) == (["Who?", "How?"], 2, 1, 2)
    read, journal = run(path, edited)
    assert (read, journal.unused) == ([], 0)


def test_a_damaged_answer_or_file_is_read_again(tmp_path):
    path, batches = tmp_path / "journal", [[Passage("A", (each,))] for each in (WHO, WHY, HOW)]
    run(path, *batches)
    kept = zlib.compress(json.dumps({"id": None, "answers": [{"echo": "AWho?"}]}).encode())
    path.write_bytes(path.read_bytes().replace(kept, kept[:20] + bytes([kept[20] ^ 1]) + kept[21:]))
    assert run(path, *batches)[0] == ["Who?"]
    path.write_bytes(path.read_bytes()[:700])
    assert set(run(path, *batches)[0]) == {"Who?", "Why?", "How?"}
    assert run(path, *batches)[0] == []


def test_another_models_answers_are_never_used(tmp_path):
    path, batch = tmp_path / "journal", [Passage("A", (WHO,))]
    run(path, batch)
    with pytest.raises(ConfigurationError, match="the model has changed"):
        run(path, batch, model="two", recover=True)
    assert run(path, batch, recover=True)[0] == []
    assert run(path, batch, model="two")[0] == ["Who?"]


def test_a_stamp_follows_the_model_and_not_its_place(trained_run, language_models, tmp_path):
    copy = shutil.copytree(trained_run, tmp_path / "copy")
    assert model_stamp(copy) == model_stamp(trained_run) != model_stamp(copy, "another setting")
    published = shutil.copytree(language_models["t5"], tmp_path / "t5")
    for model, weights in ((copy, "best.th"), (published, "model.safetensors")):
        before = model_stamp(model)
        (model / weights).write_bytes((model / weights).read_bytes()[:-1] + b"\xff")
        assert model_stamp(model) != before


def test_the_order_in_which_a_process_lists_namespaces_is_no_change(trained_run, tmp_path):
    copy = shutil.copytree(trained_run, tmp_path / "copy")
    listed = copy / "vocabulary/non_padded_namespaces.txt"
    listed.write_text("".join(reversed(listed.read_text().splitlines(keepends=True))))
    assert listed.read_text() != (trained_run / "vocabulary" / listed.name).read_text()
    assert model_stamp(copy) == model_stamp(trained_run)
