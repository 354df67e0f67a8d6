"""The part of CSS that decides if text is seen, in what font, and if it touches its neighbours.

Only a page's own ``<style>`` elements and ``style`` attributes are read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple, TypedDict

from holoqa.formats.typography import Script

type Attributes = Mapping[str, str | None]
type Declarations = dict[str, str]

_BLOCK_TAGS = """address article aside blockquote body caption center dd details dialog dir div dl
    dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main
    menu nav ol p pre search section summary table tbody td textarea tfoot th thead tr ul xmp"""
_UNSEEN_TAGS = """annotation annotation-xml audio canvas datalist defs desc head iframe metadata
    noembed noframes noscript rp rt script style template title video xml"""
_BROWSER_DEFAULTS = [
    (_BLOCK_TAGS, "display", "block"),
    (_UNSEEN_TAGS, "display", "none"),
    ("button img input mi mn mtd select svg text", "display", "inline-block"),
    ("del s strike", "text-decoration", "line-through"),
    ("b strong", "font-weight", "bold"),
    ("pre textarea xmp", "white-space", "pre"),
    ("sup", "vertical-align", "super"),
    ("sub", "vertical-align", "sub"),
]
_ALIASES = {
    "font": "font-family",  # which it sets, among other things
    "text-decoration-line": "text-decoration",
    "list-style-type": "list-style",
}
_GAPS = ("margin", "margin-left", "margin-right", "padding", "padding-left", "padding-right")
_PROPERTIES = {*(name for _, name, _ in _BROWSER_DEFAULTS), *_ALIASES.values(), *_GAPS}
_PROPERTIES |= {"clip", "float", "font-size", "left", "text-indent", "visibility"}
# In a stylesheet these are more often the start of an animation than a way to hide.
_INLINE_PROPERTIES = {"animation", "height", "max-height", "opacity", "overflow", "transform"}
_MAX_RULES_PER_NAME = 200
_MAX_NAMES_AROUND = 100

_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_UP_TO_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_NAME = re.compile(r"[.#]?[\w-]++")
_SIMPLE_SELECTOR = re.compile(r"[\w\s.#>-]{1,200}")
_ZERO = re.compile(r"0(?:\.0+)?[a-z%]*")
_OFF_SCREEN = re.compile(r"-\d{3,}(?:\.\d+)?r?em|-(?:999|\d{4,})(?:\.\d+)?px")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,)]*+){4}")
_POSITIVE = re.compile(r"0*+\.?0*+[1-9]")


class Inherited(TypedDict, total=False):
    """The looks that an element sets for all that is inside it."""

    script: Script
    font: str
    is_bold: bool
    is_preformatted: bool
    is_visible: bool
    has_size: bool
    is_struck: bool


class Style(NamedTuple):
    """How an element is shown."""

    is_hidden: bool  # whatever its children say
    is_block: bool
    is_apart: bool  # from the text on either side
    parts_children: bool
    list_style: str
    inherited: Inherited


class _Rule(NamedTuple):
    specificity: tuple[int, ...]
    order: int
    names: frozenset[str]  # that must all apply: "p", ".own", ">#parent", " .ancestor"
    declarations: Declarations


class Stylesheet:
    """Matches selectors made of tags, classes and ids, in constant time for each element."""

    def __init__(self, sheets: Iterable[str]) -> None:
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._names: set[str] = set()
        self._styles: dict[tuple[str, frozenset[str], str], Style] = {}
        rules = list(chain.from_iterable(map(_parse, sheets)))
        # What a click, a hover or a wide screen may reveal counts as shown.
        revealed = {
            name
            for selector, declarations, is_simple in rules
            if not is_simple or len(selector.split()) > 1
            if declarations.get("display", "none") != "none" or "visibility" in declarations
            for name in _NAME.findall(selector.split()[-1])
            if name[0] in ".#" and not _hides(declarations)
        }
        for order, (selector, declarations, is_simple) in enumerate(rules):
            names = _names(selector) if is_simple else []
            if names and not (_hides(declarations) and revealed.intersection(names)):
                self._add(names, declarations, order)

    def _add(self, names: list[str], declarations: Declarations, order: int) -> None:
        marks = [name.lstrip(" >")[0] for name in names]
        specificity = marks.count("#"), marks.count("."), len(marks)
        if len(rules := self._rules[names[-1]]) < _MAX_RULES_PER_NAME:
            rules.append(_Rule(specificity, order, frozenset(names), declarations))
            self._names.update(names)

    def style(
        self, tag: str, attributes: Attributes, around: frozenset[str]
    ) -> tuple[Style, frozenset[str]]:
        """Return an element's style, and the names that are ``around`` its children."""
        names = inside = around
        if self._names:
            own = [tag, f"#{attributes.get('id')}"]
            own += (f".{name}" for name in (attributes.get("class") or "").split())
            names = around | self._names.intersection(own)
            passed = self._names.intersection(mark + name for name in own for mark in " >")
            inside = frozenset(name for name in around if name[0] == " ")
            inside |= passed if len(inside) < _MAX_NAMES_AROUND else set()
        face = f"font-family: {attributes['face']};" if attributes.get("face") else ""
        key = tag, names, face + (attributes.get("style") or "")
        if key not in self._styles:
            self._styles[key] = _style(self._cascade(*key))
        return self._styles[key], inside

    def _cascade(self, tag: str, names: frozenset[str], inline: str) -> Declarations:
        rules = (rule for name in names for rule in self._rules.get(name, ()))
        layers = [
            {name: value for tags, name, value in _BROWSER_DEFAULTS if tag in tags.split()},
            *(rule.declarations for rule in sorted(r for r in rules if r.names <= names)),
            _declarations(inline, _PROPERTIES | _INLINE_PROPERTIES),
        ]
        pairs = [pair for layer in layers for pair in layer.items()]
        pairs.sort(key=lambda pair: "!" in pair[1])  # !important comes last, and so wins
        declarations = {name: value.partition("!")[0].strip() for name, value in pairs}
        # Stylesheets often reset these, and get the same look by other means.
        return declarations | (layers[0] if tag in ("del", "sub", "sup") else {})


