"""The text that a web page shows."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from holoqa.formats.layout import Gap, lay_out
from holoqa.formats.plain import parse
from holoqa.text.blocks import Part
from holoqa.decoding import read_text
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_HTML_NESTING

_UNSEEN = {"script", "style", "template", "noscript", "svg", "iframe", "select"}
_BLOCKS = """address article aside blockquote body caption dd details div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary title
    ul"""
_GAPS = {
    **dict.fromkeys(_BLOCKS.split(), Gap.PARAGRAPH),
    **dict.fromkeys(("td", "th"), Gap.CELL),
    **dict.fromkeys(("button", "img", "input", "label"), Gap.SPACE),
    "tr": Gap.ROW,
}
_CONTAINER = re.compile(r"(?i)<(/?)(?:article|aside|blockquote|div|dl|nav|ol|section|ul)\b")
_SPACES = re.compile(r"\s+")


def read(path: Path) -> Iterator[Part]:
    """Yield the whole page."""
    markup = read_text(path)
    # Estimated before parsing, which takes time as the square of the depth.
    depths = accumulate(-1 if closing else 1 for closing in _CONTAINER.findall(markup))
    if max(depths, default=0) > MAX_HTML_NESTING:
        raise HoloQAError(f"nested past the limit of {MAX_HTML_NESTING:,} levels")
    yield Part(parse(lay_out(_pieces(LexborHTMLParser(markup).root))))


def _pieces(root: LexborNode | None) -> Iterator[str | Gap]:
    # A stack, since unclosed tags nest deeper than Python recurses.
    stack: list[tuple[LexborNode | Gap, bool]] = [(root, False)] if root else []
    while stack:
        node, preformatted = stack.pop()
        if isinstance(node, Gap):
            yield node
        elif node.tag == "-text":
            text = node.text_content or ""
            yield text if preformatted else _SPACES.sub(" ", text)
        elif node.tag == "br":
            yield Gap.LINE
        elif node.is_element_node and node.tag not in _UNSEEN and "hidden" not in node.attrs:
            gap = _GAPS.get(node.tag or "", Gap.NONE)
            inside: list[LexborNode | Gap] = [gap, *node.iter(include_text=True), gap]
            stack += [(child, preformatted or node.tag == "pre") for child in reversed(inside)]
