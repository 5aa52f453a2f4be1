"""Measures gensim beside its peers in one run, and prints the ratios. docs/performance.md has the
method.
"""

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
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

from measuring import (
    GENSIM,
    Row,
    Work,
    beside,
    duration,
    in_bytes,
    output_of,
    peak_bytes,
    seconds_each,
)
from page import against_bare_pyodide
from programs import against_plain_programs
from tabulate import tabulate

import device_tables
import gensim
from gensim import Kernel, Launch, check, dispatch, explain, max_wg_size, read_launches, suggest
from gensim.output.pictures.svg import svg_of
from gensim.tools.dispatch.picture import launch_sheet

MARK = [sys.executable, str(Path(__file__).with_name("mark_items.py"))]


def dispatching(sizes: Iterator[tuple[int, int]]) -> Work:
    kernel = Kernel()

    def work() -> object:
        run = dispatch("hsw-gt2", kernel, next(sizes), (16, 8), driver="1.3.2")
        return run.verdict, run.work_items.executed

    work()
    return work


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
    yield beside(
        "dispatch 2^30 / 2^10 items, memory", peak_bytes(large), peak_bytes(small), show=in_bytes
    )
    runs = [dispatch("ivb-gt2", Kernel(8), 2**n, 1024, driver="0.9") for n in (30, 15)]
    drawings = [partial(lambda run: svg_of(launch_sheet(run)), run) for run in runs]
    yield beside("drawing 2^30 / 2^15 items", *seconds_each(*drawings, calls=20))


def check_against_dispatch() -> Iterator[Row]:
    """Each launch is distinct, and has the local size of the dispatch beside it, or one that is new
    each time.
    """
    shapes = [(x, y) for x in range(1, 23) for y in range(1, 23)]
    one_dispatch = dispatching((1920 + 16 * n, 1080) for n in itertools.count())
    for label, launches in {
        "one local size": [Launch((1920 + 16 * n, 1080), (16, 8)) for n in range(len(shapes))],
        "484 local sizes": [Launch((30 * x, 40 * y), (x, y)) for x, y in shapes],
    }.items():
        many = seconds_each(
            partial(check, launches), lambda: [one_dispatch() for _ in shapes], rounds=5
        )
        yield beside(
            f"check on all GPUs, {label} / dispatch", *(seconds / len(shapes) for seconds in many)
        )


def against_bare_python() -> Iterator[Row]:
    def empty(device: str, simd: int, uses_slm: bool) -> None:
        pass

    timers = [timeit.Timer("f('HD 4600', 8, True)", globals={"f": f}) for f in (max_wg_size, empty)]
    ours, peer = seconds_each(*(partial(timer.timeit, 100_000) for timer in timers))
    yield beside("max_wg_size by name / empty function", ours / 100_000, peer / 100_000)
    imports = partial(output_of, sys.executable, "-c", "import attrs, tabulate")
    yield beside(
        "gensim table / importing attrs, tabulate",
        *seconds_each(partial(output_of, GENSIM, "table"), imports, rounds=21),
    )


def cached_against_first_compile(folder: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache):
        survey = partial(
            output_of, GENSIM, "kernels", "--device", "HD 4600", *map(str, folder.glob("*.cl"))
        )
        first, again = seconds_each(survey, survey, rounds=1)
    yield beside("kernels, cached / first compile", again, first)


def alone(work: str, action: Work) -> Row:
    return work, duration(*seconds_each(action, rounds=1)), "", ""


def long_runs(everything: bool) -> Iterator[Row]:
    yield alone("suggest --pad 21x19x23, all GPUs", partial(suggest, (21, 19, 23), pad=True))
    yield alone("verify", partial(output_of, GENSIM, "verify"))
    if everything:
        yield alone(
            "verify --driver all",
            partial(subprocess.run, [GENSIM, "verify", "--driver", "all"], capture_output=True),
        )


def streaming(log: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        packed = log.read_bytes() if log.suffix == ".gz" else gzip.compress(log.read_bytes())
        longer, shorter = Path(folder, "ten"), Path(folder, "one")
        longer.write_bytes(packed * 10)
        shorter.write_bytes(packed)
        ten, one = (
            partial(lambda path: check(read_launches(path)), path) for path in (longer, shorter)
        )
        yield beside("check 10 logs / 1 log, time", *seconds_each(ten, one, rounds=3))
        yield beside(
            "check 10 logs / 1 log, memory", peak_bytes(ten), peak_bytes(one), show=in_bytes
        )

        whole, pasted = Path(folder, "whole.log"), Path(folder, "pasted.log")
        whole.write_bytes(gzip.decompress(packed))
        pasted.write_bytes(b"HD 4600, beignet 1.3\n" + whole.read_bytes()[:9_000_000])
        commands = [GENSIM, "explain", str(pasted)], [GENSIM, "check", str(whole)]
        works = [partial(subprocess.run, command, capture_output=True) for command in commands]
        yield beside("explain 9 MB of the log / check all of it", *seconds_each(*works, rounds=5))


def explaining_launches() -> Iterator[Row]:
    line = (
        "OpenCL error (-54) during call: clEnqueueNDRangeKernel('k', dims=2, "
        "globalsize={}x480x1, localsize=32x32x1)"
    )
    widths = itertools.count(
        640
    )  # Each is new, so that no round finds another's results in a cache.

    def work(count: int, machine: str = "HD 4600, beignet 1.3") -> object:
        return explain(
            "\n".join([machine, *map(line.format, itertools.islice(widths, count))])
        ).to_dict()

    works = partial(work, 1000), partial(work, 100)
    yield beside("explain 1,000 / 100 distinct launches", *seconds_each(*works, rounds=3))
    works = partial(work, 100, ""), partial(work, 1, "")
    yield beside("explain with no GPU, 100 distinct launches / one", *seconds_each(*works))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out verify --driver all")
    parser.add_argument(
        "--log", type=Path, help="an Intercept Layer log, to check once and ten times over"
    )
    parser.add_argument("--kernels", type=Path, help="a folder of .cl files, to compile twice")
    args = parser.parse_args()
    # pip compiled the peers when it installed them; an editable checkout may have no bytecode yet.
    for package in (gensim, device_tables):
        compileall.compile_dir(package.__path__[0], quiet=1)
    rows = [
        *against_real_runs(),
        *against_small_launches(),
        *check_against_dispatch(),
        *against_bare_python(),
    ]
    rows += [
        *against_plain_programs(),
        *against_bare_pyodide(),
        *explaining_launches(),
        *long_runs(not args.quick),
    ]
    rows += cached_against_first_compile(args.kernels) if args.kernels else []
    rows += streaming(args.log) if args.log else []
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print(
        tabulate(
            rows, ["work / beside", "gensim", "beside", "ratio"], "pipe", disable_numparse=True
        )
    )


if __name__ == "__main__":
    main()
