"""Find the rows that name a table's columns, by the file's marks or by what the cells hold."""

import re
from collections.abc import Iterator
from itertools import pairwise

from holoqa.formats.tables.grids import Row

MAX_LABEL_CHARACTERS = 100  # more is a statement, which a question may be about
_MAX_HEADER_ROWS = 5
_LITERAL_CHARACTERS = 40
_UNIT_CHARACTERS = 8
_YEAR = re.compile(r"(?:19|20)\d\d")
_QUANTITY = re.compile(r"[-+\u2212(]?([^\w\s]?) ?\d(?:[\d.,' \xa0\u202f]*\d)?(?!\w)(\W?).*")
_WRITTEN_DATE = re.compile(r"[^\W\d]{3,9}\.? \d\d?, \d{4}")
_PLACEHOLDER = re.compile(
    r"(?i)[-\u2013\u2014?.*/]+|n/?a|nan|none|null|tb[acd]|unknown|free|yes|no"
)


def leading_header(rows: list[Row]) -> list[Row]:
    """Return the rows at the top that name the columns, if any do."""
    if not is_marked(rows[0]) and (_is_data(rows[0], rows[1:]) or _is_list_of_fields(rows)):
        return []
    header = rows[:1]
    for index, (upper, lower) in enumerate(pairwise(rows[:_MAX_HEADER_ROWS]), 2):
        if not _continues(upper, lower, rows[index:]):
            break
        header.append(lower)
    return header


def column_labels(header: list[Row]) -> dict[int, str]:
    """Return each column's name, which joins the names above it."""
    names: dict[int, list[str]] = {}
    for upper, lower in pairwise([*header, []]):
        for columns, text in _reaches(upper, lower):
            if len(text) > MAX_LABEL_CHARACTERS:  # its first line is the name, the rest advice
                text = text[:MAX_LABEL_CHARACTERS].partition("\n")[0]
            name = " ".join(text.split())
            for column in columns:
                if name not in names.setdefault(column, []):
                    names[column].append(name)
    return {column: " ".join(parts) for column, parts in names.items()}


def is_marked(row: Row) -> bool:
    """Say whether the file marks a whole row as a header."""
    return all(slot.cell.is_header for slot in row)


def has_only_names(row: Row) -> bool:
    """Say whether a row holds only words and years, unlike a row of totals."""
    return all(_type(slot.cell.text) in ("words", "year") for slot in row)


def stands_out(row: Row, others: list[Row]) -> bool:
    """Say whether a row has only names, one of them in a column that otherwise has none."""
    types = _column_types([other for other in others if texts(other) != texts(row)])
    return has_only_names(row) and any(
        slot.column in types and types[slot.column].isdisjoint({"words", _type(slot.cell.text)})
        for slot in row
    )


def is_fields(row: Row) -> bool:
    """Say whether a row is labels, set off by a mark or a colon, each with its value."""
    is_label = [slot.cell.is_header or slot.cell.text.endswith(":") for slot in row]
    return is_label == [True, False] * (len(row) // 2)


def texts(row: Row) -> list[str]:
    """Return a row's texts, by which a repeated header is known."""
    return [slot.cell.text for slot in row]


def _type(text: str) -> str | None:
    """Return a key that like values share, such as all prices, or None for a missing value."""
    if len(text) > _LITERAL_CHARACTERS:
        return "words"
    if _PLACEHOLDER.fullmatch(text):
        return None
    if _YEAR.fullmatch(text):
        return "year"
    if _WRITTEN_DATE.fullmatch(text):
        return "date"
    if match := _QUANTITY.fullmatch(text):
        return "0".join(match.groups()).strip(" )")
    return "address" if ("@" in text or "://" in text) and " " not in text else "words"


def _column_types(rows: list[Row]) -> dict[int, set[str]]:
    types: dict[int, set[str]] = {}
    for row in rows:
        for slot in row if len(row) > 1 else ():
            if name := _type(slot.cell.text):
                types.setdefault(slot.column, set()).add(name)
    return types


def _is_data(row: Row, below: list[Row]) -> bool:
    """Say whether a row's quantities are like those below it, and its words head no numbers."""
    types = _column_types(below)
    votes = []
    for slot in row:
        own, others = _type(slot.cell.text), types.get(slot.column, set())
        if own not in (None, "words"):
            votes.append(own in others or (own != "year" and others <= {"words"}))
        elif own and others and "words" not in others:
            votes.append(False)
    return 2 * sum(votes) > len(votes)


def _is_list_of_fields(rows: list[Row]) -> bool:
    """Say whether two columns are labels and values of mixed types, or of some length."""
    first = rows[0]
    if len(first) != 2 or any(len(row) > 2 for row in rows):
        return False
    pairs = [(left.cell.text, right.cell.text) for left, right in (r for r in rows if len(r) == 2)]
    others = [pair for pair in pairs if pair != pairs[0]]
    values = [_type(value) for _, value in others]
    is_mixed = len(set(values) - {None}) > 1 and 3 * values.count("words") >= len(values)
    has_labels = all(_type(label) == "words" for label, _ in others)
    return has_labels and (is_mixed or len(pairs[0][1]) > _LITERAL_CHARACTERS)


def _continues(upper: Row, lower: Row, below: list[Row]) -> bool:
    """Say whether the row under a header row is one too."""
    if lower[0].column > upper[0].column and _are_units(lower, below):
        return True
    if len(lower) == 1 and not any(slot.cell.n_rows > 1 for slot in upper):
        return False
    if is_marked(lower):
        has_body = not all(map(is_marked, below))
        return has_body and (has_only_names(lower) or not _is_data(lower, below))
    if any(slot.is_from_above for slot in lower):
        return not _is_data(lower, below)
    starts = {slot.column for slot in lower}
    if any(len(starts.intersection(slot.columns)) > 1 for slot in upper):
        return has_only_names(lower) and (not is_marked(upper) or stands_out(lower, below))
    is_wider = min(len(lower), max(map(len, below), default=0)) > len(upper)
    return is_wider and stands_out(lower, below)


def _are_units(row: Row, below: list[Row]) -> bool:
    """Say whether a row has only short words or signs, each above quantities."""
    return all(
        len(slot.cell.text) <= _UNIT_CHARACTERS
        and slot.cell.n_columns == 1
        and stands_out([slot], below)
        and _type(slot.cell.text) == "words"
        for slot in row
    )


def _reaches(upper: Row, lower: Row) -> Iterator[tuple[range, str]]:
    """Yield each name's columns. Where none is merged, as in CSV, a name reaches to the next."""
    is_merged = any(slot.cell.n_columns > 1 for slot in upper)
    has_gaps = len(lower) > len(upper) and not is_merged
    ends = [slot.column for slot in upper[1:]] + [lower[-1].column + 1 if lower else 0]
    for slot, end in zip(upper, ends, strict=True):
        reach = range(slot.column, max(end, slot.column + 1))
        yield reach if has_gaps else slot.columns, slot.cell.text
