"""A PDF's text as blocks, in reading order. A place is a page."""

import io
import logging
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import inf
from statistics import mode
from typing import Any

from more_itertools import chunked
from pdfminer.ascii85 import ascii85decode
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import (
    LAParams,
    LTChar,
    LTComponent,
    LTContainer,
    LTCurve,
    LTImage,
    LTItem,
    LTPage,
    LTTextLineHorizontal,
)
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import (
    LITERALS_ASCII85_DECODE,
    LITERALS_FLATE_DECODE,
    PDFStream,
    dict_value,
    list_value,
    resolve1,
    stream_value,
)

from dcmn_plugin.data.documents.blocks import (
    BLANK,
    BOLD,
    COLOURED,
    HIGHLIGHTED,
    UNDERLINED,
    Block,
    Run,
    blocks_of,
    is_colour,
)
from dcmn_plugin.data.documents.formulas import lowered, raised
from dcmn_plugin.data.entries import Note
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.limits import Unpacking

# It warns of every oddity in fonts and colours.
logging.getLogger("pdfminer").setLevel(logging.ERROR)

_SCAN = "run text recognition (OCR) on it, or use the document that it was made from"
_LIGATURES = str.maketrans({"\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi", "\ufb04": "ffl"})
# Headers and footers stand among this many rows at either end of a page.
_MARGIN_ROWS = 3

# Rules are compared with every row, so a page that is drawn full of them has none read.
_MOST_RULES = 300

Piece = LTTextLineHorizontal


@dataclass(frozen=True)
class _Page:
    pieces: list[Piece]
    # Thin level lines, which may underline words or be blanks.
    rules: list[LTCurve]
    highlights: list[LTComponent]
    is_unread: bool


def pdf_blocks(content: bytes, path: str) -> tuple[list[Block], list[Note]]:
    pages, unread = [], []
    for place, page in enumerate(_pages(content, path), 1):
        pages.append(list(_page_blocks(page, place)))
        unread += [place] * page.is_unread
    if not any(pages):
        raise InputError(f"this PDF holds no text; if it is a scan, {_SCAN}", path)
    note = Note(f"{path}: text on page {listed(unread)} cannot be read; if it is a scan, {_SCAN}")
    return list(_with_margins(pages)), [note] * bool(unread)


def _pages(content: bytes, path: str) -> Iterator[_Page]:
    unpacking = Unpacking(path, len(content))

    class Stream(PDFStream):
        def decode(self) -> None:
            _measure(self, unpacking)
            super().decode()

    class Parser(PDFParser):
        def push(self, *entries: Any) -> None:
            for _, value in entries:
                if isinstance(value, PDFStream):
                    value.__class__ = Stream
            super().push(*entries)

    class Interpreter(PDFPageInterpreter):
        def execute(self, streams: Any) -> None:
            """A stream counts each time that it is drawn."""
            unpacking.add(sum(len(stream_value(stream).get_data()) for stream in streams), pieces=1)
            super().execute(streams)

    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    try:
        for page in PDFPage.create_pages(PDFDocument(Parser(io.BytesIO(content)))):
            Interpreter(resources, device).process_page(page)
            drawn = list(_drawn(device.get_result()))
            unpacking.add(0, pieces=len(drawn))
            yield _page(device.get_result(), drawn, list(_annotated(page, unpacking)))
    except InputError:
        raise
    except PDFEncryptionError:
        raise InputError("this PDF needs a password; save a copy without one", path) from None
    except Exception as error:  # the library checks little, so damage surfaces as any error
        raise InputError(f"not a whole PDF: {error}", path) from None


