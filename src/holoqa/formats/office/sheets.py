"""An Excel workbook: each sheet that is shown, as a table.

Sheets are streamed rather than converted whole, since the converter refuses one of 700,000
cells, and tells neither a sheet's number nor which cells are struck.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, product
from typing import NamedTuple

from holoqa.formats.office.number_formats import BUILT_IN, GENERAL, format_numbers
from holoqa.formats.office.package import Element, Package, attribute, is_on, is_set
from holoqa.formats.office.runs import Run, shown_text
from holoqa.formats.symbol_fonts import in_font
from holoqa.formats.tables import table_blocks
from holoqa.formats.tables.grids import GridCell, check_cell_count
from holoqa.limits import MAX_WORKBOOK_BYTES
from holoqa.text.blocks import Block, Kind, Part

_RANGE = re.compile(r"([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)")
_ESCAPE = re.compile(r"_x([0-9A-C][0-9A-F]{3})_")  # how a control character is stored
_N_COLUMNS = 16_384
_EMPTY = GridCell("")

type _Position = tuple[int, int]


class _Style(NamedTuple):
    code: str = GENERAL
    is_bold: bool = False
    is_unseen: bool = False


@dataclass(slots=True)
class _Sheet:
    cells: dict[_Position, GridCell] = field(default_factory=dict)
    merges: dict[_Position, _Position] = field(default_factory=dict)  # first cell to last
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


def read(package: Package) -> Iterator[Part]:
    """Yield each sheet, under its name."""
    package.max_bytes = MAX_WORKBOOK_BYTES
    workbook, links = _Workbook(package), package.links(package.main)
    for number, entry in enumerate(package.xml(package.main).iter("{*}sheet"), 1):
        link = links.get(attribute(entry, "id"))
        if entry.get("state", "visible") != "visible" or not link or link.type != "worksheet":
            continue
        if grid := _grid(workbook.sheet(link.part)):
            heading = Block(Kind.HEADING, entry.get("name", "").strip() or str(number), 1, number)
            yield Part(chain([heading], table_blocks(grid, page=number)))


class _Workbook:
    """What the sheets share: strings, styles and the day that dates count from."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._strings = [
            _rich_text(item)
            for name in package.linked(package.main, "sharedStrings")
            for item in package.stream(name, "{*}si")
        ]
        self._styles = {
            str(index): style
            for name in package.linked(package.main, "styles")
            for index, style in enumerate(_styles(package.xml(name)))
        }
        properties = package.xml(package.main).iterfind("{*}workbookPr")
        self._from_1904 = any(is_set(one, "date1904") for one in properties)

    def sheet(self, name: str) -> _Sheet:
        sheet = _Sheet()
        numbers: dict[_Position, tuple[str, _Style]] = {}
        row = 0
        for element in self._package.stream(name, "{*}row", "{*}col", "{*}mergeCell"):
            if element.tag.endswith("}row"):
                row = int(element.get("r", row + 1))
                if is_set(element, "hidden"):
                    sheet.hidden_rows.add(row)
                self._read_row(element, row, sheet, numbers)
                check_cell_count(len(sheet.cells) + len(numbers))
            elif merge := _RANGE.fullmatch(element.get("ref", "")):
                left, top, right, bottom = merge.groups()
                sheet.merges[int(top), _column(left)] = int(bottom), _column(right)
            elif is_set(element, "hidden"):
                low, high = (int(element.get(end, 0)) for end in ("min", "max"))
                columns = range(max(low, 1), min(high, _N_COLUMNS) + 1)
                self._package.count(len(columns))
                sheet.hidden_columns.update(columns)
        stored = [(value, style.code) for value, style in numbers.values()]
        texts = format_numbers(stored, from_1904=self._from_1904)
        for (position, (_, style)), text in zip(numbers.items(), texts, strict=True):
            if text:
                sheet.cells[position] = GridCell(text, style.is_bold)
        return sheet

    def _read_row(
        self, cells: Element, row: int, sheet: _Sheet, numbers: dict[_Position, tuple[str, _Style]]
    ) -> None:
        column = 0
        for cell in cells.iterchildren("{*}c"):
            column = _column(cell.get("r", "").rstrip("0123456789")) or column + 1
            style = self._styles.get(cell.get("s", "0")) or _Style()
            if not len(cell) or style.is_unseen:
                continue
            value = next(cell.iterchildren("{*}v", "{*}is"), cell)
            text = (value.text or "").strip()
            match cell.get("t", "n"):
                case "n" if text:
                    numbers[row, column] = text, style
                    continue
                case "s" if text:
                    text = self._strings[int(text)]
                    self._package.count(len(text))
                case "inlineStr":
                    text = _rich_text(value)
                case "b" if text:
                    text = "TRUE" if text == "1" else "FALSE"
                case "d":
                    text = text.removesuffix("Z").removesuffix("T00:00:00")
            if text:
                sheet.cells[row, column] = GridCell(text, style.is_bold)


