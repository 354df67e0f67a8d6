"""reStructuredText, parsed by docutils and laid out as HTML. Sphinx's additions keep their text.

No other file is read: ``include``, ``raw`` and the like are left out.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Parser, states

from holoqa.decoding import read_text
from holoqa.errors import HoloQAError
from holoqa.formats import html
from holoqa.limits import MAX_RST_CHARACTERS, MAX_RST_LINE_CHARACTERS
from holoqa.text.blocks import Part

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "warning_stream": False,
    "report_level": 1,  # so that the tree keeps the source of what could not be parsed
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "trim_footnote_reference_space": True,
    "line_length_limit": MAX_RST_LINE_CHARACTERS,
}
_ERROR_LEVEL = 3
_CODE_DIRECTIVES = {"code", "code-block", "doctest", "productionlist", "sourcecode", "testcode"}
_UNSEEN_DIRECTIVE = re.compile(
    r"(?:\w+:)?(?:auto\w+|codeauthor|contents|currentmodule|default-domain|graphviz|highlight"
    r"|include|index|literalinclude|mermaid|module|moduleauthor|program|raw|sectionauthor"
    r"|tabularcolumns|testcleanup|testsetup|toctree|todo)"
)
_ARGUMENT_FORMS = {
    **dict.fromkeys(("grid", "ifconfig", "only"), ""),
    "deprecated": "Deprecated since version {}",
    "versionadded": "Added in version {}",
    "versionchanged": "Changed in version {}",
    "versionremoved": "Removed in version {}",
}
_SHOWN_OPTIONS = (":caption:", ":default:", ":type:", ":value:")
_OPTION = re.compile(r":[\w-]+:(?!\S)")
_ROLE = re.compile(r"(?s):([\w:.+-]+):`(.*)`|`?(.*?)`?__?")
_TAGS = {
    **dict.fromkeys(("definition_list", "field_list", "option_list"), "dl"),
    **dict.fromkeys(("term", "field_name", "option_group"), "dt"),
    **dict.fromkeys(("definition", "field_body", "description"), "dd"),
    **dict.fromkeys(("literal_block", "doctest_block", "math_block"), "pre"),
    **{"bullet_list": "ul", "enumerated_list": "ol", "list_item": "li"},
    **{"table": "table", "thead": "thead", "tbody": "tbody", "row": "tr", "entry": "td"},
    **{"strong": "b", "superscript": "sup", "subscript": "sub"},
    **dict.fromkeys(("tgroup", "line_block", "option"), ""),
}
_LIST_TYPES = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
_UNSEEN = (nodes.comment, nodes.substitution_definition, nodes.footnote_reference, nodes.colspec)


def read(path: Path) -> Iterator[Part]:
    """Yield the whole file."""
    text = read_text(path).replace("\0", " ")  # to docutils, a NUL is a backslash
    if len(text) > MAX_RST_CHARACTERS:
        raise HoloQAError(f"larger than the limit of {MAX_RST_CHARACTERS:,} characters")
    if any(len(line.expandtabs()) > MAX_RST_LINE_CHARACTERS for line in text.splitlines()):
        raise HoloQAError(f"has a line past the limit of {MAX_RST_LINE_CHARACTERS:,} characters")
    parser = Parser()
    parser.state_classes = _STATES
    try:
        document = publish_doctree(text, parser=parser, settings_overrides=_SETTINGS)
        markup = _markup(document, 0)
    except RecursionError as error:
        raise HoloQAError("nested too deeply") from error
    except Exception as error:  # docutils lets assertions and index errors out
        raise HoloQAError(f"cannot be parsed as reStructuredText ({error!r})") from error
    yield Part(html.parse(markup), document.get("title", ""))


class _AnyDirective:
    """Lets a parser state read every directive, with no change to docutils' shared registry."""

    nested_sm_cache: ClassVar[list[Any]] = []

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def run_directive(self: Any, directive: Any, match: Any, name: str, presets: Any) -> Any:
        if name.lower() in _CODE_DIRECTIVES or _UNSEEN_DIRECTIVE.fullmatch(name.lower()):
            return self.unknown_directive(name)
        return states.Body.run_directive(self, directive, match, name, presets)

    def unknown_directive(self: Any, name: str) -> tuple[list[nodes.Node], bool]:
        """Read a directive's argument as a term, and its body as the description."""
        start = self.state_machine.line.index("::") + len("::")
        block = self.state_machine.get_first_known_indented(start, strip_top=False)
        lines, _, offset, ends_blank = block
        name = name.lower()
        if _UNSEEN_DIRECTIVE.fullmatch(name):
            return [], ends_blank
        head = [lines[0], *takewhile(str.strip, lines[1:])]
        argument = list(takewhile(lambda line: not _OPTION.match(line), head))
        body = lines[len(head) :]
        if name in _CODE_DIRECTIVES:
            return [nodes.literal_block("", "\n".join([*argument[1:], *body]))], ends_blank
        description = nodes.definition()
        for option in head[len(argument) :]:
            if option.startswith(_SHOWN_OPTIONS):
                description += nodes.paragraph("", "", *self.inline_text(option[1:], offset)[0])
        self.nested_parse(body, offset + len(head), description)
        if not (shown := _ARGUMENT_FORMS.get(name, "{}").format(" ".join(argument)).strip()):
            return description.children, ends_blank
        term = nodes.term("", "", *self.inline_text(shown, offset)[0])
        item = nodes.definition_list_item("", term, description)
        return [nodes.definition_list("", item)], ends_blank


