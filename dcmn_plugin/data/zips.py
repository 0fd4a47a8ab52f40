"""Opens zip files, such as workbooks and Word documents, in memory. Nothing is unpacked to disk."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import BadZipFile, ZipFile

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.limits import Unpacking

ZIP_START = b"PK\x03\x04"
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
            # The stated sizes refuse most at once. Then smallest first, so that a picture excuses nothing.
            members = sorted(archive.infolist(), key=lambda member: member.compress_size)
            Unpacking(path, len(content)).add(sum(member.file_size for member in members))
            unpacking = Unpacking(path, 0)
            for member in members:
                unpacking.packed = min(len(content), unpacking.packed + member.compress_size)
                with archive.open(member) as part:
                    while chunk := part.read(2**20):
                        unpacking.add_text(chunk)
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a whole {kind}: {error}", path) from None
