"""Group a document's blocks into the passages that are searched and read."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from holoqa.text.blocks import Anchor, Block, Cell, Kind, Part
from holoqa.text.sentences import Span, iter_sentences

MAX_CHARACTERS = 1500  # about one of the reader's windows
_PART_CHARACTERS = 1000  # what a longer paragraph is divided into
_MIN_CHARACTERS = 200  # a shorter paragraph says too little alone, and joins the next
_LIST_CHARACTERS = 600  # a list stays together up to this length
_HEADING_CHARACTERS = 100
_ADDED_CHARACTERS = 200  # of a title, heading, caption or label, which many passages repeat
_FULL_STOP = re.compile(r"""[.!?]["')\]*_\u2019\u201d]*\Z""")
_UP_TO_LAST = [re.compile(rf"(?s).*\S(?={gap})") for gap in (r"[\r\n]", r"\s")]
_LABEL = re.compile(r"(?s)[^\s|*:.](?:.*[^\s|*:.])?")
_VISIBLE = re.compile(r"\S")
_POSITION, _START, _END = map(attrgetter, ("position", "start", "end"))


class Segment(NamedTuple):
    """The block or labelled cell ``text[start:end]`` of a passage. An answer lies within one."""

    kind: Kind
    label: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Passage:
    """A few blocks of a file or of one of its records, as they are shown.

    :param segments: The stretches of ``text`` that may hold an answer, in order.
    :param anchors: The way from ``text`` back to the document.
    :param record: The id of a record in a corpus.
    :param title: The document's own, if it has one.
    :param section: The headings above it, outermost first.
    :param caption: Its table's caption, its list's lead-in or its term, if that is not in ``text``.
    """

    path: str
    text: str
    segments: tuple[Segment, ...]
    anchors: tuple[Anchor, ...]
    record: str | None
    title: str
    section: tuple[str, ...]
    caption: str
    metadata: dict[str, Any] = field(hash=False)

    @property
    def source(self) -> str:
        """The path, with ``#id`` after it for a record; or the id alone, if there is no file."""
        if self.record is None:
            return self.path
        return f"{self.path}#{self.record}" if self.path else self.record

    @property
    def start(self) -> int:
        """Where ``text`` begins in the file, the page or the record."""
        return self.anchors[0].start

    @property
    def page(self) -> int | None:
        """The page, slide or sheet that it begins on."""
        return self.anchors[0].page

    def locate(self, start: int, end: int) -> Anchor:
        """Return where ``text[start:end]`` is in the document."""
        first = _anchor_at(self.text, self.anchors, start)
        index = bisect_left(self.anchors, end, key=_POSITION)
        last = self.anchors[index - 1]
        if last.page != first.page:
            return first._replace(end=first.start + end - start)
        return first._replace(end=_end_at(self.text, last, self.anchors[index : index + 1], end))


def split_passages(part: Part, path: str = "") -> Iterator[Passage]:
    """Yield passages of at most ``MAX_CHARACTERS``, in order. Every block is in one or more."""
    title = _shortened(part.title)
    cursor = _Cursor(part)
    for group in _groups(part.blocks):
        text, segments, anchors = _join(group.blocks, part, cursor)
        about = part.record, title, group.section, group.caption, part.metadata
        if len(text) <= MAX_CHARACTERS:
            yield Passage(path, text, (*segments,), (*anchors,), *about)
        else:
            for piece, own_segments, own_anchors in _divide(text, segments, anchors):
                yield Passage(path, piece, own_segments, own_anchors, *about)


@dataclass(slots=True)
class _Group:
    """Blocks that are read together."""

    blocks: list[Block] = field(default_factory=list)
    length: int = 0
    section: tuple[str, ...] = ()
    caption: str = ""

    def takes(self, block: Block) -> bool:
        last = self.blocks[-1]
        if block.page != (last.page and last.page + len(last.page_breaks)):
            return False
        if last.kind is Kind.HEADING:
            return block.kind is not Kind.HEADING or block.level > last.level
        if block.kind in (Kind.HEADING, Kind.ROW) or last.kind is Kind.ROW:
            return False
        if block.caption != last.caption:
            return False
        if block.kind is last.kind is Kind.ITEM:
            return self.length + len(block.text) <= _LIST_CHARACTERS
        if block.kind in (Kind.ITEM, Kind.CODE) and last.kind is Kind.PARAGRAPH:
            return self.length < _LIST_CHARACTERS or last.text.endswith(":")
        if last.kind is Kind.PARAGRAPH and _introduces(last.text, 0, len(last.text)):
            return self.length < _PART_CHARACTERS
        is_opening = block.kind is Kind.PARAGRAPH and _introduces(block.text, 0, len(block.text))
        return self.length < _MIN_CHARACTERS and not is_opening


