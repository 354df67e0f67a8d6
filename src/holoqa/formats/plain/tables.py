"""Tables in plain text: columns set apart by bars, tabs or spaces."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

from holoqa.formats.conventions import has_label
from holoqa.formats.lists import BULLETS
from holoqa.formats.plain.lines import Found, Line
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.text.blocks import Anchor, Block, Cell
from holoqa.text.sentences import Span

_MAX_ALIGNED_CHARACTERS = 500
_RULER = re.compile(r"[-=+:| \t\u2500-\u257f]++")
_STROKE = re.compile(r"[-=\u2500-\u257f]{2}|-[: ]*+\|")
_BAR = re.compile(r"[|\u2502\u2503\u2551](?<!\\.)")
_TAB = re.compile(r"\t")
_GAP = re.compile(r"[^\s.!?] {2}|\S {3}")
_WORDS = re.compile(r"\S++(?: \S++)*+")
_DASHES = re.compile(r"[^\s+|]+")
_BULLET = re.compile(rf"[-*+{BULLETS}]|\(?\w{{1,3}}[.)]")
_CODE = re.compile(r"[=#{};]|//|=>|[-+|:]=")


def find_table(text: str, lines: Sequence[Line], start: int) -> Found:
    """Return the table that begins at ``lines[start]``, or the lines in which none does."""
    line = lines[start]
    first = lines[start + 1] if start + 1 < len(lines) and _is_ruler(line) else line
    if _BAR.search(first.text):
        run = _run(lines, start, _BAR)
        rows = _barred(run)
    elif "\t" in first.text:
        run = _run(lines, start, _TAB)
        rows = _tabbed(run)
    elif _has_gap(first) or (not line.has_stop and _is_ruled(lines, start)):
        run = _aligned_run(lines, start)
        rows = _aligned(run)
    else:
        return Found(start + 1)
    return Found(start + max(len(run), 1), [*_blocks(text, rows, _n_header_rows(run))])


def _is_ruler(line: Line) -> bool:
    return bool(_RULER.fullmatch(line.text) and _STROKE.search(line.text))


def _has_gap(line: Line) -> bool:
    """Say whether a line has wider spaces than typists leave after a sentence."""
    return "  " in line.text and bool(_GAP.search(line.text))


def _has_columns(line: Line) -> bool:
    """Say whether a line rules each column separately, as ``----- ---`` does."""
    return _is_ruler(line) and sum(len(run) > 1 for run in line.text.split()) > 1


def _is_ruled(lines: Sequence[Line], start: int) -> bool:
    return any(map(_has_columns, lines[start : start + 2]))


def _onward(lines: Sequence[Line], start: int) -> Iterator[Line]:
    return (lines[index] for index in range(start, len(lines)))


def _run(lines: Sequence[Line], start: int, separator: re.Pattern[str]) -> list[Line]:
    def belongs(line: Line) -> bool:
        return bool(separator.search(line.text)) or _is_ruler(line)

    return list(takewhile(belongs, _onward(lines, start)))


def _n_header_rows(run: list[Line]) -> int:
    """Return how many rows lie above the first ruler that has rows on both sides of it."""
    inner = run[1:-1] if run and _is_ruler(run[0]) else run[:-1]
    n_rows = next((index for index, line in enumerate(inner) if _is_ruler(line)), 0)
    return n_rows if n_rows <= 3 else 0


def _split(line: Line, separator: re.Pattern[str]) -> list[Span]:
    cells, start = [], line.start
    for piece in separator.split(line.text):
        low = start + len(piece) - len(piece.lstrip())
        cells.append((low, low + len(piece.strip())))
        start += len(piece) + 1
    return cells


def _barred(run: list[Line]) -> list[list[Span]]:
    body = [line for line in run if not _is_ruler(line)]
    rows = [_split(line, _BAR)[bool(_BAR.match(line.text)) :] for line in body]
    is_drawn = len(body) < len(run) or all(_BAR.match(line.text) for line in body)
    is_regular = len({len(row) for row in rows}) == 1 and (len(rows) > 2 or len(rows[0]) > 2)
    return rows if len(rows) > 1 and (is_drawn or is_regular) else []


def _tabbed(run: list[Line]) -> list[list[Span]]:
    body = [line for line in run if not _is_ruler(line)]
    if len(body) < 2 or _is_list(body):
        return []
    rows = [[(0, 0)] * line.margin.count("\t") + _split(line, _TAB) for line in body]
    # Tabs that only line the columns up come in runs of differing lengths.
    filled = [[(start, end) for start, end in row if start < end] for row in rows]
    return filled if len({len(row) for row in filled}) == 1 else rows


def _is_list(lines: list[Line]) -> bool:
    """Say whether the gap in each line only follows its bullet or its label."""
    cells = [_WORDS.findall(line.text) for line in lines]
    return all(_BULLET.fullmatch(first) and len(rest) == 1 for first, *rest in cells) or all(
        has_label(line.text) for line in lines
    )


def _aligned_run(lines: Sequence[Line], start: int) -> list[Line]:
    run: list[Line] = []
    is_ruled = _is_ruled(lines, start)
    for line in _onward(lines, start):
        is_wrapped = bool(run) and line.indent > run[0].indent + 4
        fits = is_ruled or is_wrapped or _has_gap(line) or _is_ruler(line)
        if not fits or len(line.text) + line.indent > _MAX_ALIGNED_CHARACTERS:
            break
        run.append(line)
        if len(run) > 3 and _is_ruler(run[0]) and line.text == run[0].text == run[2].text:
            break
    return run


def _aligned(run: list[Line]) -> list[list[Span]]:
    body = [line for line in run if not _is_ruler(line)]
    ruler = next(filter(_has_columns, run), None)
    if len(body) < (2 if len(body) < len(run) else 3) or _is_list(body):
        return []
    starts = (ruler and _ruled_columns(ruler, body)) or _columns(body)
    rows: list[list[Span]] = []
    for line in body:
        row = _cells_under(starts, line)
        if rows and rows[-1][-1][1] and not any(end for _, end in row[:-1]):
            rows[-1][-1] = rows[-1][-1][0], row[-1][1]  # the last cell is wrapped
        else:
            rows.append(row)
    n_full = sum(sum(end > 0 for _, end in row) > 1 for row in rows)
    n_code = sum(any(_CODE.match(cell) for cell in _WORDS.findall(line.text)[1:]) for line in body)
    return rows if n_full > max(len(rows) / 2, 1) and 2 * n_code <= len(body) else []


def _cells_under(starts: list[int], line: Line) -> list[Span]:
    """Return the words of a line that begin in each column."""
    row = [(0, 0)] * len(starts)
    for word in re.finditer(r"\S+", line.text):
        column = max(bisect_right(starts, line.indent + word.start()) - 1, 0)
        start, end = row[column]
        row[column] = start if end else line.start + word.start(), line.start + word.end()
    return row


def _ruled_columns(ruler: Line, body: list[Line]) -> list[int]:
    """Return where each stretch of a ruler starts, unless a word runs across one of these."""
    starts = [ruler.indent + dashes.start() for dashes in _DASHES.finditer(ruler.text)]
    padded = (" " * line.indent + line.text for line in body)
    is_crossed = any(row[at - 1 : at].strip() for row in padded for at in starts[1:])
    return [] if is_crossed else starts


def _columns(body: list[Line]) -> list[int]:
    """Return where each column starts: after a gap that goes through every line."""
    spans = {
        (line.indent + words.start(), line.indent + words.end())
        for line in body
        for words in _WORDS.finditer(line.text)
    }
    starts, reach = [], -1
    for start, end in sorted(spans):
        if start > reach:
            starts.append(start)
        reach = max(reach, end)
    return starts


def _blocks(text: str, rows: list[list[Span]], n_header_rows: int) -> Iterator[Block]:
    """Yield the blocks that any table's grid gives, each put back where it lies in ``text``."""
    grid = [
        [GridCell(text[s:e], n < n_header_rows, anchors=(Anchor(0, s, e),)) for s, e in row]
        for n, row in enumerate(rows)
    ]
    # A program's options are listed with no header.
    is_options = bool(grid) and not n_header_rows and grid[0][0].text.startswith("-")
    grids = [[row] for row in grid] if is_options else [grid]
    for block in chain.from_iterable(map(table_blocks, grids)):
        anchors = {anchor.position: anchor for anchor in block.anchors}
        start, end = block.anchors[0].start, block.anchors[-1].end
        cells = tuple(
            Cell(cell.label, anchors[cell.start].start - start, anchors[cell.start].end - start)
            for cell in block.cells
        )
        anchor = Anchor(0, start, end)
        yield Block(
            block.kind, text[start:end], cells=cells, caption=block.caption, anchors=(anchor,)
        )
