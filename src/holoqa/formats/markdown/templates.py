"""What a site generator or an editor takes out of Markdown before it is rendered."""

import re
from collections.abc import Iterator

_HINT = re.compile(r"\{[{%#:]|:::|\[[!\[]")
_TEMPLATE = re.compile(
    r"""(?mx)
    # Escapes and code are passed over.
      \\. | <(?:code|pre)>[^<]*+
    | (?<!`)(?P<ticks>`{1,9}+)(?!`)
      (?:[^`\n]++|\n(?![ \t]*\n)|(?!(?P=ticks)(?!`))`++)++
      (?P=ticks)

    | \{%-?\ *raw\ *-?%\} (?P<raw>(?:[^{]++|\{(?!%-?\ *(?:end)?raw))*+) \{%-?\ *endraw\ *-?%\}
    | (?<!\[)\[\[ (?:[^][|\n]*+\|)? (?P<wiki_link>[^\W\d][^][|\n]*+) \]\] (?![(\[])
    | (?P<tag>
        \{%-?\ *comment\ *-?%\} (?:[^{]++|\{(?!%-?\ *(?:end)?comment))*+ \{%-?\ *endcomment\ *-?%\}
      | \{% (?:[^{}]++|\{\{[^{}]*+\}\})*+ (?<=%)\}
      | \{\{ [^{}]*+ \}\}
      | \{\# [^{}]*+ (?<=\#)\}
      | \{:[^{}\n]*+\} | \{\#[\w-]++\}$                    # attributes
      | ^\ {0,8}:{3,}+\ *+(?:\{[^{}\n]*+\}|[\w-]*+)        # the fence of an admonition
      | (?:(?<=>)|(?<=>\ ))\[![A-Za-z]++\][+-]?(?![(\[])   # the kind of an alert
      | !\[\[[^][\n]++\]\]                                 # an embedded file
      )
    """
)


def may_have_templates(text: str) -> bool:
    """Say quickly whether :func:`template_edits` could find anything."""
    return bool(_HINT.search(text))


def template_edits(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Yield the edits that take Liquid, Jinja and Hugo tags and their like out of a stretch."""
    for match in _TEMPLATE.finditer(text, start, end):
        if match.lastgroup == "tag":
            yield match.start(), match.end(), ""
        elif match.lastgroup in ("raw", "wiki_link"):
            yield match.start(), match.start(match.lastgroup), ""
            yield match.end(match.lastgroup), match.end(), ""
