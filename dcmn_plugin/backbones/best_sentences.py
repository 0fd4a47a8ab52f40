from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dcmn_plugin.backbones.rows import Backbone, Encoded, Prompt, Row
from dcmn_plugin.modules.encoded_questions import closeness
from dcmn_plugin.modules.tokens import Tokens


@dataclass
class BestSentences:
    """Drops all but each question's `count` best sentences, so that the layers above have less to read."""

    below: Backbone
    count: int

    def encode(self, rows: Sequence[Row]) -> Encoded:
        vectors, kept, _ = self.below.encode(rows)
        for at, prompt in enumerate(row.prompt for row in rows):
            if prompt and len(set(prompt.sentence_ids)) > self.count:
                kept[at][prompt.passage.start : prompt.passage.stop] = self._in_best(prompt, vectors[at])
                vectors[at] = vectors[at][kept[at]]
        return Encoded(vectors, kept)

    def _in_best(self, prompt: Prompt, vectors: Tensor) -> Tensor:
        """A mask over the passage. A sentence is scored by eq. 2, for whichever option suits it best."""
        # A few huge dimensions would otherwise decide every cosine.
        unit = normalize(vectors.detach().float(), dim=-1)
        unit = (unit - unit.mean(dim=0)) / unit.std(dim=0).clamp(min=1e-6)
        texts = [prompt.passage], prompt.options, [prompt.question]
        passage, options, question = (Tokens.at([spans], unit) for spans in texts)
        ids = torch.tensor(prompt.sentence_ids, device=unit.device)
        scores = torch.add(*closeness(passage, ids[None, None], options, question))[0].amax(dim=0)
        present = ids.unique()
        return torch.isin(ids, present[scores[present].argsort(descending=True, stable=True)[: self.count]])
