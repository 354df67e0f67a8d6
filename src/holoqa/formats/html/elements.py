"""What an HTML element's tag and attributes say about it."""

import re
from string import ascii_lowercase

from selectolax.lexbor import LexborNode

from holoqa.formats.html.inline import Link
from holoqa.formats.html.styles import Attributes
from holoqa.formats.lists import check_box, roman

_TAGS_OF_ROLES = {
    **dict.fromkeys(("navigation", "menu", "menubar", "doc-toc", "search"), "nav"),
    **dict.fromkeys(("table", "grid"), "table"),
    **dict.fromkeys(("cell", "gridcell"), "td"),
    **dict.fromkeys(("columnheader", "rowheader"), "th"),
    **{"banner": "header", "contentinfo": "footer", "main": "main", "row": "tr"},
}
_NAVIGATION_RELATIONS = {"alternate", "next", "prev", "previous", "up"}
_TOGGLES = ("aria-controls", "aria-expanded", "data-bs-toggle", "data-toggle")
_UNSEEN_INPUTS = {"button", "color", "file", "hidden", "image", "password", "reset", "submit"}
_NUMBER = re.compile(r"\s*(-?[0-9]{1,9})")
_LIST_STYLES = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    **{"lower-roman": "i", "upper-roman": "I", "decimal": "1", "none": ""},
}


def effective_tag(tag: str, attributes: Attributes) -> str:
    """Return the tag that an element's ARIA role stands for, or else its own."""
    role = attributes.get("role") or ""
    if role == "heading":
        return f"h{number_in(attributes, 'aria-level', 2, range(1, 7))}"
    return _TAGS_OF_ROLES.get(role, tag)


def is_hidden(tag: str, attributes: Attributes) -> bool:
    """Say whether an attribute hides an element. A tab that is one click away is not hidden."""
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found" and attributes.get("role") != "tabpanel"
    return tag == "dialog" and "open" not in attributes


def link_of(node: LexborNode, attributes: Attributes, is_navigation: bool) -> Link | None:
    """Return the link that an ``<a>`` makes, unless it only shows an address or opens a panel."""
    target = attributes.get("href")
    if not target or target.startswith(("mailto:", "tel:")):
        return None
    if any(name in attributes for name in _TOGGLES):
        return None
    is_navigation = is_navigation or attributes.get("rel") in _NAVIGATION_RELATIONS
    return Link(node.mem_id, target.startswith("#"), is_navigation)


def control_text(node: LexborNode, attributes: Attributes) -> str:
    """Return what an ``<input>`` or ``<select>`` shows as its value."""
    if node.tag == "select":
        options = node.css("option")
        chosen = [option for option in options if "selected" in option.attrs]
        if "multiple" not in attributes:
            chosen = chosen[-1:] or options[:1]
        return ", ".join(option.text().strip() for option in chosen)
    kind = (attributes.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        return check_box("checked" in attributes)
    return "" if kind in _UNSEEN_INPUTS else attributes.get("value") or ""


def number_in(attributes: Attributes, name: str, default: int, allowed: range | None = None) -> int:
    """Return an attribute's whole number, or ``default`` if it has none that is allowed."""
    match = _NUMBER.match(attributes.get(name) or "")
    return int(match[1]) if match and (allowed is None or int(match[1]) in allowed) else default


class Numbering:
    """Gives the items of an ``<ol>`` the numbers or letters that a browser shows."""

    def __init__(self, node: LexborNode, attributes: Attributes, list_style: str) -> None:
        self._step = -1 if "reversed" in attributes else 1
        first = sum(child.tag == "li" for child in node.iter()) if self._step < 0 else 1
        self._next = number_in(attributes, "start", first)
        self._type = _list_type(list_style, attributes.get("type") or "1")

    def marker(self, attributes: Attributes, list_style: str) -> str:
        """Return what stands before the next item."""
        number = number_in(attributes, "value", self._next)
        self._next = number + self._step
        kind, text = _list_type(list_style, self._type), str(number)
        if kind in ("a", "A") and 0 < number <= 26 * 27:
            high, low = divmod(number - 1, 26)
            text = ascii_lowercase[high - 1 : high] + ascii_lowercase[low]
        elif kind in ("i", "I"):
            text = roman(number)
        return kind and f"{text.upper() if kind.isupper() else text}. "


def _list_type(list_style: str, default: str) -> str:
    return next(
        (_LIST_STYLES[word] for word in list_style.split() if word in _LIST_STYLES), default
    )
