"""Runs an encoder over rows, and recalls what its frozen layers have read before."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin.data.layouts import Row
from dcmn_plugin.modules.encoders import Encoder
from dcmn_plugin.modules.part_way_selection import drop_sentences, kept_indices, put_back
from dcmn_plugin.modules.row_batches import arrangement, group_rows
from dcmn_plugin.modules.vector_store import VectorStore

VECTOR_STORE_VARIABLE = "DCMN_VECTOR_STORE"
GPU_TOKENS_PER_PASS = 16384

ByRow = dict[Row, Tensor]


class RowEncoder:
    """Trains the whole encoder if `top_layers` is None, and otherwise only that many layers, or none."""

    def __init__(
        self,
        encoder: Encoder,
        top_layers: int | None,
        shared_layers: int,
        tokens_per_pass: int | None,
        bf16: bool,
        serialization_dir: str | None,
    ) -> None:
        self._encoder = encoder
        self._tokens_per_pass = tokens_per_pass
        self._bf16 = bf16
        self._serialization_dir = serialization_dir
        self._training = False
        self._trained = _trained_modules(encoder, top_layers)
        self._frozen_layers = 0 if top_layers is None else len(encoder.layers) - top_layers
        self._shared_layers = shared_layers
        most_shared = self._frozen_layers if top_layers else len(encoder.layers) - 1
        if not 0 <= shared_layers <= most_shared:
            reason = "the layers below train_top_layers" if top_layers else "all but the encoder's last"
            raise ConfigurationError(f"shared_layers must be from 0 to {most_shared}, {reason}")
        encoder.requires_grad_(False)
        self._trained.requires_grad_(True)
        lasting_store = os.environ.get(VECTOR_STORE_VARIABLE)
        self._store = self._open_store(lasting_store) if lasting_store else None

    def train(self, mode: bool) -> None:
        self._training = mode
        self._encoder.eval()
        self._trained.train(mode)

    def __call__(self, rows: list[Row], marks: ByRow) -> ByRow:
        """(tokens, hidden) for each row. `marks` are added to the word embeddings of the rows they name."""
        # Stored vectors must not depend on the trainer's `use_amp`.
        with torch.autocast(self._device.type, enabled=False):
            vectors = self._recall_or_encode(rows, marks) if self._frozen_layers else self._words(rows, marks)
        if not self._trained:
            return vectors
        # Validation and prediction stay in full precision, where the batch cannot move a probability.
        # Casts are not cached, or one made in a pass without gradients could serve a pass with them.
        in_bf16 = self._training and (self._bf16 or torch.is_autocast_enabled(self._device.type))
        with torch.autocast(self._device.type, torch.bfloat16, enabled=in_bf16, cache_enabled=False):
            return self._encode(vectors, start=self._frozen_layers)

    @property
    def _device(self) -> torch.device:
        return self._encoder.word_embeddings.weight.device

    def _words(self, rows: list[Row], marks: ByRow) -> ByRow:
        token_ids = [token for row in rows for token in row.token_ids]
        words = self._encoder.word_embeddings(torch.tensor(token_ids, device=self._device))
        by_row = zip(rows, words.split([len(row) for row in rows]), strict=True)
        return {row: vectors + marks[row] if row in marks else vectors for row, vectors in by_row}

    def _encode(self, inputs: ByRow, start: int = 0, stop: int | None = None) -> ByRow:
        if start < self._shared_layers:
            inputs, start = self._read_together(inputs), self._shared_layers
        if start == stop:
            return inputs
        chooses = any(row.shared and row.shared.choice for row in inputs)
        return (self._run_layers_on_kept if chooses else self._run_layers)(inputs, start, stop)

    def _read_together(self, words: ByRow) -> ByRow:
        readings = {row: row.shared for row in words if row.shared}
        indices = {row: torch.tensor(each.indices, device=self._device) for row, each in readings.items()}
        joined = self._words(list(dict.fromkeys(each.row for each in readings.values())), {})
        for row, each in readings.items():  # these bring their marks
            joined[each.row] = joined[each.row].index_copy(0, indices[row], words[row])
        encoded = self._run_layers(joined, 0, self._shared_layers)
        return {row: drop_sentences(row, encoded[each.row][indices[row]]) for row, each in readings.items()}

    def _run_layers_on_kept(self, inputs: ByRow, start: int, stop: int | None) -> ByRow:
        kept = {row: kept_indices(vectors) for row, vectors in inputs.items()}
        shortened = {row: row.only(indices.tolist()) for row, indices in kept.items()}
        encoded = self._run_layers({shortened[row]: inputs[row][kept[row]] for row in inputs}, start, stop)
        return {row: put_back(encoded[shortened[row]], kept[row], len(row)) for row in inputs}

    def _run_layers(self, inputs: ByRow, start: int, stop: int | None) -> ByRow:
        # One row keeps a CPU busy, and there padding would only add work.
        max_tokens = self._tokens_per_pass or (1 if self._device.type == "cpu" else GPU_TOKENS_PER_PASS)
        by_row = {}
        for group in group_rows(inputs, max_tokens):
            padded = pad_sequence([inputs[row] for row in group], batch_first=True)
            encoded = self._encoder(padded, arrangement(group, self._device), start, stop).to(padded.dtype)
            by_row.update({row: vectors[: len(row)] for row, vectors in zip(group, encoded, strict=True)})
        return by_row

    def _recall_or_encode(self, rows: list[Row], marks: ByRow) -> ByRow:
        if self._store is None and self._training:
            self._store = self._store_for_this_run()
        store = self._store
        by_row = {
            row: found for row in rows if store and (found := store.get(row, marks.get(row))) is not None
        }
        if unread := [row for row in rows if row not in by_row]:
            stop = self._frozen_layers if self._trained else None
            for row, vectors in self._encode(self._words(unread, marks), stop=stop).items():
                # Rounded whether stored or not, so that a store never changes a result. Lower layers'
                # vectors are left whole, because T5's can overflow half precision.
                by_row[row] = vectors if self._trained else vectors.half()
                if store:
                    store.put(row, marks.get(row), by_row[row])
        return {row: vectors.to(self._device).float() for row, vectors in by_row.items()}

    def _open_store(self, folder: str | os.PathLike) -> VectorStore:
        trained = set(self._trained.parameters())
        names = [name for name, weight in self._encoder.named_parameters() if weight not in trained]
        return VectorStore(folder, self._encoder, names)

    def _store_for_this_run(self) -> VectorStore:
        """Removed when the process ends. One that a killed run leaves behind serves `--recover`."""
        folder = Path(self._serialization_dir, "vectors") if self._serialization_dir else tempfile.mkdtemp()
        store = self._open_store(folder)
        weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
        return store


def _trained_modules(encoder: Encoder, top_layers: int | None) -> torch.nn.ModuleList:
    if top_layers is None:
        return torch.nn.ModuleList([encoder])
    if top_layers == 0:
        return torch.nn.ModuleList()
    layers = list(encoder.layers)
    if not 0 < top_layers < len(layers):
        raise ConfigurationError(f"train_top_layers must be from 0 to {len(layers) - 1} for this encoder")
    if set(layers[:-top_layers]) & set(layers[-top_layers:]):
        raise ConfigurationError(
            f"train_top_layers cannot work with {encoder.config.model_type}: its layers share their weights"
        )
    return torch.nn.ModuleList([*layers[-top_layers:], *encoder.ending])
