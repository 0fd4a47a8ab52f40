"""A chat model, which reads left to right: a passage's keys and values serve all its questions exactly."""

import copy
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Self

import torch
from allennlp.common.checks import ConfigurationError
from more_itertools import chunked, map_reduce
from torch import Tensor
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoModelForCausalLM, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.initialization import no_init_weights

from dcmn_plugin._host.devices import gains_by_half, half_precision, half_type
from dcmn_plugin.backbones.adapters import Lora
from dcmn_plugin.backbones.pretrained import load_config, load_pretrained, load_tokenizer
from dcmn_plugin.backbones.rows import Encoded, Row
from dcmn_plugin.modules.tokens import pad

# In one batch, counting padding and each row's copy of a cached passage.
TOKENS_PER_PASS = 8192
_changing_precision = threading.Lock()


def check_chat_model(folder: str, model_name: str) -> None:
    """It needs no weights, so it can spare their download."""
    if (
        type(load_config(folder)) not in MODEL_FOR_CAUSAL_LM_MAPPING
        or not load_tokenizer(folder).chat_template
    ):
        raise ConfigurationError(
            f"{model_name} is neither a T5 model nor a chat model, so it cannot answer untrained"
        )


class ChatModel(torch.nn.Module):
    """The scores are the logits of the tokens in `letters`, after each row's last.

    The weights stay in the precision that they were published in, if the device computes in that.
    """

    allows_fp16 = False

    def __init__(
        self, model_name: str, load_weights: bool, letters: list[int], lora: Lora | None = None
    ) -> None:
        super().__init__()
        self.config, self._letters = load_config(model_name), letters
        dtype = self.config.dtype or torch.float32
        if load_weights:
            self.transformer: Any = load_pretrained(AutoModelForCausalLM, model_name, dtype=dtype)
        else:
            with no_init_weights():
                self.transformer = AutoModelForCausalLM.from_config(
                    self.config, dtype=dtype, trust_remote_code=False
                )
            self.transformer.tie_weights()
        if type(head := self.transformer.get_output_embeddings()) is torch.nn.Linear:
            head.__class__, head.letters = _LetterHead, letters  # type: ignore[assignment]
        # Recurrent layers, as in Mamba, Jamba or RecurrentGemma, go on from a cache only one token at a time.
        self._can_go_on = not self.transformer._is_stateful and all(
            type(layer) in (DynamicLayer, DynamicSlidingWindowLayer)
            for layer in DynamicCache(config=self.config).layers
        )
        self.requires_grad_(False)
        self.has_adapters = lora is not None
        if lora:
            lora.add_to(self.transformer.base_model)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.has_adapters)

    def encode(self, rows: Sequence[Row]) -> Encoded:
        with _changing_precision:  # only now is the device known
            if not _computes_in(self.transformer.dtype, self.transformer.device):
                self.transformer.float()
        learns = torch.is_grad_enabled() and any(each.requires_grad for each in self.parameters())
        read: dict[Row, tuple[Tensor, Tensor]] = {}
        on_cpu = self.transformer.device.type == "cpu"
        for opening, same in map_reduce(rows, Row.opening).items():
            # On a CPU a lone question goes the same way, so that bf16 rounds it as it would among others.
            if opening and (len(same) > 1 or on_cpu) and self._can_go_on and not learns:
                read |= self._read_sharing(opening, same)
        # Padding costs a CPU more than a batch saves it.
        most = 1 if on_cpu else TOKENS_PER_PASS
        for batch in _batches([row for row in rows if row not in read], most):
            vectors, scores, _ = self._read([row.token_ids for row in batch])
            read |= zip(batch, zip(vectors, scores, strict=True), strict=True)
        return Encoded([read[row][0] for row in rows], torch.stack([read[row][1] for row in rows]))

    def _read_sharing(self, opening: Sequence[int], rows: list[Row]) -> dict[Row, tuple[Tensor, Tensor]]:
        (passage,), _, cache = self._read([opening], use_cache=True)
        read, batches = {}, list(_batches(rows, TOKENS_PER_PASS))
        for batch in batches:
            own = cache if batch is batches[-1] else copy.deepcopy(cache)  # reading adds to it
            own.batch_repeat_interleave(len(batch))
            rests = [row.token_ids[len(opening) :] for row in batch]
            vectors, scores, _ = self._read(rests, use_cache=True, cache=own)
            for row, of_row, logits in zip(batch, vectors, scores, strict=True):
                read[row] = torch.cat([passage, of_row]), logits
        return read

    def _read(
        self, texts: Sequence[Sequence[int]], use_cache: bool = False, **cache: Any
    ) -> tuple[list[Tensor], Tensor, Any]:
        """Padding comes last, where no token looks, so it needs no mask."""
        device, lengths = self.transformer.device, list(map(len, texts))
        casts = device.type != "cpu" and self.transformer.dtype == torch.float32
        with half_precision(device, allows_fp16=False, enabled=casts):
            output = self.transformer(
                pad(list(map(list, texts)), device),
                use_cache=use_cache,
                output_hidden_states=True,
                logits_to_keep=torch.tensor(lengths, device=device)[:, None] - 1,
                **cache,
            )
        # Upper layers stand for the next word, and the evidence needs the word that was read.
        hidden = output.hidden_states[len(output.hidden_states) // 2]
        vectors = [each[:length].float() for each, length in zip(hidden, lengths, strict=True)]
        return vectors, output.logits[:, 0, self._letters].float(), output.cache if use_cache else None


class _LetterHead(torch.nn.Linear):
    """Computes only the letters' logits, and in float32: in bf16 they come in steps of an eighth, and tie."""

    letters: list[int]

    def forward(self, inputs: Tensor) -> Tensor:
        bias = None if self.bias is None else self.bias[self.letters].float()
        logits = inputs.new_zeros(*inputs.shape[:-1], self.out_features, dtype=torch.float32)
        with torch.autocast(inputs.device.type, enabled=False):
            weight = self.weight[self.letters].float()
            logits[..., self.letters] = torch.nn.functional.linear(inputs.float(), weight, bias)
        return logits


def _batches(rows: list[Row], tokens: int) -> Iterator[list[Row]]:
    return chunked(sorted(rows, key=len), max(1, tokens // max(map(len, rows), default=1)))


def _computes_in(dtype: torch.dtype, device: torch.device) -> bool:
    if dtype == torch.float32:
        return True
    if device.type != "cpu":
        return dtype in (torch.float16, half_type(device, allows_fp16=False))
    return dtype == torch.bfloat16 and gains_by_half(device)
