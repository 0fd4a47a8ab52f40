from typing import TypeVar

import torch.distributed as distributed
from allennlp.common.util import is_distributed

Value = TypeVar("Value")


def over_workers(value: Value) -> list[Value]:
    """Every worker's value. All of them must call this together."""
    if not is_distributed():
        return [value]
    gathered = [value] * distributed.get_world_size()
    distributed.all_gather_object(gathered, value)
    return gathered
