"""One self-contained web page about a model or vectors."""

from negvec.report.page import write_report

__all__ = ["write_report"]
