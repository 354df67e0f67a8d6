"""Rebuild a folder's report from whatever is finished in it."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from jinja2 import Environment, PackageLoader, StrictUndefined

from holoqa.paper.records import write_record
from holoqa.paper.report.analysis_sections import analysis_sections
from holoqa.paper.report.blocks import Section
from holoqa.paper.report.experiment_sections import experiment_sections
from holoqa.paper.report.figures import data_uri
from holoqa.paper.results import gather
from holoqa.storage import make_folder, replacing


@dataclass(frozen=True)
class Report:
    """A written report.

    :param sections: Those of ``"analysis"`` and of each budget that has any.
    """

    path: Path
    sections: dict[str, list[Section]]

    def markdown(self, group: str) -> str:
        """Return the tables of the analysis or of one budget."""
        return "\n\n".join(section.markdown() for section in self.sections.get(group, []))


def write_report(folder: Path) -> Report:
    """Write ``results.json`` and ``report.html`` in ``folder``."""
    make_folder(folder)
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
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
        page = templates.get_template("page.html").render(
            sections=[section for group in sections.values() for section in group],
            data_uri=data_uri,
        )
        write_record(folder / "results.json", results, indent=1)
        with replacing(folder / "report.html") as temporary:
            temporary.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")
    return Report(folder / "report.html", sections)
