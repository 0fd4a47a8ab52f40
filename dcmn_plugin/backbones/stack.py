"""Builds the backbones that a config asks for, each over the one before."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError

from dcmn_plugin._host.devices import gains_by_half, half_precision
from dcmn_plugin.backbones.adapters import Lora
from dcmn_plugin.backbones.encoders import Encoder, T5Encoder
from dcmn_plugin.backbones.exports.exported import ExportedEncoder, ExportedT5
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.int8.decoder import Int8Decoder
from dcmn_plugin.backbones.int8.layers import Int8Layers, Int8SharedPassages
from dcmn_plugin.backbones.layers import Layers, LowPrecision, SharedPassages, Words
from dcmn_plugin.backbones.readout import Readout, T5Decoder
from dcmn_plugin.backbones.rows import Backbone, Encoded, Row
from dcmn_plugin.backbones.stored import VECTOR_STORE_VARIABLE, Stored


@dataclass(frozen=True)
class Plan:
    """A config's keys for the backbones. `top_layers` is how many layers train, or None for everything."""

    top_layers: int | None
    tokens_per_pass: int | None
    bf16: bool | str
    low_precision: bool
    lora: Lora | None = None
    shared_layers: int = 0
    stand_in: list[int] = field(default_factory=list)


class Stack:
    """`source` is the folder that the encoder's weights have just been loaded from, if any."""

    def __init__(
        self, encoder: Encoder | ExportedEncoder, decoder: T5Decoder | None, plan: Plan, source: str | None
    ) -> None:
        self._encoder, self.plan = encoder, plan
        self._trained, first_trained = encoder.split(plan.top_layers)
        encoder.requires_grad_(False)
        if plan.lora:
            plan.lora.add_to(self._trained)
        else:
            self._trained.requires_grad_(True)
        if not 0 <= plan.shared_layers <= (most := min(first_trained or encoder.depth, encoder.depth - 1)):
            reason = "the layers below train_top_layers" if plan.top_layers else "all but the encoder's last"
            raise ConfigurationError(f"shared_layers must be from 0 to {most}, {reason}")
        has_int8_layers = isinstance(encoder, T5Encoder) and (first_trained or plan.lora)
        if plan.low_precision and not (has_int8_layers or isinstance(encoder, ExportedEncoder)):
            raise ConfigurationError(
                "low_precision needs a T5 encoder, with frozen, train_top_layers or lora"
            )

        self._stored = self._frozen(first_trained, source) if first_trained else None
        self._top: Backbone = self._stored or self._in_floats(None)
        if self._stored and self._trained:
            self._top = self._layers(self._top, first_trained, None)
        if decoder is not None:
            # Layers that train need gradients through the decoder, which only torch gives.
            in_int8 = plan.low_precision and isinstance(encoder, T5Encoder) and not self._trained
            self._top = Readout(self._top, Int8Decoder(decoder, source) if in_int8 else decoder)
        self._answering, self._with_adapters = self._top, None
        if plan.lora and plan.low_precision and isinstance(encoder, T5Encoder):
            self._with_adapters = Fingerprint(encoder, torch.nn.Module())
            merged = self._merged(encoder, self._with_adapters, first_trained)
            merged = merged if decoder is None else Readout(merged, Int8Decoder(decoder, source))
            self._answering = LowPrecision(merged, self._top, encoder.word_embeddings.weight)

    def _merged(self, encoder: T5Encoder, fingerprint: Fingerprint, first_trained: int) -> Backbone:
        """Every layer in int8, with its adapters added in. Until they train, it equals the frozen encoder."""
        in_int8 = partial(Int8Layers, encoder, fingerprint)
        shared = Int8SharedPassages(encoder, self.plan.shared_layers, fingerprint, self.plan.stand_in)
        top = (
            in_int8(self._stored, first_trained, None) if self._stored else self._above(shared, None, in_int8)
        )
        return Stored(top, fingerprint, "merged", torch.float16, folder=None)

    def _frozen(self, depth: int, source: str | None) -> Stored:
        encoder, plan = self._encoder, self.plan
        # Only the last layer's output is sure to fit half precision: T5's lower ones can overflow it.
        stop, dtype = (depth, torch.float32) if self._trained else (None, torch.float16)
        fingerprint = Fingerprint(encoder, self._trained, source if plan.low_precision else None)
        layers = self._in_floats(stop)
        if isinstance(encoder, ExportedT5) or (plan.low_precision and isinstance(encoder, T5Encoder)):
            shared = Int8SharedPassages(encoder, plan.shared_layers, fingerprint, plan.stand_in)
            in_int8 = self._above(shared, stop, partial(Int8Layers, encoder, fingerprint))
            layers = LowPrecision(in_int8, layers, encoder.word_embeddings.weight)
        recipe = f"{plan.shared_layers}-{len(plan.stand_in)}-{'low' if plan.low_precision else 'full'}"
        return Stored(layers, fingerprint, recipe, dtype, os.environ.get(VECTOR_STORE_VARIABLE))

    def _in_floats(self, stop: int | None) -> Backbone:
        lower = self._layers(Words(self._encoder.word_embeddings), 0, self.plan.shared_layers)
        return self._above(SharedPassages(lower, self.plan.stand_in), stop, self._layers)

    def _layers(self, below: Backbone, start: int, stop: int | None) -> Backbone:
        run = partial(self._encoder, start=start, stop=stop)
        lightly = partial(run, recompute=True) if self.plan.lora else None
        return Layers(below, run, self.plan.tokens_per_pass, lightly)

    def _above(self, shared: Backbone, stop: int | None, layers: Callable[..., Backbone]) -> Backbone:
        """The layers up to `stop`, over the `shared` ones if the plan has any."""
        start = self.plan.shared_layers
        below = shared if start else Words(self._encoder.word_embeddings)
        return below if start == stop else layers(below, start, stop)

    def encode(self, rows: Sequence[Row]) -> Encoded:
        # Validation and prediction stay in full precision, where the batch cannot move a probability.
        device = self._encoder.word_embeddings.weight.device
        wants_half = gains_by_half(device) if self.plan.bf16 == "auto" else bool(self.plan.bf16)
        in_half = self._trained.training and (wants_half or torch.is_autocast_enabled(device.type))
        if isinstance(self._encoder, Encoder):
            # In bf16 on a CPU, the fused kernel and its gradient take four times as long.
            self._encoder.fuse_attention(not (in_half and device.type == "cpu"))
        with half_precision(device, getattr(self._encoder, "allows_fp16", False), in_half):
            return (self._top if self._trained.training else self._answering).encode(rows)

    def train(self, mode: bool) -> None:
        """Frozen layers never have dropout."""
        self._encoder.eval()
        self._trained.train(mode)
        if mode and self._with_adapters:
            self._with_adapters.forget()

    def before_training(self, run_folder: str | Path | None) -> None:
        """Starts a store, unless one is in use. One that a killed run leaves behind serves `--recover`."""
        if self._with_adapters:
            self._with_adapters.is_changing = True
        # Adapters train on the options in ever new orders, so a row would seldom be met again.
        if self._stored and not self._stored.folder and not self.plan.lora:
            self._stored.folder = Path(run_folder, "vectors") if run_folder else tempfile.mkdtemp()
            weakref.finalize(self, shutil.rmtree, self._stored.folder, ignore_errors=True)
