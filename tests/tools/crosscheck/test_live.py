"""The live path on PoCL. Faults and Beignet's manners are acted by a sitecustomize in the child."""

import getpass
import json
import socket
import textwrap

import pytest

pytestmark = pytest.mark.usefixtures("pocl")

BEIGNET_1_2_ON_BAY_TRAIL = """
    shown = dict(name="Intel(R) HD Graphics Bay Trail-T", version="OpenCL 1.2 beignet 1.2",
        driver_version="1.2", max_compute_units=4, max_clock_frequency=1000,
        max_work_group_size=256,
        max_work_item_sizes=[256] * 3, local_mem_size=65536)
    for name, width in zip("char short int long float double half".split(), (16, 8, 4, 2, 4, 0, 0)):
        shown["preferred_vector_width_" + name] = width
    for name, value in shown.items():
        setattr(cl.Device, name, value)
    cl.Platform.version = "OpenCL 1.2 beignet 1.2"
    cl.Kernel.get_work_group_info = lambda _, what, device: (
        256 if what == cl.kernel_work_group_info.WORK_GROUP_SIZE
        else int(os.environ["OCL_SIMD_WIDTH"]))

    def refuse(status):
        raise type("Refusal", (cl.Error,), {"code": status})()

    def enqueue(queue, kernel, extent, local, offset):
        local = local or {1000: (50,), 97: (1,), 60: (60, 2), 12: (12, 10, 1)}[extent[0]]
        if any(n == 0 or g % n for g, n in zip(extent, local)):
            refuse(-54)
        if math.prod(local) > 256:
            refuse(1)
        return real(queue, kernel, extent, local, offset)
"""


@pytest.fixture
def in_the_child(write, monkeypatch):
    def install(code):
        head = "import math, os, time, pyopencl as cl\nreal = cl.enqueue_nd_range_kernel\n"
        path = write(
            f"{head}{textwrap.dedent(code)}\ncl.enqueue_nd_range_kernel = enqueue\n",
            "sitecustomize.py",
        )
        monkeypatch.setenv("PYTHONPATH", str(path.parent))

    return install


def disagreements(answer):
    return [row["observed"] for row in answer.json[0]["comparisons"] if not row["agrees"]]


def test_the_whole_path_and_its_replay(gensim, tmp_path):
    saved = tmp_path / "seen.json"
    live = gensim("crosscheck --platform pocl --time --save", saved)
    assert live.status == 0
    assert "is not Beignet: all 48 comparisons agree" in live.out
    assert gensim("crosscheck --replay", saved).out == live.out
    timing = json.loads(saved.read_text())["timing"]
    assert [size["local_size"] for size in timing["sizes"]][:3] == [1, 2, 3]
    assert all(size["event_seconds"] > 0 for size in timing["sizes"])
    assert not any(
        private in saved.read_text()
        for private in (f'"{getpass.getuser()}"', socket.gethostname(), str(tmp_path))
    )


def test_a_device_that_acts_as_beignet_agrees(gensim, in_the_child):
    in_the_child(BEIGNET_1_2_ON_BAY_TRAIL)
    answer = gensim("crosscheck --format json")
    (entry,) = answer.json
    assert disagreements(answer) == []
    assert answer.status == 0
    assert entry["device"] == "byt"
    assert entry["drivers"] == ["1.2.0", "1.2.1"]
    assert {"returns 1", "returns -54"} <= {row["observed"] for row in entry["comparisons"]}
    assert sum(row["topic"] == "kernel" for row in entry["comparisons"]) == 8


def test_hazards_run_only_when_asked(gensim, in_the_child):
    in_the_child(BEIGNET_1_2_ON_BAY_TRAIL)

    def hazardous(answer):
        return sum("hazard empty-walker" in row["what"] for row in answer.json[0]["comparisons"])

    cautious, bold = (
        gensim(f"crosscheck --driver 1.3.2 --format json {flag}") for flag in ("", "--hazards")
    )
    assert hazardous(cautious) == 0
    assert hazardous(bold) == 4
    assert "Left out 4 launches with a hazard" in cautious.err


def test_faults_of_a_device_are_found(gensim, in_the_child):
    in_the_child("""
        def enqueue(queue, kernel, extent, local, offset):
            if kernel.function_name == "mark":
                if local == (7,): os.kill(os.getpid(), 9)
                if local == (8,): extent = (16,)
                if local == (9,): local = (3,)
                if local == (15,): real(queue, kernel, (15,), local, offset)
                if local == (16,): extent = (64,)
            elif local == (7,): time.sleep(60)
            return real(queue, kernel, extent, local, offset)
    """)
    answer = gensim("crosscheck --platform pocl --timeout 8 --format json")
    assert answer.status == 1
    assert disagreements(answer) == [
        "dies: signal 9",
        "16 run, 8 dropped",
        "27 run, 24 with wrong ids",
        "45 run, 15 run again",
        "48 run, 16 outside the range",
        "dies: timeout",
    ]
    assert "nothing after it was run" in answer.err


def test_without_a_matching_platform(gensim):
    answer = gensim("crosscheck --platform nonesuch")
    assert answer.status == 2
    assert "install Beignet" in answer.err
    assert "Portable Computing Language" in answer.err
