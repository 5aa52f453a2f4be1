"""The findings that a later run is not to fail for: a baseline's, or a saved run's."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from attrs import asdict, evolve

from device_tables import Target
from device_tables.errors import must_be
from device_tables.selection import Devices
from gensim.system.saving import StrPath, check_replaceable, has_content, save
from gensim.tools.check.checking import check
from gensim.tools.check.policy import Fault, Judged

from .findings import Failure
from .saved_run import BaselineLine, has_format_on_every_line, read_files

BASELINE_FORMAT = 1


def known_faults(path: StrPath, targets: Sequence[Target]) -> dict[Fault, None]:
    """Gives the file's faults in order. A launch that names no GPU is judged on the targets."""
    saved = read_files([path], forks=[target.revision for target in targets if target.tables_file])
    judged: list[Judged] = [part for part in saved.parts if isinstance(part, Failure)]
    devices: Devices = saved.devices or [target.device for target in targets]
    if saved.launches and devices:
        drivers = saved.drivers or [target.revision for target in targets]
        judged += check(saved.launches, devices, driver=drivers)
    lines = [part for part in saved.parts if isinstance(part, BaselineLine)]
    return dict.fromkeys([*_faults_in(lines), *_faults_of(judged)])


def _faults_of(judged: Iterable[Judged]) -> Iterator[Fault]:
    return (fault for each in judged for fault in each.faults(strict=True))


def _faults_in(lines: Iterable[BaselineLine]) -> Iterator[Fault]:
    for line in lines:
        if line.gensim_baseline != BASELINE_FORMAT:
            expected = f"{BASELINE_FORMAT}, the format that this gensim reads"
            raise must_be("gensim_baseline", expected, line.gensim_baseline)
        for gpu in line.gpus:
            yield Fault(
                line.call, line.kernel, gpu, line.verdict, line.cause, line.values, line.is_partial
            )


def check_baseline_path(path: StrPath) -> None:
    """Raises InputError unless a baseline can be saved there without destroying another file."""
    is_baseline = partial(has_format_on_every_line, "gensim_baseline", BASELINE_FORMAT)
    check_replaceable(path, "a baseline", is_baseline)


def write_baseline(
    path: StrPath, judged: Iterable[Judged], was_checked: Callable[[Fault], bool]
) -> tuple[list[Fault], list[Fault]]:
    """Writes one line per finding, in an order that does not depend on the run.

    A finding that is already in the file is removed only if this run could have found it, as
    `was_checked` decides. Of the earlier findings that were not found again, returns those that
    were kept and those that were removed.
    """
    check_baseline_path(path)
    found = set(_faults_of(judged))
    has_lines = has_content(path) and Path(path).read_bytes().strip()
    missing = [fault for fault in known_faults(path, ()) if fault not in found] if has_lines else []
    kept = [fault for fault in missing if not was_checked(fault)]
    gpus = defaultdict(set)
    for fault in (*found, *kept):
        gpus[evolve(fault, gpu="")].add(fault.gpu)
    lines = [
        BaselineLine(
            gensim_baseline=BASELINE_FORMAT,
            call=fault.call,
            kernel=fault.kernel,
            values=fault.values,
            verdict=fault.verdict,
            cause=fault.cause,
            gpus=tuple(sorted(names)),
            is_partial=fault.is_partial,
        )
        for fault, names in gpus.items()
    ]
    save(path, _as_json(BaselineLine(BASELINE_FORMAT)) + "".join(sorted(map(_as_json, lines))))
    return kept, list(filter(was_checked, missing))


def _as_json(line: BaselineLine) -> str:
    fields = asdict(line) | {"values": dict(line.values)}
    return json.dumps({key: value for key, value in fields.items() if value}) + "\n"
