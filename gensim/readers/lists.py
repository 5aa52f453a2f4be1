"""Lists of launches that people write: CSV and JSON Lines."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from device_tables import InputError
from device_tables.errors import must_be

from .record import LaunchRecord, key_for, record_from, saved_record_from

Lines = Iterable[tuple[int, str]]


@contextmanager
def at_line(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


class Header(NamedTuple):
    delimiter: str
    keys: list[str | None]
    """Each column's key; None for one that is not ours."""


def header_of(line: str) -> Header:
    """The line as a header, under the delimiter that finds the most of our columns in it."""
    sample = line[: csv.field_size_limit()]
    headers = [
        Header(delimiter, [key_for(cell) for cell in next(csv.reader([sample], delimiter=delimiter), [])])
        for delimiter in ",;\t|"
    ]
    return max(headers, key=lambda header: sum(map(bool, header.keys)))


def _refuse_repeats(keys: Sequence[str | None]) -> None:
    if repeated := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InputError(f"{repeated} must be given once, not twice")


def _by_key(keys: Sequence[str | None], values: Iterable[Any]) -> dict[str, Any]:
    return {key: value for key, value in zip(keys, values, strict=False) if key}


def read_csv(lines: Lines, header: Header) -> Iterator[LaunchRecord]:
    lines = iter(lines)
    first_number, first = next(lines)
    with at_line(first_number):
        _refuse_repeats(header.keys)
    texts = chain([first], (line for _, line in lines))
    rows = csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        with at_line(first_number + rows.line_num):
            try:
                row = next(rows, None)
            except csv.Error as error:
                raise InputError(f"not valid CSV ({error}); check its quotes") from None
            if row is None:
                return
            if not any(cell.strip() for cell in row) or list(map(key_for, row)) == header.keys:
                continue
            if any(cell.strip() for cell in row[len(header.keys) :]):
                hint = "; write a size as 16x16, or quote it"
                raise must_be("a row", f"at most {len(header.keys)} cells like the header", len(row), hint)
            record = record_from(_by_key(header.keys, row))
        yield record


def read_json_lines(lines: Lines) -> Iterator[LaunchRecord]:
    for number, line in lines:
        if not line.strip():
            continue
        with at_line(number):
            try:
                entry = json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "too large or too deep")
                raise InputError(f"must be one whole JSON object, not broken JSON ({cause})") from None
            if not isinstance(entry, dict):
                raise must_be("a launch", "a JSON object", entry)
            keys = [key_for(key) for key in entry]
            _refuse_repeats(keys)
            values = _by_key(keys, entry.values())
            record = saved_record_from(values, entry) if "gensim_trace" in entry else record_from(values)
            if "local" not in values and (others := [key for key in entry if not key_for(key)]):
                raise InputError(f"local must be given (null for none), not missing beside {others[0]!r}")
        yield record
