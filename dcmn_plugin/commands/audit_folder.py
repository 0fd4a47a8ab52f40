"""The audit's files. It replaces only those that it wrote and that nobody has changed since."""

import hashlib
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.audit.dismissals import Dismissals, dismissals_in, rows_of_workbook
from dcmn_plugin.commands.outputs import check_writable_file
from dcmn_plugin.data import Note
from dcmn_plugin.storage.checksums import file_hash
from dcmn_plugin.storage.whole_files import whole_file, write_whole

REPORT, LINES, SUMMARY = "report.html", "questions.jsonl", "summary.json"
# These are hidden, so that no reader of the folder takes them for data.
JOURNALS, _WRITTEN = (".answers", ".compared-answers"), ".written"


class AuditFolder:
    """Refuses at once a folder whose report, lines or summary are someone else's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path / _WRITTEN).exists() and (path / JOURNALS[0]).exists():
            self._adopt()
        self._check()
        if path.exists():
            check_writable_file(path / self.workbook_name())

    def workbook_name(self) -> str:
        """An edited workbook stays where it is, and the new one takes the next number."""
        names = ("findings.xlsx" if number == 1 else f"findings-{number}.xlsx" for number in count(1))
        return next(filter(self._is_ours, names))

    def dismissals(self, notes: list[Note]) -> Dismissals:
        """Those of its workbooks. Where they differ about a question, the one saved last holds."""
        workbooks = [*self.path.glob("findings.xlsx"), *self.path.glob("findings-[0-9]*.xlsx")]
        found: Dismissals = {}
        for path in sorted(workbooks, key=lambda each: each.stat().st_mtime_ns):
            found |= dismissals_in(rows_of_workbook(path, notes), notes)
        return found

    def write(self, contents: dict[str, bytes]) -> None:
        """None replaces an earlier run's until all are written, so a full disk cannot mix two runs."""
        self._check()
        self._record({name: hashlib.sha256(content).hexdigest() for name, content in contents.items()})
        with ExitStack() as files:
            for name, content in contents.items():
                files.enter_context(whole_file(self.path / name)).write_bytes(content)

    def _check(self) -> None:
        for name in (REPORT, LINES, SUMMARY):
            if not self._is_ours(name):
                raise ConfigurationError(
                    f"the audit would overwrite {self.path / name}, which it did not write or which has been "
                    "changed since; move that file, or name another folder"
                )

    def _is_ours(self, name: str) -> bool:
        file = self.path / name
        return not file.is_file() or f"{file_hash(file)} {name}" in self._written()

    def _written(self) -> list[str]:
        record = self.path / _WRITTEN
        return record.read_text(errors="replace").splitlines() if record.exists() else []

    def _record(self, hashes: dict[str, str]) -> None:
        """Earlier hashes stay, in case this run stops before it has replaced their files."""
        lines = dict.fromkeys([*self._written(), *(f"{each} {name}" for name, each in hashes.items())])
        write_whole(self.path / _WRITTEN, "\n".join(lines))

    def _adopt(self) -> None:
        """Release 0.1.0 recorded no hashes. It wrote both files at once, so an edit shows in their dates."""
        files = [self.path / REPORT, self.path / LINES]
        if all(map(Path.is_file, files)) and abs(files[0].stat().st_mtime - files[1].stat().st_mtime) < 5:
            self._record({file.name: file_hash(file) for file in files})
