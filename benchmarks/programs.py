"""What `gensim run` costs a program."""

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

from measuring import GENSIM, Row, beside, in_bytes, output_of, peak_bytes, seconds_each

import gensim

RUN = (GENSIM, "run", "--device", "HD 4600", "--")
REPEATS = {"launch": "launch", "set": "launch after clSetKernelArg", "transfer": "read and write"}


def against_plain_programs() -> Iterator[Row]:
    # A program that launches nothing is no pass.
    nothing, table = partial(output_of, *RUN, "true", status=2), partial(output_of, GENSIM, "table")
    yield beside("run -- true / gensim table", *seconds_each(nothing, table, rounds=21))
    with tempfile.TemporaryDirectory() as folder:
        yield from repeated_launches(compiled("repeat_launch", folder))
        yield frames(compiled("per_frame", folder))
        yield idle_watching()
        yield from uneven_sizes(compiled("uneven_sizes", folder), folder)


def compiled(name: str, folder: str) -> str:
    subprocess.run(
        ["cc", "-O2", Path(__file__).with_name(f"{name}.c"), "-o", name, "-lOpenCL"],
        check=True,
        cwd=folder,
    )
    return f"{folder}/{name}"


def repeated_launches(program: str) -> Iterator[Row]:
    under_gensim, plain = partial(output_of, *RUN, program), partial(output_of, program)
    under_gensim("1")  # This fills the caches: the layer, and both compilers'.
    times = seconds_each(partial(under_gensim, "200000"), partial(plain, "200000"))
    yield beside("run, 200,000 launches / the plain program", *times)
    for mode, work in REPEATS.items():
        rounds = [
            [float(each("200000", mode).split()[1]) / 200_000 for each in (under_gensim, plain)]
            for _ in range(21)
        ]
        yield beside(
            f"run, one more {work} / the plain program", *map(median, zip(*rounds, strict=True))
        )
    if shutil.which("oclgrind"):
        times = seconds_each(
            partial(under_gensim, "200000"),
            partial(output_of, "oclgrind", program, "200000"),
            rounds=1,
        )
        yield beside("run, 200,000 launches / Oclgrind", *times)
    many, few = (1024 * int(under_gensim(count).split()[0]) for count in ("200000", "2000"))
    yield beside("run, 200,000 / 2,000 launches, the program's memory", many, few, show=in_bytes)
    many, few = (
        peak_bytes(partial(gensim.run, [program, n], "HD 4600", stdout_to_stderr=True))
        for n in ("200000", "2000")
    )
    yield beside("run, 200,000 / 2,000 launches, gensim's memory", many, few, show=in_bytes)
    many, few = (
        peak_bytes(partial(gensim.run, [program, n, "build"], "HD 4600", stdout_to_stderr=True))
        for n in ("1000", "100")
    )
    yield beside("run, 1,000 / 100 builds of 200 KB, gensim's memory", many, few, show=in_bytes)


def frames(program: str) -> Row:
    under_gensim, plain = partial(output_of, *RUN, program), partial(output_of, program)
    rounds = [
        [float(each("5000").split()[1]) / 5000 for each in (under_gensim, plain)] for _ in range(11)
    ]
    times = map(median, zip(*rounds, strict=True))
    return beside("run, a frame with a new buffer / the plain program", *times)


def idle_watching() -> Row:
    def processor_seconds(sleep: str) -> float:
        began = time.process_time()
        gensim.run(["sleep", sleep], "HD 4600")
        return time.process_time() - began

    more = processor_seconds("6") - processor_seconds("1")
    return beside("run, watching an idle program / the time that passes", more, 5)


def uneven_sizes(program: str, folder: str) -> Iterator[Row]:
    """On Skylake, where they run as they should, so that the program can check its result."""

    def run(count: str, is_cached: bool) -> None:
        with patch.dict(
            os.environ, POCL_CACHE_DIR=folder if is_cached else tempfile.mkdtemp(dir=folder)
        ):
            output_of(GENSIM, "run", "--device", "HD 520", "--", program, count)

    run("50", is_cached=True)
    for label, is_cached in {"": True, ", PoCL's cache empty": False}.items():
        times = seconds_each(partial(run, "50", is_cached), partial(run, "1", is_cached), rounds=5)
        yield beside(f"run, 50 uneven sizes / one{label}", *times)
