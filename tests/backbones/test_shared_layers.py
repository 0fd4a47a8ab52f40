from dataclasses import replace

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from dcmn_plugin.backbones.rows import QUESTION_TOKENS_PER_ROW, Row, arrangement
from dcmn_plugin.data import Passage, Question
from tests.helpers import FAMILIES, REREAD, SHARED_PROMPT, build_model, one_by_one, probabilities

QUESTIONS = (Question("Which cat", ("red", "blue")), Question("Which dog is it", ("blue dog", "red", "pen")))
PASSAGE = Passage("The cat is red. The dog is blue. " * 5, QUESTIONS)


def first_layer(encoder, token_ids):
    row = Row()
    row.add(token_ids)
    return encoder(encoder.word_embeddings(torch.tensor([token_ids])), arrangement([row], "cpu"), 0, 1)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_only_the_shared_layers_keep_the_question_from_the_passage(encoders, family):
    embedder = build_model(encoders[family], SHARED_PROMPT).embedder
    encoder, placed = embedder.encoder, embedder.layout.arrange(PASSAGE)[1].options[0]
    whole = arrangement([placed.row], "cpu")
    end = placed.passage.stop

    passage = first_layer(encoder, placed.row.token_ids[:end] + embedder.layout.tokenizer.separator)[:, :end]
    question = first_layer(encoder, placed.row.token_ids)[:, end:]
    expected = encoder(torch.cat([passage, question], dim=1), whole, 1)[0, placed.passage]
    assert_close(embedder([PASSAGE]).passage.vectors[1, 0], expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_the_words_that_a_question_repeats_are_read_again_with_it(encoders, family):
    embedder = build_model(encoders[family], REREAD).embedder
    encoder, placed = embedder.encoder, embedder.layout.arrange(PASSAGE)[0].options[0]
    row, whole = placed.row, arrangement([placed.row], "cpu")
    repeated = embedder.layout.tokenizer.ids("cat red blue")[0]
    assert [row.token_ids[at] for at in row.echoes] == repeated * 5

    # In the first layer, a token that is read again sees just what it would with no sharing.
    lower = first_layer(encoder, row.token_ids)
    shared = [at for at in range(row.shared) if at not in row.echoes]
    lower[:, shared] = first_layer(encoder, [*row.opening(), *embedder.backbone.plan.stand_in])[:, shared]
    expected = encoder(lower, whole, 1)[0, placed.passage]
    assert_close(embedder([PASSAGE]).passage.vectors[0, 0], expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("layout", [SHARED_PROMPT, REREAD])
@pytest.mark.parametrize("settings", [{"mark_overlap": True}, {"frozen": True}, {"train_top_layers": 1}])
def test_the_passage_is_read_once_and_its_questions_stay_apart(encoders, settings, layout):
    model = build_model(encoders["t5"], layout, settings)
    starts = []
    model.embedder.encoder.register_forward_pre_hook(
        lambda _, inputs, named: starts.append(named["start"]), with_kwargs=True
    )
    together = probabilities(model, [PASSAGE])
    assert starts == [0, 1, 1]
    apart = [each for passage in one_by_one([PASSAGE]) for each in probabilities(model, [passage])]
    assert together == pytest.approx(apart, abs=5e-5)


def test_many_questions_start_more_rows(encoders):
    embedder, lengths = build_model(encoders["t5"], SHARED_PROMPT).embedder, []
    embedder.encoder.register_forward_hook(lambda _, inputs, output: lengths.append(output.size(1)))
    embedder([replace(PASSAGE, questions=QUESTIONS * 30)])
    assert len(lengths) > 61
    assert QUESTION_TOKENS_PER_ROW < max(lengths) < QUESTION_TOKENS_PER_ROW + 2 * min(lengths)


def test_stored_vectors_are_not_shared_with_a_plain_prompt(encoders, monkeypatch, tmp_path):
    def answer(layout):
        return probabilities(build_model(encoders["t5"], layout, {"frozen": True}), [PASSAGE])

    expected = answer(SHARED_PROMPT)
    monkeypatch.setenv("DCMN_VECTOR_STORE", str(tmp_path))
    assert answer("prompt") != expected == answer(SHARED_PROMPT) != answer(REREAD)


def test_the_last_layer_cannot_be_shared(encoders):
    with pytest.raises(ConfigurationError, match="shared_layers must be from 0 to 1"):
        build_model(encoders["t5"], SHARED_PROMPT | {"shared_layers": 2})
