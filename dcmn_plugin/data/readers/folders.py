"""Picks the files of questions out of a folder that holds other files too."""

import glob
import logging
import os
import re

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import find_files
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.qti.package import whole_packages
from dcmn_plugin.data.unread_formats import UNREAD_SUFFIXES

logger = logging.getLogger(__name__)

_NOT_DATA = re.compile(r"(readme|licen[sc]e|dataset_infos?)\.", re.IGNORECASE)


def question_files(data_path: str, preferred: tuple[str, ...], readable: tuple[str, ...]) -> list[str]:
    """Of a folder's files, those with a `preferred` suffix or, if there are none, with a `readable` one."""
    named = {data_path, *glob.glob(data_path)}
    kinds = (preferred, readable, UNREAD_SUFFIXES)
    paths = [
        path
        for path in find_files(data_path, ("",))
        if path in named or not (_NOT_DATA.match(os.path.basename(path)) or os.path.isdir(path))
    ]
    in_folders = [path for path in paths if path not in named and path.lower().endswith(sum(kinds, ()))]
    wanted = next((each for each in kinds if any(path.lower().endswith(each) for path in in_folders)), ())
    if others := [path for path in in_folders if not path.lower().endswith(wanted)]:
        count = counted(len(others), "file")
        logger.warning("%s: left out %s of other kinds: %s", data_path, count, listed(others, 5))
    if not (chosen := [path for path in paths if path in named or path.lower().endswith(wanted)]):
        raise InputError("the folder holds no file of questions", data_path)
    return whole_packages(chosen)
