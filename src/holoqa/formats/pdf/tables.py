"""Find tables by the way that spans line up, and by the order in which they were drawn."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from holoqa.formats.pdf.graphics import Graphics
from holoqa.formats.pdf.spans import Span, split_lines

_MAX_ROW_GAP = 4.5  # ems from one baseline to the next
_MAX_COLUMNS = 100
_QUANTITY = re.compile(r"[^A-Za-z\d]*\d[^A-Za-z]*")
_LEFT, _RIGHT, _ORDER = map(attrgetter, ("left", "right", "order"))

type Line = list[Span]


@dataclass(slots=True)
class Cell:
    """The lines of a cell, which may cover several columns."""

    spans: list[Span]
    columns: range


@dataclass(slots=True)
class Table:
    """Rows of cells, each from left to right."""

    rows: list[list[Cell]]
    n_columns: int

    @property
    def spans(self) -> list[Span]:
        """Those of all its cells."""
        return [span for row in self.rows for cell in row for span in cell.spans]


@dataclass(slots=True)
class _Column:
    left: float
    right: float
    lines: set[int]


def find_tables(spans: list[Span], graphics: Graphics | None) -> Iterator[Table]:
    """Yield the tables among spans. Columns of prose that were drawn line by line are reordered."""
    for lines in _aligned_runs(split_lines(span for span in spans if span.label is None)):
        columns = _columns(lines)
        if not 2 <= len(columns) <= _MAX_COLUMNS:
            continue
        placed = [[Cell([span], _covered(span, columns)) for span in line] for line in lines]
        if _are_columns_of_prose(placed, columns):
            cells = sorted((cell for line in placed for cell in line), key=_first_column)
            orders = sorted(cell.spans[0].order for cell in cells)
            if _is_drawn_by_line(lines):
                for cell, order in zip(cells, orders, strict=True):
                    cell.spans[0].order = order
                continue
        table = Table(_rows(placed, graphics), len(columns))
        if _is_plausible(table):
            if graphics:
                _widen_group_headers(table, columns, graphics)
            yield table


def _first_column(cell: Cell) -> int:
    return cell.columns.start


def _aligned_runs(lines: list[Line]) -> Iterator[list[Line]]:
    """Yield each run of lines whose wide gaps lie under one another."""
    run: list[Line] = []
    model: Line = []  # the latest line with the most spans
    n_settled = 0  # lines after these belong to the run only if another row follows
    for line in lines:
        if run and not _fits(line, run, model, n_settled):
            yield _with_wrapped_lines(run, n_settled, model)
            run = []
        if not run and len(line) > 1:
            run, model, n_settled = [line], line, 1
        elif run:
            run.append(line)
            if len(line) > 1:
                n_settled = len(run)
                model = line if len(line) >= len(model) else model
    if run:
        yield _with_wrapped_lines(run, n_settled, model)


def _fits(line: Line, run: list[Line], model: Line, n_settled: int) -> bool:
    first = line[0]
    step = (first.baseline - run[-1][0].baseline) / first.size
    if step > _MAX_ROW_GAP or not 0.7 < first.size / model[0].size < 1.3:
        return False
    if len(line) == 1:
        n_covered = len(_covered(first, model))
        is_label = (
            first.is_bold and n_settled == len(run) > 1 and n_covered < len(model) and step < 2
        )
        return n_covered <= 1 or is_label
    fewer, more = sorted((line, model), key=len)
    gaps = [(a.right, b.left) for a, b in pairwise(fewer)]
    n_shared = sum(_has_gap_in(more, left, right) for left, right in gaps)
    return n_shared > 0.6 * len(gaps)


def _has_gap_in(line: Line, left: float, right: float) -> bool:
    index = bisect_right(line, left, key=_LEFT)
    if index == 0 or index == len(line):
        return line[index - 1].right < right if index else True
    return line[index - 1].right < right


def _with_wrapped_lines(run: list[Line], n_settled: int, model: Line) -> list[Line]:
    """Cut a run after the lines that its last row wraps onto."""
    latest = max(span.order for line in run[:n_settled] for span in line)
    for index in range(n_settled, len(run)):
        (span,), above = run[index], run[index - 1][0]
        is_close = span.baseline - above.baseline < 1.7 * span.size
        is_indented = span.left > model[0].left + 0.5 * span.size
        if not is_close or not (is_indented or span.order < latest):
            return run[:index]
    return run


def _covered(span: Span, columns: list[_Column] | Line) -> range:
    start = bisect_right(columns, span.left, key=_RIGHT)
    return range(start, bisect_left(columns, span.right, key=_LEFT))


def _columns(lines: list[Line]) -> list[_Column]:
    """Return the columns that the fullest lines have, widened by the spans that fit in one."""
    columns: list[_Column] = []
    for number, line in sorted(enumerate(lines), key=lambda pair: -len(pair[1])):
        for span in line:
            covered = _covered(span, columns)
            if not covered:
                columns.insert(covered.start, _Column(span.left, span.right, {number}))
            elif len(covered) == 1:
                column = columns[covered.start]
                column.left, column.right = (
                    min(column.left, span.left),
                    max(column.right, span.right),
                )
                column.lines.add(number)
    # A name and its values may be aligned differently, and so miss each other.
    merged = columns[:1]
    for column in columns[1:]:
        last = merged[-1]
        is_name_alone = min(len(last.lines), len(column.lines)) == 1
        if is_name_alone and len(merged) > 1 and last.lines.isdisjoint(column.lines):
            merged[-1] = _Column(last.left, column.right, last.lines | column.lines)
        else:
            merged.append(column)
    return merged


def _are_columns_of_prose(lines: list[list[Cell]], columns: list[_Column]) -> bool:
    stacks: list[list[Span]] = [[] for _ in columns]
    for line in lines:
        for cell in line:
            stacks[min(cell.columns.start, len(columns) - 1)] += cell.spans
    return all(
        sum(span.is_prose for span in stack) > 0.6 * len(stack)
        and sum(span.text[0].islower() for span in stack) >= len(stack) / 5
        for stack in stacks
    )


def _is_drawn_by_line(lines: list[Line]) -> bool:
    n_in_turn = sum(a[-1].order < b[0].order for a, b in pairwise(lines))
    return n_in_turn > 0.8 * (len(lines) - 1)


def _rows(lines: list[list[Cell]], graphics: Graphics | None) -> list[list[Cell]]:
    rows: list[dict[int, Cell]] = []
    latest = -1  # the last drawn span of the current row
    for above, line in zip([[], *lines], lines, strict=False):
        if not above or not _continues(rows[-1], above, line, latest, graphics):
            rows.append({})
            latest = -1
        for cell in line:
            latest = max(latest, cell.spans[0].order)
            own = rows[-1].setdefault(cell.columns.start, Cell([], cell.columns))
            own.spans += cell.spans
    return [sorted(row.values(), key=_first_column) for row in rows]


def _continues(
    row: dict[int, Cell],
    above: list[Cell],
    line: list[Cell],
    latest: int,
    graphics: Graphics | None,
) -> bool:
    """Say whether a line is more of the row above it."""
    first, previous = line[0].spans[0], above[0].spans[0]
    step = (first.baseline - previous.baseline) / first.size
    pairs = [(row[cell.columns.start], cell) for cell in line if cell.columns.start in row]
    if any(_is_quantity(old.spans[-1]) and _is_quantity(new.spans[0]) for old, new in pairs):
        return False
    if step < 0.9:
        return True  # cells that are centred on each other
    rules = graphics.horizontal_rules(previous.baseline, first.top) if graphics else ()
    reach = 0.3 * first.size  # an underline is as near as this
    if any(
        r.top > previous.baseline + reach and r.left < first.right and first.left < r.right
        for r in rules
    ):
        return False
    if (
        any(
            old.columns != new.columns or old.spans[-1].is_bold != new.spans[0].is_bold
            for old, new in pairs
        )
        and line[0].columns.start == 0
    ):
        return False
    if first.order < latest:  # most programs draw a table cell by cell
        return all(new.spans[0].order == old.spans[-1].order + 1 for old, new in pairs)
    if line[0].columns.start > 0:
        return bool(pairs) and (step < 1.4 or (len(line) == 1 and first.order == latest + 1))
    is_indented = bool(pairs) and first.left > pairs[0][0].spans[0].left + 0.5 * first.size
    is_unfinished = len(row) == 1 and bool(pairs) and first.order == latest + 1 and not is_indented
    return step < 1.5 and (
        (is_unfinished and len(line) > 1 and first.text[0].islower())
        or (len(line) < len(row) and first.text[0].islower())
        or (len(line) == 1 < len(row) and is_indented)
    )


def _is_quantity(span: Span) -> bool:
    return bool(_QUANTITY.fullmatch(span.text))


def _is_plausible(table: Table) -> bool:
    rows = [row for row in table.rows if len(row) > 1]
    cells = [cell for row in rows for cell in row]
    n_spanning = sum(len(cell.columns) != 1 for cell in cells)
    return (
        len(rows) >= 2
        and (len(cells) >= 6 or all(cell.spans[0].is_bold for cell in rows[0]))
        and len(cells) >= 0.5 * len(rows) * table.n_columns
        and n_spanning <= 0.2 * len(cells)
    )


def _widen_group_headers(table: Table, columns: list[_Column], graphics: Graphics) -> None:
    """Stretch a name that is centred over several columns to the rules on either side."""
    middles = [(column.left + column.right) / 2 for column in columns]
    row = table.rows[0]
    widened = []
    for cell in row:
        span = cell.spans[0]
        rules = list(graphics.vertical_rules((span.top + span.baseline) / 2))
        left = max((x for x in rules if x <= span.left), default=None)
        right = min((x for x in rules if x >= span.right), default=None)
        if left is None or right is None:
            widened.append(cell.columns)
        else:
            widened.append(range(bisect_left(middles, left), bisect_left(middles, right)))
    if all(widened) and all(a.stop <= b.start for a, b in pairwise(widened)):
        for cell, covered in zip(row, widened, strict=True):
            cell.columns = covered
