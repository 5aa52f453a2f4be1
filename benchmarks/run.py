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
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from tabulate import tabulate

import device_tables
import gensim
from gensim import Kernel, Launch, check, dispatch, max_wg_size, read_launches, suggest

Work = Callable[[], object]
Row = tuple[str, str, str, str]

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


def beside(work: str, *figures: float, show: Callable[[float], str] = duration) -> Row:
    ours, peer = figures
    ratio = ours / peer
    return work, show(ours), show(peer), f"{ratio:.2f}" if ratio > 0.1 else f"1/{1 / ratio:,.0f}"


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
        peer = float(output_of(*command))
        yield beside(f"dispatch 1920x1080 / {name}", *seconds_each(work, calls=1000), peer)


def against_small_launches() -> Iterator[Row]:
    large = dispatching(itertools.cycle([(2**n, 2 ** (30 - n)) for n in range(4, 28)]))
    small = dispatching(itertools.cycle([(2**n, 2 ** (10 - n)) for n in range(4, 8)]))
    yield beside("dispatch 2^30 / 2^10 items, time", *seconds_each(large, small, calls=1000))
    yield beside("dispatch 2^30 / 2^10 items, memory", peak_bytes(large), peak_bytes(small), show=in_bytes)


def check_against_dispatch() -> Iterator[Row]:
    """Each launch is distinct, and has the local size of the dispatch beside it, or one that is new each time."""
    shapes = [(x, y) for x in range(1, 23) for y in range(1, 23)]
    one_dispatch = dispatching((1920 + 16 * n, 1080) for n in itertools.count())
    for label, launches in {
        "one local size": [Launch((1920 + 16 * n, 1080), (16, 8)) for n in range(len(shapes))],
        "484 local sizes": [Launch((30 * x, 40 * y), (x, y)) for x, y in shapes],
    }.items():
        many = seconds_each(partial(check, launches), lambda: [one_dispatch() for _ in shapes], rounds=5)
        yield beside(f"check on all GPUs, {label} / dispatch", *(seconds / len(shapes) for seconds in many))


def against_bare_python() -> Iterator[Row]:
    def empty(device: str, simd: int, uses_slm: bool) -> None:
        pass

    timers = [timeit.Timer("f('hsw-gt2', 8, True)", globals={"f": f}) for f in (max_wg_size, empty)]
    ours, peer = seconds_each(*(partial(timer.timeit, 100_000) for timer in timers))
    yield beside("max_wg_size / empty function", ours / 100_000, peer / 100_000)
    imports = partial(output_of, sys.executable, "-c", "import attrs, tabulate")
    yield beside(
        "gensim table / importing attrs, tabulate",
        *seconds_each(partial(output_of, GENSIM, "table"), imports, rounds=21),
    )


def run_against_plain() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/repeat_launch"
        subprocess.run(
            ["cc", "-O2", Path(__file__).with_name("repeat_launch.c"), "-o", program, "-lOpenCL"], check=True
        )
        under_gensim = partial(output_of, GENSIM, "run", "--device", "HD 4600", "--", program)
        under_gensim("1")  # This fills the caches: the layer, and both compilers'.
        ours, plain = seconds_each(partial(under_gensim, "200000"), partial(output_of, program, "200000"))
        yield beside("run, 200,000 launches / the plain program", ours, plain)
        if shutil.which("oclgrind"):
            (peer,) = seconds_each(partial(output_of, "oclgrind", program, "200000"), rounds=1)
            yield beside("run, 200,000 launches / Oclgrind", ours, peer)
        many, few = (1024 * int(under_gensim(count).split()[0]) for count in ("200000", "2000"))
        yield beside("run, 200,000 / 2,000 launches, the program's memory", many, few, show=in_bytes)
        many, few = (
            peak_bytes(partial(gensim.run, [program, n], "HD 4600", stdout_to_stderr=True)) for n in ("200000", "2000")
        )
        yield beside("run, 200,000 / 2,000 launches, gensim's memory", many, few, show=in_bytes)


def cached_against_first_compile(folder: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache):
        survey = partial(output_of, GENSIM, "kernels", "--device", "HD 4600", *map(str, folder.glob("*.cl")))
        first, again = seconds_each(survey, survey, rounds=1)
    yield beside("kernels, cached / first compile", again, first)


def alone(work: str, action: Work) -> Row:
    return work, duration(*seconds_each(action, rounds=1)), "", ""


def long_runs(everything: bool) -> Iterator[Row]:
    yield alone("suggest --pad 21x19x23, all GPUs", partial(suggest, (21, 19, 23), pad=True))
    yield alone("verify", partial(output_of, GENSIM, "verify"))
    if everything:
        yield alone(
            "verify --driver all", partial(subprocess.run, [GENSIM, "verify", "--driver", "all"], capture_output=True)
        )


def streaming(log: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        packed = log.read_bytes() if log.suffix == ".gz" else gzip.compress(log.read_bytes())
        longer, shorter = Path(folder, "ten"), Path(folder, "one")
        longer.write_bytes(packed * 10)
        shorter.write_bytes(packed)
        ten, one = (partial(lambda path: check(read_launches(path)), path) for path in (longer, shorter))
        yield beside("check 10 logs / 1 log, time", *seconds_each(ten, one, rounds=3))
        yield beside("check 10 logs / 1 log, memory", peak_bytes(ten), peak_bytes(one), show=in_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out verify --driver all")
    parser.add_argument("--log", type=Path, help="an Intercept Layer log, to check once and ten times over")
    parser.add_argument("--kernels", type=Path, help="a folder of .cl files, to compile twice")
    args = parser.parse_args()
    # pip compiled the peers when it installed them; an editable checkout may have no bytecode yet.
    for package in (gensim, device_tables):
        compileall.compile_dir(package.__path__[0], quiet=1)
    rows = [*against_real_runs(), *against_small_launches(), *check_against_dispatch(), *against_bare_python()]
    rows += [*run_against_plain(), *long_runs(not args.quick)]
    rows += cached_against_first_compile(args.kernels) if args.kernels else []
    rows += streaming(args.log) if args.log else []
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print(tabulate(rows, ["work / beside", "gensim", "beside", "ratio"], "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
