"""Equations and charts, which Word and PowerPoint store alike."""

import re

from holoqa.formats.office.number_formats import format_numbers
from holoqa.formats.office.package import Element, Package, add, attribute, local_name
from holoqa.formats.office.runs import BREAK
from holoqa.formats.typography import exponent

_TERM = re.compile(rf"{BREAK}?[\w.]*|\([^()]*\)")
_UNSEEN = ("del", "moveFrom")


def equation_text(element: Element | None) -> str:
    """Return an equation on one line, as it would be typed: ``3/4``, ``x²`` or ``√(a+b)``."""
    if element is None or (name := local_name(element)) in _UNSEEN or name.endswith("Pr"):
        return ""

    def part(tag: str) -> str:
        return equation_text(element.find(f"{{*}}{tag}"))

    def sign(tag: str, default: str) -> str:
        return attribute(element.find(f"{{*}}{name}Pr/{{*}}{tag}"), default=default)

    match name:
        case "t":
            return element.text or ""
        case "f":
            return f"{BREAK}{_term(part('num'))}/{_term(part('den'))}{BREAK}"
        case "sup" | "deg" if text := "".join(map(equation_text, element)):
            return exponent(text)
        case "sub" | "lim" if text := "".join(map(equation_text, element)):
            return f"_{_term(text)}{BREAK}"
        case "rad":
            return f"{part('deg')}√{_term(part('e'))}{BREAK}"
        case "nary":
            return f"{sign('chr', '∫')}{part('sub')}{part('sup')} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "d":
            inside = map(equation_text, element.iterfind("{*}e"))
            return sign("begChr", "(") + sign("sepChr", "|").join(inside) + sign("endChr", ")")
        case "m" | "mr" | "eqArr" | "oMathPara":
            return (", " if name == "mr" else "; ").join(filter(None, map(equation_text, element)))
    return "".join(map(equation_text, element))


def _term(text: str) -> str:
    return text if _TERM.fullmatch(text) else f"({text})"


def format_charts(package: Package, name: str) -> None:
    """Format the numbers of a part's charts, and keep a gap from moving those after it."""
    for chart in package.linked(name, "chart"):
        for cache in package.xml(chart).iter("{*}numCache", "{*}strCache"):
            points = {int(point.get("idx", "")): point for point in cache.findall("{*}pt")}
            texts = [point.findtext("{*}v", "") for point in points.values()]
            if (code := cache.findtext("{*}formatCode")) and "#N/A" not in texts:
                texts = format_numbers([(text, code) for text in texts])
            by_index = dict(zip(points, texts, strict=True))
            n_points = max(points, default=-1) + 1
            package.count(len("<c:pt><c:v></c:v></c:pt>") * (n_points - len(points)))
            del cache[:]
            for index in range(n_points):
                add(cache, "pt/v", by_index.get(index, ""))
