"""Find tables by the way that spans line up, and by the order in which they were drawn."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from holoqa.formats.pdf.alignment import Column, Line, aligned_runs, covered_by, find_columns
from holoqa.formats.pdf.graphics import Graphics
from holoqa.formats.pdf.spans import BY_BASELINE, BY_ORDER, Span

_MAX_COLUMNS = 100


@dataclass(slots=True)
class Cell:
    """The lines of a cell, which may cover several columns."""

    spans: list[Span]
    columns: range


@dataclass(slots=True)
class Table:
    """Rows of cells, each from left to right.

    :param beginning: The part on an earlier page that has its header.
    """

    rows: list[list[Cell]]
    columns: list[Column]
    beginning: Table | None = None
    caption: str = ""

    @property
    def spans(self) -> list[Span]:
        """Those of all its cells."""
        return [span for row in self.rows for cell in row for span in cell.spans]

    def continue_from(self, earlier: Table) -> None:
        """Take the header of the last page's table, if this has its columns and no header."""
        header, first = earlier.rows[0], self.rows[0]
        names = {column: cell.spans for cell in header for column in cell.columns}
        is_repeated = first[0].spans[0].text == header[0].spans[0].text
        if is_repeated or all(span.is_bold for cell in first for span in cell.spans):
            return
        matches = [covered_by(column, earlier.columns) for column in self.columns]
        if all(len(match) == 1 for match in matches) and len({*matches}) == len(matches):
            named = ((own, names.get(match.start)) for own, match in enumerate(matches))
            if carried := [Cell(spans, range(own, own + 1)) for own, spans in named if spans]:
                self.beginning = earlier
                self.rows.insert(0, carried)


def find_tables(spans: list[Span], graphics: Graphics | None) -> Iterator[Table]:
    """Yield the tables among spans. Columns of prose that were drawn line by line are reordered."""
    for lines in aligned_runs(span for span in spans if span.label is None):
        columns = find_columns(lines)
        if not 2 <= len(columns) <= _MAX_COLUMNS:
            continue
        placed = [[Cell([span], covered_by(span, columns)) for span in line] for line in lines]
        if _are_columns_of_prose(placed, columns):
            cells = sorted((cell for line in placed for cell in line), key=_first_column)
            orders = sorted(cell.spans[0].order for cell in cells)
            if _is_drawn_by_line(lines):
                for cell, order in zip(cells, orders, strict=True):
                    cell.spans[0].order = order
                continue
        table = Table(_trimmed(_rows(placed, graphics)), columns)
        if _is_plausible(table):
            if graphics:
                _widen_group_headers(table, graphics)
            table.rows[1:] = _with_group_names(table.rows[1:], len(columns))
            yield table


def _first_column(cell: Cell) -> int:
    return cell.columns.start


def _are_columns_of_prose(lines: list[list[Cell]], columns: list[Column]) -> bool:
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


@dataclass(slots=True)
class _Row:
    """A row that is being gathered.

    :param space_above: The step in ems from the line above to its first line.
    """

    space_above: float
    cells: dict[int, Cell] = field(default_factory=dict)

    def add(self, line: list[Cell]) -> None:
        for cell in line:
            self.cells.setdefault(cell.columns.start, Cell([], cell.columns)).spans += cell.spans

    def takes(self, line: list[Cell], step: float) -> bool:
        """Say whether a line, ``step`` ems below the last, is more of this row."""
        first, column = line[0].spans[0], line[0].columns.start
        pairs = [
            (self.cells[cell.columns.start].spans, cell.spans[0])
            for cell in line
            if cell.columns.start in self.cells
        ]
        if any(old[-1].is_quantity and new.is_quantity for old, new in pairs):
            return False
        n_unlike = sum(new.is_quantity or new.is_bold != old[-1].is_bold for old, new in pairs)
        if n_unlike > max(1, len(pairs) / 2):  # values under their names
            return False
        if not pairs:  # a short cell, centred beside tall ones
            others = (cell.spans[0] for start, cell in self.cells.items() if start > column)
            return step < 0.9 or first.order < min((span.order for span in others), default=0)
        # Most programs draw a table cell by cell, so a wrapped line comes right after its first.
        is_drawn_next = all(
            any(new.order == span.order + 1 for span in old[-3:]) for old, new in pairs
        )
        is_mid_sentence = first.text[0].islower()
        if is_drawn_next and (column or len(self.cells) > 1):
            return True
        if is_drawn_next:  # or else the row so far is the name of a group
            return is_mid_sentence or step < min(1.7, 0.85 * self.space_above)
        if column:
            return step < 1.4
        is_indented = len(line) == 1 and first.left > pairs[0][0][0].left + first.size / 2
        return step < 1.5 and len(line) < len(self.cells) and (is_mid_sentence or is_indented)


