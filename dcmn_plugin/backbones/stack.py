"""Builds the backbones that a config asks for, each over the one before."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError

from dcmn_plugin.backbones.backbone import Backbone, Encoded
from dcmn_plugin.backbones.best_sentences import BestSentences
from dcmn_plugin.backbones.encoders import Encoder
from dcmn_plugin.backbones.exports.exported import ExportedEncoder
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.layers import Layers, Words
from dcmn_plugin.backbones.rows import Row
from dcmn_plugin.backbones.shared_passages import SharedPassages
from dcmn_plugin.backbones.stored import VECTOR_STORE_VARIABLE, Stored


class Stack:
    """Trains the whole encoder if `top_layers` is None, and otherwise only that many layers, or none."""

    def __init__(
        self,
        encoder: Encoder | ExportedEncoder,
        top_layers: int | None,
        separator: list[int],
        tokens_per_pass: int | None,
        bf16: bool,
        shared_layers: int = 0,
        kept_sentences: int | None = None,
    ) -> None:
        self._encoder, self._bf16, self.shared_layers = encoder, bf16, shared_layers
        self._trained, first_trained = encoder.split(top_layers)
        encoder.requires_grad_(False)
        self._trained.requires_grad_(True)
        if not 0 <= shared_layers <= (most := min(first_trained or encoder.depth, encoder.depth - 1)):
            reason = "the layers below train_top_layers" if top_layers else "all but the encoder's last"
            raise ConfigurationError(f"shared_layers must be from 0 to {most}, {reason}")

        def layers(below: Backbone, start: int, stop: int | None) -> Backbone:
            run = partial(encoder, start=start, stop=stop)
            return below if start == stop else Layers(below, run, tokens_per_pass)

        top: Backbone = Words(encoder.word_embeddings)
        if shared_layers:
            top = SharedPassages(layers(top, 0, shared_layers), separator)
        if kept_sentences:
            top = BestSentences(top, kept_sentences)
        self._stored = None
        if first_trained:
            # Only the last layer's output is sure to fit half precision: T5's lower ones can overflow it.
            stop, dtype = (first_trained, torch.float32) if self._trained else (None, torch.float16)
            fingerprint = Fingerprint(encoder, self._trained, [shared_layers, kept_sentences])
            folder = os.environ.get(VECTOR_STORE_VARIABLE)
            top = self._stored = Stored(layers(top, shared_layers, stop), fingerprint, dtype, folder)
        self._top = layers(top, first_trained or shared_layers, None) if self._trained else top

    def encode(self, rows: Sequence[Row]) -> Encoded:
        # Validation and prediction stay in full precision, where the batch cannot move a probability.
        # Casts are not cached, or one made in a pass without gradients could serve a pass with them.
        device = self._encoder.word_embeddings.weight.device.type
        in_bf16 = self._trained.training and (self._bf16 or torch.is_autocast_enabled(device))
        with torch.autocast(device, torch.bfloat16, enabled=in_bf16, cache_enabled=False):
            return self._top.encode(rows)

    def train(self, mode: bool) -> None:
        """Frozen layers never have dropout."""
        self._encoder.eval()
        self._trained.train(mode)

    def store_vectors(self, parent: str | Path | None, lasting: bool = False) -> None:
        """Unless a store is in use already. One that a killed run leaves behind serves `--recover`."""
        if self._stored and not self._stored.folder:
            self._stored.folder = Path(parent, "vectors") if parent else tempfile.mkdtemp()
            if not lasting:
                weakref.finalize(self, shutil.rmtree, self._stored.folder, ignore_errors=True)
