"""Spells out a document's table that has a question in each row, so that the grammar can read it."""

from collections.abc import Iterable, Iterator

from dcmn_plugin.data.documents.blocks import Block
from dcmn_plugin.data.fields.shape import shape_of
from dcmn_plugin.data.records import letter

MOST_COLUMNS = 30


def without_tables(blocks: Iterable[Block]) -> Iterator[Block]:
    """Tabs part a row's cells. The headings are those of a spreadsheet."""
    labels: dict[int, str] = {}
    width, count, passage = 0, 0, ""
    for block in blocks:
        cells = block.text.split("\t")
        if 2 < len(cells) < MOST_COLUMNS and (own := _labels(cells)):
            labels, width = own, len(cells)
        elif len(cells) == width:
            count += 1
            for at, label in labels.items():
                if label == "Passage: " and cells[at] in (passage, ""):
                    continue
                passage = cells[at] if label == "Passage: " else passage
                text, start = label.format(count), sum(map(len, cells[:at])) + at
                looks = bytes(len(text)) + block.looks[start : start + len(cells[at])]
                yield from [Block(block.place, text + cells[at], looks)] * bool(cells[at].strip())
        else:
            yield block


def _labels(header: list[str]) -> dict[int, str]:
    """What is to stand before each column's text. Empty, unless the row is a header."""
    shape = shape_of(tuple(header), (), is_table=True)
    # A table of keys is headed `Question`, 1, 2, 3.
    if (
        shape.missing
        or not (shape.option_fields and shape.has_options)
        or shape.option_fields[0].strip().isdigit()
    ):
        return {}
    names = {shape.fields.get("passage"): "Passage: ", shape.fields["question"]: "Question {}: "}
    names |= {name: f"{letter(at)}) " for at, name in enumerate(shape.option_fields)}
    names[shape.fields.get("answer")] = "Answer: "
    return {header.index(name): label for name, label in names.items() if name}