def _parse(sheet: str) -> Iterator[tuple[str, Declarations, bool]]:
    """Yield each selector, its declarations, and whether it is simple and always in force."""
    preludes: list[str] = []
    for text, brace in _UP_TO_BRACE.findall(_COMMENT.sub(" ", sheet)):
        if brace == "{":
            preludes.append(text.rpartition(";")[2].strip())
        elif preludes:
            selectors, declarations = preludes.pop(), _declarations(text, _PROPERTIES)
            for selector in selectors.replace(">", " > ").split(",") if declarations else ():
                if selector.strip():
                    is_simple = not preludes and bool(_SIMPLE_SELECTOR.fullmatch(selector))
                    yield selector, declarations, is_simple


def _declarations(text: str, wanted: set[str]) -> Declarations:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";"))
    found = ((_ALIASES.get(name.strip(), name.strip()), value) for name, _, value in pairs)
    return {name: value.strip() for name, value in found if name in wanted and value.strip()}


def _names(selector: str) -> list[str]:
    """Return the names in a selector, the element's own last."""
    *above, own = selector.split()
    marks = [" "] * len(above) + [""]
    if above[-1:] == [">"] and len(above) > 1:
        marks[-3] = ">"
    return [
        mark + (name if name[0] in ".#" else name.lower())
        for mark, compound in zip(marks, [*above, own], strict=True)
        for name in _NAME.findall(compound)
    ]


def _hides(declarations: Declarations) -> bool:
    values = (declarations.get(name, "") for name in ("display", "visibility"))
    return any(value.startswith(("none", "hidden")) for value in values)


def _style(declarations: Declarations) -> Style:
    def value(name: str) -> str:
        return declarations.get(name, "")

    def is_zero(name: str) -> bool:
        return bool(_ZERO.fullmatch(value(name)))

    display = value("display")
    sides = [value(name) for name in _GAPS if "-" in name]
    for box in filter(None, (value("margin").split(), value("padding").split())):
        sides += box[1::2] or box
    return Style(
        is_hidden=display == "none"
        or (is_zero("opacity") and not value("animation") and not value("transform"))
        or (value("overflow") == "hidden" and (is_zero("height") or is_zero("max-height")))
        or any(_OFF_SCREEN.fullmatch(value(name)) for name in ("left", "text-indent"))
        or bool(_CLIPPED.fullmatch(value("clip"))),
        is_block=bool(display) and not display.startswith(("inline", "table-cell", "contents")),
        is_apart=display.startswith(("inline-", "table-cell", "contents"))
        or value("float") in ("left", "right")
        or any(map(_POSITIVE.match, sides)),
        parts_children=display.endswith(("flex", "grid")),
        list_style=value("list-style"),
        inherited=_inherited(declarations),
    )


def _inherited(declarations: Declarations) -> Inherited:
    inherited = Inherited()
    for name, value in declarations.items():
        match name, value:
            case "vertical-align", ("super" | "sub") as script:
                inherited["script"] = script
            case "font-family", _ if value != "inherit":
                inherited["font"] = value.partition(",")[0].strip("\"' ")
            case "font-weight", _:
                inherited["is_bold"] = value.startswith(("bold", "6", "7", "8", "9"))
            case "white-space", _:
                inherited["is_preformatted"] = value.startswith("pre")
            case "visibility", "visible" | "hidden" | "collapse":
                inherited["is_visible"] = value == "visible"
            case "font-size", _:
                inherited["has_size"] = not _ZERO.fullmatch(value)
            case "text-decoration", _ if "line-through" in value:
                inherited["is_struck"] = True
    return inherited
