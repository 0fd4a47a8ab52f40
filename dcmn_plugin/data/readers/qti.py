from collections.abc import Iterator

from allennlp.data import DatasetReader
from lxml import etree

from dcmn_plugin.data.entries import Detail, Entry, Item, Text, attempted, grouped
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import Source, Syntax, find_files
from dcmn_plugin.data.markup import tag_of
from dcmn_plugin.data.quizzes.items import assessment_item, quiz_items
from dcmn_plugin.data.quizzes.package import Package, whole_packages
from dcmn_plugin.data.readers.passage_reader import POSSIBLE, PassageReader

# A quiz's description that is shorter than this is taken for instructions.
FEWEST_PASSAGE_WORDS = 20
_KEY = "the key is the option that scores most"


@DatasetReader.register("qti")
class QtiReader(PassageReader):
    """QTI 1.2 and 2.1: a zip, an unpacked package or one file. docs/readers.md has the rules."""

    suffixes = (".zip", ".imscc", ".xml", ".qti")

    def files(self, data_path: str) -> list[str]:
        return whole_packages(find_files(data_path, self.suffixes))

    @classmethod
    def accepts(cls, file: Source) -> float:
        is_qti = file.xml_root in ("questestinterop", "assessmentItem", "manifest")
        return is_qti or file.suffix in (".zip", ".imscc") or (file.syntax is Syntax.ZIP and POSSIBLE)

    def scan(self, file: Source) -> Iterator[Entry]:
        package = Package.open(file)
        documents = list(package.documents())
        quizzes = [(name, root) for name, root in documents if tag_of(root) == "questestinterop"]
        items = [(name, root) for name, root in documents if tag_of(root) == "assessmentItem"]
        if not quizzes and not items and (package.files or package.prefix):
            cause = "found no QTI 1.2 <questestinterop> or QTI 2 <assessmentItem>"
            raise InputError(f"{cause}; unpack a zip of other files, and give its folder", f"{file}:1")
        # A Canvas course has each quiz twice, and the copy that sorts last has every kind of question.
        by_quiz = {_identifier(root) or name: (name, root) for name, root in quizzes}
        for name, root in by_quiz.values():
            yield Detail(f"QTI 1.2; {_KEY}")
            yield from grouped(_version_1(package, name, root))
        if items:
            yield Detail(f"QTI 2; {_KEY}")
            yield from grouped(_version_2(package, items))


def _identifier(root: etree._Element) -> str | None:
    quiz = root.find("{*}assessment")
    return None if quiz is None else quiz.get("ident")


def _version_1(package: Package, name: str, root: etree._Element) -> Iterator[Item]:
    items = list(quiz_items(root, package.prefix + name))
    description = package.description(name)
    if len(description.split()) >= FEWEST_PASSAGE_WORDS and items and not isinstance(items[0], Text):
        yield Detail("the quiz's description is taken for a passage")
        yield Text(description, f"{package.prefix}{name}:{root.sourceline}")
    yield from items


def _version_2(package: Package, documents: list[tuple[str, etree._Element]]) -> Iterator[Item]:
    shown = ""
    for name, root in documents:
        source = f"{package.prefix}{name}:{root.sourceline}"
        found = attempted(assessment_item, root, source, package, name)
        passage, item = (shown, found) if isinstance(found, InputError) else found
        # An item's own passage is not that of the next item.
        if passage != shown:
            yield Text(passage, source)
        shown = passage
        yield item
