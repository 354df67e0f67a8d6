"""Files into bytes, and bytes into text."""

import gzip
import math
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DECOMPRESSED_BYTES, MAX_DOCUMENT_BYTES, MAX_FILE_BYTES

# Best first. Left to guess among every code page, the library misreads short files, UTF-8 too.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_BLOCK_BYTES = 1 << 20
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SAMPLE_CHARACTERS = 10_000
_MAX_CONTROL_SHARE = 0.02  # exports leave a stray NUL in real text; random bytes have 0.08
# zipfile raises RuntimeError for encrypted members, and ValueError for impossible offsets.
_DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


def decode(data: bytes) -> str:
    """Decode UTF-8, Windows-1252, or UTF-16 or UTF-32 with a byte-order mark.

    The mark is dropped, and line endings are untouched.
    """
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise HoloQAError("not text in a known encoding; save it as UTF-8")
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))


def read_text(path: Path) -> str:
    """Return a file's text, with its line endings untouched."""
    limit = MAX_DOCUMENT_BYTES
    text = decode(b"".join(read_blocks(path, max_file_bytes=limit, max_decompressed_bytes=limit)))
    sample = text[:_SAMPLE_CHARACTERS]
    if len(_CONTROL.findall(sample)) > _MAX_CONTROL_SHARE * len(sample):
        raise HoloQAError("binary, or UTF-16 without a byte-order mark")
    return text


@contextmanager
def naming(place: str | Path) -> Iterator[None]:
    """Put ``place`` before the message of any :class:`HoloQAError` raised in the block."""
    try:
        yield
    except HoloQAError as error:
        raise HoloQAError(f"{place}: {error}") from error


def read_blocks(
    path: Path,
    *,
    max_file_bytes: int = MAX_FILE_BYTES,
    max_decompressed_bytes: int = MAX_DECOMPRESSED_BYTES,
    max_line_bytes: int = MAX_DECOMPRESSED_BYTES,
) -> Iterator[bytes]:
    """Yield a plain, gzipped or zipped file in blocks of whole lines, about a megabyte each.

    Errors leave the path for :func:`naming` to add.
    """
    try:
        with path.open("rb") as file, ExitStack() as stack:
            if os.fstat(file.fileno()).st_size > max_file_bytes:
                raise HoloQAError(f"larger than the limit of {max_file_bytes:,} bytes")
            stream = _decompressed(file, stack)
            n_bytes = 0
            while block := stream.read(_BLOCK_BYTES):
                rest = stream.readline(max_line_bytes)
                n_bytes += len(block) + len(rest)
                if n_bytes > max_decompressed_bytes:
                    raise HoloQAError(f"expands past the limit of {max_decompressed_bytes:,} bytes")
                if len(rest) == max_line_bytes:
                    raise HoloQAError(f"has a line past the limit of {max_line_bytes:,} bytes")
                yield block + rest
    except _DAMAGE as error:
        raise HoloQAError(
            f"cannot be unpacked, and may be damaged or cut short ({error})"
        ) from error
    except OSError as error:
        raise HoloQAError(error.strerror or str(error)) from error


def _decompressed(file: BufferedReader, stack: ExitStack) -> IO[bytes] | gzip.GzipFile:
    signature = file.peek(4)
    if signature.startswith(b"\x1f\x8b"):
        return stack.enter_context(gzip.GzipFile(fileobj=file))
    if not signature.startswith(b"PK\x03\x04"):
        return file
    archive = stack.enter_context(zipfile.ZipFile(file))
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not name.startswith("__MACOSX/")
    ]
    if "[Content_Types].xml" in names:
        raise HoloQAError("an Office document; export it as CSV or plain text")
    if len(names) != 1:
        raise HoloQAError(f"an archive of {len(names)} files; unpack the one to read")
    return stack.enter_context(archive.open(names[0]))
