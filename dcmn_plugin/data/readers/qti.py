from collections.abc import Iterator

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Detail, Entry
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import Source, Syntax, find_files
from dcmn_plugin.data.markup import tag_of
from dcmn_plugin.data.quizzes.package import Package, whole_packages
from dcmn_plugin.data.quizzes.version_1 import quiz_entries
from dcmn_plugin.data.quizzes.version_2 import item_entries
from dcmn_plugin.data.readers.passage_reader import POSSIBLE, PassageReader

_KEY = "the key is the option that scores most"


@DatasetReader.register("qti")
class QtiReader(PassageReader):
    """QTI 1.2, 2 and 3: a zip, an unpacked package or one file. docs/readers.md has the rules."""

    suffixes = (".zip", ".imscc", ".xml", ".qti")

    def files(self, data_path: str) -> list[str]:
        return whole_packages(find_files(data_path, self.suffixes))

    @classmethod
    def accepts(cls, file: Source) -> float:
        is_qti = file.xml_root in ("questestinterop", "assessmentItem", "qti-assessment-item", "manifest")
        return is_qti or file.suffix in (".zip", ".imscc") or (file.syntax is Syntax.ZIP and POSSIBLE)

    def scan(self, file: Source) -> Iterator[Entry]:
        package = Package.open(file)
        documents = dict(package.documents())
        quizzes = [(name, root) for name, root in documents.items() if tag_of(root) == "questestinterop"]
        has_items = "assessmentItem" in map(tag_of, documents.values())
        if not quizzes and not has_items and (package.files or package.prefix):
            cause = "found no QTI 1.2 <questestinterop> or QTI 2 <assessmentItem>"
            raise InputError(f"{cause}; unpack a zip of other files, and give its folder", f"{file}:1")
        if quizzes:
            yield Detail(f"QTI 1.2; {_KEY}")
            yield from quiz_entries(package, quizzes)
        if has_items:
            yield Detail(f"QTI 2; {_KEY}")
            yield from item_entries(package, documents)
