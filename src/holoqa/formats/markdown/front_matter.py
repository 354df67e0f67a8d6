"""The YAML or TOML properties at the top of a Markdown file."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from holoqa.formats.markdown.source_map import MappedText, align
from holoqa.text.blocks import Block, Kind, field

_MAX_CHARACTERS = 100_000
_FRONT_MATTER = re.compile(r"(?s)\s*+(---|\+\+\+)[ \t]*+\n(.*?\n)(?:\1|\.\.\.)[ \t]*+(?:\n|\Z)")
_SEPARATOR = re.compile(r"""(?m)^[\w.-]++( *+[:=] *+["']?)|["']?\n""")
_SUMMARIES = {"abstract", "description", "excerpt", "subtitle", "summary"}
# Words in the names of what steers a site generator or a search engine, and is never shown.
_SETTING = re.compile(
    """(?x)(?<![a-z])(?:alias|canonical|categorie|category|css|cssclass|hide|icon|id|image|keyword
    |lang|layout|menu|meta|nav|og|order|output|pagination|parent|permalink|position|rank|redirect
    |robot|seo|sidebar|sitemap|slug|sort|spell|tag|template|theme|title|toc|uid|weight)(?:e?s)?(?![a-z])"""
)
_SETTING_VALUE = re.compile(r"(?i)true|false|null|~|\.{0,2}/\S*|")


class FrontMatter(NamedTuple):
    """A file's title, its other properties as blocks, and the offset at which its body begins."""

    title: str = ""
    blocks: tuple[Block, ...] = ()
    end: int = 0


class _Loader(yaml.BaseLoader):  # type: ignore[misc]
    """Keeps every value as it is typed, and repeats none by its alias."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        self.get_event()
        return yaml.ScalarNode("", "")


def read_front_matter(document: MappedText) -> FrontMatter:
    """Return what is at the top of a document. What does not parse is left to be read as text."""
    if not (match := _FRONT_MATTER.match(document.text, 0, _MAX_CHARACTERS)):
        return FrontMatter()
    try:
        values = tomllib.loads(match[2]) if match[1] == "+++" else yaml.load(match[2], _Loader)
    except yaml.YAMLError, ValueError, RecursionError:
        return FrontMatter()
    if not isinstance(values, dict):
        return FrontMatter()
    title = next((_shown(value) for name, value in values.items() if name.lower() == "title"), "")
    source = document.slice(*match.span(2))
    source = source.edit(
        (*mark.span(mark.lastindex or 0), "\0") for mark in _SEPARATOR.finditer(source.text)
    )
    return FrontMatter(title, (*align(_blocks(values), source),), match.end())


def _blocks(values: dict[str, object]) -> Iterator[Block]:
    for name, value in values.items():
        label, text = " ".join(name.replace("_", " ").split()), _shown(value)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
        if text and label and not _SETTING.search(words):
            yield Block(Kind.PARAGRAPH, text) if name.lower() in _SUMMARIES else field(label, text)


def _shown(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    texts = (" ".join(str(item).split()) for item in items if not isinstance(item, list | dict))
    return ", ".join(text for text in texts if not _SETTING_VALUE.fullmatch(text))
