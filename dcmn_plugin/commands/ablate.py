import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain, product, repeat
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand
from allennlp.common import Params, Tqdm
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides
from filelock import FileLock, Timeout
from more_itertools import distribute, duplicates_everseen, map_reduce

from dcmn_plugin._host.config_errors import located_in
from dcmn_plugin.pages import render
from dcmn_plugin.storage.whole_files import write_whole
from dcmn_plugin.study.comparison import check_paired, compare, in_points
from dcmn_plugin.study.runs import Run, Runs, questions_for, seeded
from dcmn_plugin.study.variants import STUDIES, Config, Variant, own_variants, variants


@Subcommand.register("ablate")
class Ablate(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Train a config's variants with several seeds, and report what each part is worth."
        example = (
            "Example: allennlp ablate training_configs/cpu/race.jsonnet -s runs/ablation --data data/RACE/dev"
        )
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument(
            "param_path", help="a config of a dcmn or an entity_ranker; with --own-variants, of any model"
        )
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
            "--studies", nargs="+", choices=STUDIES, help="(default: all, or none with --own-variants)"
        )
        subparser.add_argument(
            "--own-variants",
            metavar="JSONNET",
            help="named overrides, as in \"{narrow: {'model.hidden_size': 64}}\", or a file of that",
        )
        subparser.add_argument(
            "--variants", nargs="+", metavar="NAME", help="only these, named as in the report (default: all)"
        )
        subparser.set_defaults(func=ablate)
        return subparser


def ablate(args: argparse.Namespace) -> None:
    if args.seeds < 1:
        raise ConfigurationError(f"--seeds must be at least 1, not {args.seeds}")
    with located_in(args.param_path):
        config = Params.from_file(args.param_path, args.overrides).as_dict(quiet=True)
        offered = _offered(config, args)
    chosen = _choose(offered + _own(config, args.own_variants), args.variants)
    with located_in(args.param_path):
        passages = questions_for(config, args.data) if args.data else None
    folder, seeds = args.serialization_dir, list(range(1, args.seeds + 1))

    # Seed by seed, so that a faulty variant is met early.
    wanted = list(product(seeds, [None, *chosen]))
    configs = [seeded(variant.applied_to(config) if variant else config, seed) for seed, variant in wanted]
    store, places = Runs(folder, passages), range(len(wanted))
    runs: dict[int, Run] = {}
    # A run that another copy of the command is training is passed over, and waited for at the end.
    for wait, at in chain(zip(repeat(False), Tqdm.tqdm(places, "runs")), zip(repeat(True), places)):
        with suppress(Timeout), _naming(wanted[at][1], args.param_path):
            runs[at] = runs.get(at) or store.finish(configs[at], wait)
            if (first := at - at % (1 + len(chosen))) in runs:
                check_paired([runs[first], runs[at]])
    reference, *of_variants = map(list, distribute(1 + len(chosen), [runs[at] for at in sorted(runs)]))
    compared = {each.name: compare(own, reference) for each, own in zip(chosen, of_variants, strict=True)}

    results = {
        "config": args.param_path,
        "data": args.data or "its validation data",
        "questions": len(reference[0].right),
        "seeds": seeds,
        "reference": compare(reference, reference),
        "variants": [
            each._asdict() | {"model": each.applied_to(config)["model"]} | compared[each.name]
            for each in chosen
        ],
    }
    with FileLock(folder / "locks" / "report"):  # copies of the command end together
        write_whole(folder / "results.json", json.dumps(results, indent=2))
        write_whole(folder / "report.html", _report(results))
    for name, each in compared.items():
        print(f"{name}: {in_points(each, 'difference')}")
    print(f"Open {folder / 'report.html'}")


@contextmanager
def _naming(variant: Variant | None, config_path: str) -> Iterator[None]:
    try:
        with nullcontext() if variant else located_in(config_path):
            yield
    except ConfigurationError as error:
        raise ConfigurationError(
            f"the variant {variant.name!r}: {error}" if variant else str(error)
        ) from error


def _offered(config: Config, args: argparse.Namespace) -> list[Variant]:
    if not (studies := args.studies or (() if args.own_variants else STUDIES)):
        return []
    if not (offered := [each for each in variants(config.get("model", {})) if each.study in studies]):
        raise ConfigurationError(f"none of {', '.join(studies)} applies to this config's model")
    return offered


def _own(config: Config, given: str | None) -> list[Variant]:
    if not given:
        return []
    is_file = not given.lstrip().startswith("{")
    if is_file and not Path(given).is_file():
        raise ConfigurationError(
            f"--own-variants takes a file or text in braces, and there is no file {given}"
        )
    try:
        return own_variants(config, parse_overrides(f"import {json.dumps(given)}" if is_file else given))
    except ConfigurationError as error:
        raise ConfigurationError(f"{given if is_file else '--own-variants'}: {error}") from None


def _choose(offered: list[Variant], names: list[str] | None) -> list[Variant]:
    known = [variant.name for variant in offered]
    if repeated := list(duplicates_everseen(known)):
        raise ConfigurationError(f"one of the studies has a variant named {repeated[0]!r} too; rename yours")
    if unknown := [name for name in names or () if name not in known]:
        raise ConfigurationError(
            f"{unknown[0]!r} is not a variant; choose from {', '.join(map(repr, known))}"
        )
    return [variant for variant in offered if variant.name in (names or known)]


def _report(results: dict[str, Any]) -> str:
    from dcmn_plugin.study.plots import plot_differences, plot_learning  # matplotlib is slow to import

    studies = map_reduce(results["variants"], lambda variant: variant["study"])
    plots = {
        study: (plot_differences(each, as_curve=study == "top_k"), plot_learning(results["reference"], each))
        for study, each in studies.items()
    }
    return render("ablation", **results, plots=plots, in_points=in_points)
