"""Find literals, such as a URL or a price, which mean something else if they are cut."""

import re

from holoqa.text.sentences import Span
from holoqa.text.tokeniser import plain

_MAX_CHARACTERS = 2000  # browsers and servers stop at about this length of URL
_MARGIN = 24  # holds any literal that has spaces in it
_NUMBER = r"(?:\d++(?:[.,]\d++)*+|\.\d++)"
_CURRENCY = r"[$\u00a2-\u00a5\u20a0-\u20bf]"
_SIGN = r"(?:(?<![%)<>-])(?:[<>]=?|[+\u00b1\u2248\u2264\u2265-]))"
_BRACKETS = r"\([^\s()]*+\)"
_LITERAL = re.compile(
    rf"""(?<!\w)(?:
        (?:[a-z][a-z\d+]{{1,15}}://|www\.)                              # URL
            (?:[^\s<>"()\[\]|`]|{_BRACKETS})*(?:[\w/=#%~+-]|{_BRACKETS})
      | (?<![.+'-])\w[\w.+'-]*+@[\w-]++(?:\.[\w-]++)*+                  # e-mail address
            (?::[\w./~-]*\w)?
      | (?:[A-Za-z]:|%\w++%|\\)(?:\\(?:[\w.$()-]++(?:\ [\w()]++){{0,3}}(?=\\)|[\w.$*-]*[\w$*]))++\\?
      | (?<![/.-])(?:~|\.\.?|\$\w++)?(?:/[\w.*@+-]*[\w*])++/?           # path from a root
      | (?<![/.-])\.?\w[\w.-]*+(?:/[\w.-]++(?=/))*+/[\w.-]*\.[A-Za-z]\w*+  # path to a file
      | (?<!-)--?[A-Za-z]\w*+(?:[.-]\w++)*+                             # option
      | (?:\+\d{{1,3}}[ .-]?)?(?:\(\d{{1,5}}\)\ ?|\d{{3}}[.-])\d{{3,4}}[ .-]\d{{4}}\b  # telephone
      | \+\d{{1,3}}(?:[ -]\d{{1,5}}\b){{2,5}}
      | \d\d?(?:[:.]\d\d){{0,2}}\ ?(?i:[ap]\.m\.|[ap]m\b)               # time
      | \d{{4}}-\d\d-\d\d(?:T[\d:.]*\d(?:Z|[+-]\d\d:?\d\d)?)?\b  # date
      | (?<![./-])[a-z][\w./-]*+(?<=\w):(?:v?\d|latest\b)(?:[\w.-]*\w)?  # image and tag, or port
      | (?:^|(?<=\bwas\ )|(?<=\b(?:is|of)\ )|(?<=\bwere\ )|(?<=[:\d]\ ))  # a loss, in accounts
            {_CURRENCY}?\((?!\d{{1,4}}\)){_CURRENCY}?{_NUMBER}%?\)
      | (?:\d{{1,3}}\ (?=\d/\d\d?\b(?!/)))?\d++(?:[/\u2044]\d++)++      # fraction, or date
      | (?:[vV]|\d++\.)\d++(?:\.\d++)++                                 # version, or address
            (?:[+~-]?(?i:a|b|rc|alpha|beta|dev|pre)\.?\d*+\b|-[a-z]*+\d++|:\d++|/\d++|\w*+)
      | {_SIGN}?[A-Z]{{0,3}}{_CURRENCY}\ ?-?{_NUMBER}      # price
            (?:\ ?(?:[mb]illion|trillion|bn|[kKmMB])\b)?
      | (?<!-)(?=[A-Z-]*+\d)(?=[\d-]*+[A-Z])[A-Z\d]++(?:[./-][A-Z\d]++\b)++  # part number
      | \d++(?:-\d++){{2,}}
      | (?<![.-])(?:\.[a-z]{{2}}\w*+|\w[\w-]++(?=\.[a-z]{{2}}))(?:\.[a-z]\w*+)*+  # file or host
      | {_SIGN}?(?<!\.){_NUMBER}(?:%|\ ?{_CURRENCY}(?!\ ?\d))?  # number
      | [A-Za-z]++(?:\+\+|\#)(?!\w)                                     # C++
    )""",
    re.VERBOSE,
)
_DASH = re.compile(r"[\u2014\u2015]")  # plain() would make it a minus sign
_AMONG_WORDS = re.compile(r"[A-Za-z ]*+(?:[,.;](?: .?)?)?")  # as is usual, and quick to tell
_WORD_END = re.compile(r"\S*")


def widen(text: str, start: int, end: int, within: Span | None = None) -> Span:
    """Widen ``text[start:end]`` to the whole of any literal that either end falls within.

    :param within: The part of ``text`` to consider, if not all.
    """
    low, high = within or (0, len(text))
    return _around(text, start, low, high)[0], _around(text, end, low, high)[1]


def _around(text: str, position: int, floor: int, ceiling: int) -> Span:
    near = text[max(position - _MARGIN, 0) : position + _MARGIN]
    if _AMONG_WORDS.fullmatch(text, max(position - 2, 0), position + 2) and "\\" not in near:
        return position, position
    floor, ceiling = (
        max(floor, position - _MAX_CHARACTERS),
        min(ceiling, position + _MAX_CHARACTERS),
    )
    low = max(text.rfind(" ", floor, max(position - _MARGIN, 0)), floor)
    high = next(_WORD_END.finditer(text, min(position + _MARGIN, ceiling), ceiling)).end()
    for match in _LITERAL.finditer(plain(_DASH.sub(" ", text[low:high]))):
        if low + match.start() < position < low + match.end():
            return low + match.start(), low + match.end()
    return position, position
