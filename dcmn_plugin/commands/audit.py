import argparse
import io
import json
import logging
from contextlib import ExitStack, closing
from pathlib import Path

from allennlp.commands import Subcommand

from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.answering.stamp import model_stamp
from dcmn_plugin.api import load
from dcmn_plugin.audit.audited import Audited
from dcmn_plugin.audit.labels import read_labels
from dcmn_plugin.audit.report import ranked, report, within_limit
from dcmn_plugin.audit.verdict import Verdict, verdict_of
from dcmn_plugin.audit.workbook import write_findings
from dcmn_plugin.commands.arguments import add_model_arguments, add_reader_flag, named_reader
from dcmn_plugin.commands.audit_folder import JOURNALS, LINES, REPORT, SUMMARY, AuditFolder
from dcmn_plugin.data import Note
from dcmn_plugin.data.found import found_logger

logger = logging.getLogger(__name__)

MOST_PRINTED = 5


@Subcommand.register("audit")
class Audit(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Find wrong keys and other faults in a question set, and rank them."
        example = "Example: allennlp audit accurate fixtures/sample/validation.jsonl -s audit"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        add_model_arguments(subparser)
        subparser.add_argument("input_file", help="the questions: a file, a folder or a pattern")
        subparser.add_argument(
            "-s",
            "--serialization-dir",
            type=Path,
            required=True,
            help="for the report, its workbook and JSON; a later run reads only what changed",
        )
        subparser.add_argument(
            "-r", "--recover", action="store_true", help="go on with a stopped audit, by the same model"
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
    folder = AuditFolder(args.serialization_dir)
    models = [load(name, args.cuda_devices) for name in names]
    notes: list[Note] = []
    passages = within_limit(
        models[0].read(args.input_file, named_reader(args.reader), notes), args.input_file
    )
    labels = read_labels(args.labels, passages) if args.labels else {}
    folder.path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        journals = []
        for model, name, file in zip(models, names, JOURNALS, strict=False):
            model.journal = Journal(
                folder.path / file, model_stamp(name, args.cuda_device >= 0), args.recover
            )
            journals.append(stack.enter_context(closing(model.journal)))
        audited = models[0].examine(
            passages, models[1:], labels, quiet=False, earlier=folder.dismissals(notes), notes=notes
        )
        verdict = verdict_of(audited)
        write_findings(workbook := io.BytesIO(), audited)
        if (name := folder.workbook_name()) != "findings.xlsx":
            found_logger.info(
                "%s: your findings.xlsx stays as it is, and the new one is %s", folder.path, name
            )
        page = report(passages, audited, verdict, names, args.input_file, notes, workbook=name)
        lines = "".join(json.dumps(each.to_json()) + "\n" for each in audited).encode()
        folder.write({REPORT: page, LINES: lines, SUMMARY: verdict.to_file(), name: workbook.getvalue()})
        if journals[0].recalled or journals[0].unused:
            message = "%s: %d readings were kept from the last run, and %d are new"
            found_logger.info(message, folder.path, journals[0].recalled, journals[0].read)
        for journal in journals:
            journal.forget_unused()
    _summarise(audited, verdict, folder.path)


def _summarise(audited: list[Audited], verdict: Verdict, folder: Path) -> None:
    for caution in verdict.cautions:
        logger.warning("%s", caution)
    for habit in verdict.habits:
        print(habit.message)
    for each in ranked(audited)[:MOST_PRINTED]:
        if each.level in ("error", "warning"):
            print(f"{each.place}: {each.level}: {each.findings[0].title.lower()}")
    print(f"{verdict.tally} Open {folder / 'report.html'}")
