"""The file of `run --save`: JSON Lines of launches, with all else under the key `run`."""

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
from gensim.readers.record import TRACE_FORMAT, RunPart, merged
from gensim.readers.structuring import strict_converter, structured
from gensim.system.progress import with_progress
from gensim.system.saving import StrPath, check_replaceable, save
from gensim.tools.check.policy import Values

from .findings import FailedBuild, Failure, Race, RefusedCall


@frozen
class Summary:
    """What the first line says of the whole run. The fields are those of `ProgramOutcome`."""

    targets: list[Target]
    gaps: list[str]
    untested: list[str]
    notes: list[str]
    program_status: int
    was_strict: bool
    host_fell_short: bool = False


@frozen
class BaselineLine:
    """A line of the file of --save-baseline: a finding, and the GPUs that have it.

    The first line has only the format, so that a baseline with no finding is not an empty file.
    """

    gensim_baseline: int
    call: str = ""
    kernel: str = ""
    values: Values = ()
    verdict: str = ""
    cause: str = ""
    gpus: tuple[str, ...] = ()
    is_partial: bool = False


Part = Summary | Failure | BaselineLine
_KEYS: dict[type[Any], str] = {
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
    converter.register_unstructure_hook_func(lambda kind: kind == Values, dict)
    converter.register_structure_hook_func(
        lambda kind: kind == Values,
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
    """Raises InputError unless a run can be saved there without destroying another kind of file."""
    is_saved_run = partial(has_format_on_every_line, "gensim_trace", TRACE_FORMAT)
    check_replaceable(path, "a saved run", is_saved_run)


def write_run(
    path: StrPath,
    summary: Summary,
    launches: list[LaunchRecord],
    failures: Sequence[Failure],
) -> None:
    """Writes a line for each launch and failure. The first also has the summary."""
    check_run_path(path)
    as_json, mark = _converter().unstructure, {"gensim_trace": TRACE_FORMAT}
    lines: list[dict[str, Any]] = [record.to_saved() for record in launches] or [dict(mark)]
    lines[0]["run"] = as_json(summary)
    lines += [mark | {"run": {_KEYS[type(failure)]: as_json(failure)}} for failure in failures]
    lines[0]["lines"] = len(lines)
    save(path, "".join(json.dumps(line) + "\n" for line in lines))


class Saved(NamedTuple):
    """What some files of launches have, of which any may be a saved run."""

    launches: list[LaunchRecord]
    parts: list[Part]
    is_strict: bool
    """False only if all are runs that ended without being strict, as every run of format 1 did."""
    devices: list[str]
    drivers: list[Revision]
    """These two are those that the launches were made for, if every launch says so."""


def read_files(paths: Sequence[StrPath], forks: Sequence[Revision]) -> Saved:
    """Reads launches and saved runs. `forks` are those that a saved run may name."""
    converter, parts, strict = _converter(forks), [], []

    def launches_in(path: StrPath) -> Iterator[LaunchRecord]:
        is_strict = False
        for entry in with_progress(read_entries(path), "reading", True):
            if isinstance(entry, RunPart):
                parts.append(part := _part_of(entry.saved, converter))
                if isinstance(part, Summary):
                    is_strict = is_strict or part.was_strict
            else:
                is_strict = is_strict or entry.origin in ("user", "log")
                yield entry
        strict.append(is_strict)

    launches = merged(record for path in paths for record in launches_in(path))
    pairs = {pair: None for record in launches for pair in record.made_for}
    if not all(record.made_for for record in launches):
        pairs.clear()
    drivers = [find_revision(driver, forks) for _, driver in pairs]
    return Saved(launches, parts, any(strict), [device for device, _ in pairs], drivers)


def _part_of(value: Mapping[str, Any], converter: cattrs.Converter) -> Part:
    kinds = ((kind, value[key]) for kind, key in _KEYS.items() if key in value)
    kind, fields = next(kinds, (BaselineLine if "gensim_baseline" in value else Summary, value))
    try:
        part: Part = structured(kind, fields, converter)
    except InputError as error:
        what = "a baseline" if kind is BaselineLine else "the key run of a saved file"
        raise InputError(f"{what} must be as gensim wrote it: {error}") from None
    return part
