"""Opens zip files, such as workbooks and Word documents, in memory. Nothing is unpacked to disk."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import BadZipFile, ZipFile

from dcmn_plugin.data.errors import InputError

ZIP_START = b"PK\x03\x04"
MOST_UNPACKED_MB = 500
# Real files grow some tens of times. Small ones may grow as they like.
MOST_GROWTH, SMALL_MB = 200, 20
# The libraries check little, so a damaged part surfaces as almost any error.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
)


@contextmanager
def opened_zip(content: bytes, path: str, kind: str) -> Iterator[ZipFile]:
    """Damage that is met inside the block is an `InputError` too. `kind` names what the file should be."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            # zipfile never gives more than a member's stated size.
            size = sum(member.file_size for member in archive.infolist()) / 2**20
            most = min(MOST_UNPACKED_MB, max(SMALL_MB, MOST_GROWTH * len(content) / 2**20))
            if size > most:
                cause = (
                    f"it unpacks to {size:,.0f} MB, and the limit for a file of its size is {most:,.0f} MB"
                )
                raise InputError(cause, path)
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a whole {kind}: {error}", path) from None
