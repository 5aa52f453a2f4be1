"""Measures gensim and comparable workloads in one run, and prints the ratios.

docs/performance.md describes the method.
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
    Workload,
    comparison_row,
    format_bytes,
    format_duration,
    median_seconds,
    output_of,
    peak_bytes,
)
from page import against_bare_pyodide
from programs import against_plain_programs
from races import detector_rows
from tabulate import tabulate

import device_tables
import gensim
from gensim import Kernel, Launch, check, dispatch, explain, max_wg_size, read_launches, suggest
from gensim.output.pictures.svg import render_svg
from gensim.tools.dispatch.picture import launch_picture

MARK_ITEMS = [sys.executable, str(Path(__file__).with_name("mark_items.py"))]


def dispatch_workload(sizes: Iterator[tuple[int, int]]) -> Workload:
    kernel = Kernel()

    def work() -> object:
        run = dispatch("hsw-gt2", kernel, next(sizes), (16, 8), driver="1.3.2")
        return run.verdict, run.work_items.executed

    work()
    return work


def against_real_runs() -> Iterator[Row]:
    work = dispatch_workload((1920 + 16 * n, 1080) for n in itertools.count())
    commands = {"PoCL": [*MARK_ITEMS, "Portable", "51"]}
    if shutil.which("oclgrind"):
        commands["Oclgrind"] = ["oclgrind", *MARK_ITEMS, "Oclgrind", "1"]
    for name, command in commands.items():
        baseline = float(output_of(*command))
        yield comparison_row(
            f"dispatch 1920x1080 / {name}", *median_seconds(work, calls=1000), baseline
        )


def against_small_launches() -> Iterator[Row]:
    large = dispatch_workload(itertools.cycle([(2**n, 2 ** (30 - n)) for n in range(4, 28)]))
    small = dispatch_workload(itertools.cycle([(2**n, 2 ** (10 - n)) for n in range(4, 8)]))
    yield comparison_row(
        "dispatch 2^30 / 2^10 items, time", *median_seconds(large, small, calls=1000)
    )
    yield comparison_row(
        "dispatch 2^30 / 2^10 items, memory",
        peak_bytes(large),
        peak_bytes(small),
        show=format_bytes,
    )
    runs = [dispatch("ivb-gt2", Kernel(8), 2**n, 1024, driver="0.9") for n in (30, 15)]
    drawings = [partial(lambda run: render_svg(launch_picture(run)), run) for run in runs]
    yield comparison_row("drawing 2^30 / 2^15 items", *median_seconds(*drawings, calls=20))


def check_against_dispatch() -> Iterator[Row]:
    """Compares the time per launch of `check` on all GPUs with the time of one `dispatch`.

    All launches are distinct. They either share the local size that `dispatch` uses, or each have a
    different local size.
    """
    shapes = [(x, y) for x in range(1, 23) for y in range(1, 23)]
    one_dispatch = dispatch_workload((1920 + 16 * n, 1080) for n in itertools.count())
    for label, launches in {
        "one local size": [Launch((1920 + 16 * n, 1080), (16, 8)) for n in range(len(shapes))],
        "484 local sizes": [Launch((30 * x, 40 * y), (x, y)) for x, y in shapes],
    }.items():
        many = median_seconds(
            partial(check, launches), lambda: [one_dispatch() for _ in shapes], rounds=5
        )
        yield comparison_row(
            f"check on all GPUs, {label} / dispatch", *(seconds / len(shapes) for seconds in many)
        )


def against_bare_python() -> Iterator[Row]:
    def empty(device: str, simd: int, uses_slm: bool) -> None:
        pass

    timers = [timeit.Timer("f('HD 4600', 8, True)", globals={"f": f}) for f in (max_wg_size, empty)]
    measured, baseline = median_seconds(*(partial(timer.timeit, 100_000) for timer in timers))
    yield comparison_row(
        "max_wg_size by name / empty function", measured / 100_000, baseline / 100_000
    )
    imports = partial(output_of, sys.executable, "-c", "import attrs, tabulate")
    yield comparison_row(
        "gensim table / importing attrs, tabulate",
        *median_seconds(partial(output_of, GENSIM, "table"), imports, rounds=21),
    )


def cached_against_first_compile(folder: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache):
        compile_kernels = partial(
            output_of, GENSIM, "kernels", "--device", "HD 4600", *map(str, folder.glob("*.cl"))
        )
        first, cached = median_seconds(compile_kernels, compile_kernels, rounds=1)
    yield comparison_row("kernels, cached / first compile", cached, first)


def single_row(label: str, action: Workload) -> Row:
    return label, format_duration(*median_seconds(action, rounds=1)), "", ""


def long_runs(everything: bool) -> Iterator[Row]:
    yield single_row("suggest --pad 21x19x23, all GPUs", partial(suggest, (21, 19, 23), pad=True))
    yield single_row("verify", partial(output_of, GENSIM, "verify"))
    if everything:
        yield single_row(
            "verify --driver all",
            partial(subprocess.run, [GENSIM, "verify", "--driver", "all"], capture_output=True),
        )


def log_scaling(log: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        compressed = log.read_bytes() if log.suffix == ".gz" else gzip.compress(log.read_bytes())
        longer, shorter = Path(folder, "ten"), Path(folder, "one")
        longer.write_bytes(compressed * 10)
        shorter.write_bytes(compressed)
        ten, one = (
            partial(lambda path: check(read_launches(path)), path) for path in (longer, shorter)
        )
        yield comparison_row("check 10 logs / 1 log, time", *median_seconds(ten, one, rounds=3))
        yield comparison_row(
            "check 10 logs / 1 log, memory", peak_bytes(ten), peak_bytes(one), show=format_bytes
        )

        whole, pasted = Path(folder, "whole.log"), Path(folder, "pasted.log")
        whole.write_bytes(gzip.decompress(compressed))
        pasted.write_bytes(b"HD 4600, beignet 1.3\n" + whole.read_bytes()[:9_000_000])
        commands = [GENSIM, "explain", str(pasted)], [GENSIM, "check", str(whole)]
        workloads = [partial(subprocess.run, command, capture_output=True) for command in commands]
        yield comparison_row(
            "explain 9 MB of the log / check all of it", *median_seconds(*workloads, rounds=5)
        )


def explain_scaling() -> Iterator[Row]:
    line = (
        "OpenCL error (-54) during call: clEnqueueNDRangeKernel('k', dims=2, "
        "globalsize={}x480x1, localsize=32x32x1)"
    )
    # Every width is new, so that no round reuses results that an earlier round cached.
    widths = itertools.count(640)

    def work(count: int, machine: str = "HD 4600, beignet 1.3") -> object:
        return explain(
            "\n".join([machine, *map(line.format, itertools.islice(widths, count))])
        ).to_dict()

    workloads = partial(work, 1000), partial(work, 100)
    yield comparison_row(
        "explain 1,000 / 100 distinct launches", *median_seconds(*workloads, rounds=3)
    )
    workloads = partial(work, 100, ""), partial(work, 1, "")
    yield comparison_row(
        "explain with no GPU, 100 distinct launches / one", *median_seconds(*workloads)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="skip `verify --driver all`")
    parser.add_argument(
        "--log",
        type=Path,
        help="an Intercept Layer log; compares checking one copy with checking ten",
    )
    parser.add_argument(
        "--kernels",
        type=Path,
        help="a folder of .cl files; compares the first compilation with a cached one",
    )
    args = parser.parse_args()
    # pip compiled the other packages to bytecode, but an editable checkout may have none yet.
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
        *detector_rows(),
        *against_bare_pyodide(),
        *explain_scaling(),
        *long_runs(not args.quick),
    ]
    rows += cached_against_first_compile(args.kernels) if args.kernels else []
    rows += log_scaling(args.log) if args.log else []
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print(
        tabulate(
            rows, ["work / beside", "gensim", "beside", "ratio"], "pipe", disable_numparse=True
        )
    )


if __name__ == "__main__":
    main()