def _styles(root: Element) -> Iterator[_Style]:
    declared = root.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {int(one.get("numFmtId", 0)): one.get("formatCode", "") for one in declared}
    fonts = {
        index: (is_on(font.find("{*}b")), is_on(font.find("{*}strike")))
        for index, font in enumerate(root.iterfind("{*}fonts/{*}font"))
    }
    for style in root.iterfind("{*}cellXfs/{*}xf"):
        code = codes.get(int(style.get("numFmtId", 0))) or GENERAL
        is_bold, is_struck = fonts.get(int(style.get("fontId", 0)), (False, False))
        yield _Style(code, is_bold, is_struck or code == ";;;")


def _rich_text(item: Element) -> str:
    runs = []
    for child in item.iterchildren("{*}t", "{*}r"):
        if child.tag.endswith("}t"):
            runs.append(Run(child.text or ""))
        elif not is_on(child.find("{*}rPr/{*}strike")):
            text = in_font(child.findtext("{*}t", ""), attribute(child.find("{*}rPr/{*}rFont")))
            alignment = attribute(child.find("{*}rPr/{*}vertAlign"))
            runs.append(Run(text, is_raised=alignment == "superscript"))
    return _ESCAPE.sub(_unescaped, shown_text(runs)).strip()


def _unescaped(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character.isprintable() else " "


@cache
def _column(letters: str) -> int:
    return _column(letters[:-1]) * 26 + int(letters[-1], 36) - 9 if letters else 0


def _grid(sheet: _Sheet) -> list[list[GridCell]]:
    """Lay out the cells that are shown, with one empty row or column for any number of them."""
    rows = _shown({row for row, _ in sheet.cells}, sheet.hidden_rows)
    columns = _shown({column for _, column in sheet.cells}, sheet.hidden_columns)
    check_cell_count((len(rows) - 1) * (len(columns) - 1))
    merged: dict[_Position, GridCell | None] = {}
    n_covered = 0
    for (top, left), (bottom, right) in sheet.merges.items():
        down, across = _between(rows, top, bottom), _between(columns, left, right)
        if down and across and (cell := sheet.cells.get((top, left))):
            check_cell_count(n_covered := n_covered + len(down) * len(across))
            merged.update(dict.fromkeys(product(down, across)))
            merged[down[0], across[0]] = replace(cell, n_rows=len(down), n_columns=len(across))
    cells = sheet.cells | merged
    return [
        [cell for column in columns if (cell := cells.get((row, column), _EMPTY))] for row in rows
    ]


def _shown(used: set[int], hidden: set[int]) -> list[int]:
    """Return the rows or columns that are used or follow one that is, and are not hidden."""
    following = (number + 1 for number in chain(used, hidden))
    return sorted(used.union(following) - hidden)


def _between(numbers: list[int], low: int, high: int) -> list[int]:
    return numbers[bisect_left(numbers, low) : bisect_right(numbers, high)]
