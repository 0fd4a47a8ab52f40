import argparse
import logging
import random
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from allennlp.commands import Subcommand
from allennlp.common.checks import ConfigurationError
from more_itertools import map_reduce

from dcmn_plugin.commands.arguments import add_reader_flag, named_reader
from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.data.found import counted, found_logger
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.readers import AutoReader, PassageReader
from dcmn_plugin.data.records import letter, loose
from dcmn_plugin.data.writers.formats import FORMATS, converted
from dcmn_plugin.encoding.layouts.option_order import points_to_others
from dcmn_plugin.storage.whole_files import whole_file

logger = logging.getLogger(__name__)

_VERDICTS = {"true", "false", "yes", "no", "not given"}


@Subcommand.register("convert")
class Convert(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Show what is read from a test, or write it in another format. It loads no model."
        example = "Example: allennlp convert fixtures/sample/validation.jsonl paper.docx"
        subparser = parser.add_parser(self.name, description=summary, help=summary, epilog=example)
        subparser.add_argument(
            "input_file", metavar="DATA", help="the questions: a file, a folder or a pattern"
        )
        endings = ", ".join(f"{ending} ({each.name})" for ending, each in FORMATS.items())
        subparser.add_argument("output_file", metavar="OUT", nargs="?", help=f"its ending chooses: {endings}")
        subparser.add_argument(
            "--balance-keys", action="store_true", help="reorder options to even out the keys' letters"
        )
        add_reader_flag(subparser)
        subparser.set_defaults(func=convert)
        return subparser


def convert(args: argparse.Namespace) -> None:
    output = args.output_file and Path(args.output_file)
    if output and output.suffix.lower() not in FORMATS:
        raise ConfigurationError(
            f"{output} must end in one of {', '.join(FORMATS)}, which chooses its format"
        )
    reader = named_reader(args.reader) or AutoReader()
    if not isinstance(reader, PassageReader):
        reader = AutoReader(reader)
    reader.keep_bad_keys = True
    passages = list(islice(reader.read_passages(args.input_file), reader.max_instances))
    if not any(passage.questions for passage in passages):
        raise InputError("there are no questions", args.input_file)
    if args.balance_keys:
        passages = with_balanced_keys(passages)
    if output:
        content, notes = converted(passages, output.suffix.lower(), output.stem)
        with whole_file(output) as partial:
            partial.write_bytes(content)
        for note in notes:
            (logger.warning if note.is_warning else found_logger.info)("%s: %s", output, note.text)
    else:
        print(*_shown(passages), sep="\n")
    questions = [question for passage in passages for question in passage.questions]
    keys = Counter(question.answer for question in questions if question.answer is not None)
    spread = ", ".join(f"{letter(key)} {count:,}" for key, count in sorted(keys.items())) or "none"
    texts = counted(len({passage.text for passage in passages if passage.questions} - {""}), "passage")
    outcome = f"Wrote {output}:" if output else "Read"
    print(f"{outcome} {texts} and {counted(len(questions), 'question')}. Keys: {spread}.")


def _shown(passages: list[Passage]) -> Iterator[str]:
    for previous, passage in zip([None, *passages], passages, strict=False):
        if previous is None or passage.text != previous.text:
            yield f"Passage:\n{textwrap.indent(passage.text, '  | ')}\n" if passage.text else "No passage\n"
        for question in passage.questions:
            yield f"{place_of(passage, question)}: {question.text}"
            yield from (f"  {letter(at)}. {option}" for at, option in enumerate(question.options))
            key = f"unusable: {question.key_fault}" if question.key_fault else "none"
            yield f"  Key: {key if question.answer is None else letter(question.answer)}\n"


def with_balanced_keys(passages: list[Passage]) -> list[Passage]:
    """Evens out the letters among questions with equally many options. Few move, and in no pattern."""
    questions = [question for passage in passages for question in passage.questions]
    keys = {at: question.answer for at, question in enumerate(questions) if question.answer is not None}
    chance = random.Random(repr(keys))
    for size, places in map_reduce(keys, lambda at: len(questions[at].options)).items():
        counts = Counter(keys[at] for at in places)
        free = [at for at in places if not _needs_its_order(questions[at])]
        chance.shuffle(free)
        movable = map_reduce(free, keys.__getitem__)
        while any(movable.values()):
            most = max((key for key in movable if movable[key]), key=counts.__getitem__)
            fewest = min(chance.sample(range(size), size), key=counts.__getitem__)
            if counts[most] - counts[fewest] < 2:
                break
            at = movable[most].pop()
            options = list(questions[at].options)
            options[most], options[fewest] = options[fewest], options[most]
            labels = tuple(letter(index).lower() for index in range(size))  # or it would look for some again
            questions[at] = replace(questions[at], options=tuple(options), answer=fewest, labels=labels)
            counts.update({most: -1, fewest: 1})
    remaining = iter(questions)
    return [replace(each, questions=tuple(islice(remaining, len(each.questions)))) for each in passages]


def _needs_its_order(question: Question) -> bool:
    is_true_or_false = _VERDICTS.issuperset(map(loose, question.options))
    return points_to_others(question) or question.is_cloze or is_true_or_false