def _measure(stream: PDFStream, unpacking: Unpacking) -> None:
    """Before the library unpacks it all at once."""
    data: Any = stream.rawdata
    if stream.decipher:
        data = stream.decipher(stream.objid or 0, stream.genno or 0, data, stream.attrs)
    for name, _ in stream.get_filters():
        if name in LITERALS_ASCII85_DECODE:
            data = ascii85decode(data)
        elif name in LITERALS_FLATE_DECODE:
            unpacker, chunks = zlib.decompressobj(), []
            with suppress(zlib.error):  # the library makes do with what stands before the damage
                while chunk := unpacker.decompress(data, 2**20):
                    unpacking.add(len(chunk))
                    chunks.append(chunk)
                    data = unpacker.unconsumed_tail
            data = b"".join(chunks)
        else:
            return


def _drawn(container: LTContainer) -> Iterator[LTItem]:
    for each in container:
        yield from _drawn(each) if isinstance(each, LTContainer) else [each]


def _annotated(page: PDFPage, unpacking: Unpacking) -> Iterator[LTComponent]:
    """What has been highlighted in a viewer. Each line of it has four corners."""
    left, bottom, *_ = page.mediabox
    for note in map(dict_value, list_value(page.annots or [])):
        numbers = list_value(note.get("QuadPoints", note.get("Rect", [])))
        unpacking.add(len(numbers), pieces=1)
        if getattr(note.get("Subtype"), "name", "") == "Highlight":
            for corners in chunked(map(resolve1, numbers), 8):
                xs, ys = [x - left for x in corners[::2]], [y - bottom for y in corners[1::2]]
                yield LTComponent((min(xs), min(ys), max(xs), max(ys)))


def _is_coloured(colour: object) -> bool:
    return isinstance(colour, tuple | list) and is_colour(*(255 * part for part in colour[:3]))


def _page(layout: LTPage, drawn: list[LTItem], highlights: list[LTComponent]) -> _Page:
    characters = [each for each in drawn if isinstance(each, LTChar) and each.upright]
    lines = layout.group_objects(LAParams(), characters) if characters else ()
    pieces = [line for line in lines if isinstance(line, Piece) and line.get_text().strip()]
    rules = [each for each in drawn if isinstance(each, LTCurve) and each.height < 2 and each.width > 5]
    filled = (each for each in drawn if isinstance(each, LTCurve) and each.fill and 5 < each.height < 30)
    highlights = [*highlights, *(each for each in filled if _is_coloured(each.non_stroking_color))]
    is_a_picture = len(pieces) < _MARGIN_ROWS and any(isinstance(each, LTImage) for each in drawn)
    has_unknown_letters = any(re.search(r"\(cid:|\0", piece.get_text()) for piece in pieces)
    return _Page(
        pieces,
        rules if len(rules) < _MOST_RULES else [],
        highlights[:_MOST_RULES],
        is_a_picture or has_unknown_letters,
    )


def _page_blocks(page: _Page, place: int) -> Iterator[Block]:
    for column in _columns(page.pieces):
        rows = _rows(column)
        right = max(piece.x1 for piece in column)
        width = right - min(piece.x0 for piece in column)
        steps = [0, *(round(above[0].y0 - row[0].y0) for above, row in pairwise(rows))]
        common = [step for step, times in Counter(steps[1:]).items() if 6 * times >= len(rows)]
        for step, row in zip(steps, rows, strict=True):
            if step > 1.3 * min(common, default=row[0].height):
                yield Block(place, "")
            is_full = row[-1].width > 0.6 * width and right - row[-1].x1 < 0.12 * width
            yield replace(next(blocks_of(_row_runs(row, page))), place=place, is_full=is_full)


def _columns(pieces: list[Piece]) -> list[list[Piece]]:
    """Two, if hardly a line crosses the middle and each side has lines that fill it."""
    if not pieces:
        return []
    start, end = min(piece.x0 for piece in pieces), max(piece.x1 for piece in pieces)
    middle = (start + end) / 2
    right = [each for each in pieces if each.x0 >= middle - 5]
    others = [each for each in pieces if each.x0 < middle - 5]
    filled = [each for each in right if each.width > 0.3 * (end - start)]
    # Options in pairs are no column.
    if len(filled) < 3 or all(re.match(r"\(?[B-Db-d2-4][.)]", each.get_text()) for each in filled):
        return [pieces]
    top, bottom = max(each.y1 for each in right), min(each.y0 for each in right)
    beside = [each for each in others if bottom <= each.y0 < top]
    is_left_filled = sum(each.width > 0.3 * (end - start) for each in beside) > 2
    if not is_left_filled or sum(each.x1 > middle + 5 for each in beside) > len(right) / 8:
        return [pieces]
    return [others, right]


