import os
import subprocess
import sys

import pytest

READER = """
import subprocess, sys
from gensim.tools.run.standard_input import repeated_input
with repeated_input(3) as for_one_run:
    for command in sys.argv[1:]:
        with for_one_run() as stdin:
            subprocess.run(command, shell=True, stdin=stdin)
"""
JOBS = b"job\n" * 100_000


def printed(*commands, **stdin):
    words = [sys.executable, "-c", READER, *commands]
    return subprocess.run(words, capture_output=True, timeout=60, **stdin).stdout.split()


@pytest.mark.parametrize("kind", ["pipe", "file"])
def test_each_run_reads_the_same_however_much_the_others_read(write, kind):
    with write(b"skipped\n" + JOBS).open("rb", buffering=0) as file:
        file.read(8)
        stdin = {"input": JOBS} if kind == "pipe" else {"stdin": file}
        assert printed("head -1", "wc -l", "wc -l", **stdin) == [b"job", b"100000", b"100000"]


def test_an_input_that_never_ends_holds_nothing_up():
    reading, writing = os.pipe()
    os.write(writing, b"job\n")
    assert printed("head -1", "true", "head -1", stdin=reading) == [b"job", b"job"]
    os.close(reading)
    os.close(writing)
