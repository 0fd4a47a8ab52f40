"""The paper's equations one token at a time, on unpadded matrices, and padded batches to compare with."""

import torch

from dcmn_plugin.modules import EncodedQuestions, Tokens

WIDTH = 6
# For each question: the lengths of its sentences, its own length and those of its options.
SHAPES = [([3, 1, 4, 2], 3, [2, 1, 3]), ([2], 1, [4, 2]), ([1, 2, 2], 5, [1, 1, 2, 6, 2])]


class Example:
    def __init__(self, sentences, question, options, shared):
        def matrix(length):
            return torch.randn(length, WIDTH, dtype=torch.double)

        self.options = [matrix(length) for length in options]
        readings = [([matrix(n) for n in sentences], matrix(question)) for _ in options]
        # (sentences, question) as each option sees them
        self.readings = readings[:1] * len(options) if shared else readings
        self.sentence_ids = [number for number, length in enumerate(sentences) for _ in range(length)]


def examples_and_batch(shared=True, shapes=SHAPES):
    torch.manual_seed(0)
    examples = [Example(*shape, shared) for shape in shapes]
    readings = [example.readings[:1] if shared else example.readings for example in examples]
    options = _padded([example.options for example in examples])
    sentence_ids = [torch.tensor(example.sentence_ids) for example in examples]
    return examples, EncodedQuestions(
        passage=_padded([[torch.cat(sentences) for sentences, _ in each] for each in readings]),
        question=_padded([[question for _, question in each] for each in readings]),
        options=options,
        sentence_ids=torch.nn.utils.rnn.pad_sequence(sentence_ids, batch_first=True)[:, None],
        summaries=options.vectors[:, :, 0],
        option_mask=torch.tensor(
            [[i < len(e.options) for i in range(options.mask.size(1))] for e in examples]
        ),
        truncated=[False] * len(examples),
    )


def _padded(matrices):
    """Padding is large noise, so that any leak shows."""
    shape = (len(matrices), max(map(len, matrices)), max(len(m) for each in matrices for m in each))
    vectors = 100 * torch.randn(*shape, WIDTH, dtype=torch.double)
    mask = torch.zeros(shape, dtype=torch.bool)
    mask[:, :, 0] = True
    for question, each in enumerate(matrices):
        for option, matrix in enumerate(each):
            vectors[question, option, : len(matrix)] = matrix
            mask[question, option, : len(matrix)] = True
    return Tokens(vectors, mask)


def randomised(module):
    for weight in module.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return module.double().eval()


def attend(queries, keys, weight):
    """softmax(Hx W Hy') Hy"""
    attended = []
    for query in queries:
        shares = torch.stack([query @ weight @ key for key in keys]).softmax(0)
        attended.append(sum(share * key for share, key in zip(shares, keys, strict=True)))
    return torch.stack(attended)


def gate(module, first, second):
    inner = first @ module.from_first.weight.T + second @ module.from_second.weight.T + module.from_first.bias
    return inner.sigmoid() * first + (1 - inner.sigmoid()) * second


def cosine_score(_, sentence, question, option):
    """Eq. 2"""

    def closeness(text):
        return sum(max(t @ s / (t.norm() * s.norm()) for s in sentence) for t in text) / len(text)

    return closeness(option) + closeness(question)


def bilinear_score(module, sentence, question, option):
    """Eqs. 3 and 4"""

    def similarity(text):
        alpha = (text @ module.pooling.weight.T).softmax(0)
        pooled = sum(share * token for share, token in zip(alpha, text, strict=True))
        return torch.stack(
            [(token @ module.sentence_projection.weight.T) * pooled for token in sentence]
        ).amax(0)

    w3, w4 = module.question_scorer.weight[0], module.option_scorer.weight[0]
    return (
        w3 @ similarity(question) + w4 @ similarity(option) + cosine_score(module, sentence, question, option)
    )


def select(scores, sentences, top_k):
    """The best sentences' numbers, best first, and their tokens in passage order."""
    best = sorted(range(len(sentences)), key=lambda number: -scores[number])[:top_k]
    return best, torch.cat([sentences[number] for number in sorted(best)])


def interact(module, options, index, concatenate=False):
    """Eqs. 5 and 6"""
    others = options[:index] + options[index + 1 :]
    compared = [attend(options[index], other, module.attention.weight).relu() for other in others]
    merged = torch.cat(compared, dim=1) if concatenate else sum(compared) / len(compared)
    return gate(module.gate, options[index], merged @ module.merger.weight.T)


def match(module, texts, both_directions=True, fusion="projection"):
    """Eqs. 7 and 8, and the C of eq. 9"""

    def one_way(weights, text, other):
        fused = attend(text, other, weights.attention.weight)
        if fusion == "difference_product":
            fused = torch.cat([fused - text, fused * text], dim=1)
        return (fused @ weights.projection.weight.T).relu().amax(0)

    matches = []
    for pair, weights in module.pairs.items():
        first, second = (texts[name] for name in pair.split("_"))
        if both_directions:
            x, y = one_way(weights.forwards, first, second), one_way(weights.backwards, second, first)
            matches.append(gate(weights.gate, x, y))
        else:
            matches.append(one_way(weights, first, second))
    return torch.cat(matches)
