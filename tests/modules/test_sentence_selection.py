import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from dcmn_plugin.modules import BilinearSelector, CosineSelector, EncodedQuestions, Tokens
from tests.modules import looped


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("top_k", [1, 2, 9])
@pytest.mark.parametrize(
    ("kind", "score"), [(CosineSelector, looped.cosine_score), (BilinearSelector, looped.bilinear_score)]
)
def test_equations_2_to_4(kind, score, top_k, shared):
    examples, batch = looped.examples_and_batch(shared)
    selector = looped.randomised(kind(looped.WIDTH, top_k))
    selection = selector(batch)
    for q, example in enumerate(examples):
        for o, (option, (sentences, question)) in enumerate(
            zip(example.options, example.readings, strict=True)
        ):
            scores = torch.stack([score(selector, sentence, question, option) for sentence in sentences])
            best, tokens = looped.select(scores, sentences, top_k)
            assert [number for number in selection.sentences[q, o].tolist() if number >= 0] == best
            assert_close(selection.scores[q, o, : len(best)], scores[best])
            assert_close(selection.passage.vectors[q, o][selection.passage.mask[q, o]], tokens)


def topic_task(codes, count, sentences=6):
    """Each sentence is a topic and a yes or no. The question names a topic, by a code unlike the topic's."""
    topics = torch.rand(count, sentences).argsort()
    facts = torch.randint(2, (count, sentences))
    wanted = torch.randint(sentences, (count,))
    rows = torch.arange(count)

    def tokens(ids):
        return Tokens(codes[ids][:, None], torch.ones_like(ids, dtype=torch.bool)[:, None])

    passage = tokens(torch.stack([topics, 2 * sentences + facts], dim=-1).flatten(1))
    question = tokens(sentences + topics[rows, wanted][:, None])
    sentence_ids = torch.arange(sentences).repeat_interleave(2).expand(count, 1, -1)
    encoded = EncodedQuestions(passage, question, question, sentence_ids, None, None, [])
    return encoded, wanted, facts[rows, wanted]


@pytest.mark.parametrize("seed", range(3))
def test_the_bilinear_scorer_learns_which_sentence_to_keep_from_answers_alone(seed):
    torch.manual_seed(seed)
    codes = torch.randn(14, 32)
    selector, reader = BilinearSelector(32, top_k=1), torch.nn.Linear(32, 2)
    optimizer = torch.optim.Adam([*selector.parameters(), *reader.parameters()], lr=3e-3)
    unseen, wanted, _ = topic_task(codes, 300)

    def share_found():
        return (selector.eval()(unseen).sentences[:, 0, 0] == wanted).float().mean()

    assert share_found() < 0.4
    selector.train()
    for _ in range(300):
        encoded, _, facts = topic_task(codes, 64)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(reader(selector(encoded).passage.max()[:, 0]), facts).backward()
        optimizer.step()
    assert share_found() > 0.95


def test_keeping_nothing_is_refused():
    with pytest.raises(ConfigurationError, match="top_k"):
        CosineSelector(4, top_k=0)


@pytest.mark.parametrize("scale", [0.01, 100])
def test_a_new_bilinear_scorer_trains_on_much_the_sentences_that_cosine_keeps(scale):
    torch.manual_seed(0)
    # As in BERT, all vectors lie close together, so the cosines differ little.
    passage, question = (
        Tokens(scale * (torch.randn(200, 1, n, 32) + 3), torch.ones(200, 1, n).bool()) for n in (60, 5)
    )
    sentence_ids = torch.arange(20).repeat_interleave(3).expand(200, 1, -1)
    encoded = EncodedQuestions(passage, question, question, sentence_ids, None, None, [])
    kept = CosineSelector(32)(encoded).sentences
    assert BilinearSelector(32).eval()(encoded).sentences.equal(kept)
    drawn = BilinearSelector(32).train()(encoded).sentences
    assert drawn[..., :4].equal(kept[..., :4]) and 0.1 < (drawn[..., 4] == kept[..., 4]).float().mean() < 0.5
