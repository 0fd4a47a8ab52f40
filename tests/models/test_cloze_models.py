import json
import math
from collections import Counter

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.common import Params
from allennlp.common.testing import ModelTestCase
from allennlp.models import Model
from allennlp.models.archival import load_archive
from allennlp.predictors import Predictor
from torch.testing import assert_close

from benchmarks.papers.generated_cloze import write_questions
from dcmn_plugin.data import InputError
from dcmn_plugin.data.cloze import Cloze
from dcmn_plugin.data.readers import CnnDailyMailReader, parse_passage, to_instance
from dcmn_plugin.models.cloze import ClozeWords
from tests.helpers import CLOZE, ROOT, answers, build_model, fixture_passages, probabilities

CONFIGS = ROOT / "training_configs/cloze"
PASSAGES = list(CnnDailyMailReader().read_passages(CLOZE))
SMALL_READER = {"embedding_dim": 24, "hidden_size": 24}


def reader(**settings):
    torch.manual_seed(0)
    config = Params({"type": "attentive_reader", **SMALL_READER, **settings})
    return Model.from_params(config, vocab=ClozeWords.from_passages(map(to_instance, PASSAGES))).eval()


def train_on_generated(name, folder, count, overrides):
    """The archive as it loads, and questions that it has not seen."""
    write_questions(folder / "train.txt", count, seed=1)
    write_questions(folder / "unseen.txt", 200, seed=2)
    paths = {"train_data_path": str(folder / "train.txt"), "validation_data_path": None}
    train_model_from_file(CONFIGS / f"{name}.jsonnet", str(folder / "run"), paths | overrides)
    unseen = list(CnnDailyMailReader().read_passages(folder / "unseen.txt"))
    return load_archive(folder / "run/model.tar.gz").model, unseen


def share_right(model, passages):
    pairs = zip(answers(model, passages), passages, strict=True)
    return sum(answer["index"] == passage.questions[0].answer for answer, passage in pairs) / len(passages)


class TestSavingAndLoading(ModelTestCase):
    @pytest.mark.parametrize(
        ("name", "settings"),
        [
            ("attentive_reader", {"model.hidden_size": 8}),
            ("entity_ranker", {"model.features.dependency": False}),
        ],
    )
    def test_trains_saves_and_loads(self, name, settings):
        paths = dict.fromkeys(["train_data_path", "validation_data_path"], str(CLOZE))
        overrides = json.dumps(paths | settings | {"trainer.num_epochs": 1})
        self.ensure_model_can_train_save_and_load(CONFIGS / f"{name}.jsonnet", overrides=overrides)
        self.model = load_archive(self.TEST_DIR / "save_and_load_test/model.tar.gz").model
        self.instances = list(map(to_instance, PASSAGES))
        for instance in self.instances:
            instance.index_fields(self.model.vocab)
        self.ensure_batch_predictions_are_consistent()


def test_the_reader_learns_a_task_that_frequency_and_position_cannot_solve(tmp_path):
    settings = {f"model.{key}": value for key, value in SMALL_READER.items()}
    settings |= {"model.dropout": 0.0, "trainer.optimizer.lr": 0.01, "trainer.num_epochs": 2}
    model, unseen = train_on_generated("attentive_reader", tmp_path, 5000, settings)
    assert share_right(model, unseen) >= 0.95


@pytest.mark.parametrize("ranker", ["linear", "lambdamart"])
def test_the_ranker_learns_and_shows_what_decided(tmp_path, rule_parser, ranker):
    settings = {"model.ranker.type": ranker, "model.features.parser": rule_parser, "trainer.num_epochs": 5}
    model, unseen = train_on_generated("entity_ranker", tmp_path, 200, settings)
    assert share_right(model, unseen) >= 0.95
    totals = Counter()
    for passage, answer in zip(unseen[:20], answers(model, unseen[:20]), strict=True):
        runner_up, best = sorted(answer["probabilities"])[-2:]
        shares = {feature["name"]: feature["contribution"] for feature in answer["features"]}
        assert sum(shares.values()) == pytest.approx(math.log(best / runner_up), abs=1e-3)
        assert list(shares.values()) == sorted(shares.values(), reverse=True)
        totals.update(shares)
        if answer["index"] == passage.questions[0].answer:
            fact = passage.questions[0].text.replace("@placeholder", answer["answer"])
            assert answer["evidence"][0]["text"] == f"{fact} ."
    # Position may tip one close call, but only the words around an entity solve the task.
    assert max(totals, key=totals.get).startswith(("ngram", "word_distance"))


