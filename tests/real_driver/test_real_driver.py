"""Compares gensim with Debian's Beignet, which runs here without a GPU."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim import compile_kernels, dispatch, find_device
from gensim.driver import cl_curbe_fill
from tests.recorded import KERNELS_CL

pytestmark = pytest.mark.usefixtures("pocl")

# Each entry is a PCI id, and the numbers of EUs and subslices that Linux reports, if any.
MACHINES = [
    ("0x0152", None, None),
    ("0x0f31", None, None),
    ("0x0416", None, None),
    ("0x1616", 23, 3),
    ("0x22b0", 12, 2),
    ("0x1916", None, None),
    ("0x5a85", None, None),
    ("0x9b41", None, None),
]
extents = (
    st.sampled_from([1, 7, 16, 64, 100, 1080, 4096])
    | st.integers(1, 5000)
    | st.integers(2**31, 2**34)
)
sides = (
    st.sampled_from([1, 2, 8, 16, 256, 257, 288, 448, 512])
    | st.integers(1, 24)
    | st.integers(1, 600)
)
local_bytes = st.sampled_from([4, 1000, 32768, 65400, 65536, 70000])


@pytest.fixture
def launcher(real_driver):
    children = []

    def start(machine):
        command = [sys.executable, Path(__file__).with_name("launcher.py"), KERNELS_CL]
        environment = os.environ | real_driver.variables(*machine)
        pipe = subprocess.PIPE
        children.append(
            child := subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)
        )
        assert child.stdout.readline() == "ready\n"
        real_driver.take_walkers()

        def launch(*request):
            print(json.dumps(request), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline() or "null") or child.wait()

        return launch

    yield start
    for child in children:
        child.communicate()


@pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine[0])
def test_random_launches_of_compiled_kernels_match_the_real_driver(real_driver, launcher, machine):
    launch, device = launcher(machine), find_device(*machine)
    kernels, error_codes = compile_kernels(KERNELS_CL, device), set()

    @settings(max_examples=300)
    @given(
        st.sampled_from(sorted(kernels))
        | st.sampled_from(["mixed_locals", "one_local", "unused_local"]),
        st.integers(1, 3),
        st.data(),
    )
    def compare_launch(name, rank, data):
        def sizes(elements, count=rank):
            return st.lists(elements, min_size=count, max_size=count)

        extent, local = (
            data.draw(sizes(extents)),
            data.draw(st.none() | sizes(sides) | sizes(st.integers(1, 16))),
        )
        offset = data.draw(st.none() | sizes(st.integers(0, 99)))
        local_args = data.draw(sizes(local_bytes, len(kernels[name].local_args)))
        kernel = cl_curbe_fill(kernels[name], local_args)
        simulated = dispatch(device, kernel, extent, local, offset=offset, driver="debian")
        real = launch(name, local_args, extent, local, offset)
        assert real == [simulated.status, simulated.kernel_wg_size, simulated.preferred_multiple]
        assert real_driver.take_walkers() == [
            batch.to_dict()["walker"] for batch in simulated.batches
        ]
        error_codes.add(simulated.status)

    compare_launch()
    assert error_codes == {0, 1, -5, -54}


def test_a_zero_local_size_crashes_the_real_driver(launcher):
    assert launcher(MACHINES[2])("row", [], [8], [0], None) == -signal.SIGFPE


@pytest.fixture
def on_haswell(real_driver, monkeypatch):
    for name, value in real_driver.variables("0x0416").items():
        monkeypatch.setenv(name, value)


@pytest.mark.usefixtures("on_haswell")
def test_crosscheck_without_a_gpu_reports_that_nothing_ran(gensim, tmp_path):
    text = gensim("crosscheck --time --save", tmp_path / "seen.json")
    assert text.status == 1
    assert "hsw-gt2 under Beignet" in text.out
    assert ": nothing ran." in text.out
    assert text.out.count("DISAGREES") == 1
    assert "speed" not in text.out
    (entry,) = gensim("crosscheck --format json --replay", tmp_path / "seen.json").json
    assert [row["topic"] for row in entry["comparisons"] if not row["agrees"]] == ["execution"]
    assert {"returns 0", "returns 1", "terminated: sigfpe"} <= {
        row["observed"] for row in entry["comparisons"]
    }


@pytest.mark.usefixtures("on_haswell")
def test_crosscheck_reports_a_failed_self_test(gensim, monkeypatch):
    monkeypatch.delenv("OCL_IGNORE_SELF_TEST")
    answer = gensim("crosscheck")
    assert answer.status == 2
    assert "self-test failed" in answer.err
    assert "OCL_IGNORE_SELF_TEST=1" in answer.err


@pytest.mark.parametrize("flags", [[], ["--raw"], ["--json"]])
def test_crosscheck_reads_clinfo_output_mixed_with_self_test_messages(real_driver, gensim, flags):
    printed = real_driver.run(["stdbuf", "-o0", "clinfo", *flags], "0x3e92").stdout
    assert "self-test" in printed
    (entry,) = gensim("crosscheck --format json --clinfo -", stdin=printed.encode()).json
    assert entry["device"] == "cfl-gt2"
    assert entry["drivers"] == ["1.3.2-8"]
    assert entry["agrees"]


def test_a_high_priority_launch_overtakes_queued_low_priority_launches(real_driver):
    script = Path(__file__).with_name("overtaking.py")
    done = real_driver.run([sys.executable, script], "0x0416")
    assert done.returncode == 0, done.stderr
    assert "out of order: True" in done.stdout, done.stderr
    # The walker's fifth dword is the number of work-groups, which identifies the launch.
    groups = [int(walker.split()[4], 16) for walker in real_driver.take_walkers()]
    assert [count for count in groups if count > 100] == [101, 999, *range(102, 121)]
