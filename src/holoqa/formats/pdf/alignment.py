"""Find runs of lines whose spans stand under one another, and the columns that they make."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from holoqa.formats.pdf.spans import BY_BASELINE, BY_LEFT, BY_RIGHT, Span, split_lines

_MAX_ROW_GAP = 4.5  # ems from one baseline to the next

type Line = list[Span]


@dataclass(slots=True)
class Column:
    """The width that a column's spans take, and the numbers of their lines."""

    left: float
    right: float
    lines: set[int]


def _with_centred_cells(lines: list[Line]) -> list[Line]:
    """Merge lines that are half a line apart and side by side, as centred cells are."""
    merged = lines[:1]
    for line in lines[1:]:
        top = min(merged[-1], key=BY_BASELINE)
        is_near = line[0].baseline - top.baseline < 0.85 * min(top.size, line[0].size)
        if is_near and not any(covered_by(span, merged[-1]) for span in line):
            merged[-1] = sorted(merged[-1] + line, key=BY_LEFT)
        else:
            merged.append(line)
    return merged


def aligned_runs(spans: Iterable[Span]) -> Iterator[list[Line]]:
    """Yield each run of lines whose wide gaps lie under one another."""
    lines = _with_centred_cells(split_lines(spans))
    run: list[Line] = []
    model: Line = []  # the latest line with the most spans
    start = 0  # of the run, or else of the lines that no run has taken
    n_settled = 0  # lines after these belong to the run only if another row follows
    for index, line in enumerate(lines):
        if run and not _fits(line, run, model, n_settled):
            yield (run := _with_wrapped_lines(run, n_settled, model))
            start, run = start + len(run), []
        if not run and len(line) > 1:
            run = [*_lines_above(line, lines[max(start, index - 3) : index]), line]
            start = index + 1 - len(run)
            model, n_settled = line, len(run)
        elif run:
            run.append(line)
            if len(line) > 1:
                n_settled = len(run)
                model = line if len(line) >= len(model) else model
    if run:
        yield _with_wrapped_lines(run, n_settled, model)


def _lines_above(line: Line, above: list[Line]) -> list[Line]:
    """Return the lines by which the tallest cells of a first row rise above the others."""
    taken: list[Line] = []
    for other in reversed(above):
        span, below = other[0], (taken or [line])[0][0]
        step = (below.baseline - span.baseline) / span.size
        is_later_cell = line[0].order < span.order < line[-1].order
        is_first_cell = span.order + 1 == below.order and abs(span.size - below.size) < 0.1
        is_in_row = step < (
            1.7 if is_later_cell else 1.5 if is_first_cell and not below.is_bold else 0.9
        )
        if not is_in_row or len(covered_by(span, line)) > 1:
            break
        taken.insert(0, other)
    return taken


def _fits(line: Line, run: list[Line], model: Line, n_settled: int) -> bool:
    first = line[0]
    step = (first.baseline - run[-1][0].baseline) / first.size
    if step > _MAX_ROW_GAP or not 0.7 < first.size / model[0].size < 1.3:
        return False
    if len(line) == 1:
        n_covered = len(covered_by(first, model))
        is_label = (
            first.is_bold and n_settled == len(run) > 1 and n_covered < len(model) and step < 2
        )
        return n_covered <= 1 or is_label
    if not line[-1].is_quantity and any(len(covered_by(span, model)) > 3 for span in line):
        return False
    fewer, more = sorted((line, model), key=len)
    gaps = [(a.right, b.left) for a, b in pairwise(fewer)]
    n_shared = sum(_has_gap_in(more, left, right) for left, right in gaps)
    return n_shared > 0.6 * len(gaps)


def _has_gap_in(line: Line, left: float, right: float) -> bool:
    index = bisect_right(line, left, key=BY_LEFT)
    return index == 0 or line[index - 1].right < right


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


def covered_by(span: Span | Column, columns: list[Column] | Line) -> range:
    """Return the indices of the columns, or of a line's spans, that a span overlaps."""
    start = bisect_right(columns, span.left, key=BY_RIGHT)
    return range(start, bisect_left(columns, span.right, key=BY_LEFT))


def find_columns(lines: list[Line]) -> list[Column]:
    """Return the columns that most lines have, widened by the spans that fit in one."""
    columns: list[Column] = []
    counts = Counter(map(len, lines))
    weights = [(-counts[len(line)] * (len(line) - 1), -len(line)) for line in lines]
    for number, line in sorted(enumerate(lines), key=lambda pair: weights[pair[0]]):
        for span in line:
            covered = covered_by(span, columns)
            if not covered:
                columns.insert(covered.start, Column(span.left, span.right, {number}))
            elif len(covered) == 1:
                column = columns[covered.start]
                column.left = min(column.left, span.left)
                column.right = max(column.right, span.right)
                column.lines.add(number)
    # A name and its values may be aligned differently, and so miss each other.
    merged = columns[:1]
    for column in columns[1:]:
        last = merged[-1]
        is_name_alone = min(len(last.lines), len(column.lines)) == 1
        if is_name_alone and len(merged) > 1 and last.lines.isdisjoint(column.lines):
            merged[-1] = Column(last.left, column.right, last.lines | column.lines)
        else:
            merged.append(column)
    return merged
