"""E-mail as a mail program shows it: one message, a mailbox, or a web page saved as a message.

Attached messages are read. Other attachments are only named.
"""

import codecs
import email.policy
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage, Message
from itertools import groupby
from pathlib import Path
from typing import Any

from holoqa.decoding import decode, read_bytes
from holoqa.errors import HoloQAError
from holoqa.formats import html, plain
from holoqa.limits import MAX_DOCUMENT_BYTES, MAX_MAIL_HEADER_CHARACTERS, MAX_MAIL_NESTING
from holoqa.text.blocks import Block, Kind, Part, field

_FIELDS = ("From", "To", "Cc", "Date")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# Mail programs read these labels as the larger code pages that senders really use.
_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
_QUOTE_MARKS = re.compile(r"(?:> ?(?=>)|>(?![=\d]))*+ ?")
_FLOWED_QUOTE_MARKS = re.compile(r">*+ ?")
_ESCAPED_FROM = re.compile(rb"(?m)^>(?=>*+From )")


class _Headers(HeaderRegistry):
    """Keeps addresses and dates as they are written: the stricter parsers drop malformed ones."""

    def __call__(self, name: str, value: Any) -> Any:
        if len(value) > MAX_MAIL_HEADER_CHARACTERS:
            limit = f"{MAX_MAIL_HEADER_CHARACTERS:,}"
            raise HoloQAError(f"has a header past the limit of {limit} characters")
        return super().__call__(name, value)


class _Message(EmailMessage):
    """Refuses deep nesting as it is parsed, since each line is tried against every boundary."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > MAX_MAIL_NESTING:
            raise HoloQAError(f"nested past the limit of {MAX_MAIL_NESTING} levels")
        super().attach(payload)


_POLICY = email.policy.default.clone(
    header_factory=_Headers(use_default_map=False), message_factory=_Message
)


def read(path: Path) -> Iterator[Part]:
    """Yield each message. Those in a mailbox are records, numbered from 1."""
    if path.suffix.lower() == ".mbox":
        with closing(mailbox.mbox(path, create=False)) as box:
            for number, key in enumerate(box.iterkeys(), 1):
                message = _parse(_ESCAPED_FROM.sub(b"", box.get_bytes(key)))
                yield Part(_blocks(message, 1), _header(message, "Subject"), str(number))
        return
    message = _parse(read_bytes(path))
    if not message.keys():
        raise HoloQAError("not an e-mail message: it has no headers")
    if message.get_content_type() in _ENCRYPTED:
        raise HoloQAError("encrypted, or sealed with S/MIME")
    is_page = path.suffix.lower() in (".mht", ".mhtml")
    yield Part(_body(message, 0) if is_page else _blocks(message, 1), _header(message, "Subject"))


def parse_page(data: bytes) -> Iterator[Block]:
    """Yield the blocks of a web page that was saved as a message."""
    return _body(_parse(data), 0)


def _parse(data: bytes) -> Message:
    if len(data) > MAX_DOCUMENT_BYTES:
        raise HoloQAError(f"has a message past the limit of {MAX_DOCUMENT_BYTES:,} bytes")
    return email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_POLICY)


def _header(message: Message, name: str) -> str:
    return " ".join(", ".join(message.get_all(name, ())).split())


def _blocks(message: Message, level: int) -> Iterator[Block]:
    """Yield a message under its subject, which is a heading of ``level``."""
    if subject := _header(message, "Subject"):
        yield Block(Kind.HEADING, subject, level)
    yield from (field(name, value) for name in _FIELDS if (value := _header(message, name)))
    yield from _body(message, level)


def _body(part: Any, level: int) -> Iterator[Block]:
    kind = part.get_content_type()
    children = part.get_payload() if part.is_multipart() else []
    if kind == "multipart/alternative":
        versions = (list(_body(child, level)) for child in sorted(children, key=_lacks_html))
        yield from next(filter(None, versions), ())
    elif kind == "multipart/related":  # a page, and then its pictures and stylesheets
        yield from (block for child in children[:1] for block in _body(child, level))
    elif kind in ("message/rfc822", "message/global"):
        yield from (block for child in children for block in _blocks(child, level + 1))
    elif children:
        yield from (block for child in children for block in _body(child, level))
    elif part.get_content_disposition() == "attachment" or not _is_text(kind):
        with suppress(ValueError):  # a name in a charset that is no name at all
            if name := " ".join(part.get_filename("").split()):
                yield field("Attachment", name)
    else:
        text = _text(part)
        for block in html.parse(text) if kind == "text/html" else plain.parse(_unquote(text, part)):
            is_heading = block.kind is Kind.HEADING
            yield replace(block, level=block.level + level) if is_heading else block


def _is_text(kind: str) -> bool:
    # A multipart whose boundary is missing has its text for a body.
    return kind in ("text/plain", "text/html") or kind.startswith("multipart/")


def _lacks_html(part: Message) -> bool:
    return all(inner.get_content_type() != "text/html" for inner in part.walk())


def _text(part: Any) -> str:
    data = part.get_payload(decode=True) or b""
    if charset := part.get_content_charset():
        with suppress(LookupError, ValueError):  # an unknown or a wrong label
            return data.decode(_SUPERSETS.get(charset, charset))
    return decode(data)


def _unquote(text: str, part: Message) -> str:
    """Take off quote marks, part the quotations by blank lines, and join flowed lines."""
    is_flowed = str(part.get_param("format")).lower() == "flowed"
    deletes_space = str(part.get_param("delsp")).lower() == "yes"
    marks = _FLOWED_QUOTE_MARKS if is_flowed else _QUOTE_MARKS
    lines = (next(marks.finditer(line)) for line in text.splitlines())
    pieces = []
    for depth, quotation in groupby(lines, lambda mark: mark[0].count(">")):
        for mark in quotation:
            line = mark.string[mark.end() if depth or is_flowed else 0 :]
            if is_flowed and line.endswith(" ") and line != "-- ":
                pieces.append(line[:-1] if deletes_space else line)
            else:
                pieces.append(line + "\n")
        pieces.append("\n\n")
    return "".join(pieces)
