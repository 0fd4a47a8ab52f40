import re
from collections.abc import Iterator
from itertools import groupby

from allennlp.data import DatasetReader

from dcmn_plugin.data.documents.text import markdown_blocks, text_blocks
from dcmn_plugin.data.entries import Detail, Entry, Item, Skipped, Text, attempted, grouped
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import keyed, new_question, scored_key
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.markup import html_text
from dcmn_plugin.data.readers.passage_reader import PassageReader

_SIGNS = re.compile(r"\{\s*(?:[=~]|(?:T|F|TRUE|FALSE)\s*[}#])|^::.*::|^\$CATEGORY:", re.MULTILINE)
_TYPED_OPTION = re.compile(r"^[ \t]*\*?\(?[AaBb][.)]", re.MULTILINE)
# While a question is parsed, each escaped character is hidden as a lone surrogate, which no text holds.
_HIDDEN = {f"\\{sign}": chr(0xD800 + at) for at, sign in enumerate("\\:#={}~n")}
_SHOWN = str.maketrans({hidden: "\n" if escape == "\\n" else escape[1] for escape, hidden in _HIDDEN.items()})
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_ANSWER = re.compile(r"(?:~\s*(?==))?([=~])\s*(?:%(-?\d+(?:\.\d*)?)%)?([^=~]*)")
_HTML = re.compile(r"</\w+>|<(?:br|img)\b|&#?\w+;")
_TRUTH = {"T": 0, "TRUE": 0, "F": 1, "FALSE": 1}


@DatasetReader.register("gift")
class GiftReader(PassageReader):
    """Moodle's GIFT. A description is the passage of the questions after it, in its category."""

    suffixes = (".gift", ".txt")

    @classmethod
    def accepts(cls, file: Source) -> float:
        is_plain = file.syntax is Syntax.TEXT and file.suffix not in (".md", ".markdown")
        # A typed paper on sets or programs may have braces too.
        has_signs = is_plain and len(_SIGNS.findall(file.opening)) > len(_TYPED_OPTION.findall(file.opening))
        return file.suffix == ".gift" or has_signs

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail("GIFT; the key is the answer marked =")
        yield from grouped(_items(file))


def _items(file: Source) -> Iterator[Item]:
    for is_written, blocks in groupby(text_blocks(file.text()), lambda block: bool(block.text.strip())):
        lines = [block for block in blocks if is_written and not block.text.lstrip().startswith("//")]
        if lines and lines[0].text.lstrip().startswith("$CATEGORY:"):
            yield Text("", f"{file}:{lines.pop(0).place}")
        if lines:
            yield attempted(_item, "\n".join(line.text.strip() for line in lines), f"{file}:{lines[0].place}")


def _item(written: str, source: str) -> Item:
    text = re.sub(r"\\.", lambda escape: _HIDDEN.get(escape[0], escape[0]), written)
    name, text = text[2:].split("::", 1) if text.startswith("::") and "::" in text[2:] else ("", text)
    own_format = match[1] if (match := _FORMAT.match(text)) else "moodle"
    with located(source):
        if "{" not in text and "}" not in text:
            return Text(_shown(text, own_format), source)
        if not (parts := re.fullmatch(r"([^{}]*)\{([^}]*)\}(.*)", text, re.DOTALL)):
            raise InputError(
                "the answers must stand between { and }; write \\{ and \\} for braces in the text"
            )
        before, answers, after = parts.groups()
        answers = answers.partition("####")[0].strip()
        truth = _TRUTH.get(answers.partition("#")[0].strip())
        if kind := _other_kind(answers, after, truth):
            return Skipped(kind, source)
        wording = _shown(f"{before}_____{after}" if after else before, own_format)
        number = re.sub(r"(?i)^q(?:uestion)?\s*(?=\d+$)", "", name.translate(_SHOWN).strip()) or None
        if truth is not None:
            return keyed(new_question(wording, ["True", "False"], source=source, number=number), truth)
        # Where each answer has a line, a later = in it is text that the author did not escape.
        if re.search("^~?=", answers, re.MULTILINE) and "\n" in answers and not re.search(".~", answers):
            answers = re.sub("(?<=[^\n~])=", _HIDDEN["\\="], answers)
        found = _ANSWER.findall(answers if answers[0] in "=~" else f"~{answers}")
        options = [_shown(option.partition("#")[0], own_format) for *_, option in found]
        scores = [100 if sign == "=" else float(weight or 0) for sign, weight, _ in found]
        if max(scores) < 100 and sum(score > 0 for score in scores) > 1:
            return Skipped("multichoice with several answers", source)
        return keyed(new_question(wording, options, source=source, number=number), scored_key(scores))


def _other_kind(answers: str, after: str, truth: int | None) -> str | None:
    """By Moodle's names, and in its order."""
    if "{" in after:
        return "with several sets of answers"
    if not answers or answers[0] == "#":
        return "numerical" if answers else "essay"
    if "~" in answers or truth is not None:
        return None
    return "matching" if "=" in answers and "->" in answers else "shortanswer"


def _shown(text: str, default_format: str) -> str:
    match = _FORMAT.match(text)
    text, text_format = (
        text[match.end() if match else 0 :].translate(_SHOWN),
        match[1] if match else default_format,
    )
    if text_format == "markdown":
        return "\n".join(block.text.strip() for block in markdown_blocks(text)).strip()
    # Moodle would hide an option such as <body>, which is meant to be seen.
    if text_format == "plain" or (text_format == "moodle" and not _HTML.search(text)):
        return text.strip()
    return html_text(text if text_format == "html" else text.replace("\n", "<br>")) or text.strip()
