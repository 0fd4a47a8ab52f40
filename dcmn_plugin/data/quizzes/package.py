"""A QTI package's files, zipped or not. A link is followed only to another file of the package."""

import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from dcmn_plugin.data.compressed import opened_zip
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import CODE_PAGES, Source, Syntax, decode_unicode, find_files
from dcmn_plugin.data.limits import Unpacking
from dcmn_plugin.data.markup import html_text, parse_xml, tag_of

MANIFEST = "imsmanifest.xml"
_DOCUMENTS = (".xml", ".qti")
_TEXTS = (".html", ".htm", ".xhtml", ".txt")
_LINK_START = "\ufdd0"  # Unicode keeps it for a program's own use


class Package:
    """`prefix` stands before a file's name in messages."""

    def __init__(self, files: dict[str, bytes], prefix: str) -> None:
        self.files, self.prefix = files, prefix
        self._texts: dict[str, str] = {}
        self._tokens: dict[str, str] = {}
        self._copies = Unpacking("", sum(map(len, files.values())))

    @classmethod
    def open(cls, file: Source) -> "Package":
        """`file` is a zip, the manifest of an unpacked package, or a lone file."""
        content, path = file.read(), file.path
        if file.syntax is Syntax.ZIP and content:
            with opened_zip(content, path, "zip file") as archive:
                names = sorted(
                    name for name in archive.namelist() if name.lower().endswith(_DOCUMENTS + _TEXTS)
                )
                shown = (name for name in names if not posixpath.basename(name).startswith("."))
                return cls({name: archive.read(name) for name in shown}, f"{path}/")
        folder, name = os.path.split(path)
        if name.lower() != MANIFEST:
            return cls({path: content} if content.strip() else {}, "")
        paths = find_files(folder or ".", _DOCUMENTS + _TEXTS)
        files = {
            os.path.relpath(each, folder or ".").replace(os.sep, "/"): Source(each).read() for each in paths
        }
        return cls(files, os.path.join(folder, ""))

    def documents(self) -> Iterator[tuple[str, etree._Element]]:
        """Each XML file's name and root: in a test's order, or else the manifest's, or else by name."""
        names = (name for name in self.files if name.lower().endswith(_DOCUMENTS) or len(self.files) == 1)
        roots = {
            name: _with_version_2_names(parse_xml(self.files[name], self.prefix + name)) for name in names
        }
        listed = [
            resolved(name, link.get("href", ""))
            for root_tag, link_tag in (
                ("assessmentTest", "{*}assessmentItemRef"),
                ("manifest", "{*}resource"),
            )
            for name, root in roots.items()
            if tag_of(root) == root_tag
            for link in root.iter(link_tag)
        ]
        return ((name, roots[name]) for name in dict.fromkeys([*listed, *roots]) if name in roots)

    def link(self, name: str, link: str) -> str:
        """A token that stands for the linked file's text until `with_linked` puts that in."""
        if (target := resolved(name, link)) not in self.files:
            raise InputError(
                f"it shows {link!r:.80}, which is not in the package; give the whole zip or folder"
            )
        if target not in self._tokens:
            html = decode_unicode(self.files[target], self.prefix + target, code_pages=CODE_PAGES)
            self.token(target, html_text(html))
        return self._tokens[target]

    def token(self, name: str, text: str) -> str:
        self._texts[self._tokens.setdefault(name, f"{_LINK_START}{len(self._tokens)}")] = text
        return self._tokens[name]

    def with_linked(self, text: str) -> str:
        """Items that show the same share one text. Those that add their own words each need a copy."""
        if _LINK_START in text and text not in self._texts:
            lines = [self._texts.get(line, line) for line in text.split("\n")]
            self._copies.add(sum(map(len, lines)))
            self._texts[text] = "\n".join(filter(None, lines))
        return self._texts.get(text, text)

    def description(self, name: str, identifier: str) -> str:
        """Canvas keeps a quiz's description in a file beside it, or in the folder of its other copy."""
        for link in ("assessment_meta.xml", f"../{identifier}/assessment_meta.xml"):
            if (meta := resolved(name, link)) in self.files:
                return html_text(
                    parse_xml(self.files[meta], self.prefix + meta).findtext("{*}description", "")
                )
        return ""


def _with_version_2_names(root: etree._Element) -> etree._Element:
    """QTI 3 spells `itemBody` as `qti-item-body`."""

    def renamed(name: str) -> str:
        return re.sub(r"-(\w)", lambda match: match[1].upper(), name.removeprefix("qti-"))

    for element in root.iter() if tag_of(root).startswith("qti-") else ():
        if tag_of(element).startswith("qti-"):
            element.tag = renamed(tag_of(element))
            element.attrib.update(
                {renamed(name): value for name, value in element.items() if "}" not in name}
            )
    return root


def resolved(name: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(link)))


def whole_packages(paths: list[str]) -> list[str]:
    """A manifest stands for all the files in its folder, which are then left out."""
    manifests = {path for path in paths if os.path.basename(path).lower() == MANIFEST}
    folders = tuple(os.path.join(os.path.dirname(path), "") for path in manifests)
    return [path for path in paths if path in manifests or not path.startswith(folders)]
