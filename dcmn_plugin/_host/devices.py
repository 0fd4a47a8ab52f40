"""GPUs and workers: which to use, in what precision, and passing values between them."""

from collections.abc import Sequence
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed

Value = TypeVar("Value")


def over_workers(value: Value) -> list[Value]:
    """Every worker's value. All of them must call this together."""
    if not is_distributed():
        return [value]
    gathered = [value] * distributed.get_world_size()
    distributed.all_gather_object(gathered, value)
    return gathered


def chosen_devices(given: int | Sequence[int] | None) -> list[int]:
    """Numbers of GPUs, or -1 for the CPU. By default, the first GPU if there is one."""
    if given is None:
        return [0 if torch.cuda.is_available() else -1]
    devices = [given] if isinstance(given, int) else list(given)
    if max(devices) >= 0 and max(devices) >= (count := torch.cuda.device_count()):
        found = f"the last GPU is number {count - 1}" if count else "torch finds no GPU"
        raise ConfigurationError(f"--cuda-device is {max(devices)}, but {found}; -1 is the CPU")
    return devices


def half_type(device: torch.device, allows_fp16: bool) -> torch.dtype | None:
    """bf16 or, on a card without it such as a T4, fp16 for a model whose values fit that."""
    # A CPU always takes bf16, and so do cards from Ampere on.
    if device.type != "cuda" or torch.cuda.get_device_capability(device)[0] >= 8:
        return torch.bfloat16
    return torch.float16 if allows_fp16 else None


def gains_by_half(device: torch.device) -> bool:
    """A processor without bf16 instructions runs bf16 several times slower than float32."""
    has = torch.cpu.get_capabilities()
    return device.type != "cpu" or any(map(has.get, ("avx512_bf16", "amx_bf16", "bf16")))


def half_precision(device: torch.device, allows_fp16: bool, enabled: bool = True) -> torch.autocast:
    dtype = half_type(device, allows_fp16) if enabled else None
    # Casts are not cached, or one made in a pass without gradients could serve a pass with them.
    return torch.autocast(device.type, dtype, enabled=dtype is not None, cache_enabled=False)


def on_host(value: Any) -> Any:
    """With its tensors on the CPU, in lists and dicts too."""
    if isinstance(value, dict):
        return {key: on_host(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(on_host, value))
    return value.detach().cpu() if isinstance(value, torch.Tensor) else value
