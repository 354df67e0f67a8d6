"""Find an answer in its context, whatever its stated offset counted."""

import re

from holoqa.datasets.examples import Reference

# What other programs count differently, and how far each one moves the true offset from theirs.
_MISCOUNTS = (
    (re.compile("[\U00010000-\U0010ffff]"), -1),  # two UTF-16 units
    (re.compile("\r\n"), +1),  # counted as LF
    (re.compile("(?<!\r)\n"), -1),  # counted as CRLF
)


def locate(context: str, text: str, start: int | None) -> Reference | None:
    """Return the occurrence of ``text`` that ``start`` means, or ``None`` if there is none.

    Without ``start`` that is the first, preferring whole words. If ``text`` occurs only with other
    spacing or line endings, the reference has the context's.

    :param text: The answer, neither blank nor surrounded by whitespace.
    """
    if start is not None and context.startswith(text, start):
        return Reference(text, start)
    if text not in context:
        respaced = re.search(r"\s+".join(map(re.escape, text.split())), context)
        if respaced is None:
            return None
        text = respaced[0]
    return Reference(text, _first(context, text) if start is None else _meant(context, text, start))


def _first(context: str, text: str) -> int:
    first = position = context.find(text)
    while position >= 0:
        end = position + len(text)
        if not (context[position - 1 : position].isalnum() or context[end : end + 1].isalnum()):
            return position
        position = context.find(text, position + 1)
    return first


def _meant(context: str, text: str, start: int) -> int:
    around = context.rfind(text, 0, start + len(text)), context.find(text, start)
    nearest = min((found for found in around if found >= 0), key=lambda found: abs(found - start))
    if abs(nearest - start) <= 1:
        return nearest
    # A miscount grows along the context, until another occurrence may be nearer than the true one.
    recounted = (_recount(context, start, pattern, step) for pattern, step in _MISCOUNTS)
    return next((found for found in recounted if context.startswith(text, found)), nearest)


def _recount(context: str, position: int, pattern: re.Pattern[str], step: int) -> int:
    for match in pattern.finditer(context):
        if match.start() >= position:
            break
        position += step
    return position
