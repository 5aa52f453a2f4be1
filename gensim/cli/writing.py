"""Writes the file of --save or --plot, without losing the report if that fails."""

import os
from collections.abc import Callable, Iterable

from device_tables import GensimError
from device_tables.errors import must_be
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


def check_output(
    flag: str, path: str | None, check_path: Callable[[str], None], inputs: Iterable[str | None]
) -> None:
    """Raises InputError before any work is done if a flag's file cannot safely be written."""
    if path is not None:
        check_path(path)
        if os.path.realpath(path) in (os.path.realpath(each) for each in inputs if each):
            raise must_be(flag, "a file that the command names nowhere else", path)
