"""Chen, Bolton and Manning's neural reader, with its vocabulary."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import torch
from allennlp.common import Tqdm
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.modules import Embedding
from torch import Tensor

from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.cloze import Cloze, check_cloze, is_entity
from dcmn_plugin.data.entities import entities_of
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.data.words import words_of
from dcmn_plugin.models.answering import EVIDENCE_SENTENCES, AnsweringModel, Outputs, evidence, questions_of
from dcmn_plugin.modules.tokens import hide, pad


@Vocabulary.register("cloze_words", constructor="from_passages")
class ClozeWords(Vocabulary):
    """The commonest words of passages and questions, in lower case and without the entities."""

    @classmethod
    def from_passages(
        cls, instances: Iterable[Instance], max_vocab_size: int = 50000, min_count: int = 1
    ) -> Vocabulary:
        counts: Counter[str] = Counter()
        for passage in map(passage_of, Tqdm.tqdm(instances, desc="counting words")):
            counts.update(
                words_of(" ".join([passage.text, *(question.text for question in passage.questions)]))
            )
        words = {word: count for word, count in counts.items() if not is_entity(word)}
        return Vocabulary({"tokens": words}, {"tokens": min_count}, max_vocab_size)


class BiGru(torch.nn.Module):
    """One layer in each direction, blind to padding.

    torch's own needs packed sequences for that, which are slow to train on a CPU.
    """

    def __init__(self, input_dim: int, hidden_size: int) -> None:
        super().__init__()
        self.forwards = torch.nn.GRU(input_dim, hidden_size, batch_first=True)
        self.backwards = torch.nn.GRU(input_dim, hidden_size, batch_first=True)

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """(texts, words, input) → a state for each word, and the two final states joined."""
        texts = torch.arange(len(lengths), device=lengths.device)
        # Reverses each text, and leaves its padding at the end.
        steps = torch.arange(vectors.size(1), device=lengths.device)
        mirrored = (lengths[:, None] - 1 - steps) % len(steps)
        ahead = self.forwards(vectors)[0]
        behind = self.backwards(vectors[texts[:, None], mirrored])[0][texts[:, None], mirrored]
        return torch.cat([ahead, behind], dim=-1), torch.cat(
            [ahead[texts, lengths - 1], behind[:, 0]], dim=-1
        )


# The spread of GloVe's values, for words that start without them.
INITIAL_DEVIATION = 0.4


@Model.register("attentive_reader")
class AttentiveReader(AnsweringModel):
    """The neural reader of Chen, Bolton and Manning (2016). It needs the `cloze_words` vocabulary.

    pretrained_file: GloVe vectors, as Stanford's text file of `embedding_dim` dimensions
    renumber_entities: numbers entities by first mention, passage first; answers keep the input's markers
    max_entities: the number of entity embeddings, and of outputs
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int = 100,
        hidden_size: int = 128,
        dropout: float = 0.2,
        pretrained_file: str | None = None,
        renumber_entities: bool = True,
        max_entities: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self._renumber, self._max_entities = renumber_entities, max_entities
        self._word_ids = vocab.get_token_to_index_vocabulary()
        self._unknown_id = self._word_ids[vocab._oov_token]
        if len(self._word_ids) <= 2:  # padding, and the unknown word
            raise ConfigurationError("attentive_reader needs vocabulary: {type: 'cloze_words'}")
        # One table: the words, then the entities.
        self.embedding = torch.nn.Embedding(len(self._word_ids) + max_entities, embedding_dim)
        torch.nn.init.normal_(self.embedding.weight, std=INITIAL_DEVIATION)
        if pretrained_file:
            words = Embedding(embedding_dim, pretrained_file=pretrained_file, vocab=vocab)
            self.embedding.weight.data[: len(self._word_ids)] = words.weight.data
        self.dropout = torch.nn.Dropout(dropout)
        self.passage_encoder = BiGru(embedding_dim, hidden_size)
        self.question_encoder = BiGru(embedding_dim, hidden_size)
        self.attention = torch.nn.Linear(2 * hidden_size, 2 * hidden_size, bias=False)  # W
        self.output = torch.nn.Linear(2 * hidden_size, max_entities)

    def check(self, passage: Passage) -> None:
        super().check(passage)
        check_cloze(passage)
        for question in passage.questions:
            numbers = self._entity_numbers(" ".join([passage.text, question.text, *question.options]))
            if (highest := max(numbers.values())) >= self._max_entities:
                cause = f"entity numbers reach {highest}, and max_entities is {self._max_entities}"
                raise InputError(cause, passage.source)

    def _entity_numbers(self, text: str) -> dict[str, int]:
        markers = enumerate(entities_of(text))
        return {
            marker: order if self._renumber else int(marker.removeprefix("@entity"))
            for order, marker in markers
        }

    def score(self, passages: list[Passage]) -> Outputs:
        clozes = [Cloze.of(*asked) for asked in questions_of(passages)]
        numbers = [
            self._entity_numbers(" ".join(each.words + each.question + each.options)) for each in clozes
        ]
        words, lengths = self._embed([cloze.words for cloze in clozes], numbers)
        # (questions, words, 2 * hidden) and (questions, 2 * hidden)
        states, _ = self.passage_encoder(words, lengths)
        _, query = self.question_encoder(*self._embed([cloze.question for cloze in clozes], numbers))

        is_word = torch.arange(words.size(1), device=words.device) < lengths[:, None]
        attention = hide((states @ self.attention(query)[..., None])[..., 0], is_word).softmax(dim=1)
        every_entity = self.output((attention[:, None] @ states)[:, 0])
        candidates = [
            [own[option] for option in cloze.options] for cloze, own in zip(clozes, numbers, strict=True)
        ]
        return {
            "logits": every_entity.gather(1, pad(candidates, words.device)),
            "attention": attention,
            "sentence_lengths": [list(map(len, cloze.sentences)) for cloze in clozes],
        }

    def _embed(self, texts: list[list[str]], numbers: list[dict[str, int]]) -> tuple[Tensor, Tensor]:
        def index(word: str, entities: dict[str, int]) -> int:
            if is_entity(word):
                return len(self._word_ids) + entities[word]
            return self._word_ids.get(word, self._unknown_id)

        ids = [[index(word, own) for word in text] or [0] for text, own in zip(texts, numbers, strict=True)]
        device = self.embedding.weight.device
        return self.dropout(self.embedding(pad(ids, device))), torch.tensor(
            list(map(len, ids)), device=device
        )

    def explain(self, passage: Passage, outputs: Outputs, number: int, option: int) -> Outputs:
        """A sentence's score is its share of the attention."""
        lengths = outputs["sentence_lengths"][number]
        by_sentence = outputs["attention"][number, : sum(lengths)].split(lengths)
        shares = {at: float(each.sum()) for at, each in enumerate(by_sentence)}
        return {"evidence": evidence(passage, shares, EVIDENCE_SENTENCES)}
