import argparse
import json
from pathlib import Path
from typing import Any

import torch
from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError
from allennlp.models.archival import load_archive
from safetensors.torch import save_file
from torch import Tensor

from dcmn_plugin._host.archives import config_without_weights, model_folder
from dcmn_plugin._host.partial_weights import leave_out, note_left_out
from dcmn_plugin.backbones.adapters import NAME, adapted, merge_adapters
from dcmn_plugin.backbones.exports.exported import EXPORT_KEY
from dcmn_plugin.backbones.pretrained import ADAPTER_WEIGHTS, OWN_WEIGHTS, SHARED_SETTINGS, fetch
from dcmn_plugin.backbones.readout import T5_TYPES
from dcmn_plugin.commands.arguments import add_new_folder_flag, check_new_folder
from dcmn_plugin.encoding.row_embedder import RowEmbedder
from dcmn_plugin.models import shared
from dcmn_plugin.storage.checksums import file_hash
from dcmn_plugin.storage.whole_files import whole_folder
from dcmn_plugin.study.gain import GAIN_FILE, gain_figures

Base = dict[str, Any]


@Subcommand.register("share")
class Share(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Write a model's trained weights and a model card, to pass on or to put on the hub."
        example = "Example: allennlp share runs/tuned/model.tar.gz -s my-model"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument("archive_file", help="a model.tar.gz or a run's folder")
        add_new_folder_flag(subparser)
        subparser.set_defaults(func=share)
        return subparser


def share(args: argparse.Namespace) -> None:
    check_new_folder(target := args.serialization_dir)
    if config_without_weights(args.archive_file):
        raise ConfigurationError(f"{args.archive_file} was never trained, so it has no weights to share")
    with model_folder(args.archive_file) as source:
        archive = load_archive(source)
        gain = json.loads((source / GAIN_FILE).read_bytes()) if (source / GAIN_FILE).exists() else None
    model, settings = archive.model, archive.config.as_dict(quiet=True)["model"]
    embedder = getattr(model, "embedder", None)
    if not isinstance(embedder, RowEmbedder) or hasattr(embedder.config, EXPORT_KEY):
        raise ConfigurationError(
            "share takes one model with an `embedder`, as training left it; pass this one on as it is"
        )
    for key in ("start_from", "initializer", "regularizer"):  # they count only in training
        settings.pop(key, None)
    name = settings["embedder"].pop("model_name")
    pretrained, is_local = fetch(name), Path(name).is_dir()
    base = {"name": str(Path(name).resolve()) if is_local else name}
    base["revision"] = None if is_local else Path(pretrained).name
    with whole_folder(target, last=SHARED_SETTINGS) as folder:
        needs_base = _write_weights(model, settings, pretrained, base, folder)
        stored = {
            "format_version": shared.FORMAT_VERSION,
            "base_model": base if needs_base else None,
            "model": settings,
            "files": {path.name: file_hash(path) for path in sorted(folder.iterdir())},
        }
        (folder / SHARED_SETTINGS).write_text(json.dumps(stored, indent=2))
        (folder / "README.md").write_text(_card(base, gain, folder), encoding="utf-8")
    if needs_base and is_local:
        print(f"Whoever loads this needs {name}, which is on this machine and not on the hub.")
    print(f"Next: allennlp predict {target} DATA")


def _write_weights(model: Any, settings: dict[str, Any], pretrained: str, base: Base, folder: Path) -> bool:
    """Returns whether the folder needs the published model."""
    unchanged = _unchanged(model, shared.build(settings, pretrained))
    needs_base = set(unchanged) == set(model.pretrained_weights())
    if not needs_base:
        merge_adapters(model)  # peft would apply them to the published weights
        settings["embedder"].pop("lora", None)
        _write_encoder(model, pretrained, folder)
        unchanged = _unchanged(model, shared.build(settings, str(folder)))
    state = model.state_dict()
    own = leave_out(state, note_left_out(state, unchanged))
    if names := shared.adapter_names(model):
        _save({theirs: own.pop(ours) for ours, theirs in names.items()}, folder / ADAPTER_WEIGHTS)
        _write_adapter_config(model, base, folder)
    _save(own, folder / OWN_WEIGHTS)
    return needs_base


def _unchanged(model: Any, untrained: Any) -> list[str]:
    before = untrained.pretrained_weights()
    return [name for name, each in model.pretrained_weights().items() if each.equal(before[name])]


def _save(weights: dict[str, Tensor], path: Path) -> None:
    save_file({name: each.contiguous().clone() for name, each in weights.items()}, path, {"format": "pt"})


def _write_adapter_config(model: Any, base: Base, folder: Path) -> None:
    from peft import LoraConfig  # slow to import

    layers = {str(shared.published_name(model, name)): each for name, each in adapted(model).items()}
    (rank,) = {each.r[NAME] for each in layers.values()}
    LoraConfig(
        r=rank,
        target_modules=list(layers),
        alpha_pattern={name: rank * each.scaling[NAME] for name, each in layers.items()},
        base_model_name_or_path=base["name"],
        revision=base["revision"],
    ).save_pretrained(str(folder))


def _write_encoder(model: Any, pretrained: str, folder: Path) -> None:
    """Within the published model, so that the parts that we leave out are there for other programs."""
    from transformers import AutoModel, AutoModelForSeq2SeqLM  # slow to import

    auto_class = AutoModelForSeq2SeqLM if model.embedder.config.model_type in T5_TYPES else AutoModel
    whole = auto_class.from_pretrained(pretrained, dtype=torch.float32, trust_remote_code=False)
    named = {shared.published_name(model, name): each for name, each in model.state_dict().items()}
    whole.load_state_dict({name: each for name, each in named.items() if name}, strict=False)
    for part in whole, model.embedder.layout.tokenizer.pretrained:
        part.save_pretrained(folder)


def _card(base: Base, gain: dict[str, Any] | None, folder: Path) -> str:
    """It has no text from the data, and no name of a file."""
    origin = (
        f"`{base['name']}`, revision `{base['revision']}`" if base["revision"] else "an unpublished model"
    )
    figures = ["No accuracy was recorded for this model."]
    if gain:
        figures = [
            f"Accuracy on {gain['questions']:,} held-out questions, which also chose the epoch.",
            "Brackets hold 95% intervals.\n",
            *(f"- {line}" for line in gain_figures(gain)),
        ]
    lines = [
        "---",
        *([f"base_model: {base['name']}"] if base["revision"] else []),
        "tags: [multiple-choice, reading-comprehension, dcmn-plugin]",
        "---\n",
        "# A model for multiple-choice reading questions\n",
        f"Trained with dcmn-plugin from {origin}. Give this folder, or its name on the hub, as MODEL:\n",
        "```sh\nallennlp predict MODEL questions.xlsx\n```\n",
        *figures,
    ]
    if (folder / ADAPTER_WEIGHTS).exists():
        lines.append("\nThe adapters also load with peft's `PeftModel.from_pretrained`, without the head.")
    elif (folder / "config.json").exists():
        lines.append(
            "\nThe encoder also loads with transformers' `AutoModel.from_pretrained`, without the head."
        )
    return "\n".join([*lines, ""])
