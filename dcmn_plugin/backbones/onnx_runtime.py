"""Opens and runs ONNX graphs, for exports and for int8 layers alike."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor


class Session:
    """Several threads may call one session at once."""

    def __init__(self, path: Path, threads: int) -> None:
        import onnxruntime  # slow to import, and not every model needs it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Or each session would hold on to the most memory that it ever needed.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        # Threads that wait by spinning would take the cores from the head, and from a second batch.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        with _flushing_denormals():  # or that setting would stay on this thread
            self._session: Any = onnxruntime.InferenceSession(
                path,
                options,
                ["CPUExecutionProvider"],
                # On a CPU the fused kernel is slower than the two that it replaces.
                disabled_optimizers=["SkipLayerNormFusion"],
            )
        self.input_names = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: Tensor) -> list[Tensor]:
        named = {name: each.numpy(force=True) for name, each in zip(self.input_names, inputs, strict=True)}
        with _flushing_denormals():
            return list(map(torch.from_numpy, self._session.run(None, named)))


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """A softmax turns hidden scores into numbers so tiny that Intel's processors take a slow path."""
    before = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)
