import errno
import os

import pytest
from allennlp.common import util

from dcmn_plugin.storage.whole_files import whole_file, whole_folder, write_whole
from tests.full_disk import full_disk


def test_a_failed_write_is_named_and_leaves_the_old_file(tmp_path):
    write_whole(path := tmp_path / "report.html", "old")
    with pytest.raises(OSError, match=r"full: '.*/report.html"), whole_file(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "full")
    assert (os.listdir(tmp_path), path.read_text()) == (["report.html"], "old")


def test_links_permissions_and_devices_stay_what_they_are(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    write_whole(tmp_path / "link", "new")
    assert (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    with whole_file(tmp_path / "pipe") as written:
        assert written == tmp_path / "pipe"


@pytest.mark.parametrize("name", ["new", "."])
def test_a_folder_appears_whole_or_not_at_all(tmp_path, name):
    with pytest.raises(KeyboardInterrupt), whole_folder(tmp_path / name, "a") as partial:
        (partial / "a").touch()
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == []
    with whole_folder(tmp_path / name, "a") as partial:
        (partial / "a").touch()
    assert os.listdir(tmp_path / name) == ["a"]


def test_a_full_disk_keeps_a_runs_earlier_metrics(tmp_path):
    util.dump_metrics(str(path := tmp_path / "metrics.json"), {})
    with full_disk(5), pytest.raises(OSError, match=r"metrics\.json"):
        util.dump_metrics(str(path), {"accuracy": 1})
    assert path.read_text() == "{}"
