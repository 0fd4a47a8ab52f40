import argparse
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.meta import META_NAME, Meta
from allennlp.data import Vocabulary
from allennlp.models.archival import CONFIG_NAME, archive_model

from dcmn_plugin._host.archives import config_without_weights, model_folder, whole_weights
from dcmn_plugin._host.run_files import save_whole
from dcmn_plugin.commands.arguments import add_new_folder_flag, check_new_folder
from dcmn_plugin.encoding.row_embedder import SAVED_ENCODER_FOLDER
from dcmn_plugin.models.ensemble import MEMBERS_FOLDER
from dcmn_plugin.storage.whole_files import whole_folder


@Subcommand.register("ensemble")
class Combine(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Combine trained models of one kind into an archive that averages their probabilities."
        example = "Example: allennlp ensemble runs/seed1/model.tar.gz runs/seed2/model.tar.gz -s runs/both"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument("models", nargs="+", help="two or more archives, runs' folders or exports")
        add_new_folder_flag(subparser)
        subparser.set_defaults(func=combine)
        return subparser


def combine(args: argparse.Namespace) -> None:
    if len(args.models) < 2:
        raise ConfigurationError("an ensemble needs at least two models")
    target = args.serialization_dir
    check_new_folder(target)
    with (
        whole_folder(target, last="model.tar.gz") as folder,
        tempfile.TemporaryDirectory(dir=folder) as scratch,
    ):
        members = [Path(scratch, MEMBERS_FOLDER, str(number)) for number in range(len(args.models))]
        configs = list(map(_unpack, args.models, members))
        kinds = [config["model"]["type"] for config in configs]
        if len(set(kinds)) > 1:
            listed = ", ".join(f"{model} is {kind}" for model, kind in zip(args.models, kinds, strict=True))
            raise ConfigurationError(f"an ensemble's models must be of one kind, but {listed}")
        # The first member's readers and loaders serve `evaluate`.
        configs[0]["model"] = {"type": "ensemble", "members": [member.name for member in members]}
        configs[0].to_file(str(Path(scratch, CONFIG_NAME)))
        Meta.new().to_file(Path(scratch, META_NAME))
        Vocabulary().save_to_files(str(Path(scratch, "vocabulary")))
        save_whole({}, Path(scratch, "best.th"))
        # AllenNLP takes the folder's path for a pattern, which a name with brackets would spoil.
        archive = folder.absolute() / "model.tar.gz"
        with chdir(scratch):
            archive_model(".", archive_path=archive, include_in_archive=[MEMBERS_FOLDER])
    print(f"Next: allennlp predict {target / 'model.tar.gz'} DATA")


def _unpack(model: str, target: Path) -> Params:
    if config := config_without_weights(model):
        if "model.scorer.url" in config.as_flat_dict():
            raise ConfigurationError(f"{model} cannot join an ensemble: an archive may not name a server")
        target.mkdir(parents=True)
        config.to_file(str(target / CONFIG_NAME))
        (target / "weights.th").touch()
        return config
    with model_folder(model) as source:
        _copy_model(source, target)
    return Params.from_file(target / CONFIG_NAME)


def _copy_model(source: Path, target: Path) -> None:
    """Leaves a run's logs and checkpoints behind."""
    target.mkdir(parents=True)
    shutil.copyfile(source / CONFIG_NAME, target / CONFIG_NAME)
    with whole_weights(source) as weights:
        shutil.copyfile(weights, target / "weights.th")
    if (source / META_NAME).exists():
        shutil.copyfile(source / META_NAME, target / META_NAME)
    for name in ("vocabulary", SAVED_ENCODER_FOLDER, MEMBERS_FOLDER):
        if (source / name).is_dir():
            shutil.copytree(source / name, target / name)
