"""Writes output files for flags such as --save and --plot, keeping the report if that fails."""

import os
from collections.abc import Callable, Iterable

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.output.blocks import Report
from gensim.output.formats import warn


def write_output_file(report: Report, path: str | None, write: Callable[[str], None]) -> Report:
    """Calls `write(path)` unless `path` is None, and returns the report.

    If writing fails, the error is printed and the returned report has an exit status of 2 or more.
    """
    try:
        if path is not None:
            write(path)
    except GensimError as error:
        warn(f"error: {error}")
        return report._replace(status=report.status if report.status > 1 else 2)
    return report


def check_output_path(
    flag: str, path: str | None, check_path: Callable[[str], None], inputs: Iterable[str | None]
) -> None:
    """Raises InputError if an output file cannot be written safely or is also an input file."""
    if path is not None:
        check_path(path)
        if os.path.realpath(path) in (os.path.realpath(name) for name in inputs if name):
            raise must_be(flag, "a file that is not used elsewhere on the command line", path)