def _rows(pieces: list[Piece]) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda each: -each.y0 - each.y1):
        if not rows or piece.voverlap(rows[-1][0]) < min(piece.height, rows[-1][0].height) / 2:
            rows.append([])
        rows[-1].append(piece)
    return [sorted(row, key=lambda each: each.x0) for row in rows]


def _row_runs(row: list[Piece], page: _Page) -> Iterator[Run]:
    size, base = mode(
        (round(each.size), round(each.y0)) for piece in row for each in piece if isinstance(each, LTChar)
    )
    # A table's border reaches beyond the words on both sides.
    under = [
        rule
        for rule in page.rules
        if -1 < rule.y0 - base < size / 3 and not (rule.x0 < row[0].x0 - 2 < row[0].x1 + 2 < rule.x1)
    ]
    behind = [each for each in page.highlights if each.y0 < base + size / 2 < each.y1]
    for piece, following in zip(row, [*row[1:], None], strict=True):
        for (look, script), letters in groupby(
            _letters(piece, under, behind, size, base), lambda each: each[1:]
        ):
            yield Run(script("".join(text for text, *_ in letters)), look)
        end = following.x0 + 5 if following else inf
        has_blank = any(piece.x1 - 5 < rule.x0 < piece.x1 + size and rule.x1 < end for rule in under)
        yield Run(f" {BLANK} " if has_blank else "\t")


def _letters(
    piece: Piece, rules: list[LTCurve], highlights: list[LTComponent], size: float, base: float
) -> Iterator[tuple[str, int, Callable[[str], str]]]:
    text = " "
    for each in piece:
        if not isinstance(each, LTChar):  # a space that the library has inferred
            yield " " * (text != " "), 0, str
            continue
        colour, text = each.graphicstate.ncolor, each.get_text().translate(_LIGATURES).replace("\n", " ")
        middle = (each.x0 + each.x1) / 2
        look = BOLD * ("bold" in str(each.fontname).lower()) | COLOURED * _is_coloured(colour)
        look |= UNDERLINED * any(rule.x0 < middle < rule.x1 for rule in rules)
        look |= HIGHLIGHTED * any(mark.x0 < middle < mark.x1 for mark in highlights)
        is_small = each.size < 0.8 * size and text != " "
        yield (
            text,
            look,
            (raised if each.y0 > base + size / 4 else lowered if each.y0 < base else str)
            if is_small
            else str,
        )


def _with_margins(pages: list[list[Block]]) -> Iterator[Block]:
    """A header or footer is a page's number, or words that many pages share but for their numbers."""

    def form(block: Block) -> tuple[str, ...]:
        return tuple(sorted(re.sub(r"\d+", "0", block.text).split()))

    written = [[block for block in page if block.text] for page in pages]
    edges = [{*page[:_MARGIN_ROWS], *page[-_MARGIN_ROWS:]} for page in written]
    times = Counter(each for edge in edges for each in set(map(form, edge)))
    anywhere = Counter(form(block) for page in written for block in page)
    for page, edge, own in zip(pages, edges, written, strict=True):
        for block in page:
            fewest = max(2, len(pages) / 3, anywhere[form(block)] * 0.7)
            is_repeated = block in edge and times[form(block)] >= fewest
            is_number = block in own[:1] + own[-1:] and block.text.strip(" \t-\u2013").isdigit()
            is_labelled = re.match(
                r"\s*\(?\w[.)]|(?i:\s*(?:ans|correct|q\w*\W*\d|passage|read\b))", block.text
            )
            yield replace(block, is_margin=is_number or (is_repeated and not is_labelled))
