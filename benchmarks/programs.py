"""Measures the time and memory that `gensim run` adds to a program."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from measuring import (
    GENSIM,
    Row,
    comparison_row,
    format_bytes,
    median_seconds,
    output_of,
    peak_bytes,
)

import gensim

RUN = (GENSIM, "run", "--device", "HD 4600", "--")
MODE_LABELS = {
    "launch": "launch",
    "set": "launch after clSetKernelArg",
    "transfer": "read and write",
}


def against_plain_programs() -> Iterator[Row]:
    # `gensim run` exits with status 2 if the program launches no kernel.
    empty_run, table = (
        partial(output_of, *RUN, "true", status=2),
        partial(output_of, GENSIM, "table"),
    )
    yield comparison_row("run -- true / gensim table", *median_seconds(empty_run, table, rounds=21))
    with tempfile.TemporaryDirectory() as folder:
        yield from repeated_launches(compile_program("repeat_launch", folder))
        yield per_frame_cost(compile_program("per_frame", folder))
        yield idle_cost()
        yield from uneven_sizes(compile_program("uneven_sizes", folder), folder)


def compile_program(name: str, folder: str) -> str:
    subprocess.run(
        ["cc", "-O2", Path(__file__).with_name(f"{name}.c"), "-o", name, "-lOpenCL"],
        check=True,
        cwd=folder,
    )
    return f"{folder}/{name}"


def repeated_launches(program: str) -> Iterator[Row]:
    under_gensim, plain = partial(output_of, *RUN, program), partial(output_of, program)
    under_gensim("1")  # Warm the caches of the layer and of both compilers.
    times = median_seconds(partial(under_gensim, "200000"), partial(plain, "200000"))
    yield comparison_row("run, 200,000 launches / the plain program", *times)
    for mode, work in MODE_LABELS.items():
        rounds = [
            [float(runner("200000", mode).split()[1]) / 200_000 for runner in (under_gensim, plain)]
            for _ in range(21)
        ]
        yield comparison_row(
            f"run, one more {work} / the plain program", *map(median, zip(*rounds, strict=True))
        )
    if shutil.which("oclgrind"):
        times = median_seconds(
            partial(under_gensim, "200000"),
            partial(output_of, "oclgrind", program, "200000"),
            rounds=1,
        )
        yield comparison_row("run, 200,000 launches / Oclgrind", *times)
    many, few = (1024 * int(under_gensim(count).split()[0]) for count in ("200000", "2000"))
    yield comparison_row(
        "run, 200,000 / 2,000 launches, the program's memory", many, few, show=format_bytes
    )
    many, few = (
        peak_bytes(partial(gensim.run, [program, n], "HD 4600", stdout_to_stderr=True))
        for n in ("200000", "2000")
    )
    yield comparison_row(
        "run, 200,000 / 2,000 launches, gensim's memory", many, few, show=format_bytes
    )
    many, few = (
        peak_bytes(partial(gensim.run, [program, n, "build"], "HD 4600", stdout_to_stderr=True))
        for n in ("1000", "100")
    )
    yield comparison_row(
        "run, 1,000 / 100 builds of 200 KB, gensim's memory", many, few, show=format_bytes
    )


def per_frame_cost(program: str) -> Row:
    under_gensim, plain = partial(output_of, *RUN, program), partial(output_of, program)
    rounds = [
        [float(runner("5000").split()[1]) / 5000 for runner in (under_gensim, plain)]
        for _ in range(11)
    ]
    times = map(median, zip(*rounds, strict=True))
    return comparison_row("run, a frame with a new buffer / the plain program", *times)


def idle_cost() -> Row:
    def processor_seconds(sleep: str) -> float:
        began = time.process_time()
        gensim.run(["sleep", sleep], "HD 4600")
        return time.process_time() - began

    extra_seconds = processor_seconds("6") - processor_seconds("1")
    return comparison_row("run, watching an idle program / the time that passes", extra_seconds, 5)


def uneven_sizes(program: str, folder: str) -> Iterator[Row]:
    """Measures global sizes that the local size does not divide.

    The GPU is a Skylake, where such launches run correctly, so the program can check its result.
    """

    def run(count: str, is_cached: bool) -> None:
        with patch.dict(
            os.environ, POCL_CACHE_DIR=folder if is_cached else tempfile.mkdtemp(dir=folder)
        ):
            # The launches only increment counters, so their order does not matter.
            flags = "--device", "HD 520", "--allow", "reordered"
            output_of(GENSIM, "run", *flags, "--", program, count)

    run("50", is_cached=True)
    for label, is_cached in {"": True, ", PoCL's cache empty": False}.items():
        times = median_seconds(
            partial(run, "50", is_cached), partial(run, "1", is_cached), rounds=5
        )
        yield comparison_row(f"run, 50 uneven sizes / one{label}", *times)
