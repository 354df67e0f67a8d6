"""Write ``report.html`` and ``results.json`` from whatever is finished in a folder."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from holoqa.errors import needs_extra
from holoqa.paper.records import write_record
from holoqa.paper.results import gather
from holoqa.storage import make_folder, replacing

with needs_extra("report"):
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from holoqa.paper.figures import data_uri
    from holoqa.paper.sections import Section, analysis_sections, experiment_sections


@dataclass(frozen=True)
class Report:
    """A written report.

    :param sections: Those of ``"analysis"`` and of each budget that has any.
    """

    path: Path
    sections: dict[str, list[Section]]

    def markdown(self, group: str) -> str:
        """Return the tables of the analysis or of one budget."""
        sections = self.sections.get(group, [])
        return "\n\n".join(section.markdown() for section in sections if section.tables)


def write_report(folder: Path) -> Report:
    """Write ``results.json`` and ``report.html`` in ``folder``."""
    make_folder(folder)
    templates = Environment(
        loader=PackageLoader("holoqa.paper", "."), autoescape=True, undefined=StrictUndefined
    )
    # Reading under the lock too means that the last process to write has seen every run.
    with FileLock(folder / ".report.lock"):
        results = gather(folder)
        sections = {
            group: analysis_sections(one)
            if group == "analysis"
            else experiment_sections(group, one)
            for group, one in results.items()
        }
        page = templates.get_template("report.html").render(
            sections=[section for group in sections.values() for section in group],
            data_uri=data_uri,
        )
        write_record(folder / "results.json", results, indent=1)
        with replacing(folder / "report.html") as temporary:
            temporary.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")
    return Report(folder / "report.html", sections)
