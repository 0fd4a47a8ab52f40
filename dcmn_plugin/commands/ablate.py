import argparse
import json
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand
from allennlp.common import Params, Tqdm
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from more_itertools import map_reduce

from dcmn_plugin._host.config_lines import located_in
from dcmn_plugin.analysis.ablation import compare, marks_of
from dcmn_plugin.analysis.variants import STUDIES, Config, Variant, variants
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.training.data_loader import require_answers
from dcmn_plugin.web.pages import render


@Subcommand.register("ablate")
class Ablate(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Train a config's variants with several seeds, and report what each part is worth."
        example = (
            "Example: allennlp ablate training_configs/cpu/race.jsonnet -s runs/ablation --data data/RACE/dev"
        )
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument("param_path", help="a config of a dcmn or an entity_ranker")
        subparser.add_argument(
            "-s",
            "--serialization-dir",
            type=Path,
            required=True,
            help="for the report; give it again to resume",
        )
        subparser.add_argument("-o", "--overrides", default="", help="as for train")
        subparser.add_argument(
            "--data", help="the questions to score on (default: the config's validation data)"
        )
        subparser.add_argument("--seeds", type=int, default=3, help="how many for each variant")
        subparser.add_argument(
            "--studies", nargs="+", choices=STUDIES, default=STUDIES, help="(default: all)"
        )
        subparser.add_argument(
            "--variants", nargs="+", metavar="NAME", help="only these, named as in the report (default: all)"
        )
        subparser.set_defaults(func=ablate)
        return subparser


def ablate(args: argparse.Namespace) -> None:
    with located_in(args.param_path):
        _run_studies(args)


def _run_studies(args: argparse.Namespace) -> None:
    if args.seeds < 1:
        raise ConfigurationError(f"--seeds must be at least 1, not {args.seeds}")
    config = Params.from_file(args.param_path, args.overrides).as_dict(quiet=True)
    chosen = _choose(variants(config.get("model", {})), args.studies, getattr(args, "variants", None))
    passages = _read(config, args.data) if args.data else None
    folder, seeds = args.serialization_dir, list(range(1, args.seeds + 1))

    models = [config["model"], *(variant.model for variant in chosen)]
    reference, *marks = (
        [marks_of(config | {"model": model}, seed, passages, folder) for seed in seeds]
        for model in Tqdm.tqdm(models, desc="variants")
    )
    results = {
        "config": args.param_path,
        "data": args.data or "its validation data",
        "questions": len(reference[0]),
        "seeds": seeds,
        "reference": compare(reference, reference),
        "variants": [
            variant._asdict() | compare(own, reference) for variant, own in zip(chosen, marks, strict=True)
        ],
    }
    (folder / "results.json").write_text(json.dumps(results, indent=2))
    (folder / "report.html").write_text(_report(results), encoding="utf-8")
    for each in results["variants"]:
        print(f"{each['name']}: {100 * each['difference']:+.1f} ± {100 * each['difference_margin']:.1f}")
    print(f"Open {folder / 'report.html'}")


def _choose(offered: list[Variant], studies: list[str], names: list[str] | None) -> list[Variant]:
    offered = [variant for variant in offered if variant.study in studies]
    if not offered:
        raise ConfigurationError(f"none of {', '.join(studies)} applies to this config's model")
    known = [variant.name for variant in offered]
    if unknown := [name for name in names or () if name not in known]:
        raise ConfigurationError(
            f"{unknown[0]!r} is not a variant; choose from {', '.join(map(repr, known))}"
        )
    return [variant for variant in offered if variant.name in (names or known)]


def _read(config: Config, path: str) -> list[Passage]:
    settings = config.get("validation_dataset_reader") or config["dataset_reader"]
    reader = DatasetReader.from_params(
        Params({"type": settings} if isinstance(settings, str) else settings).duplicate()
    )
    passages = list(map(passage_of, reader.read(path)))
    for passage in passages:
        require_answers(passage)
    return passages


def _report(results: dict[str, Any]) -> str:
    from dcmn_plugin.web.plots import plot_differences  # matplotlib is slow to import

    studies = map_reduce(results["variants"], lambda variant: variant["study"])
    plots = {study: plot_differences(each, as_curve=study == "top_k") for study, each in studies.items()}
    return render("ablation", **results, plots=plots)
