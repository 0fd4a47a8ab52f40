from typing import Any

import torch
from torch import Tensor

from dcmn_plugin._host.workers import over_workers
from dcmn_plugin.modules.cloze import Ranker


@Ranker.register("lambdamart")
class LambdaMartRanker(Ranker):
    """LightGBM's LambdaMART, grown at the end of the first epoch. Later epochs only scale its scores.

    `settings` are LightGBM's, under its names.
    """

    def __init__(self, input_dim: int, trees: int = 100, settings: dict[str, Any] | None = None) -> None:
        super().__init__(input_dim)
        self._trees = trees
        self._settings = {
            "objective": "lambdarank",
            "deterministic": True,
            "verbosity": -1,
            **(settings or {}),
        }
        self._seen: list[tuple[Tensor, int]] = []
        self._booster: Any = None
        self.scale = torch.nn.Parameter(torch.ones(()))

    def forward(self, features: Tensor) -> Tensor:
        if self._booster is None:
            return self.scale * features.new_zeros(len(features))
        return self.scale * torch.from_numpy(self._booster.predict(features.numpy(force=True))).to(features)

    def contributions(self, features: Tensor) -> Tensor:
        """Shapley values, without the constant that all candidates share."""
        if self._booster is None:
            return torch.zeros_like(features)
        values = self._booster.predict(features.numpy(force=True), pred_contrib=True)
        return self.scale * torch.from_numpy(values[:, :-1]).to(features)

    def observe(self, features: Tensor, answer: int) -> None:
        if self._booster is None:
            self._seen.append((features, answer))

    def fit(self) -> None:
        import lightgbm  # slow to import

        if self._booster is not None:
            return
        seen, self._seen = [each for of_worker in over_workers(self._seen) for each in of_worker], []
        data = lightgbm.Dataset(
            torch.cat([features for features, _ in seen]).numpy(),
            torch.cat([torch.arange(len(features)) == answer for features, answer in seen]).numpy(),
            group=[len(features) for features, _ in seen],
        )
        self._booster = lightgbm.train(self._settings, data, self._trees)

    def get_extra_state(self) -> Tensor | list[tuple[Tensor, int]]:
        """The trees go among the weights, as the bytes of LightGBM's text format.

        Until they are grown, a checkpoint holds the questions seen so far.
        """
        if self._seen:
            return list(self._seen)
        text = "" if self._booster is None else self._booster.model_to_string()
        return torch.tensor(bytearray(text.encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor | list[tuple[Tensor, int]]) -> None:
        import lightgbm

        if isinstance(state, list):
            self._seen, self._booster = state, None
            return
        text = state.numpy(force=True).tobytes().decode()
        self._booster = lightgbm.Booster(model_str=text) if text else None