def _groups(blocks: Iterable[Block]) -> Iterator[_Group]:
    headings: list[Block] = []
    lead_ins: list[Block] = []  # the paragraph before a list or table, and the items open in it
    group = _Group()
    for block in blocks:
        if group.blocks and not group.takes(block):
            yield group
            group = _Group()
        if block.kind is Kind.HEADING:
            headings = [*(other for other in headings if other.level < block.level), block]
            lead_ins = []
        elif block.kind is Kind.ITEM:
            lead_ins = [other for other in lead_ins if other.level < block.level]
        if not group.blocks or group.blocks[-1].kind is Kind.HEADING:
            group.section = tuple(_shortened(heading.text) for heading in headings)
            group.caption = _shortened(block.caption) or _lead_in(block, lead_ins)
        if block.kind is Kind.ITEM:
            lead_ins.append(block)
        elif block.kind is Kind.PARAGRAPH:
            lead_ins = [block]
        group.blocks.append(block)
        group.length += len(block.text)
    if group.blocks:
        yield group


def _lead_in(block: Block, earlier: list[Block]) -> str:
    if block.kind not in (Kind.ITEM, Kind.ROW) or not earlier:
        return ""
    text = earlier[-1].text[-_ADDED_CHARACTERS:]
    *_, (start, end) = iter_sentences(text)
    is_lead_in = block.kind is Kind.ITEM or _introduces(text, start, end)
    return _shortened(text[start:end]) if is_lead_in else ""


def _shortened(text: str) -> str:
    return " ".join(text[:_ADDED_CHARACTERS].split())


class _Cursor:
    """Gives each block in turn its place in the document."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._offset, self._line = 0, 1
        self._page: int | None = None

    def anchors(self, block: Block) -> Iterable[Anchor]:
        if self._part.source is None:
            return self._on_pages(block)
        if self._part.record is not None:
            return block.anchors
        return [self._on_line(self._part.source, anchor) for anchor in block.anchors]

    def _on_line(self, source: str, anchor: Anchor) -> Anchor:
        self._line += _n_lines(source, self._offset, anchor.start)
        self._line -= _n_lines(source, anchor.start, self._offset)  # a merged cell leads back
        self._offset = anchor.start
        return Anchor(anchor.position, anchor.start, anchor.end, None, self._line)

    def _on_pages(self, block: Block) -> Iterator[Anchor]:
        for turn, (low, high) in enumerate(pairwise((0, *block.page_breaks, len(block.text)))):
            page = block.page and block.page + turn
            start = self._offset if page == self._page else 0
            self._page, self._offset = page, start + high - low + len("\n\n")
            yield Anchor(low, start, start + high - low, page)


def _n_lines(text: str, start: int, end: int) -> int:
    if end <= start:
        return 0
    count = text.count
    return count("\n", start, end) + count("\r", start, end) - count("\r\n", start, end)


def _join(
    blocks: list[Block], part: Part, cursor: _Cursor
) -> tuple[str, list[Segment], list[Anchor]]:
    segments: list[Segment] = []
    anchors: list[Anchor] = []
    offset = 0
    for block in blocks:
        if part.verbatim:
            offset = block.anchors[0].start - blocks[0].anchors[0].start
        else:
            anchors += (a._replace(position=offset + a.position) for a in cursor.anchors(block))
        for label, start, end in _cells(block):
            segments.append(Segment(block.kind, _shortened(label), offset + start, offset + end))
        offset += len(block.text) + len("\n\n")
    if part.source is None or not part.verbatim:
        return "\n\n".join(block.text for block in blocks), segments, anchors
    first, *_ = cursor.anchors(blocks[0])
    end = blocks[-1].anchors[-1].end
    return part.source[first.start : end], segments, [first._replace(end=end)]


def _cells(block: Block) -> Iterator[Cell]:
    """Yield what may hold an answer. A field's label may, since it is shown beside its value."""
    end = 0
    for cell in block.cells or [Cell("", 0, len(block.text))]:
        if block.kind is Kind.FIELD and (label := _LABEL.search(block.text, end, cell.start)):
            yield Cell("", *label.span())
        yield cell
        end = cell.end


