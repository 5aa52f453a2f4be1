"""Measures two workloads side by side, and formats the comparison as a table row."""

import os
import subprocess
import sys
import timeit
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median

Workload = Callable[[], object]
Row = tuple[str, str, str, str]

GENSIM = str(Path(sys.executable).with_name("gensim"))


def median_seconds(*workloads: Workload, calls: int = 1, rounds: int = 9) -> list[float]:
    """Returns the median time per call of each workload, in seconds.

    The workloads take turns, so that a busy moment on the machine affects them all equally.
    """
    times = [
        [timeit.timeit(work, number=calls) / calls for work in workloads] for _ in range(rounds)
    ]
    return [median(column) for column in zip(*times, strict=True)]


def peak_bytes(work: Workload) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def format_duration(seconds: float) -> str:
    units = (1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")
    scale, unit = next((scale, unit) for scale, unit in units if seconds >= scale)
    return f"{seconds / scale:.3g} {unit}"


def comparison_row(
    label: str, *values: float, show: Callable[[float], str] = format_duration
) -> Row:
    measured, baseline = values
    ratio = measured / baseline
    return (
        label,
        show(measured),
        show(baseline),
        f"{ratio:.2f}" if ratio > 0.1 else f"1/{1 / ratio:,.0f}",
    )


def format_bytes(count: float) -> str:
    return f"{count:,.0f} B"


def output_of(*command: str, status: int = 0) -> str:
    environment = os.environ | {"POCL_MAX_PTHREAD_COUNT": "2"}
    result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if result.returncode != status:
        raise subprocess.CalledProcessError(result.returncode, command)
    return result.stdout
