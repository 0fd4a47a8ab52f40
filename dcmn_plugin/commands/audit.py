import argparse
import json
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from allennlp.commands import Subcommand

from dcmn_plugin.analysis import audit as analysis
from dcmn_plugin.analysis.flags import FLAGS
from dcmn_plugin.analysis.labels import KINDS, read_labels
from dcmn_plugin.analysis.statistics import describe, key_spread
from dcmn_plugin.api import load
from dcmn_plugin.commands.arguments import (
    add_model_arguments,
    add_reader_flag,
    named_reader,
)
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.web.pages import render

logger = logging.getLogger(__name__)

# The report shows each question with its whole passage, and a browser must hold it.
LARGEST_REPORT_MB = 200


@Subcommand.register("audit")
class Audit(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Examine a question set: statistics, categories, likely faults and each answer's evidence."
        example = "Example: allennlp audit accurate fixtures/sample/validation.jsonl -s audit"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        add_model_arguments(subparser)
        subparser.add_argument("input_file", help="the questions: a file, a folder or a pattern")
        subparser.add_argument(
            "-s", "--serialization-dir", type=Path, required=True, help="for report.html and questions.jsonl"
        )
        add_reader_flag(subparser)
        subparser.add_argument("--compare", metavar="MODEL", help="a second model, to set beside the first")
        subparser.add_argument(
            "--labels", metavar="FILE", help="your own labels, as lines like questions.jsonl's"
        )
        subparser.set_defaults(func=audit)
        return subparser


def audit(args: argparse.Namespace) -> None:
    names = [args.archive_file, *([args.compare] if args.compare else [])]
    model, *compared = (load(name, args.cuda_device) for name in names)
    passages = _within_limit(model.read(args.input_file, named_reader(args.reader)), args.input_file)
    labels = read_labels(args.labels, passages) if args.labels else {}
    folder = args.serialization_dir
    folder.mkdir(parents=True, exist_ok=True)

    findings = model.examine(passages, compared, labels, quiet=False)
    (folder / "questions.jsonl").write_text("".join(json.dumps(each.to_json()) + "\n" for each in findings))
    (folder / "report.html").write_text(_report(passages, findings, names, args.input_file), encoding="utf-8")
    if all(finding.question.answer is None for finding in findings):
        logger.warning("%s has no usable keys, so none was checked", args.input_file)
    flagged = sum(bool(finding.flags) for finding in findings)
    print(f"{flagged} of {len(findings)} questions are flagged. Open {folder / 'report.html'}")


def _within_limit(read: Iterable[Passage], path: str) -> list[Passage]:
    passages, size = [], 0
    for passage in read:
        passages.append(passage)
        size += sum(len(passage.text) + 200 * len(question.options) for question in passage.questions)
        if size > LARGEST_REPORT_MB * 2**20:
            raise InputError(
                f"the report would pass {LARGEST_REPORT_MB} MB here; audit the set in parts", passage.source
            )
    if not size:
        raise InputError("there are no questions to audit", path)
    return passages


def _report(passages: list[Passage], findings: list[analysis.Finding], models: list[str], data: str) -> str:
    flag_counts = Counter(flag for finding in findings for flag in finding.flags)
    accuracy = {kind: analysis.accuracies_by(kind, findings) for kind in KINDS}
    labels = [label for groups in accuracy.values() for label, group in groups.items() if group["questions"]]
    return render(
        "audit",
        data=data,
        models=models,
        findings=findings,
        calibration=analysis.calibration_errors(findings),
        flags=FLAGS,
        flag_counts=flag_counts,
        accuracy={"set": {"all": analysis.accuracies(findings)}, **accuracy},
        statistics=describe(passages),
        keys=key_spread(passages),
        tags=[*flag_counts, *labels],
    )
