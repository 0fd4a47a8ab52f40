"""What the audit's benchmarks share: their flags, and a model that keeps its answers between runs."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import dcmn_plugin
from dcmn_plugin.answering.journal import Journal
from dcmn_plugin.answering.stamp import model_stamp
from dcmn_plugin.answering.statistics import accuracy_interval, passage_numbers
from dcmn_plugin.audit.audited import Audited, audit
from dcmn_plugin.audit.readings import Reading, read_questions
from dcmn_plugin.data import Passage


def audit_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--questions", type=int, help="draw only about this many")
    parser.add_argument(
        "--answers", type=Path, help="a file to keep the answers in, so that new thresholds need no reading"
    )
    return parser


def readings_by(args: argparse.Namespace, passages: list[Passage]) -> list[Reading]:
    model = dcmn_plugin.load(args.model, cuda_device=-1)
    if args.answers:
        model.journal = Journal(args.answers, model_stamp(args.model), recover=True)
    return read_questions(passages, model.answer_all, model._model.follows_prompts)


def audited_by(args: argparse.Namespace, passages: list[Passage]) -> list[Audited]:
    return audit(passages, readings_by(args, passages))


def share(audited: Sequence[Audited], outcome: Callable[[Audited], float]) -> str:
    """In per cent, with its 95% interval."""
    passages = passage_numbers(each.passage.text for each in audited)
    return accuracy_interval(list(map(outcome, audited)), passages).in_points()


def has_flag(flag: str) -> Callable[[Audited], bool]:
    return lambda each: flag in each.flags
