"""Supplies what AllenNLP 2.10.1 expects of its dependencies and they no longer have."""

import importlib
import importlib.metadata
import importlib.util
import secrets
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType, UnionType
from typing import Any, Union

import huggingface_hub
import torch
from transformers import PreTrainedTokenizerBase

from dcmn_plugin._host.deferred_imports import deferring_imports


def import_allennlp() -> None:
    """Import the parts of AllenNLP that need a remedy, so that later imports of any part just work."""
    _refuse_a_second_allennlp()
    # transformers looks for torchvision and replaces its own module object on this import. Both must
    # happen first, or it would trust the stand-in and lose the attribute set below.
    importlib.import_module("transformers.processing_utils")
    importlib.import_module("transformers.modeling_utils")
    vars(sys.modules["transformers"]).setdefault("AdamW", AdamW)
    vars(huggingface_hub).update(HfFolder=_RemovedFromHub, Repository=_RemovedFromHub)
    PreTrainedTokenizerBase.encode_plus = _encode_plus
    # An older torch cannot list the processor's features, and so gets no kernel that is chosen by them.
    vars(torch.cpu).setdefault("get_capabilities", dict)

    with _torchvision_stand_in(), deferring_imports():
        importlib.import_module("allennlp.commands")
        importlib.import_module("allennlp.modules.vision")
    _lighten_the_plugin_search()
    _drop_add_special_tokens()
    _understand_modern_unions()
    _take_numbers_for_gpus()
    _mend_the_log_writers()
    _hide_the_key_from_configs()
    warnings.filterwarnings("ignore", category=FutureWarning, module=r"allennlp\.")

    # These import AllenNLP themselves, so they come last.
    importlib.import_module("dcmn_plugin._host.trainer")
    importlib.import_module("dcmn_plugin._host.archives").guard_archives()
    importlib.import_module("dcmn_plugin._host.run_files").write_run_files_whole()
    importlib.import_module("dcmn_plugin._host.config_errors").explain_config_errors()


def check_arguments_with(check: Callable[[Any], None]) -> None:
    """AllenNLP has no hook between parsing a command line and running it."""
    commands = importlib.import_module("allennlp.commands")
    original = commands.parse_args

    def parse_args(*args: Any, **kwargs: Any) -> Any:
        parser, arguments = original(*args, **kwargs)
        check(arguments)
        return parser, arguments

    vars(commands)["parse_args"] = parse_args


def _refuse_a_second_allennlp() -> None:
    for other in importlib.metadata.distributions(name="allennlp"):
        sys.exit(
            f"error: allennlp {other.version} is installed beside dcmn-plugin, which brings its own copy, "
            "and the two overwrite each other's files. Run `pip uninstall allennlp dcmn-plugin`, then "
            "install dcmn-plugin again."
        )


class AdamW(torch.optim.AdamW):
    """With `correct_bias: false` it is BERT's Adam, whose averages are not scaled up in the first steps."""

    def __init__(self, *args: Any, correct_bias: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not correct_bias:
            self.register_step_pre_hook(AdamW._start_late)

    def _start_late(self, *unused: object) -> None:
        """The correction fades with the count of steps, so a count that starts high leaves none."""
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and not self.state[weight]:
                    averages = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
                    step = torch.tensor(1e9, device=weight.device if group["fused"] else "cpu")
                    self.state[weight].update(averages, step=step)


class _RemovedFromHub:
    """Only `allennlp push-to-hf` uses the classes that this replaces."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.get_token()

    @staticmethod
    def get_token() -> None:
        from allennlp.common.checks import ConfigurationError

        raise ConfigurationError(
            "push-to-hf is unsupported with current huggingface_hub; upload with `hf upload` instead"
        )


def _encode_plus(tokenizer: PreTrainedTokenizerBase, *args: Any, **kwargs: Any) -> Any:
    return tokenizer(*args, **kwargs)


@contextmanager
def _torchvision_stand_in() -> Iterator[None]:
    """AllenNLP imports torchvision at start-up, but uses it only for images."""
    installed = importlib.util.find_spec("torchvision") is not None
    names = [] if installed else ["torchvision", "torchvision.ops", "torchvision.ops.boxes"]
    sys.modules.update({name: ModuleType(name) for name in names})
    try:
        yield
    finally:
        for name in names:
            del sys.modules[name]


def _lighten_the_plugin_search() -> None:
    """Commands and `Predictor.from_path` look for plugins, and import all of AllenNLP to do so."""
    plugins = importlib.import_module("allennlp.common.plugins")
    original = plugins.import_module_and_submodules

    def import_module_and_submodules(package: str, exclude: set[str] | None = None) -> None:
        if package != "allennlp":
            return original(package, exclude)
        with deferring_imports():
            # The test helpers register nothing that a config needs, and bring in pytest.
            return original(package, {*(exclude or ()), "allennlp.common.testing"})

    vars(plugins)["import_module_and_submodules"] = import_module_and_submodules


def _drop_add_special_tokens() -> None:
    """Tokenizers now reject this argument when they are built; AllenNLP passes it on each call anyway."""
    from allennlp.common import cached_transformers

    original = cached_transformers.get_tokenizer

    def get_tokenizer(model_name: str, **kwargs: Any) -> PreTrainedTokenizerBase:
        kwargs.pop("add_special_tokens", None)
        return original(model_name, **kwargs)

    cached_transformers.get_tokenizer = get_tokenizer


def _understand_modern_unions() -> None:
    """Left alone, `from_params` neither builds nor checks an argument annotated `Part | None`."""
    from_params = importlib.import_module("allennlp.common.from_params")
    original = from_params.remove_optional

    def remove_optional(annotation: Any) -> Any:
        is_modern = isinstance(annotation, UnionType)
        return original(Union[annotation.__args__] if is_modern else annotation)  # noqa: UP007

    vars(from_params)["remove_optional"] = remove_optional


def _take_numbers_for_gpus() -> None:
    """With no GPU, `torch.device(0)` now raises before `check_for_gpu` can say what is wrong."""
    util = importlib.import_module("allennlp.common.util")
    original = util.int_to_device

    def int_to_device(device: int | torch.device) -> torch.device:
        return torch.device("cuda", device) if isinstance(device, int) and device >= 0 else original(device)

    vars(util)["int_to_device"] = int_to_device


def _hide_the_key_from_configs() -> None:
    """A config, even an archive's, can read any environment variable, and so could store or send it."""
    params = importlib.import_module("allennlp.common.params")
    original = params._environment_variables
    vars(params)["_environment_variables"] = lambda: original() | {"DCMN_API_KEY": ""}


def _mend_the_log_writers() -> None:
    callbacks = importlib.import_module("allennlp.training.callbacks")
    writer, wandb = callbacks.log_writer.LogWriterCallback, callbacks.WandBCallback
    on_batch, on_start = writer.on_batch, wandb.on_start

    def with_earlier_weights(self: Any, trainer: Any, *args: Any, **kwargs: Any) -> None:
        """The first batch of a run, or of its recovery, has no earlier weights to measure its update from."""
        if self._param_updates is None and self.trainer and self._should_log_distributions_this_batch():
            self._param_updates = {
                name: each.detach().cpu().clone() for name, each in trainer.model.named_parameters()
            }
        on_batch(self, trainer, *args, **kwargs)

    def with_a_name(self: Any, *args: Any, **kwargs: Any) -> None:
        """wandb has dropped the function by which AllenNLP names a new run."""
        self._run_id = self._run_id or secrets.token_hex(4)
        on_start(self, *args, **kwargs)

    writer.on_batch, wandb.on_start = with_earlier_weights, with_a_name
