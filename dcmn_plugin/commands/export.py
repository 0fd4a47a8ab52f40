import argparse
import logging
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError
from allennlp.common.meta import META_NAME, Meta
from allennlp.models.archival import CONFIG_NAME, Archive, load_archive

from dcmn_plugin._host.run_files import save_whole
from dcmn_plugin.backbones.adapters import merge_adapters
from dcmn_plugin.backbones.exports.exported import ExportedEncoder, ExportedT5
from dcmn_plugin.backbones.exports.exporting import export_encoder, weights_left_in_torch
from dcmn_plugin.commands.arguments import add_new_folder_flag, check_new_folder
from dcmn_plugin.encoding import TransformerEmbedder
from dcmn_plugin.encoding.row_embedder import SAVED_ENCODER_FOLDER
from dcmn_plugin.models.ensemble import MEMBERS_FOLDER, Ensemble
from dcmn_plugin.storage.whole_files import whole_folder


@Subcommand.register("export")
class Export(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Write a model whose encoder is ONNX, for faster prediction on a CPU."
        example = "Example: allennlp export runs/quickstart/model.tar.gz -s runs/quickstart_int8 --int8"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument("archive_file", help="a model.tar.gz or a run's folder")
        add_new_folder_flag(subparser)
        subparser.add_argument("--int8", action="store_true", help="quantise the encoder's weights to 8 bits")
        subparser.set_defaults(func=export)
        return subparser


def export(args: argparse.Namespace) -> None:
    target = args.serialization_dir
    check_new_folder(target)
    archive = load_archive(args.archive_file)
    # The quantiser advises a step that is meant for static quantisation.
    logging.getLogger().addFilter(
        lambda record: "pre-processing before quantization" not in record.getMessage()
    )
    with whole_folder(target, last=CONFIG_NAME) as folder:
        _write(archive, folder, args)
    print(f"Next: allennlp predict {target} DATA")


def _write(archive: Archive, folder: Path, args: argparse.Namespace) -> None:
    """An export has the layout of an unpacked archive, so AllenNLP loads it as one."""
    archive.model.vocab.save_to_files(str(folder / "vocabulary"))
    merge_adapters(archive.model)
    archive.config.params["model"].get("embedder", {}).pop("lora", None)
    archive.config.to_file(str(folder / CONFIG_NAME))
    Meta.new().to_file(folder / META_NAME)
    if isinstance(archive.model, Ensemble):
        for name, member in zip(archive.config["model"]["members"], archive.model.archives, strict=True):
            _write(member, folder / MEMBERS_FOLDER / name, args)
        save_whole({}, folder / "weights.th")
        return
    embedder = getattr(archive.model, "embedder", None)
    if not isinstance(embedder, TransformerEmbedder):
        raise ConfigurationError(f"{args.archive_file} has no transformer encoder to export")
    if isinstance(embedder.encoder, ExportedEncoder | ExportedT5):
        raise ConfigurationError(f"{args.archive_file} is an export already; export the model.tar.gz instead")
    weights = archive.model.state_dict()
    weights = {name: weight for name, weight in weights.items() if not name.startswith("embedder.encoder.")}
    for name, weight in weights_left_in_torch(embedder.encoder, args.int8).items():
        weights[f"embedder.encoder.{name}"] = weight
    save_whole(weights, folder / "weights.th")
    embedder.layout.tokenizer.pretrained.save_pretrained(folder / SAVED_ENCODER_FOLDER)
    export_encoder(
        embedder.encoder, folder / SAVED_ENCODER_FOLDER, args.int8, embedder.backbone.plan.shared_layers
    )
