"""Text that is cut and joined without losing the way back to its source."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from holoqa.text.blocks import Anchor, Block, Cell, Kind

_POSITION = attrgetter("position")
_TOKEN = re.compile(r"[^\W_]+|\S")


@dataclass(frozen=True, slots=True)
class MappedText:
    """A text and its anchors, of which an empty text has none."""

    text: str = ""
    anchors: tuple[Anchor, ...] = ()

    @classmethod
    def of(cls, source: str) -> MappedText:
        """Return the whole of a source."""
        return cls(source, (Anchor(0, 0, len(source)),) if source else ())

    def slice(self, start: int, end: int | None = None) -> MappedText:
        """Return ``text[start:end]``."""
        end = len(self.text) if end is None else end
        if start >= end:
            return MappedText()
        low = bisect_right(self.anchors, start, key=_POSITION) - 1
        high = bisect_left(self.anchors, end, key=_POSITION)
        anchors = []
        for index, (position, first, last, _, _) in enumerate(self.anchors[low:high], low + 1):
            stop = self.anchors[index].position if index < len(self.anchors) else len(self.text)
            if stop - position == last - first:
                first, last = first + max(start - position, 0), last - max(stop - end, 0)
            anchors.append(Anchor(max(position - start, 0), first, last))
        return MappedText(self.text[start:end], (*anchors,))

    def strip(self) -> MappedText:
        """Return it without white space at either end."""
        start, end = len(self.text) - len(self.text.lstrip()), len(self.text.rstrip())
        return self if end - start == len(self.text) else self.slice(start, end)

    def closed_anchors(self) -> tuple[Anchor, ...]:
        """Return the anchors, with one more at the end if the last could not tell where that is."""
        if not self.anchors:
            return ()
        position, start, end, _, _ = self.anchors[-1]
        is_exact = len(self.text) - position == end - start
        return self.anchors if is_exact else (*self.anchors, Anchor(len(self.text), end, end))

    def shown_as(self, text: str) -> MappedText:
        """Return another text that comes from the same stretch of the source."""
        if not text or not self.text:
            return MappedText()
        return MappedText(text, (Anchor(0, self.anchors[0].start, self.anchors[-1].end),))

    def edit(self, edits: Iterable[tuple[int, int, str]]) -> MappedText:
        """Replace each ``text[start:end]`` of ``edits``, which are in order, with a new text."""
        pieces: list[MappedText] = []
        done = 0
        for start, end, text in edits:
            pieces += self.slice(done, start), self.slice(start, end).shown_as(text)
            done = end
        return join([*pieces, self.slice(done)]) if pieces else self


def join(pieces: Iterable[MappedText]) -> MappedText:
    """Return the pieces end to end, with one anchor for each stretch that matches the source."""
    texts: list[str] = []
    anchors: list[Anchor] = []
    offset = 0
    for piece in pieces:
        for index, (position, start, end, _, _) in enumerate(piece.anchors):
            if index == 0 and anchors and (last := anchors[-1]).end == start:
                length = piece.anchors[1].position if piece.anchors[1:2] else len(piece.text)
                if length == end - start and offset - last.position == last.end - last.start:
                    anchors[-1] = Anchor(last.position, last.start, end)
                    continue
            anchors.append(Anchor(offset + position, start, end))
        texts.append(piece.text)
        offset += len(piece.text)
    return MappedText("".join(texts), (*anchors,))


def align(blocks: Iterable[Block], source: MappedText) -> Iterator[Block]:
    """Give anchors to blocks that another parser read from ``source``, by finding their words.

    Null characters in ``source`` mark where one value ends and the next begins.
    """
    places = defaultdict[str, list[int]](list)
    for value in re.finditer(r"[^\0\s](?:[^\0]*[^\0\s])?", source.text):
        places[f"\0{value[0]}"].append(value.start())
    for token in _TOKEN.finditer(source.text):
        places[token[0]].append(token.start())
    cursor = 0
    for block in blocks:
        pieces: list[MappedText] = []
        done = 0
        for start, end, key in _keys(block, places):
            found = places[key]
            # What is not ahead is repeated from above, as a merged cell is.
            at = found[min(bisect_left(found, cursor), len(found) - 1)]
            if at < cursor and pieces and key[0] != "\0":
                continue  # a word that was added, which would put the text out of order
            piece = source.slice(at, at + end - start)
            if gap := block.text[done:start]:
                is_same = source.text.startswith(gap, cursor) and cursor + len(gap) == at
                pieces.append(source.slice(cursor, at) if is_same else _before(piece, gap))
            pieces.append(piece)
            done, cursor = end, max(cursor, at + end - start)
        if rest := block.text[done:]:
            near = pieces[-1] if pieces else source.slice(max(cursor - 1, 0), max(cursor, 1))
            end = near.anchors[-1].end
            pieces.append(MappedText(rest, (Anchor(0, end, end),)))
        yield replace(block, anchors=join(pieces).closed_anchors())


def _keys(block: Block, places: dict[str, list[int]]) -> Iterator[tuple[int, int, str]]:
    """Yield each value of a block that is found whole, and the known words of the others."""
    cells = block.cells or (Cell("", 0, len(block.text)),)
    if block.kind is Kind.FIELD and block.text.startswith(label := cells[0].label):
        cells = (Cell("", 0, len(label)), *cells)
    for _, start, end in cells:
        if (whole := f"\0{block.text[start:end]}") in places:
            yield start, end, whole
        else:
            tokens = _TOKEN.finditer(block.text, start, end)
            yield from ((*token.span(), token[0]) for token in tokens if token[0] in places)


def _before(piece: MappedText, text: str) -> MappedText:
    start = piece.anchors[0].start
    return MappedText(text, (Anchor(0, start, start),))
