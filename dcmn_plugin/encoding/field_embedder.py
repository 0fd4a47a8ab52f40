"""Eq. 1 in AllenNLP's own way: a reader makes `TextField`s, and a `TextFieldEmbedder` embeds them."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import Batch, Instance, TextFieldTensors, Vocabulary
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn.util import get_text_field_mask, move_to_device
from more_itertools import flatten

from dcmn_plugin.data import Passage
from dcmn_plugin.data.text_fields import QuestionRows, TextFields
from dcmn_plugin.encoding.row_embedder import Embedder
from dcmn_plugin.modules import EncodedQuestions, Tokens
from dcmn_plugin.modules.tokens import pad


class WithFields(list[Passage]):
    """A batch's passages, with the other fields of their instances."""

    def __init__(
        self, passages: list[Passage], tokens: TextFieldTensors, rows: list[list[QuestionRows]]
    ) -> None:
        super().__init__(passages)
        self.tokens, self.rows = tokens, rows


class FieldEmbedder(Embedder):
    """`encoder`, such as an LSTM, reads each row's embeddings.

    Passages that come without fields, as the server's do, are given them by `text_fields`. That is the
    reader's: loading an archive sets it, and so does the first batch of training.
    """

    def __init__(
        self, vocab: Vocabulary, text_field_embedder: TextFieldEmbedder, encoder: Seq2SeqEncoder | None
    ) -> None:
        super().__init__()
        self._vocab, self.text_field_embedder, self.seq2seq = vocab, text_field_embedder, encoder
        self.text_fields: TextFields | None = None
        if encoder is not None:
            sizes = text_field_embedder.get_output_dim(), encoder.get_input_dim()
            check_dimensions_match(*sizes, "text_field_embedder's output", "encoder's input")

    def get_output_dim(self) -> int:
        return (self.text_field_embedder if self.seq2seq is None else self.seq2seq).get_output_dim()

    def forward(self, passages: list[Passage]) -> EncodedQuestions:
        batch = passages if isinstance(passages, WithFields) else self._with_fields(passages)
        return self._embed(batch, [(at, each) for at, own in enumerate(batch.rows) for each in own])

    def embed_excerpts(self, excerpts: Sequence[Sequence[Passage]]) -> EncodedQuestions:
        # An instance has a row for each option, of which an excerpt needs only its own.
        batch = self._with_fields(list(flatten(excerpts)))
        places = iter(range(len(batch)))
        questions = []
        for of_question in excerpts:
            own = [(at, batch.rows[at][0]) for _, at in zip(of_question, places, strict=False)]
            width = self._rows_each(batch.tokens)
            options = [
                each.options[index]._replace(number=at * width + each.options[index].number)
                for index, (at, each) in enumerate(own)
            ]
            questions.append((0, replace(own[0][1], options=options)))
        return self._embed(batch, questions)

    def _with_fields(self, passages: list[Passage]) -> WithFields:
        if self.text_fields is None:
            raise ConfigurationError(
                "a text_field_embedder needs a dataset_reader with a tokenizer or token_indexers"
            )
        instances = [Instance(self.text_fields(passage)) for passage in passages]
        for instance in instances:
            self.text_fields.apply_token_indexers(instance)
        batch = Batch(instances)
        batch.index_instances(self._vocab)
        return WithFields(passages, **move_to_device(batch.as_tensor_dict(), next(self.parameters()).device))

    @staticmethod
    def _rows_each(tokens: TextFieldTensors) -> int:
        return next(flatten(each.values() for each in tokens.values())).size(1)

    def _embed(self, batch: WithFields, questions: list[tuple[int, QuestionRows]]) -> EncodedQuestions:
        """Each question comes with the place of its instance in the batch."""
        self.text_fields, width = questions[0][1].maker, self._rows_each(batch.tokens)
        counts = [len(each.options) for _, each in questions]
        # Padded options repeat the first, which keeps every softmax over tokens well defined.
        options = [
            [
                row._replace(number=at * width + row.number)
                for row in each.options + each.options[:1] * (max(counts) - count)
            ]
            for (at, each), count in zip(questions, counts, strict=True)
        ]
        used = sorted({row.number for row in flatten(options)})
        tokens = {
            indexer: {name: each.flatten(0, 1)[used] for name, each in tensors.items()}
            for indexer, tensors in batch.tokens.items()
        }
        # (rows, tokens, hidden)
        vectors = self.text_field_embedder(tokens)
        if self.seq2seq is not None:
            vectors = self.seq2seq(vectors, get_text_field_mask(tokens))
        starts = {number: place * vectors.size(1) for place, number in enumerate(used)}

        def gather(text: str) -> Tokens:
            spans = [[(starts[row.number], getattr(row, text)) for row in own] for own in options]
            shifted = [[range(at + span.start, at + span.stop) for at, span in own] for own in spans]
            return Tokens.at(shifted, vectors.flatten(0, 1))

        summaries = pad(
            [[starts[row.number] + row.summary for row in own] for own in options], vectors.device
        )
        return EncodedQuestions(
            passage=gather("passage"),
            question=gather("question"),
            options=gather("option"),
            sentence_ids=pad([each.sentence_ids or [0] for _, each in questions], vectors.device)[:, None],
            summaries=torch.nn.functional.embedding(summaries, vectors.flatten(0, 1)),
            option_mask=pad([[1] * count for count in counts], vectors.device).bool(),
            truncated=[each.truncated for _, each in questions],
            passage_read=[each.passage_read for _, each in questions],
        )
