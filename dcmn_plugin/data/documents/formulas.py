"""MathML, Word's equations, superscripts and subscripts as one line of text, such as `(x+1)/2^3`."""

import re

from lxml import etree

_SIMPLE = re.compile(r"[-+\u2212]?(?:[\d.]+|[^\W\d]+)|.|\([^()]*\)")
_NO_POWER = re.compile(r"st|nd|rd|th|TM|[\W_]*|\[\w+\]")
_LOW_DIGITS = {ord("0") + digit: 0x2080 + digit for digit in range(10)}


def raised(text: str) -> str:
    """The ending of `2nd`, and a sign such as ®, are no powers."""
    bare = text.strip()
    return text if _NO_POWER.fullmatch(bare) else text.replace(bare, f"^{_grouped(bare)}")


def lowered(text: str) -> str:
    bare = text.strip()
    return text.translate(_LOW_DIGITS) if bare.isdigit() or not bare else f"_{_grouped(bare)}"


def _grouped(text: str) -> str:
    return text if _SIMPLE.fullmatch(text) else f"({text})"


def formula(element: etree._Element) -> str:
    """Word's elements have the same parts as MathML's, mostly in the same order."""
    tag = _name(element)
    if tag.startswith("annotation") or tag.endswith("Pr") or tag in ("mphantom", "del"):
        return ""
    if not len(element):
        return (element.text or "") if tag in ("t", "mtext") else (element.text or "").strip()
    parts = [formula(child) for child in element.iterchildren("{*}*") if not _name(child).endswith("Pr")]
    match tag, parts:
        case ("mfrac" | "f", [above, below]):
            return f" {_grouped(above)}/{_grouped(below)}"  # the space keeps 1 1/2 from being 11/2
        case ("msup" | "sSup", [base, power]):
            return _grouped(base.strip()) + raised(power)
        case ("msub" | "sSub" | "munder" | "limLow", [base, index]):
            return base + lowered(index)
        case ("msubsup" | "sSubSup" | "munderover", [base, index, power]):
            return base + lowered(index) + raised(power)
        case ("mroot", [base, degree]) | ("rad", [degree, base]):
            return f"{_grouped(base)}^(1/{degree})" if degree else f"\u221a{_grouped(base)}"
        case ("msqrt", _):
            return f"\u221a{_grouped(''.join(parts))}"
        case ("nary", [index, power, body]):
            return _setting(element, "chr", "\u222b") + f"{lowered(index)}{raised(power)} {body}"
        case ("mfenced", _):
            return element.get("open", "(") + ",".join(parts) + element.get("close", ")")
        case ("d", _):
            return _setting(element, "begChr", "(") + ",".join(parts) + _setting(element, "endChr", ")")
    return {"mtable": "; ", "m": "; ", "eqArr": "; ", "mtr": ", ", "mr": ", ", "func": " "}.get(tag, "").join(
        parts
    )


def _name(element: etree._Element) -> str:
    return re.split("[}:]", element.tag)[-1]


def _setting(element: etree._Element, name: str, default: str) -> str:
    found = element.find(f"*/{{*}}{name}")
    return default if found is None else "".join(found.attrib.values())
