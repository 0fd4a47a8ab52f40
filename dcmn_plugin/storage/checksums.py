"""Checks stored files against their checksums."""

import hashlib
import os
import zipfile
import zlib

from allennlp.common.checks import ConfigurationError

# zipfile trusts a file's table of contents, so damage there surfaces as almost any error.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def check_weights(path: str | os.PathLike) -> None:
    """torch writes a checksum for each tensor, and never reads it."""
    with open(path, "rb") as file:
        if file.read(2) != b"PK":  # no weights, or a format without checksums
            return
        try:
            with zipfile.ZipFile(file) as parts:
                is_whole = parts.testzip() is None
        except _DAMAGE:
            is_whole = False
    if not is_whole:
        raise damaged(path)


def file_hash(path: str | os.PathLike) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(path: str | os.PathLike) -> ConfigurationError:
    return ConfigurationError(f"{path} is damaged or cut short; copy it or make it again")
