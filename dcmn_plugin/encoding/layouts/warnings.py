"""Says where the tokens that a model reads fall short of the user's text."""

from collections.abc import Sequence

from more_itertools import map_reduce

# A text is largely unknown if the tokenizer lacks more than this share of its characters.
LARGELY_UNKNOWN = 1 / 3


def about_unknown(name: str, share: float) -> list[str]:
    cause = (
        f"The model cannot read most of {name}" if share > 0.5 else f"The model cannot read much of {name}"
    )
    return [f"{cause}, whose characters it does not know."] if share > LARGELY_UNKNOWN else []


def about_options(options: Sequence[str], readings: Sequence[int], unknown: Sequence[float]) -> list[str]:
    """For each option, `readings` has a number that those with the same tokens share."""
    alike = map_reduce(range(len(options)), readings.__getitem__).values()
    unread = [at for at, share in enumerate(unknown) if share > LARGELY_UNKNOWN]
    return [
        *(about_unknown(_named(unread), min(unknown[at] for at in unread)) if unread else []),
        *(
            f"The model cannot tell {_named(group)} apart, and gives them equal probabilities."
            for group in alike
            if len({options[at].strip() for at in group}) > 1
        ),
    ]


def _named(indices: list[int]) -> str:
    *others, last = (str(at + 1) for at in indices)
    return f"options {', '.join(others)} and {last}" if others else f"option {last}"
