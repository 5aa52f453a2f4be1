"""How two pieces of work are measured side by side, and shown as a row."""

import os
import subprocess
import sys
import timeit
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median

Work = Callable[[], object]
Row = tuple[str, str, str, str]

GENSIM = str(Path(sys.executable).with_name("gensim"))


def seconds_each(*works: Work, calls: int = 1, rounds: int = 9) -> list[float]:
    """Medians. The works take turns, so that a busy moment touches all alike."""
    times = [[timeit.timeit(work, number=calls) / calls for work in works] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


def peak_bytes(work: Work) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def duration(seconds: float) -> str:
    scale, unit = next(
        u for u in ((1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")) if seconds >= u[0]
    )
    return f"{seconds / scale:.3g} {unit}"


def beside(work: str, *figures: float, show: Callable[[float], str] = duration) -> Row:
    ours, peer = figures
    ratio = ours / peer
    return work, show(ours), show(peer), f"{ratio:.2f}" if ratio > 0.1 else f"1/{1 / ratio:,.0f}"


def in_bytes(count: float) -> str:
    return f"{count:,.0f} B"


def output_of(*command: str, status: int = 0) -> str:
    environment = os.environ | {"POCL_MAX_PTHREAD_COUNT": "2"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if done.returncode != status:
        raise subprocess.CalledProcessError(done.returncode, command)
    return done.stdout
