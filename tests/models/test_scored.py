"""A scorer with no vectors gets everything else from shared code."""

import json

import pytest

import dcmn_plugin
from dcmn_plugin.models import Scorer

LINE = {"passage": "It rains. The cat is red. It is late.", "question": "Which colour is the cat?"}


@Scorer.register("stated")
class Stated(Scorer):
    """Favours the first option shown, unless the passage holds one."""

    prompts = []  # noqa: RUF012

    def score(self, prompts):
        self.prompts += prompts
        return [
            [9 * (each in prompt.passage) - at / 9 for at, each in enumerate(prompt.options)]
            for prompt in prompts
        ]


@pytest.fixture
def config(tmp_path):
    Stated.prompts.clear()
    (path := tmp_path / "stated.jsonnet").write_text(
        json.dumps(
            {"dataset_reader": {"type": "multiple_choice"}, "model": {"type": "scored", "scorer": "stated"}}
        )
    )
    return path


def test_option_order_and_evidence(config):
    model, options = dcmn_plugin.load(config), ["pink", "red", "blue", "pink"]
    answer, turned = (model.predict(*LINE.values(), each) for each in (options, options[::-1]))
    assert answer["probabilities"] == pytest.approx(turned["probabilities"][::-1])
    assert (answer["answer"], answer["evidence"][0]["text"]) == ("red", "The cat is red.")
    assert Stated.prompts[0] == Stated.prompts[1] and Stated.prompts[0].passage == LINE["passage"]
    assert not model.is_stateless


def test_a_long_passage_is_read_on_in_parts(config):
    passage = "The cat has a colour. " + "It is late today. " * 1500 + "A scarlet beast slept."
    answer = dcmn_plugin.load(config).predict(passage, LINE["question"], ["carlet", "blue", "pink"])
    assert (answer["answer"], answer["passage_read"]) == ("carlet", 1)
    assert max(len(each.passage.split()) for each in Stated.prompts) <= Stated.part_words


def test_the_audit_and_its_kept_answers(allennlp, config, tmp_path):
    (data := tmp_path / "set.jsonl").write_text(json.dumps(LINE | {"options": ["blue", "red"], "answer": 0}))
    for _ in range(2):
        assert allennlp("audit", config, data, "-s", tmp_path / "audit").error is None
    assert json.loads((tmp_path / "audit/questions.jsonl").read_text())["flags"][0] == "wrong_key"
    assert [each.passage for each in Stated.prompts] == [LINE["passage"], ""]
    assert json.loads(allennlp("evaluate", config, data).output)["accuracy"] == 0