def looped_gru(gru, vectors):
    state, states = torch.zeros(gru.hidden_size), []
    for vector in vectors:
        reset_x, update_x, new_x = (gru.weight_ih_l0 @ vector + gru.bias_ih_l0).chunk(3)
        reset_h, update_h, new_h = (gru.weight_hh_l0 @ state + gru.bias_hh_l0).chunk(3)
        update = torch.sigmoid(update_x + update_h)
        state = (1 - update) * torch.tanh(new_x + torch.sigmoid(reset_x + reset_h) * new_h) + update * state
        states.append(state)
    return states


@pytest.mark.parametrize("renumber", [True, False])
@torch.no_grad()
def test_the_reader_matches_a_looped_version(renumber):
    model = reader(renumber_entities=renumber)
    for passage, answer in zip(PASSAGES, answers(model, PASSAGES), strict=True):
        cloze = Cloze.of(passage, passage.questions[0])
        markers = dict.fromkeys(word for word in cloze.words + cloze.question if word.startswith("@entity"))
        numbers = {marker: order if renumber else int(marker[7:]) for order, marker in enumerate(markers)}

        def encode(encoder, words, numbers=numbers):
            first_entity = model.vocab.get_vocab_size()
            ids = [
                first_entity + numbers[w] if w in numbers else model.vocab.get_token_index(w) for w in words
            ]
            vectors = [model.embedding.weight[index] for index in ids]
            return looped_gru(encoder.forwards, vectors), looped_gru(encoder.backwards, vectors[::-1])[::-1]

        states = list(map(torch.cat, zip(*encode(model.passage_encoder, cloze.words), strict=True)))
        ahead, behind = encode(model.question_encoder, cloze.question)
        query = torch.cat([ahead[-1], behind[0]])
        attention = torch.stack([query @ model.attention.weight.T @ state for state in states]).softmax(dim=0)
        output = sum(weight * state for weight, state in zip(attention, states, strict=True))
        logits = torch.stack([model.output(output)[numbers[option]] for option in cloze.options])
        assert_close(torch.tensor(answer["probabilities"]), logits.softmax(dim=0))
        by_sentence = attention.split([len(words) for words in cloze.sentences])
        assert answer["evidence"][0]["score"] == pytest.approx(float(max(map(sum, by_sentence))), abs=1e-5)


def test_glove_gives_the_words_their_first_vectors(tmp_path):
    (tmp_path / "glove.txt").write_text("ferry 0.25 -1.5\nunused 1 2\n")
    model = reader(embedding_dim=2, pretrained_file=str(tmp_path / "glove.txt"))
    assert model.embedding.weight[model.vocab.get_token_index("ferry")].tolist() == [0.25, -1.5]


def test_an_answer_names_its_entity_and_lists_the_options():
    line = {"passage": "@entity9 won .", "question": "@placeholder won", "entities": {"@entity9": "Rovers"}}
    (answer,) = Predictor.by_name("multiple_choice")(reader(), CnnDailyMailReader()).predict_json(line)[
        "answers"
    ]
    assert (answer["answer"], answer["name"], answer["options"]) == ("@entity9", "Rovers", ["@entity9"])


def test_dcmn_takes_cloze_questions_too(encoders):
    assert sum(probabilities(build_model(encoders["bert"]), PASSAGES)) == pytest.approx(len(PASSAGES))


def test_what_the_reader_cannot_take_is_refused():
    with pytest.raises(InputError, match=r"multiple_choice.jsonl:1: question 1: this model takes only cloze"):
        answers(reader(), fixture_passages())
    with pytest.raises(InputError, match="just once"):
        answers(
            reader(), [parse_passage({"passage": "@entity1 won", "question": "@placeholder @placeholder"})]
        )
    with pytest.raises(InputError, match="entity numbers reach 6, and max_entities is 5"):
        answers(reader(renumber_entities=False, max_entities=5), PASSAGES)
