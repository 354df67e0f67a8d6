"""``report.html``, ``results.json`` and the same tables in Markdown."""

from holoqa.errors import needs_extra

with needs_extra("report"):
    from holoqa.paper.report.page import Report, write_report

__all__ = ["Report", "write_report"]
