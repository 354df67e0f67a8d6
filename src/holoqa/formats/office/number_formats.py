"""Show a spreadsheet's numbers, dates and times as their format codes say."""

import calendar
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import batched
from xml.sax.saxutils import escape, quoteattr

from holoqa.formats.office.converter import parse

GENERAL = "General"
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    **dict.fromkeys((5, 6, 42), '"$"#,##0;("$"#,##0)'),
    **dict.fromkeys((7, 8, 44), '"$"#,##0.00;("$"#,##0.00)'),
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    # Each computer shows these in its own way, so the order of day and month is left in no doubt.
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd"),
    22: "yyyy-mm-dd h:mm",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    **dict.fromkeys((20, 32), "h:mm"),
    **dict.fromkeys((21, 33), "h:mm:ss"),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
}
"""The format codes that a workbook may give by number alone."""

_MAX_CODE_CHARACTERS = 255  # as in Excel
_TOKEN = re.compile(r'(?i)"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm|a/p|([ymdhs])\1*|\.0{1,3}|.')
_DATE_PART = re.compile(r"(?i)([ymdhs])\1*|\[([hms])\2*]")
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_LAST_DAY = 2_958_465  # 31 December 9999
_DAYS_TO_1904 = 1462
_BATCH = 10_000
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def format_numbers(numbers: Sequence[tuple[str, str]], *, from_1904: bool = False) -> list[str]:
    """Return what a sheet shows for each number, given as it is stored, with its format code."""
    shown = {}
    others = []
    for pair in dict.fromkeys(numbers):
        value, code = pair
        if code == GENERAL and value.isdigit():
            shown[pair] = value
        elif (tokens := _date_tokens(code)) and 0 <= float(value) < _LAST_DAY - _DAYS_TO_1904:
            shown[pair] = "".join(_date(float(value), tokens, from_1904))
        else:
            others.append(pair)
    for batch in batched(others, _BATCH, strict=False):
        shown.update(zip(batch, _converted(batch), strict=True))
    return [shown[pair] for pair in numbers]


@lru_cache(maxsize=256)
def _date_tokens(code: str) -> tuple[str, ...]:
    """Return the tokens of a code's first section, if that shows a date or a time."""
    tokens = [match[0] for match in _TOKEN.finditer(code[:_MAX_CODE_CHARACTERS])]
    tokens = tokens[: [*tokens, ";"].index(";")]
    parts = [index for index, token in enumerate(tokens) if _DATE_PART.fullmatch(token)]
    letters = " " + "".join(tokens[index].strip("[")[0].lower() for index in parts) + " "
    for place, index in enumerate(parts, 1):
        token = tokens[index].lower()
        is_minutes = token in ("m", "mm") and (
            letters[place - 1] == "h" or letters[place + 1] == "s"
        )
        tokens[index] = "%" + token.replace("m", "n") if is_minutes else "%" + token
    return tuple(tokens) if parts else ()


def _date(days: float, tokens: tuple[str, ...], from_1904: bool) -> Iterator[str]:
    """Yield the text of each token. The converter would show every date and time alike."""
    n_decimals = max((len(token) - 1 for token in tokens if token.startswith(".0")), default=0)
    seconds = round(days * 86_400, n_decimals)
    # Excel counts a 29 February in 1900, which had none.
    n_days_later = _DAYS_TO_1904 if from_1904 else int(days < 60)
    moment = datetime(1899, 12, 30) + timedelta(n_days_later, seconds)
    has_noon = any(token.lower() in ("am/pm", "a/p") for token in tokens)
    hour = (moment.hour - 1) % 12 + 1 if has_noon else moment.hour
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": hour,
        "n": moment.minute,
        "s": moment.second,
    }
    for token in tokens:
        width = len(token) - 1
        match token[0], token[1:2]:
            case "%", "[":
                yield f"{int(seconds // _SECONDS[token[2]]):0{width - 2}}"
            case "%", "y":
                yield str(moment.year)[-2 if width < 3 else 0 :]
            case "%", "m" if width > 2:
                yield calendar.month_name[moment.month][: {3: 3, 5: 1}.get(width)]
            case "%", "d" if width > 2:
                yield calendar.day_name[moment.weekday()][: {3: 3}.get(width)]
            case "%", letter if letter:
                yield f"{numbers[letter]:0{min(width, 2)}}"
            case ".", "0":
                yield f".{moment.microsecond:06}"[: width + 1]
            case (("A" | "a"), letter) if letter:
                yield token.upper().split("/")[moment.hour >= 12]
            case (('"' | "\\"), _):
                yield token[1:].removesuffix('"')
            case (("[" | "_" | "*"), _):
                pass
            case _:
                yield token


def _converted(numbers: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Have the converter, which knows the whole grammar of codes, read a sheet of numbers."""
    ids = {code: n for n, code in enumerate(dict.fromkeys(code for _, code in numbers))}
    codes = (f'<numFmt numFmtId="{n}" formatCode={quoteattr(code)}/>' for code, n in ids.items())
    styles = (f'<xf numFmtId="{n}"/>' for n in ids.values())
    # A cell before each number keeps its row, even where its code shows nothing.
    rows = (
        f'<row><c t="b"><v>1</v></c><c s="{ids[code]}"><v>{escape(value)}</v></c></row>'
        for value, code in numbers
    )
    parts = {
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}"><sheets><sheet r:id="a"/>'
        "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/'
        f'package/2006/relationships"><Relationship Id="a" Type="{_LINKS}/worksheet" '
        'Target="a.xml"/></Relationships>',
        "xl/styles.xml": f"<styleSheet {_MAIN}><numFmts>{''.join(codes)}</numFmts>"
        f"<cellXfs>{''.join(styles)}</cellXfs></styleSheet>",
        "xl/a.xml": f"<worksheet {_MAIN}><sheetData>{''.join(rows)}</sheetData></worksheet>",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    (block,) = parse(buffer.getvalue(), "xlsx").blocks
    for _, *slots in block.table.grid if block.table else ():
        blocks = (block for slot in slots if slot.cell for block in slot.cell.blocks)
        text = "".join(inline.text or "" for block in blocks for inline in block.content or ())
        yield " ".join(text.split())
