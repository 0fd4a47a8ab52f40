"""Other ways to pick the first evidence sentence, read from inside a `dcmn` over T5 as it answers."""

from typing import Any

import torch
from torch import Tensor

from benchmarks.common import Line
from benchmarks.ours import Answerer
from dcmn_plugin.data.readers import parse_passage


class EvidenceSources:
    def __init__(self, archive: str) -> None:
        self._predictor = Answerer(archive).predictor
        self._model = model = self._predictor._model
        self._attention: list[Tensor] = []
        model.sentence_selector.register_forward_hook(lambda *call: setattr(self, "_selection", call[-1]))
        option_to_passage = model.matcher.pairs["passage_option"].backwards.attention
        option_to_passage.register_forward_hook(lambda *call: setattr(self, "_matching", call[-1]))
        layers = model.embedder.encoder.layers
        for layer in layers[len(layers) // 2 :]:
            layer.layer[0].SelfAttention.register_forward_pre_hook(self._keep_attention, with_kwargs=True)

    def _keep_attention(self, module: Any, inputs: tuple[Tensor], keywords: dict[str, Any]) -> None:
        """The fused kernel returns no weights, so they are worked out again."""
        queries, keys = (
            each(inputs[0][0]).unflatten(-1, (module.n_heads, -1)).transpose(0, 1)
            for each in (module.q, module.k)
        )
        self._attention.append((queries @ keys.mT + keywords["position_bias"][0]).softmax(dim=-1).mean(dim=0))

    def __call__(self, line: Line) -> tuple[str, dict[str, str]]:
        """The chosen option, and the sentence that each source puts first for it."""
        self._attention.clear()
        (answer,) = self._predictor.predict_json(line)["answers"]
        if not self._attention:
            raise SystemExit("the encoder did not run: unset DCMN_VECTOR_STORE")
        passage, index = parse_passage(line), answer["index"]
        (placed,) = self._model.embedder.layout.arrange(passage)
        if placed.truncated:
            raise SystemExit("these sources need each passage to fit the encoder's window")
        option, sentence_ids = placed.options[index], torch.tensor(placed.sentence_ids)
        selected = self._selection.sentences[0, index]
        kept_ids = sentence_ids[torch.isin(sentence_ids, selected)]
        matching = self._matching[0, index, : len(option.option), : len(kept_ids)]
        attention = torch.stack(self._attention).mean(dim=0)[list(option.option)][:, list(option.passage)]
        numbers = {
            "the selector's score": selected[0],
            "the matching weights": kept_ids.bincount(matching.sum(dim=0)).argmax(),
            "the encoder's attention": sentence_ids.bincount(attention.sum(dim=0)).argmax(),
        }
        found = {name: passage.text[slice(*passage.sentences[number])] for name, number in numbers.items()}
        return answer["answer"], {"shipped": answer["evidence"][0]["text"], **found}
