"""The file of `run --save`: JSON Lines of launches, with all else under the key `run`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import cattrs
from attrs import frozen

from device_tables import InputError, Revision, Target, find_revision
from device_tables.target import target_of
from gensim.compiler import BuildError
from gensim.readers import LaunchRecord
from gensim.readers.record import TRACE_FORMAT
from gensim.readers.structuring import strict_converter, structured
from gensim.system.saving import StrPath, save

from .findings import FailedBuild, RefusedCall


@frozen
class Summary:
    """What the first line says of the whole run. The fields are those of `ProgramOutcome`."""

    targets: list[Target]
    gaps: list[str]
    untested: list[str]
    notes: list[str]
    program_status: int
    was_strict: bool


Part = Summary | FailedBuild | RefusedCall
_KEYS: dict[type[Any], str] = {FailedBuild: "failed_build", RefusedCall: "refused_call"}


def _converter(forks: Sequence[Revision] = ()) -> cattrs.Converter:
    converter = strict_converter()
    converter.register_unstructure_hook(Target, lambda target: [str(target.device), target.driver])
    converter.register_structure_hook(
        Target, lambda pair, _: target_of(pair[0], find_revision(pair[1], forks))
    )
    converter.register_unstructure_hook(BuildError, BuildError.to_dict)
    converter.register_structure_hook(BuildError, lambda fields, _: BuildError(**fields))
    return converter


def write_run(
    path: StrPath,
    summary: Summary,
    launches: list[LaunchRecord],
    failures: Sequence[FailedBuild | RefusedCall],
) -> None:
    as_json, mark = _converter().unstructure, {"gensim_trace": TRACE_FORMAT}
    lines: list[dict[str, Any]] = [record.to_saved() for record in launches] or [dict(mark)]
    lines[0]["run"] = as_json(summary)
    lines += [mark | {"run": {_KEYS[type(failure)]: as_json(failure)}} for failure in failures]
    save(path, "".join(json.dumps(line) + "\n" for line in lines))


def read_parts(saved: Sequence[Mapping[str, Any]], forks: Sequence[Revision]) -> list[Part]:
    """Reads what each line has under the key `run`. `forks` are those that its targets may name."""
    converter = _converter(forks)

    def part_of(value: Mapping[str, Any]) -> Part:
        kind, fields = next(
            ((kind, value[key]) for kind, key in _KEYS.items() if key in value), (Summary, value)
        )
        return structured(kind, fields, converter)

    try:
        return list(map(part_of, saved))
    except InputError as error:
        raise InputError(
            f"the key run of a saved file must be as gensim wrote it: {error}"
        ) from None
