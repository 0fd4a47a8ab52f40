"""The two reports, and the server's pages. Jinja escapes every text, so a user's stays text."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.records import letter


def marked_pieces(text: str, evidence: list[dict[str, Any]]) -> Iterator[tuple[str, int | None]]:
    """The whole text in pieces, each with its rank among the evidence, counted from 1, if it has one."""
    end = 0
    for rank, sentence in sorted(enumerate(evidence, 1), key=lambda pair: pair[1]["start"]):
        yield text[end : sentence["start"]], None
        yield sentence["text"], rank
        end = sentence["end"]
    yield text[end:], None


_templates = Environment(
    loader=PackageLoader("dcmn_plugin", "pages"), autoescape=True, undefined=StrictUndefined
)
_templates.globals.update(marked_pieces=marked_pieces, letter=letter, place_of=place_of)


def render(name: str, **values: Any) -> str:
    return _templates.get_template(f"{name}.html").render(values)
