"""Tests that real libraries make the same launches under `gensim run` as on Debian's Beignet."""

import re
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from gensim import run
from gensim.driver.queues.behaviour import Behaviour
from gensim.driver.queues.callbacks import RaceFinder
from gensim.tools.run.session import races
from tests import recorded
from tests.driver.queues.real_traces import has_interleaving
from tests.tools.run.conftest import PROGRAMS, python

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("compiler")]

GPUS = ["0x0166", "0x0f31", "0x0416", "0x1916"]
RECORDED = recorded.FOLDER / "debian/programs"


def launch_key(line):
    return line["kernel"], str(line["global"]), str(line["local"]), line["simd"], line["status"]


def launches_under_gensim(command, pci_id):
    outcome = run(list(map(str, command)), pci_id, driver="debian")
    assert outcome.program_status == 0
    assert outcome.problems == outcome.gaps == outcome.untested == []
    return [
        launch_key(record.to_saved()) for record in outcome.launches for _ in range(record.count)
    ]


@pytest.mark.parametrize("pci_id", GPUS)
@pytest.mark.parametrize("program", ["blas.c", "opencv.py"])
def test_clblast_and_opencv_make_their_recorded_launches(c_program, program, pci_id):
    is_c = program.endswith(".c")
    command = (
        [c_program(RECORDED / program, "-lclblast")]
        if is_c
        else [sys.executable, RECORDED / program]
    )
    lines = recorded.launches("debian/programs/launches.jsonl")
    assert launches_under_gensim(command, pci_id) == [
        launch_key(line) for line in lines if (line["program"], line["pci_id"]) == (program, pci_id)
    ]


@pytest.mark.parametrize("pci_id", ["0x0f31", "0x1916"])
def test_clfft_makes_the_same_launches_as_on_the_real_driver(c_program, real_driver, pci_id):
    command = [c_program(PROGRAMS / "fft.c", "-lclFFT", "-lm")]
    real_launches = Counter(map(launch_key, real_driver.launches_of(command, pci_id)))
    assert Counter(launches_under_gensim(command, pci_id)) == real_launches
    assert len(real_launches) >= 5


FFMPEG = """ffmpeg -v error -nostdin -init_hw_device opencl=gpu -filter_hw_device gpu -f lavfi
-i testsrc=size=320x240:duration=0.2
-vf format=yuv420p,hwupload,avgblur_opencl,hwdownload,format=yuv420p
-f null -"""

KNOWN_RACES = {("blas", "1.3.2"): "overtaken"} | {
    (program, "debian"): "reordered" for program in ("blas", "boost", "ffmpeg", "opencv")
}


@pytest.fixture
def reported_pairs(monkeypatch):
    """For each pair that the detector reports: the trace so far, its functions, and the pair."""
    pairs = []

    class RecordingFinder(RaceFinder):
        def __init__(self, target, function_of):
            super().__init__(target, function_of)
            self.records, self.function_of = [], function_of

        def read(self, record, position):
            known = len(self.without_callbacks.conflicts)
            super().read(record, position)
            self.records.append(record)
            for conflict in list(self.without_callbacks.conflicts)[known:]:
                pairs.append((self.records[:], self.function_of, conflict))

    monkeypatch.setattr(races, "RaceFinder", RecordingFinder)
    return pairs


@pytest.mark.parametrize(("device", "driver"), [("skl-gt2", "1.3.2"), ("hsw-gt2", "debian")])
@pytest.mark.parametrize("program", ["blas", "opencv", "pyopencl", "boost", "ffmpeg"])
def test_the_only_findings_in_real_programs_are_races_that_the_model_confirms(
    gensim, c_program, needs, reported_pairs, program, device, driver
):
    needs("ffmpeg and libboost-dev", shutil.which("ffmpeg") and Path("/usr/include/boost").exists())
    command = {
        "blas": lambda: [c_program(RECORDED / "blas.c", "-lclblast")],
        "opencv": lambda: [sys.executable, RECORDED / "opencv.py"],
        "pyopencl": lambda: python("algorithms.py"),
        "boost": lambda: [c_program(PROGRAMS / "sort.cpp", "-lstdc++", "-lm")],
        "ffmpeg": FFMPEG.split,
    }[program]()
    answer = gensim(f"run --device {device} --driver {driver} --", *command)
    race = KNOWN_RACES.get((program, driver))
    assert answer.status == int(bool(race)), answer.out
    if race:
        assert "1 race. 0 of " in answer.out
        assert f"[{race}]" in answer.out
        assert len(answer.out.splitlines()) <= 24
    assert bool(reported_pairs) == bool(race)
    behaviour = Behaviour.LIST_ORDER if driver == "debian" else Behaviour.ANY_ORDER
    for records, function_of, conflict in reported_pairs:
        assert has_interleaving(records, function_of, behaviour, conflict.earlier), conflict


RESIZE = "import cv2, numpy; cv2.resize(cv2.UMat(numpy.zeros((640, 640), 'u1')), (500, 500)).get()"


def test_a_gap_in_the_backend_is_not_blamed_on_opencv(gensim, c_program):
    command = "--", sys.executable, "-c", RESIZE
    answer = gensim("run --device hsw-gt2", *command)
    flag = "--hide cl_khr_image2d_from_buffer"
    assert answer.status == (2 if flag in answer.out else 0)  # Some backends have the extension.
    assert gensim(f"run --device hsw-gt2 {flag}", *command).status == 0


@pytest.mark.parametrize("program", ["ffmpeg", "clfft", "opencv"])
def test_the_advised_flag_accepts_a_librarys_findings_but_not_a_new_bug(
    gensim, shell, needs, program
):
    command = {
        "ffmpeg": FFMPEG.replace("320x240", "720x576").split(),
        "clfft": ["clFFT-client", "-x", "65536", "-p", "3"],
        "opencv": [sys.executable, str(RECORDED / "opencv.py")],
    }[program]
    needs("ffmpeg and clfft-client", shutil.which(command[0]))
    run = "run --device 'HD 520'"
    red = gensim(f"{run} --", *command)
    assert red.status == 1
    run += " " + re.search(r"add (--allow [\w,-]+)", red.out)[1]
    assert gensim(f"{run} --", *command).status == 0
    new_bug = gensim(f"{run} -- sh -c", f"{shlex.join(command)}; {shell([0], [8])}")
    assert (new_bug.status, "[empty-walker]" in new_bug.out) == (1, True)
