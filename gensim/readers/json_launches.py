"""Launches in JSON Lines, or in one JSON array such as `gensim check --format json` prints."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from device_tables import InputError
from device_tables.errors import must_be, whole_number

from .columns import SAVED_KEYS, check_trace_format, keys_of, record_from, with_saved_keys
from .lines import Lines, at_line, is_fence
from .record import Entry, LaunchRecord, RunPart

MAX_ARRAY = 100_000_000


def read_json_lines(lines: Lines) -> Iterator[Entry]:
    """Reads one object a line, up to the end of the file or of its code fence."""
    reader = _Reader()
    for number, line in takewhile(lambda numbered: not is_fence(numbered[1]), lines):
        if line.strip() and not line.lstrip().startswith("#"):
            with at_line(number):
                entries = reader.entries(_parsed(line.lstrip("\ufeff"), "one whole JSON object"))
            yield from entries
    reader.check_whole()


def read_json_document(lines: Lines) -> Iterator[Entry]:
    """Reads one array or object that spans lines."""
    texts, length = [], 0
    for _, line in takewhile(lambda numbered: not is_fence(numbered[1]), lines):
        texts.append(line)
        if (length := length + len(line)) > MAX_ARRAY:
            raise InputError(
                "a JSON array must be at most 100 MB, not larger; `jq -c '.[]'` makes it JSON Lines"
            )
    document = _parsed("".join(texts), "one whole JSON array, or one object a line")
    reader = _Reader()
    for number, entry in enumerate(document if isinstance(document, list) else [document], start=1):
        try:
            entries = reader.entries(entry)
        except InputError as error:
            raise InputError(f"entry {number}: {error}") from None
        yield from entries
    reader.check_whole()


def _parsed(text: str, expected: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large or too deep")
        raise InputError(f"must be {expected}, not broken JSON ({cause})") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entry := dict(pairs)) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"{repeated} must be given once, not twice")
    return entry


class _Reader:
    """Reads the entries of one file. From format 3, a saved run says how many it has."""

    def __init__(self) -> None:
        self._keys_for = lru_cache(maxsize=64)(keys_of)
        self._announced = self._found = 0

    def entries(self, entry: Any) -> list[Entry]:
        if not isinstance(entry, dict):
            raise must_be("a launch", "a JSON object", entry)
        if "gensim_baseline" in entry:
            return [RunPart(entry)]
        check_trace_format(entry)
        if entry.get("gensim_trace", 0) >= 3:
            self._announced += whole_number("lines", entry.pop("lines", 0), 0, 2**63)
            self._found += 1
        if "gensim_trace" not in entry or "run" not in entry:
            return [_record(entry, self._keys_for)]
        if not isinstance(run := entry.pop("run"), dict):
            raise must_be("run", "as gensim wrote it", run)
        return [RunPart(run), _record(entry, self._keys_for)] if len(entry) > 1 else [RunPart(run)]

    def check_whole(self) -> None:
        if self._found != self._announced:
            expected = f"{self._announced:,} lines" if self._announced else "its first line"
            raise InputError(
                f"a saved run must be whole, with {expected}, not cut or changed (it has "
                f"{self._found:,})"
            )


def _record(entry: dict[str, Any], keys_for: Any) -> LaunchRecord:
    own_keys = (*SAVED_KEYS, "compiled") if "gensim_trace" in entry else ("compiled",)
    saved = {key: entry.pop(key) for key in own_keys if key in entry}
    keys = keys_for(tuple(entry), "key")
    if entry and "global" not in keys:
        raise InputError(
            f"global must be a key of each launch, not missing beside {next(iter(entry))!r}"
        )
    if "local" not in keys and None in keys:
        other = list(entry)[keys.index(None)]
        raise InputError(f"local must be given (null for none), not missing beside {other!r}")
    record = record_from(
        {key: value for key, value in zip(keys, entry.values(), strict=True) if key}
    )
    return with_saved_keys(record, saved) if saved else record
