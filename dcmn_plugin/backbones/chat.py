"""A chat model, which reads left to right: a passage's keys and values serve all its questions exactly."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import torch
from more_itertools import map_reduce
from torch import Tensor
from transformers import AutoModelForCausalLM
from transformers.initialization import no_init_weights

from dcmn_plugin._host.devices import half_precision
from dcmn_plugin.backbones.pretrained import load_config, load_pretrained
from dcmn_plugin.backbones.rows import Encoded, Row


class ChatModel(torch.nn.Module):
    """It is never trained. The scores are the logits of the tokens in `letters`, after each row's last."""

    allows_fp16 = False

    def __init__(self, model_name: str, load_weights: bool, letters: list[int]) -> None:
        super().__init__()
        self.config, self._letters = load_config(model_name), letters
        options = {"dtype": torch.float32, "trust_remote_code": False}
        if load_weights:
            self.transformer: Any = load_pretrained(AutoModelForCausalLM, model_name, dtype=torch.float32)
        else:
            with no_init_weights():
                self.transformer = AutoModelForCausalLM.from_config(self.config, **options)
            self.transformer.tie_weights()
        self.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def encode(self, rows: Sequence[Row]) -> Encoded:
        vectors, scores = {}, {}
        for opening, same in map_reduce(rows, Row.opening).items():
            passage, _, memory = self._read(opening, None)
            for row in same:
                # Reading adds to the memory, and not every kind of memory can be wound back.
                own, scores[row], _ = self._read(row.token_ids[len(opening) :], copy.deepcopy(memory))
                vectors[row] = torch.cat([passage, own])
        return Encoded([vectors[row] for row in rows], torch.stack([scores[row] for row in rows]))

    def _read(self, token_ids: Sequence[int], memory: Any) -> tuple[Tensor, Tensor, Any]:
        device = self.transformer.device
        with half_precision(device, allows_fp16=False, enabled=device.type != "cpu"):
            output = self.transformer(
                torch.tensor([token_ids], device=device),
                cache=memory,
                use_cache=True,
                output_hidden_states=True,
                logits_to_keep=1,
            )
        # Upper layers stand for the next word, and the evidence needs the word that was read.
        vectors = output.hidden_states[len(output.hidden_states) // 2]
        return vectors[0].float(), output.logits[0, -1, self._letters].float(), output.cache
