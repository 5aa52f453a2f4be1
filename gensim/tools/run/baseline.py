"""Reads and writes baselines: files of known findings, which do not fail a later run.

A saved run can also be read as a baseline.
"""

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
from gensim.tools.check.policy import Checkable, Fault

from .findings import Failure
from .saved_run import BaselineLine, has_format_on_every_line, read_launch_files

BASELINE_FORMAT = 1


def read_known_faults(path: StrPath, targets: Sequence[Target]) -> dict[Fault, None]:
    """Returns the findings in a baseline or a saved run, as an ordered set of faults.

    If the file has launches that do not name a GPU, they are checked on `targets`.
    """
    saved = read_launch_files(
        [path], forks=[target.revision for target in targets if target.tables_file]
    )
    results: list[Checkable] = [part for part in saved.parts if isinstance(part, Failure)]
    devices: Devices = saved.devices or [target.device for target in targets]
    if saved.launches and devices:
        drivers = saved.drivers or [target.revision for target in targets]
        results += check(saved.launches, devices, driver=drivers)
    lines = [part for part in saved.parts if isinstance(part, BaselineLine)]
    return dict.fromkeys([*_faults_of_lines(lines), *_faults_of_results(results)])


def _faults_of_results(results: Iterable[Checkable]) -> Iterator[Fault]:
    return (fault for result in results for fault in result.faults(strict=True))


def _faults_of_lines(lines: Iterable[BaselineLine]) -> Iterator[Fault]:
    for line in lines:
        if line.gensim_baseline != BASELINE_FORMAT:
            expected = f"{BASELINE_FORMAT} (the format that this version of gensim reads)"
            raise must_be("gensim_baseline", expected, line.gensim_baseline)
        for gpu in line.gpus:
            yield Fault(
                line.call, line.kernel, gpu, line.verdict, line.cause, line.values, line.is_partial
            )


def check_baseline_path(path: StrPath) -> None:
    """Raises InputError unless `path` is writable, and is new, empty or already a baseline."""
    is_baseline = partial(has_format_on_every_line, "gensim_baseline", BASELINE_FORMAT)
    check_replaceable(path, "a baseline", is_baseline)


def write_baseline(
    path: StrPath, results: Iterable[Checkable], was_checked: Callable[[Fault], bool]
) -> tuple[list[Fault], list[Fault]]:
    """Writes a baseline with one line per finding, in an order that does not depend on the run.

    A finding that is already in the file is removed only if `was_checked` reports that this run
    could have found it. Returns two lists of the earlier findings that were not found again: the
    findings that were kept, and the findings that were removed.
    """
    check_baseline_path(path)
    found = set(_faults_of_results(results))
    still_found = {form for fault in found for form in fault.baseline_forms}
    has_lines = has_content(path) and Path(path).read_bytes().strip()
    missing = (
        [fault for fault in read_known_faults(path, ()) if fault not in still_found]
        if has_lines
        else []
    )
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
            gpus=tuple(sorted(gpu_names)),
            is_partial=fault.is_partial,
        )
        for fault, gpu_names in gpus.items()
    ]
    save(path, _as_json(BaselineLine(BASELINE_FORMAT)) + "".join(sorted(map(_as_json, lines))))
    return kept, list(filter(was_checked, missing))


def _as_json(line: BaselineLine) -> str:
    fields = asdict(line) | {"values": dict(line.values)}
    return json.dumps({key: value for key, value in fields.items() if value}) + "\n"
