"""Reads and writes the JSON Lines file of `gensim run --save`.

Launches are stored one per line. The summary and the other failures are stored under the key `run`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import cattrs
from attrs import frozen

from device_tables import InputError, Revision, Target, find_revision
from device_tables.target import target_of
from gensim.compiler import BuildError
from gensim.readers import LaunchRecord
from gensim.readers.launches import read_entries
from gensim.readers.lines import MAX_LINE
from gensim.readers.record import TRACE_FORMAT, SavedRunEntry, merge_records
from gensim.readers.structuring import strict_converter, structure_json
from gensim.system.progress import with_progress
from gensim.system.saving import StrPath, check_replaceable, save
from gensim.tools.check.policy import CallValues

from .findings import FailedBuild, Failure, Race, RefusedCall


@frozen
class Summary:
    """The summary in a saved run's first line. `ProgramOutcome` documents the fields."""

    targets: list[Target]
    gaps: list[str]
    untested: list[str]
    notes: list[str]
    program_status: int
    was_strict: bool
    host_fell_short: bool = False


@frozen
class BaselineLine:
    """One line of a baseline file: a finding, and the GPUs on which it occurs.

    The first line has only the format version, so that a baseline with no findings is not empty.
    """

    gensim_baseline: int
    call: str = ""
    kernel: str = ""
    values: CallValues = ()
    verdict: str = ""
    cause: str = ""
    gpus: tuple[str, ...] = ()
    is_partial: bool = False


SavedEntry = Summary | Failure | BaselineLine
_FAILURE_KEYS: dict[type[Any], str] = {
    FailedBuild: "failed_build",
    RefusedCall: "refused_call",
    Race: "race",
}


def _converter(forks: Sequence[Revision] = ()) -> cattrs.Converter:
    converter = strict_converter()
    converter.register_unstructure_hook(Target, lambda target: [str(target.device), target.driver])
    converter.register_structure_hook(
        Target, lambda pair, _: target_of(pair[0], find_revision(pair[1], forks))
    )
    converter.register_unstructure_hook(BuildError, BuildError.to_dict)
    converter.register_structure_hook(BuildError, lambda fields, _: BuildError(**fields))
    converter.register_unstructure_hook_func(lambda kind: kind == CallValues, dict)
    converter.register_structure_hook_func(
        lambda kind: kind == CallValues,
        lambda pairs, _: tuple(converter.structure(pairs, dict[str, str]).items()),
    )
    return converter


def has_format_on_every_line(key: str, latest: int, file: BinaryIO) -> bool:
    """Returns whether a file is JSON Lines in which every line states a known format version."""
    lines = iter(lambda: file.readline(MAX_LINE + 1), b"")
    return all(
        isinstance(fields, dict) and fields.get(key) in range(1, latest + 1)
        for fields in map(json.loads, filter(bytes.strip, lines))
    )


def check_run_path(path: StrPath) -> None:
    """Raises InputError unless `path` is writable, and is new, empty or already a saved run."""
    is_saved_run = partial(has_format_on_every_line, "gensim_trace", TRACE_FORMAT)
    check_replaceable(path, "a saved run", is_saved_run)


def write_run(
    path: StrPath,
    summary: Summary,
    launches: list[LaunchRecord],
    failures: Sequence[Failure],
) -> None:
    """Saves a run, with one line per launch or failure. The first line also has the summary."""
    check_run_path(path)
    as_json, format_version = _converter().unstructure, {"gensim_trace": TRACE_FORMAT}
    lines: list[dict[str, Any]] = [record.to_saved() for record in launches] or [
        dict(format_version)
    ]
    lines[0]["run"] = as_json(summary)
    lines += [
        format_version | {"run": {_FAILURE_KEYS[type(failure)]: as_json(failure)}}
        for failure in failures
    ]
    lines[0]["lines"] = len(lines)
    save(path, "".join(json.dumps(line) + "\n" for line in lines))


class SavedContents(NamedTuple):
    """The combined contents of one or more launch files, saved runs or baselines."""

    launches: list[LaunchRecord]
    parts: list[SavedEntry]
    """The entries other than launches: run summaries, failures and baseline lines."""
    is_strict: bool
    """False only if every file is a saved run made without --strict, as all of format 1 were."""
    devices: list[str]
    """The GPUs that the launches ran on. Empty unless every launch names its GPU."""
    drivers: list[Revision]
    """The drivers that the launches ran on. Empty unless every launch names its driver."""


def read_launch_files(paths: Sequence[StrPath], forks: Sequence[Revision]) -> SavedContents:
    """Reads launch files and saved runs. `forks` are the custom drivers that they may name."""
    converter, parts, strict = _converter(forks), [], []

    def launches_in(path: StrPath) -> Iterator[LaunchRecord]:
        is_strict = False
        for entry in with_progress(read_entries(path), "reading", True):
            if isinstance(entry, SavedRunEntry):
                parts.append(part := _parse_entry(entry.saved, converter))
                if isinstance(part, Summary):
                    is_strict = is_strict or part.was_strict
            else:
                is_strict = is_strict or entry.origin in ("user", "log")
                yield entry
        strict.append(is_strict)

    launches = merge_records(record for path in paths for record in launches_in(path))
    pairs = {pair: None for record in launches for pair in record.made_for}
    if not all(record.made_for for record in launches):
        pairs.clear()
    drivers = [find_revision(driver, forks) for _, driver in pairs]
    return SavedContents(launches, parts, any(strict), [device for device, _ in pairs], drivers)


def _parse_entry(value: Mapping[str, Any], converter: cattrs.Converter) -> SavedEntry:
    kinds = ((kind, value[key]) for kind, key in _FAILURE_KEYS.items() if key in value)
    kind, fields = next(kinds, (BaselineLine if "gensim_baseline" in value else Summary, value))
    try:
        part: SavedEntry = structure_json(kind, fields, converter)
    except InputError as error:
        subject = "a baseline" if kind is BaselineLine else "the `run` key of a saved run"
        raise InputError(f"{subject} is not in the format that gensim writes: {error}") from None
    return part
