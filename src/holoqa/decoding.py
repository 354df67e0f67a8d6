"""Files into bytes, and bytes into text."""

import codecs
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO

from holoqa.errors import HoloQAError
from holoqa.limits import MAX_DECOMPRESSED_BYTES, MAX_DOCUMENT_BYTES, MAX_FILE_BYTES

# Those that browsers read. With the rarer ones, a lone € is taken for a Hebrew letter.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-32 big5hkscs cp932 cp949 euc_jis_2004 gb18030
    iso2022_jp_2 iso2022_jp_ext cp866 cp874 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257
    cp1258 koi8-r koi8-u mac-cyrillic mac-roman iso8859-2 iso8859-4 iso8859-5 iso8859-6 iso8859-7
    iso8859-8 iso8859-13 iso8859-15 iso8859-16"""
# A few signs such as £ fit many code pages about equally well, and this one is the commonest.
_WINDOWS_1252_PRIOR = 0.06
_CERTAIN = 0.95  # chardet's confidence in a byte-order mark or a declared charset
_JIS_ESCAPE = b"\x1b$"  # ISO-2022-JP is valid UTF-8 too
_BLOCK_BYTES = 1 << 20
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SAMPLE_CHARACTERS = 10_000
_MAX_CONTROL_SHARE = 0.02  # exports leave a stray NUL in real text; random bytes have 0.08
# zipfile raises RuntimeError for encrypted members, and ValueError for impossible offsets.
_DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


def decode(data: bytes) -> str:
    """Decode UTF-8, or else the encoding that chardet finds declared or most likely.

    A byte-order mark is dropped, and line endings are untouched.
    """
    if _JIS_ESCAPE not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    return data.decode(_detect(data), errors=__name__)


def _detect(data: bytes) -> str:
    from chardet import detect_all

    guesses = detect_all(
        data, ignore_threshold=True, max_bytes=len(data), include_encodings=_ENCODINGS.split()
    )
    encoding, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    if encoding is None:
        raise HoloQAError("binary, or UTF-16 without a byte-order mark; save it as UTF-8 text")
    if confidence < _CERTAIN and _is_mostly_utf8(data):  # which chardet rules out for one byte
        return "utf-8-sig"
    close = (g["encoding"] for g in guesses if g["confidence"] + _WINDOWS_1252_PRIOR > confidence)
    return "cp1252" if "Windows-1252" in close else encoding


def _is_mostly_utf8(data: bytes) -> bool:
    valid = data.decode(errors="ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode())


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Read a stray byte as the program that most likely left it meant it."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(__name__, _read_as_windows_1252)


def read_bytes(path: Path) -> bytes:
    """Return the whole of a document, unpacked."""
    limit = MAX_DOCUMENT_BYTES
    return b"".join(read_blocks(path, max_file_bytes=limit, max_decompressed_bytes=limit))


def read_text(path: Path) -> str:
    """Return a document's text, with its line endings untouched."""
    text = decode(read_bytes(path))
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
