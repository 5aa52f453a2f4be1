"""Tests that `gensim run` replays the same standard input for the run on each GPU."""

import os
import resource
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

# Runs the shell commands in argv[2:] with replayed input, like the runs on several GPUs. Then runs
# the command in argv[1], which gets whatever is left of the real standard input.
READER = """
import subprocess, sys
from gensim.tools.run.standard_input import repeatable_input
with repeatable_input(3) as standard_input:
    for command in sys.argv[2:]:
        with standard_input.for_one_run() as stdin:
            subprocess.run(command, shell=True, stdin=stdin)
subprocess.run(sys.argv[1], shell=True)
"""
JOBS = b"job\n" * 100_000
RUN = [sys.executable, "-m", "gensim", "run", "--device", "HD 4600,HD 520", "--"]


def printed(*commands, afterwards="true", **stdin):
    arguments = [sys.executable, "-c", READER, afterwards, *commands]
    done = subprocess.run(arguments, capture_output=True, timeout=60, **stdin)
    return done.stdout.decode().split()


@pytest.fixture(params=["pipe", "file", "socket"])
def jobs(request, write):
    """Keyword arguments for subprocess.run that send JOBS through a pipe, a file or a socket."""
    if request.param == "pipe":
        yield {"input": JOBS}
    elif request.param == "file":
        with write(b"skipped\n" + JOBS).open("rb", buffering=0) as file:
            file.read(8)
            yield {"stdin": file}
    else:
        ours, theirs = socket.socketpair()
        with ours, ThreadPoolExecutor() as pool, theirs:
            pool.submit(lambda: (ours.sendall(JOBS), ours.shutdown(socket.SHUT_WR)))
            yield {"stdin": theirs}


def test_each_run_gets_the_same_input_however_much_the_other_runs_read(jobs):
    assert printed("head -1", "wc -l", "wc -l", **jobs) == ["job", "100000", "100000"]


@pytest.mark.parametrize("counts", [(0, 0), (1, 1), (5, 9000), (9000, 5), (4096, 4096)])
def test_only_the_input_that_a_run_reads_is_consumed(jobs, counts):
    commands = [f"dd bs=1 count={count} status=none | wc -c" for count in counts]
    left = len(JOBS) - max(counts)
    assert printed(*commands, afterwards="wc -c", **jobs) == [*map(str, counts), str(left)]


def test_a_program_that_enlarges_its_pipe_gets_all_the_input():
    enlarge = f"{sys.executable} -c 'import fcntl; fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 2**16)'"
    assert printed(f"{enlarge}; wc -l", "wc -l", input=JOBS) == ["100000", "100000"]


def test_an_input_that_is_never_closed_does_not_block_the_runs():
    reading, writing = os.pipe()
    os.write(writing, b"job\n")
    assert printed("head -1", "true", "head -1", stdin=reading) == ["job", "job"]
    os.close(reading)
    os.close(writing)


def test_gensim_leaves_unread_input_for_a_shell_loop(shell):
    loop = f"while read program; do {shlex.join(RUN)} $program || exit 1; done"
    programs = f"{shell([8], [8])}\n{shell([100], [16])}\n"
    assert subprocess.run(loop, shell=True, input=programs, text=True).returncode == 1


def test_gensim_exits_2_if_it_cannot_write_its_copy_of_the_input(shell):
    limit = 2**22
    done = subprocess.run(
        [*RUN, "sh", "-c", f"{shell([8], [8])}; wc -c"],
        input="x" * 2 * limit,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == 2
    assert str(2 * limit) in done.stdout.splitlines()
    assert "could not copy standard input" in done.stdout
    assert "before it ran the program on skl-gt2" in done.stdout


def test_a_single_large_read_returns_all_the_available_input():
    reading, writing = os.pipe()
    os.write(writing, bytes(60_000))
    one_read = "dd bs=60000 count=1 status=none | wc -c"
    assert printed(one_read, one_read, stdin=reading) == ["60000", "60000"]
    os.close(reading)
    os.close(writing)
