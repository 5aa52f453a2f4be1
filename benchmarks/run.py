"""Measures gensim beside its peers in one run, and prints the ratios. docs/performance.md has the method."""

import argparse
import compileall
import gzip
import itertools
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from tabulate import tabulate

import device_tables
import gensim
from gensim import Kernel, check, dispatch, max_wg_size, read_launches, suggest

Work = Callable[[], object]
Row = tuple[str, str, str, str, str, str]

GENSIM = str(Path(sys.executable).with_name("gensim"))
MARK = [sys.executable, str(Path(__file__).with_name("mark_items.py"))]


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
    scale, unit = next(u for u in ((1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")) if seconds >= u[0])
    return f"{seconds / scale:.3g} {unit}"


def at_most(work: str, ours: float, peer: float, most: float, show: Callable[[float], str] = duration) -> Row:
    ratio = ours / peer
    return (work, show(ours), show(peer), f"{ratio:.2f}", f"at most {most}", "met" if ratio <= most else "MISSED")


def in_bytes(count: float) -> str:
    return f"{count:,.0f} B"


def dispatching(sizes: Iterator[tuple[int, int]]) -> Work:
    kernel = Kernel()

    def work() -> object:
        run = dispatch("hsw-gt2", kernel, next(sizes), (16, 8), driver="1.3.2")
        return run.verdict, run.work_items.executed

    work()
    return work


def output_of(*command: str) -> str:
    environment = os.environ | {"POCL_MAX_PTHREAD_COUNT": "2"}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def against_real_runs() -> Iterator[Row]:
    work = dispatching((1920 + 16 * n, 1080) for n in itertools.count())
    peers = {"PoCL": [*MARK, "Portable", "51"]}
    if shutil.which("oclgrind"):
        peers["Oclgrind"] = ["oclgrind", *MARK, "Oclgrind", "1"]
    for name, command in peers.items():
        try:
            peer = float(output_of(*command))
        except subprocess.CalledProcessError:
            yield f"dispatch 1920x1080 / {name}", "", "did not run", "", "", ""
            continue
        (ours,) = seconds_each(work, calls=1000)
        target = ("25 times faster", "met" if peer / ours >= 25 else "MISSED") if name == "PoCL" else ("", "")
        yield f"dispatch 1920x1080 / {name}", duration(ours), duration(peer), f"1/{peer / ours:,.0f}", *target


def against_small_launches() -> Iterator[Row]:
    large = dispatching(itertools.cycle([(2**n, 2 ** (30 - n)) for n in range(4, 28)]))
    small = dispatching(itertools.cycle([(2**n, 2 ** (10 - n)) for n in range(4, 8)]))
    ours, peer = seconds_each(large, small, calls=1000)
    yield at_most("dispatch 2^30 / 2^10 items, time", ours, peer, 1.5)
    yield at_most("dispatch 2^30 / 2^10 items, memory", peak_bytes(large), peak_bytes(small), 1.5, in_bytes)


def against_bare_python() -> Iterator[Row]:
    def empty(device: str, simd: int, uses_slm: bool) -> None:
        pass

    timers = [timeit.Timer("f('hsw-gt2', 8, True)", globals={"f": f}) for f in (max_wg_size, empty)]
    ours, peer = seconds_each(*(partial(timer.timeit, 100_000) for timer in timers))
    yield at_most("max_wg_size / empty function", ours / 100_000, peer / 100_000, 20)
    # pip compiled the peers when it installed them; an editable checkout may have no bytecode yet.
    for package in (gensim, device_tables):
        compileall.compile_dir(package.__path__[0], quiet=1)
    imports = partial(output_of, sys.executable, "-c", "import attrs, tabulate")
    ours, peer = seconds_each(partial(output_of, GENSIM, "table"), imports, rounds=41)
    yield at_most("gensim table / importing attrs, tabulate", ours, peer, 1.6)


def within(work: str, action: Work, most_seconds: float) -> Row:
    start = time.perf_counter()
    action()
    taken = time.perf_counter() - start
    return work, duration(taken), "", "", f"{most_seconds} s", "met" if taken <= most_seconds else "MISSED"


def long_runs(everything: bool) -> Iterator[Row]:
    yield within("suggest --pad 21x19x23, all devices", partial(suggest, (21, 19, 23), pad=True), 1)
    yield within("verify", partial(subprocess.run, [GENSIM, "verify"], capture_output=True, check=True), 20)
    if everything:
        command = [GENSIM, "verify", "--driver", "all"]
        yield within("verify --driver all", partial(subprocess.run, command, capture_output=True), 300)


def streaming(log: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        packed = log.read_bytes() if log.suffix == ".gz" else gzip.compress(log.read_bytes())
        longer, shorter = Path(folder, "ten"), Path(folder, "one")
        longer.write_bytes(packed * 10)
        shorter.write_bytes(packed)
        ten, one = (partial(lambda path: check(read_launches(path)), path) for path in (longer, shorter))
        ours, peer = seconds_each(ten, one, rounds=3)
        yield at_most("check 10 logs / 1 log, time", ours, peer, 11)
        yield at_most("check 10 logs / 1 log, memory", peak_bytes(ten), peak_bytes(one), 1.5, in_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out verify --driver all")
    parser.add_argument("--log", type=Path, help="an Intercept Layer log, to check once and ten times over")
    args = parser.parse_args()
    rows = [*against_real_runs(), *against_small_launches(), *against_bare_python(), *long_runs(not args.quick)]
    rows += streaming(args.log) if args.log else []
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print(tabulate(rows, ["work / beside", "gensim", "beside", "ratio", "target", ""], "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
