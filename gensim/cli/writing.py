"""Writes the file of --save or --plot, without losing the report if that fails."""

from collections.abc import Callable

from device_tables import GensimError
from gensim.output.blocks import Report
from gensim.output.formats import warn


def after_writing(report: Report, path: str | None, write: Callable[[str], None]) -> Report:
    """Calls `write` if there is a path, and gives the report, with status 2 if that failed."""
    try:
        if path is not None:
            write(path)
    except GensimError as error:
        warn(f"error: {error}")
        return report._replace(status=report.status if report.status > 1 else 2)
    return report
