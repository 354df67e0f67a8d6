"""From the glyphs that PDFium reports to spans of the text that a person sees."""

import math
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from ctypes import c_double, c_uint, create_string_buffer
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import median_low

from pypdfium2 import PdfTextPage, raw

from holoqa.formats.pdf.graphics import WHITE, Graphics
from holoqa.formats.pdf.spans import CELL_GAP, Box, Span, upright
from holoqa.formats.symbol_fonts import in_font
from holoqa.formats.typography import spell

_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|[-,]bd|cmbx|sfbx|-medi(?:ital)?$")
_ACCENTS = dict(
    zip(
        "`\u00b4\u02c6^\u02dc~\u00af\u02d8\u02d9\u00a8\u02da\u02dd\u02c7\u00b8\u02db",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_SPELLINGS = {
    **dict.fromkeys(range(32), ""),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    **dict.fromkeys((0x02, 0xAD), "-"),  # PDFium gives 2 for a hyphen that ends a line
}
_PICTURE_FONT = re.compile(rb"(?i)symbol|wingdings")
_TIGHT_GAP = 0.35  # ems
_MARK = re.compile(r"[-+\u2212\u2013]?\d{1,3}(?:[-,\u2013]\d{1,3})*,?")
_SPACED_LETTER = re.compile(r"[^\W\d_][.,:;!?]?")
_LEADER = re.compile(r"^\.\.$|\.{4,}|_{4,}|\u2026{2,}")


@dataclass(slots=True)
class _Word(Span):
    """Glyphs of one size with no space between them.

    :param turns: Its direction in quarter turns, or ``None`` if it is hidden or a slanted stamp.
    :param space: Whether a space comes before it, and ``None`` if PDFium only guessed one.
    :param is_stretched: Whether that space is as wide as it is only to justify a line.
    """

    turns: int | None = 0
    space: bool | None = False
    is_stretched: bool = False


def main_direction(text: PdfTextPage) -> int:
    """Return the quarter turns, anticlockwise, of most of a page's text."""
    count, matrix = text.count_chars(), raw.FS_MATRIX()
    votes = Counter({0: 0})
    for index in range(0, count, count // 50 + 1):
        if not raw.FPDFText_IsGenerated(text, index):
            raw.FPDFText_GetMatrix(text, index, matrix)
            votes[_direction(matrix) or 0] += 1
    return votes.most_common(1)[0][0]


def read_spans(text: PdfTextPage, graphics: Graphics, turns: int) -> dict[int, list[Span]]:
    """Return the visible spans of each direction, in stream order."""
    directions: dict[int, list[_Word]] = defaultdict(list)
    for word in _WordReader(text, graphics, turns).words():
        if word.turns is not None:
            directions[word.turns].append(word)
    directions[turns] = list(_unstruck(directions[turns], graphics))
    return {
        direction: _spans(words, graphics if direction == turns else None)
        for direction, words in directions.items()
    }


class _WordReader:
    """Calls PDFium twice for each glyph, and asks for a style only once for each word."""

    def __init__(self, text: PdfTextPage, graphics: Graphics, turns: int) -> None:
        self._text, self._graphics, self._turns = text, graphics, turns
        self._matrix = raw.FS_MATRIX()
        self._origin = c_double(), c_double()
        self._colour = c_uint(), c_uint(), c_uint(), c_uint()
        self._font = create_string_buffer(256)

    def words(self) -> Iterator[_Word]:
        handle, rectangle = self._text.raw, raw.FS_RECTF()
        get_code, get_box = raw.FPDFText_GetUnicode, raw.FPDFText_GetLooseCharBox
        word: _Word | None = None
        space: bool | None = False
        reach = slack = last_left = last_right = last_bottom = last_height = 0.0
        for index in range(self._text.count_chars()):
            character = chr(min(get_code(handle, index), sys.maxunicode))
            if character.isspace():
                if not space:
                    space = None if raw.FPDFText_IsGenerated(handle, index) else True
                continue
            if "\uf020" <= character <= "\uf0ff":
                character = self._picture(index, character)
            get_box(handle, index, rectangle)
            if word and word.turns:
                left, top, right, bottom = _box(rectangle, word.turns)
            else:  # the usual case, spelled out for speed
                left, right = rectangle.left, rectangle.right
                top, bottom = -rectangle.top, -rectangle.bottom
            if word and (character in _ACCENTS or word.text[-1] in _ACCENTS):
                overlap = min(right, last_right) - max(left, last_left)
                is_stacked = overlap > min(right - left, last_right - last_left) / 2
                is_stacked = is_stacked and abs(bottom - last_bottom) < word.size / 2
                if is_stacked and (letter := _accented(word.text[-1], character)):
                    word.text, word.right = word.text[:-1] + letter, max(word.right, right)
                    last_left, last_right, space = left, word.right, False
                    continue
            if (
                word
                and space is False
                and last_left - reach < right
                and left < last_right + reach
                and abs(bottom - last_bottom) < slack
                and abs(bottom - top - last_height) < slack
            ):
                word.text += character
                if right > word.right:
                    word.right = right
                elif left < word.left:
                    word.left = left
            else:
                if word:
                    yield word
                word, (left, top, right, bottom) = self._begin(index, character, rectangle)
                word.space, space = space, False
                reach, slack = CELL_GAP * word.size / 2, 0.12 * word.size
                last_bottom, last_height = bottom, bottom - top
            last_left, last_right = left, right
        if word:
            yield word

    def _begin(self, index: int, character: str, rectangle: raw.FS_RECTF) -> tuple[_Word, Box]:
        handle, matrix = self._text.raw, self._matrix
        raw.FPDFText_GetMatrix(handle, index, matrix)
        raw.FPDFText_GetCharOrigin(handle, index, *self._origin)
        raw.FPDFText_GetFontInfo(handle, index, self._font, len(self._font), None)
        turns = _direction(matrix)
        x, y = self._origin[0].value, self._origin[1].value
        box = _box(rectangle, turns or 0)
        size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        if not size / 10 < box.bottom - box.top < 4 * size:  # a Type 3 font has its own units
            size = max(box.bottom - box.top, size if size < 100 else 0)
        if size < 1 or not self._is_visible(index, _box(rectangle, self._turns)):
            turns = None
        baseline = upright(x, y, x, y, turns or 0).top
        is_bold = _is_bold(self._font.value)
        word = _Word(character, box.left, box.right, baseline, size, is_bold, index, turns=turns)
        return word, box

    def _picture(self, index: int, character: str) -> str:
        """Return what Symbol or Wingdings shows for a private code. Most are used as bullets."""
        raw.FPDFText_GetFontInfo(self._text.raw, index, self._font, len(self._font), None)
        font = _PICTURE_FONT.search(self._font.value)
        return (in_font(character, font[0].decode()).strip() or "\u2022") if font else character

    def _is_visible(self, index: int, box: Box) -> bool:
        handle, page = self._text.raw, self._graphics.page_box
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        if not (page.left <= box.right and box.left <= page.right and page.top <= y <= page.bottom):
            return False
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, index))
        if mode not in (raw.FPDF_TEXTRENDERMODE_FILL, raw.FPDF_TEXTRENDERMODE_INVISIBLE):
            return True
        red, green, blue, alpha = self._colour
        raw.FPDFText_GetFillColor(handle, index, red, green, blue, alpha)
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or not alpha.value:
            return self._graphics.has_image_at(x, y)  # as text recognition lays over a scan
        return min(red.value, green.value, blue.value) < WHITE or self._graphics.has_colour_at(x, y)


def _box(rectangle: raw.FS_RECTF, turns: int) -> Box:
    return upright(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top, turns)


def _direction(matrix: raw.FS_MATRIX) -> int | None:
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.25 else None


@lru_cache(256)
def _is_bold(font: bytes) -> bool:
    return bool(_BOLD.search(font))


def _accented(first: str, second: str) -> str:
    """Return the letter that an accent and a letter make, whichever comes first."""
    accent, letter = (first, second) if first in _ACCENTS else (second, first)
    if letter in _ACCENTS or not letter.isalpha():
        return ""
    return unicodedata.normalize("NFC", letter.replace("\u0131", "i") + _ACCENTS[accent])


def _unstruck(words: list[_Word], graphics: Graphics) -> Iterator[_Word]:
    def strike(word: _Word) -> Box | None:
        quarter = (word.right - word.left) / 4
        top, bottom = word.baseline - 0.5 * word.size, word.baseline - 0.15 * word.size
        for rule in graphics.horizontal_rules(top, bottom):
            if rule.left < word.left + quarter and word.right - quarter < rule.right:
                return rule
        return None

    for rule, group in groupby(words, strike):
        run = list(group)
        # A rule that goes on past the words belongs to a chart or a grid.
        if not rule or rule.right - rule.left > run[-1].right - run[0].left + 2 * run[0].size:
            yield from run


def _with_marks_in_place(words: list[_Word]) -> list[_Word]:
    """Move a footnote mark that was drawn after the rest of its line to where it is seen."""
    placed: list[_Word] = []
    for word in words:
        index = len(placed)
        while index and _is_mark_before(word, placed[index - 1]) and len(placed) - index < 100:
            index -= 1
        placed.insert(index, word)
    return placed


def _is_mark_before(mark: _Word, word: _Word) -> bool:
    is_raised = 0 < word.baseline - mark.baseline < 0.6 * word.size
    return is_raised and mark.size < 0.9 * word.size and mark.left < word.left


def _find_stretched_spaces(words: list[_Word]) -> None:
    def gap(pair: tuple[_Word, _Word]) -> int:
        return round(10 * (pair[1].left - pair[0].right) / pair[1].size)

    for tenths, pairs in groupby(pairwise(words), gap):
        if 10 * CELL_GAP <= tenths < 20:
            run = [word for _, word in pairs]
            if len(run) > 1 and 3 * sum(word.text[0].islower() for word in run) >= len(run):
                for word in run:
                    word.is_stretched = True


def _close_letter_spacing(words: list[_Word]) -> None:
    """Take back the spaces that PDFium guessed within a letter-spaced word."""
    for is_letter, group in groupby(
        words, lambda word: _SPACED_LETTER.fullmatch(word.text) is not None
    ):
        run = list(group)
        gaps = [b.left - a.right for a, b in pairwise(run)] if is_letter else []
        if len(gaps) >= 3:
            tracking = median_low(gaps)
            for word, gap in zip(run[1:], gaps, strict=True):
                if word.space is None and 0 < gap < tracking + 0.15 * word.size:
                    word.space = False


def _spans(words: list[_Word], graphics: Graphics | None) -> list[Span]:
    words = _with_marks_in_place(words)
    _close_letter_spacing(words)
    _find_stretched_spaces(words)
    spans: list[Span] = []
    last: Span | None = None
    # Where spaces are drawn, a gap without one is between cells, however narrow it is.
    has_spaces = 10 * sum(word.space is True for word in words) > len(words)
    for word, following in zip(words, [*words[1:], None], strict=False):
        word.text = _spelled(word.text)
        is_dot = word.text == "." and word.space is not False
        if not word.text or (is_dot and following and following.text == "."):
            last = None  # a leader
            continue
        is_between_words = last and last.text[-1].isalnum() and word.text[0].isalnum()
        widest = _TIGHT_GAP if has_spaces and word.space is None and is_between_words else CELL_GAP
        if last and _is_adjacent(last, word, widest, graphics):
            _add(last, word, following)
        elif not is_dot:
            spans.append(last := word)
    return spans


def _spelled(text: str) -> str:
    if text.isascii() and text.isalnum():
        return text
    text = text.translate(_SPELLINGS).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(_LEADER.sub(" ", text).split())


def _is_adjacent(span: Span, word: _Word, widest: float, graphics: Graphics | None) -> bool:
    size = max(span.size, word.size)
    gap = max(word.left - span.right, span.left - word.right)
    is_wide = (
        gap > (widest if word.size == span.size else CELL_GAP) * size and not word.is_stretched
    )
    if is_wide or abs(word.baseline - span.baseline) > 0.6 * size:
        return False
    if gap < 0.3 * size or not graphics:
        return True
    return not any(span.right < x < word.left for x in graphics.vertical_rules(word.top))


def _add(span: Span, word: _Word, following: _Word | None) -> None:
    """Extend a span, keeping a raised or lowered number apart from its neighbour."""
    size = max(span.size, word.size)
    gap = max(word.left - span.right, span.left - word.right) / min(span.size, word.size)
    has_space = word.space or (word.space is None and gap > 0.08) or gap > CELL_GAP / 2
    is_punctuation = word.space is None and word.text in (".", ",", ";", ":") and gap < 0.3
    separator = " " if has_space and not is_punctuation else ""
    rise = (span.baseline - word.baseline) / size
    is_script = rise > 0.15 or (rise < -0.1 and not separator)
    if word.size < 0.9 * span.size and is_script and _MARK.fullmatch(word.text):
        after = following.text if following else ""
        # A gap before a note's mark is no space, but one before a fraction is.
        lead = separator if after.startswith(("/", "\u2044")) else ""
        spelled = spell(lead + word.text, "super" if rise > 0 else "sub", span.text, after)
        word.text, separator = spelled.rstrip(), ""
        word.size, word.baseline = span.size, span.baseline
    elif span.size < 0.9 * word.size and rise < -0.15 and _MARK.fullmatch(span.text):
        span.text, separator = spell(span.text, "super", "", ""), " "
        span.size, span.baseline = word.size, word.baseline
    span.extend(word, separator)
