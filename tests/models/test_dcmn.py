from itertools import product

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.testing import ModelTestCase
from torch.testing import assert_close

from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.modules import Matcher
from tests.helpers import QUESTIONS, TINY_CONFIG, answers, build_model, fixture_passages
from tests.modules import looped

PARTS = ["sentence_selector", "option_interaction", "matcher"]


class TestTrainSaveAndLoad(ModelTestCase):
    def setup_method(self):
        super().setup_method()
        self.set_up_model(TINY_CONFIG, QUESTIONS)

    def test_dcmn(self):
        self.ensure_model_can_train_save_and_load(TINY_CONFIG)

    def test_batch_predictions_are_consistent(self, monkeypatch):
        self.ensure_batch_predictions_are_consistent()
        score = self.model.score

        def leaking(passages):
            return {"logits": score(passages)["logits"] * len(passages)}

        monkeypatch.setattr(self.model, "score", leaking)
        with pytest.raises(AssertionError, match="probabilities_by_passage"):
            self.ensure_batch_predictions_are_consistent()

    def test_dcmn_with_bilinear_selection_over_frozen_t5(self, encoders):
        embedder = {"model_name": encoders["t5"], "layout": "prompt", "frozen": True}
        overrides = {"model.embedder": embedder, "model.sentence_selector.type": "bilinear"}
        self.ensure_model_can_train_save_and_load(TINY_CONFIG, overrides=overrides)

    def test_plain_multiple_choice(self, encoders):
        embedder = {"model_name": encoders["bert"], "layout": "per_option"}
        overrides = {"model": {"type": "plain_multiple_choice", "embedder": embedder}}
        self.ensure_model_can_train_save_and_load(TINY_CONFIG, overrides=overrides)


@pytest.mark.parametrize("layout", ["per_passage", "per_option"])
def test_equation_9_from_the_encoders_vectors_to_the_loss(encoders, layout):
    questions = Question("Which colour", ("red", "blue hat", "pink"), 1), Question("", ("cat", "dog"), 0)
    passages = [
        Passage("The cat is red. It is blue. The pen is pink.", questions),
        Passage("It", questions[1:]),
    ]
    model = build_model(encoders["bert"], layout).double()
    encoded, losses = model.embedder(passages), []

    def unpadded(text, q, o):
        o = min(o, text.mask.size(1) - 1)
        return text.vectors[q, o][text.mask[q, o]]

    for q, question in enumerate(question for passage in passages for question in passage.questions):
        options, logits = [unpadded(encoded.options, q, o) for o in range(len(question.options))], []
        for o, option in enumerate(options):
            passage, asked = unpadded(encoded.passage, q, o), unpadded(encoded.question, q, o)
            sentences = passage.split(encoded.sentence_ids[q, 0, : len(passage)].bincount().tolist())
            scores = [looped.cosine_score(None, sentence, asked, option) for sentence in sentences]
            texts = {
                "passage": looped.select(scores, sentences, top_k=2)[1],
                "question": asked,
                "option": looped.interact(model.option_interaction, options, o),
            }
            logits.append(model.scorer.weight[0] @ looped.match(model.matcher, texts))
        losses.append(-torch.stack(logits).softmax(0)[question.answer].log())
    assert_close(model(passages)["loss"], torch.stack(losses).mean().float())


@pytest.mark.parametrize("present", list(product([True, False], repeat=3)))
def test_any_part_can_be_left_out(encoders, present):
    left_out = {part: None for part, kept in zip(PARTS, present, strict=True) if not kept}
    model = build_model(encoders["bert"], add_selection_score=True, **left_out)
    assert tuple(getattr(model, part) is not None for part in PARTS) == present
    assert all(answer["evidence"] for answer in answers(model, fixture_passages()))
    model.train()(fixture_passages())["loss"].backward()
    assert all(weight.grad is not None for weight in model.parameters())


@Matcher.register("test_product")
class ProductMatcher(Matcher):
    def get_output_dim(self):
        return self.input_dim

    def forward(self, passage, question, options):
        return passage.max() * options.max()


def test_a_part_can_be_swapped_for_a_users_own(encoders):
    model = build_model(encoders["bert"], matcher="test_product", hidden_size=8)
    assert model.scorer.in_features == 8
    assert [len(answer["probabilities"]) for answer in answers(model, fixture_passages())] == [3, 5, 2, 4, 2]


def test_a_part_of_the_wrong_size_is_refused(encoders):
    with pytest.raises(ConfigurationError, match="matcher's input_dim"):
        build_model(encoders["bert"], matcher={"type": "bidirectional", "input_dim": 7})


def test_the_papers_interaction_refuses_another_number_of_options(encoders):
    model = build_model(encoders["bert"], option_interaction={"type": "concatenated", "num_options": 3})
    assert len(answers(model, fixture_passages()[:1])) == 1
    with pytest.raises(InputError, match=r"jsonl:2: .*exactly 3 options, not 5"):
        answers(model, fixture_passages())


def test_of_two_sentences_the_evidence_puts_the_answers_before_the_questions(encoders):
    model = build_model(encoders["bert"], "separate")
    model.embedder.encoder.transformer.embeddings.position_embeddings.weight.data.zero_()
    passage = Passage("The cat sat.\nThe red pen.", (Question("cat", ("red", "red")),))
    assert [each["start"] for each in answers(model, [passage])[0]["evidence"]] == [13, 0]