def _rows(lines: list[list[Cell]], graphics: Graphics | None) -> list[list[Cell]]:
    rows = [_Row(space_above=2)]
    rows[0].add(lines[0])
    for above, line in pairwise(lines):
        upper = max((cell.spans[0] for cell in above), key=BY_BASELINE)
        lower = min((cell.spans[0] for cell in line), key=BY_BASELINE)
        step = (lower.baseline - upper.baseline) / lower.size
        if not rows[-1].takes(line, step) or (graphics and _is_ruled_off(upper, lower, graphics)):
            rows.append(_Row(step))
        rows[-1].add(line)
    if len(rows) == 1 and len(lines) > 2 and len({*map(len, lines)}) == 1:
        is_prose = any(cell.spans[0].is_prose for line in lines for cell in line)
        return [] if is_prose else lines  # it was drawn column by column
    for cell in (cell for row in rows for cell in row.cells.values()):
        cell.spans.sort(key=BY_ORDER)
    return [sorted(row.cells.values(), key=_first_column) for row in rows]


def _is_ruled_off(upper: Span, lower: Span, graphics: Graphics) -> bool:
    below_underline = upper.baseline + 0.3 * upper.size
    rules = graphics.horizontal_rules(below_underline, lower.top)
    return any(rule.left < lower.right and lower.left < rule.right for rule in rules)


def _trimmed(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Leave out titles and notes at either end, which ignore the columns."""

    def is_inside(row: list[Cell]) -> bool:
        is_across = row[0].columns.start == 0 and any(len(cell.columns) > 1 for cell in row)
        if row is rows[0] and 2 * sum(cell.spans[0].is_prose for cell in row) > len(row):
            return not is_across and len(row) >= max(map(len, rows[:3]))
        is_group_header = row is rows[0] and len(row[0].columns) == 1
        return not is_across or is_group_header or any(cell.spans[0].is_quantity for cell in row)

    inside = [index for index, row in enumerate(rows) if is_inside(row)]
    return rows[inside[0] : inside[-1] + 1] if inside else []


def _is_plausible(table: Table) -> bool:
    rows = [row for row in table.rows if len(row) > 1]
    cells = [cell for row in rows for cell in row]
    n_spanning = sum(len(cell.columns) != 1 for cell in cells)
    return (
        len(rows) >= 2
        and not all(cell.spans[-1].text.endswith(":") for cell in rows[-1])  # a blank form
        and (len(cells) >= 6 or all(cell.spans[0].is_bold for cell in rows[0]))
        and len(cells) >= 0.5 * len(rows) * len(table.columns)
        and n_spanning <= 0.2 * len(cells)
    )


def _with_group_names(rows: list[list[Cell]], n_columns: int) -> Iterator[list[Cell]]:
    """Give a bold name that has no values a whole row, as a title of the rows below it."""
    are_names_bold = 2 * sum(row[0].spans[0].is_bold for row in rows) > len(rows)
    for row in rows:
        first, *rest = row
        has_values = 2 * len(row) > n_columns or any(cell.spans[0].is_quantity for cell in row)
        if first.columns.start or not first.spans[0].is_bold or are_names_bold or has_values:
            yield row
        else:
            yield from filter(None, ([Cell(first.spans, range(n_columns))], rest))


def _widen_group_headers(table: Table, graphics: Graphics) -> None:
    """Stretch a name that is centred over several columns to the rules on either side."""
    middles = [(column.left + column.right) / 2 for column in table.columns]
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
