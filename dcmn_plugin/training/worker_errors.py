"""A worker process hands back its error as the text of a traceback."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from allennlp.common.checks import ConfigurationError
from allennlp.data.data_loaders import WorkerError
from torch.multiprocessing import ProcessRaisedException

from dcmn_plugin.data import InputError

_KINDS = {kind.__name__: kind for kind in (InputError, ConfigurationError, OSError)}
_LAST_ERROR = re.compile(r'.*\n *File ".*?\n {0,2}(?:\w+\.)*(\w+): (.*)', re.DOTALL)


@contextmanager
def unwrapping_worker_errors() -> Iterator[None]:
    """Raises a user's mistake again as what it was. Any other error keeps the worker's traceback."""
    try:
        yield
    except (WorkerError, ProcessRaisedException, BrokenPipeError) as error:
        # AllenNLP tells every worker to stop, and the one that failed may be gone by then.
        failure = error.__context__ if isinstance(error.__context__, WorkerError) else error
        if (last := _LAST_ERROR.match(str(failure))) and last[1] in _KINDS:
            raise _KINDS[last[1]](last[2].strip().replace("\n  ", "\n")) from None
        raise
