"""The same calls go to Debian's driver and to `gensim run`.

What the driver refuses, `run` refuses alike.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import given, settings

from gensim.driver.opencl import QUERY_NAMES
from gensim.tools.run import hosts_part
from gensim.tools.run.session.queries import is_limit
from tests.real_driver import questions

CALLER = [sys.executable, str(Path(__file__).with_name("caller.py"))]
# With the memory that each GPU can address, in GiB.
GPUS = [("0x0166", 2), ("0x0412", 2), ("0x1616", 4), ("0x1912", 4)]


@pytest.fixture(params=GPUS, ids=["gen7", "gen7.5", "gen8", "gen9"])
def ask_both(request, real_driver):
    pci_id, aperture = request.param
    theirs = (
        CALLER,
        os.environ | real_driver.variables(pci_id) | {"STAND_IN_APERTURE_GIB": str(aperture)},
    )
    ours = (
        [
            sys.executable,
            "-m",
            "gensim",
            "run",
            "--device",
            pci_id,
            "--driver",
            "debian",
            "--",
            *CALLER,
        ],
        os.environ,
    )
    with ExitStack() as stack:
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
            "text": True,
        }
        children = [
            stack.enter_context(subprocess.Popen(words, env=env, **pipes))
            for words, env in (theirs, ours)
        ]

        def ask(call):
            for child in children:
                print(json.dumps(call), file=child.stdin, flush=True)
            return [json.loads(child.stdout.readline()) for child in children]

        yield ask


def is_declared(call, theirs, ours):
    """Whether a difference in a call that the driver accepts is one that gensim names."""
    if call[0].endswith("Info"):
        name = QUERY_NAMES[call[-4]]
        if name.endswith("_EXTENSIONS"):
            return set(bytes.fromhex(ours[1])[:-1].split()) <= set(
                bytes.fromhex(theirs[1])[:-1].split()
            )
        numbers = [int.from_bytes(bytes.fromhex(answer), "little") for _, answer in (ours, theirs)]
        return name.startswith(hosts_part.QUERIES) or (
            is_limit(name) and 0 < numbers[0] < numbers[1]
        )
    return call[0] in hosts_part.OPTIONAL_FUNCTIONS and isinstance(ours[0], int)


def is_fault(call, theirs, ours):
    return theirs != ours and (theirs[0] != 0 or not is_declared(call, theirs, ours))


def test_the_fixed_calls(ask_both, record_property):
    answers = [(call, *ask_both(call)) for call in questions.FIXED]
    record_property("refused", sum(theirs[0] != 0 for _, theirs, _ in answers))
    record_property("declared", sum(theirs != ours for _, theirs, ours in answers))
    assert [answer for answer in answers if is_fault(*answer)] == []


@pytest.mark.parametrize(
    ("calls", "statuses"),
    [
        (questions.arguments, {0, -38, -41, -49, -50, -51}),
        (questions.images(), {0, -10, -37, -39, -40, -65}),
    ],
    ids=["arguments", "images"],
)
def test_drawn_calls(ask_both, calls, statuses):
    seen = set()

    @settings(max_examples=1000)
    @given(calls)
    def agree(call):
        theirs, ours = ask_both(call)
        seen.add(theirs[0])
        assert not is_fault(call, theirs, ours)

    agree()
    assert statuses <= seen