_STATES = tuple(type(state.__name__, (_AnyDirective, state), {}) for state in states.state_classes)


def _markup(node: Any, depth: int) -> str:
    """Return a node as HTML, inside ``depth`` sections."""
    match node:
        case nodes.Text():
            return escape(node.astext())
        case nodes.problematic():
            return escape(_role_text(node.astext()))
        case nodes.system_message():
            sources = node.findall(nodes.literal_block) if node["level"] >= _ERROR_LEVEL else ()
            return "".join(_markup(source, depth) for source in sources)
        case nodes.option_group():
            return f"<dt>{escape(node.astext())}</dt>"
        case nodes.label(parent=nodes.footnote()) | nodes.classifier():
            return ""
        case _ if isinstance(node, _UNSEEN) or "system-messages" in node["classes"]:
            return ""
    depth += isinstance(node, nodes.section)
    inside = "".join(_markup(child, depth) for child in node.children)
    match node:
        case nodes.title(parent=nodes.section()):
            return f"<h{min(depth, 6)}>{inside}</h{min(depth, 6)}>"
        case nodes.title(parent=nodes.table()):
            return f"<caption>{inside}</caption>"
        case nodes.line():
            return f"{inside}<br>"
        case nodes.term():
            kinds = (one for one in node.parent.children if isinstance(one, nodes.classifier))
            inside += "".join(f" ({escape(kind.astext())})" for kind in kinds)
    tag = _TAGS.get(node.tagname, "" if isinstance(node, nodes.Inline) else "div")
    return f"<{tag}{_attributes(node)}>{inside}</{tag}>" if tag else inside


def _attributes(node: nodes.Element) -> str:
    if isinstance(node, nodes.entry):
        return f" rowspan={node.get('morerows', 0) + 1} colspan={node.get('morecols', 0) + 1}"
    if isinstance(node, nodes.enumerated_list):
        return f" start={node.get('start', 1)} type={_LIST_TYPES.get(node['enumtype'], 1)}"
    return ""


def _role_text(source: str) -> str:
    """Return what Sphinx shows for a role or a reference that docutils cannot resolve."""
    if not (match := _ROLE.fullmatch(source)):
        return source
    role, text = match[1], match[2] or match[3] or ""
    title, bracket, _ = text.rpartition("<")
    if bracket and title[-1:].isspace() and text.endswith(">") and role not in ("command", "samp"):
        return title.strip()
    if text.startswith("~") and role not in ("command", "file", "samp"):
        return text.rpartition(".")[2].removeprefix("~")
    return text
