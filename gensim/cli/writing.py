"""Writes the file of --save or --plot, without losing the report if that fails."""

import os
from collections.abc import Callable, Sequence

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.report.blocks import Report
from gensim.report.formats import warn
from gensim.saving import check_writable


def check_save(path: str | None, command: Sequence[str]) -> None:
    if path is not None:
        check_writable(path)
        if os.path.isfile(path) and os.path.realpath(path) in map(os.path.realpath, command):
            raise must_be("--save", "a file other than the program and its arguments", path)


def after_writing(report: Report, path: str | None, write: Callable[[str], None]) -> Report:
    try:
        if path is not None:
            write(path)
    except GensimError as error:
        warn(f"error: {error}")
        return report._replace(status=report.status if report.status > 1 else 2)
    return report
