"""LightGBM's LambdaMART. It runs in a process that never imports torch.

Each brings its own OpenMP runtime, and two of those in one process crash it on macOS.
"""

import signal
from functools import cache
from typing import Any

import torch
from joblib.externals.loky import ProcessPoolExecutor
from torch import Tensor

from dcmn_plugin._host.devices import over_workers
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
        self._grown = ""  # the trees, in LightGBM's text format
        self.scale = torch.nn.Parameter(torch.ones(()))

    def forward(self, features: Tensor) -> Tensor:
        if not self._grown:
            return self.scale * features.new_zeros(len(features))
        scores = _predict(self._grown, features.numpy(force=True))
        return self.scale * torch.from_numpy(scores).to(features)

    def contributions(self, features: Tensor) -> Tensor:
        """Shapley values, without the constant that all candidates share."""
        if not self._grown:
            return torch.zeros_like(features)
        values = _predict(self._grown, features.numpy(force=True), contributions=True)
        return self.scale * torch.from_numpy(values[:, :-1]).to(features)

    def observe(self, features: Tensor, answer: int) -> None:
        if not self._grown:
            self._seen.append((features, answer))

    def fit(self) -> None:
        if self._grown:
            return
        seen, self._seen = [each for of_worker in over_workers(self._seen) for each in of_worker], []
        self._grown = _grow(
            self._settings,
            self._trees,
            torch.cat([features for features, _ in seen]).numpy(),
            torch.cat([torch.arange(len(features)) == answer for features, answer in seen]).numpy(),
            [len(features) for features, _ in seen],
        )

    def get_extra_state(self) -> Tensor | list[tuple[Tensor, int]]:
        """The trees go among the weights, as the bytes of LightGBM's text format.

        Until they are grown, a checkpoint holds the questions seen so far.
        """
        if self._seen:
            return list(self._seen)
        return torch.tensor(bytearray(self._grown.encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor | list[tuple[Tensor, int]]) -> None:
        if isinstance(state, list):
            self._seen, self._grown = state, ""
        else:
            self._grown = state.numpy(force=True).tobytes().decode()


@cache
def _process() -> ProcessPoolExecutor:
    """loky sends it a nested function by value, so it need not import this package."""
    return ProcessPoolExecutor(1, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))


def _grow(settings: dict[str, Any], trees: int, features: Any, labels: Any, groups: list[int]) -> str:
    def grow() -> str:
        import lightgbm

        try:
            return lightgbm.train(
                settings, lightgbm.Dataset(features, labels, group=groups), trees
            ).model_to_string()
        except Exception as error:  # sent as LightGBM's own class, it would make the parent import that
            raise ChildProcessError(f"LightGBM: {error}") from None

    return _process().submit(grow).result()


def _predict(trees: str, features: Any, contributions: bool = False) -> Any:
    def predict() -> Any:
        import lightgbm

        boosters = vars(lightgbm).setdefault("_opened_boosters", {})  # which outlives this call
        if trees not in boosters:
            boosters[trees] = lightgbm.Booster(model_str=trees)
        return boosters[trees].predict(features, pred_contrib=contributions)

    return _process().submit(predict).result()