def _anchor_at(text: str, anchors: tuple[Anchor, ...], position: int) -> Anchor:
    anchor = anchors[bisect_right(anchors, position, key=_POSITION) - 1]
    start = min(anchor.start + position - anchor.position, anchor.end)
    line = anchor.line and anchor.line + _n_lines(text, anchor.position, position)
    return Anchor(position, start, anchor.end, anchor.page, line)


def _end_at(text: str, anchor: Anchor, following: Sequence[Anchor], position: int) -> int:
    """Return where a span that stops at ``position``, in ``anchor``'s run, ends in the source."""
    if position == (following[0].position if following else len(text)):
        return anchor.end
    return min(anchor.start + position - anchor.position, anchor.end)


def _divide(
    text: str, segments: list[Segment], anchors: list[Anchor]
) -> Iterator[tuple[str, tuple[Segment, ...], tuple[Anchor, ...]]]:
    """Yield the text, segments and anchors of each piece of a group that is too long."""
    previous = anchors[0]
    for start, end in _parts(text):
        low = bisect_right(anchors, start, key=_POSITION)
        # Going on from the last piece, so that a long block's lines are counted once.
        previous = _anchor_at(text, (max(previous, anchors[low - 1], key=_POSITION),), start)
        high = bisect_left(anchors, end, key=_POSITION)
        *own, last = previous, *anchors[low:high]
        own.append(last._replace(end=_end_at(text, last, anchors[high : high + 1], end)))
        inside = slice(
            bisect_right(segments, start, key=_END), bisect_left(segments, end, key=_START)
        )
        yield (
            text[start:end],
            tuple(
                Segment(kind, label, max(left, start) - start, min(right, end) - start)
                for kind, label, left, right in segments[inside]
            ),
            tuple(anchor._replace(position=anchor.position - start) for anchor in own),
        )


def _introduces(text: str, start: int, end: int) -> bool:
    """Say whether a span reads as a heading, or as the opening of a list."""
    is_short = end - start <= _HEADING_CHARACTERS
    return text[end - 1] == ":" or (is_short and not _FULL_STOP.search(text, start, end))


def _parts(section: str) -> Iterator[Span]:
    """Divide a long section into parts of similar length, between sentences."""
    wanted = len(section) / math.ceil(len(section) / _PART_CHARACTERS)
    units = _with_headings(section, _bounded_sentences(section))
    start, end = next(units)
    for low, high in units:
        is_full = (low + high) / 2 - start > wanted and len(section) - low >= _MIN_CHARACTERS
        if high - start > MAX_CHARACTERS or (is_full and end - start >= _MIN_CHARACTERS):
            yield start, end
            start = low
        end = high
    yield start, end


def _with_headings(text: str, sentences: Iterator[Span]) -> Iterator[Span]:
    start, end = previous = next(sentences)
    for low, high in sentences:
        # A long run of short lines is a list or a table, not a heading.
        is_heading = end - start < _MIN_CHARACTERS and _introduces(text, *previous)
        if not is_heading or high - start > MAX_CHARACTERS:
            yield start, end
            start = low
        previous, end = (low, high), high
    yield start, end


def _bounded_sentences(text: str) -> Iterator[Span]:
    """Yield sentences, breaking one that is too long at a line's end, a space, or anywhere."""
    for start, end in iter_sentences(text):
        while end - start > MAX_CHARACTERS:
            limit = start + _PART_CHARACTERS
            heads = (pattern.match(text, start, limit) for pattern in _UP_TO_LAST)
            cut = next((head.end() for head in heads if head), limit)
            yield start, start + len(text[start:cut].rstrip())
            start = next(_VISIBLE.finditer(text, cut)).start()
        yield start, end
