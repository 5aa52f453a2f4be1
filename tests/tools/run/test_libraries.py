"""Real libraries make the same launches under `run` as on Debian's driver."""

import sys
from collections import Counter

import pytest

from gensim import run
from tests import recorded
from tests.tools.run.conftest import PROGRAMS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("compiler")]

GPUS = ["0x0166", "0x0f31", "0x0416", "0x1916"]
RECORDED = recorded.FOLDER / "debian/programs"


def key(line):
    return line["kernel"], str(line["global"]), str(line["local"]), line["simd"], line["status"]


def under_gensim(command, pci_id):
    outcome = run(list(map(str, command)), pci_id, driver="debian")
    assert outcome.program_status == 0
    assert outcome.problems == []
    return [key(record.to_saved()) for record in outcome.launches for _ in range(record.count)]


@pytest.mark.parametrize("pci_id", GPUS)
@pytest.mark.parametrize("program", ["blas.c", "opencv.py"])
def test_the_recorded_programs(c_program, program, pci_id):
    is_c = program.endswith(".c")
    command = (
        [c_program(RECORDED / program, "-lclblast")]
        if is_c
        else [sys.executable, RECORDED / program]
    )
    lines = recorded.launches("debian/programs/launches.jsonl")
    assert under_gensim(command, pci_id) == [
        key(line) for line in lines if (line["program"], line["pci_id"]) == (program, pci_id)
    ]


@pytest.mark.parametrize("pci_id", ["0x0f31", "0x1916"])
def test_clfft_against_the_real_driver(c_program, real_driver, pci_id):
    command = [c_program(PROGRAMS / "fft.c", "-lclFFT", "-lm")]
    theirs = Counter(map(key, real_driver.launches_of(command, pci_id)))
    assert Counter(under_gensim(command, pci_id)) == theirs
    assert len(theirs) >= 5
