"""Reads launches from JSON Lines, or from a JSON array such as `gensim check` can print."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from device_tables import InputError
from device_tables.errors import must_be, whole_number

from .columns import (
    SAVED_KEYS,
    check_trace_format,
    record_from_values,
    standard_keys,
    with_saved_keys,
)
from .lines import Lines, at_line, is_code_fence
from .record import Entry, LaunchRecord, SavedRunEntry

MAX_ARRAY_LENGTH = 100_000_000


def read_json_lines(lines: Lines) -> Iterator[Entry]:
    """Reads one JSON object per line, up to the end of the file or of the Markdown code block."""
    reader = _Reader()
    for number, line in takewhile(lambda numbered: not is_code_fence(numbered[1]), lines):
        if line.strip() and not line.lstrip().startswith("#"):
            with at_line(number):
                entries = reader.entries(
                    _parse_json(line.lstrip("\ufeff"), "a complete JSON object")
                )
            yield from entries
    reader.check_complete()


def read_json_document(lines: Lines) -> Iterator[Entry]:
    """Reads one JSON array or object, which may span several lines."""
    texts, length = [], 0
    for _, line in takewhile(lambda numbered: not is_code_fence(numbered[1]), lines):
        texts.append(line)
        if (length := length + len(line)) > MAX_ARRAY_LENGTH:
            raise InputError(
                "the JSON array is larger than the limit of 100 MB; convert it to JSON Lines with "
                "`jq -c '.[]'`"
            )
    document = _parse_json("".join(texts), "a complete JSON array, or one object per line")
    reader = _Reader()
    for number, entry in enumerate(document if isinstance(document, list) else [document], start=1):
        try:
            entries = reader.entries(entry)
        except InputError as error:
            raise InputError(f"entry {number}: {error}") from None
        yield from entries
    reader.check_complete()


def _parse_json(text: str, expected: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_reject_duplicate_keys)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large or too deeply nested")
        raise InputError(f"invalid JSON ({cause}); expected {expected}") from None


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entry := dict(pairs)) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"{repeated} is given more than once")
    return entry


class _Reader:
    """Converts the JSON objects of one file into entries, and detects a truncated saved run.

    From format version 3, a saved run states how many lines it has.
    """

    def __init__(self) -> None:
        self._keys_for = lru_cache(maxsize=64)(standard_keys)
        self._expected_lines = self._lines_read = 0

    def entries(self, entry: Any) -> list[Entry]:
        if not isinstance(entry, dict):
            raise must_be("a launch", "a JSON object", entry)
        if "gensim_baseline" in entry:
            return [SavedRunEntry(entry)]
        check_trace_format(entry)
        if entry.get("gensim_trace", 0) >= 3:
            self._expected_lines += whole_number("lines", entry.pop("lines", 0), 0, 2**63)
            self._lines_read += 1
        if "gensim_trace" not in entry or "run" not in entry:
            return [_make_record(entry, self._keys_for)]
        if not isinstance(run := entry.pop("run"), dict):
            raise must_be("run", "a JSON object written by gensim", run)
        return (
            [SavedRunEntry(run), _make_record(entry, self._keys_for)]
            if len(entry) > 1
            else [SavedRunEntry(run)]
        )

    def check_complete(self) -> None:
        if self._lines_read != self._expected_lines:
            expected = (
                f"should be {self._expected_lines:,}"
                if self._expected_lines
                else "its first line is missing"
            )
            raise InputError(
                f"the saved run is truncated or was edited: its line count is "
                f"{self._lines_read:,}, but {expected}"
            )


def _make_record(entry: dict[str, Any], keys_for: Any) -> LaunchRecord:
    gensim_keys = (*SAVED_KEYS, "compiled") if "gensim_trace" in entry else ("compiled",)
    saved = {key: entry.pop(key) for key in gensim_keys if key in entry}
    keys = keys_for(tuple(entry), "key")
    if entry and "global" not in keys:
        raise InputError(
            f"every launch needs the key 'global', but the object with the key "
            f"{next(iter(entry))!r} lacks it"
        )
    if "local" not in keys and None in keys:
        unknown_key = list(entry)[keys.index(None)]
        raise InputError(
            f"a launch has the unknown key {unknown_key!r} but no key 'local'; add 'local', with "
            "null for no local size"
        )
    record = record_from_values(
        {key: value for key, value in zip(keys, entry.values(), strict=True) if key}
    )
    return with_saved_keys(record, saved) if saved else record
