"""Reads the recordings of the real Beignet driver in tests/recordings."""

import csv
import gzip
import json
from functools import cache
from pathlib import Path

from gensim import Kernel, dispatch, find_device

FOLDER = Path(__file__).parent / "recordings"
KERNELS_CL = FOLDER / "debian" / "kernels.cl"


@cache
def launches(name="launches.jsonl.gz"):
    with (gzip.open if name.endswith(".gz") else open)(
        FOLDER / name, "rt", encoding="utf-8"
    ) as lines:
        return [json.loads(line) for line in lines]


def table(name):
    with open(FOLDER / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def replay(line, kernel=None):
    """Simulates a recorded launch with gensim, and returns the result."""
    device = find_device(line["device"], eus=line.get("eus"), subslices=line.get("subslices"))
    kernel = kernel or Kernel(**line["kernel"])
    return dispatch(
        device, kernel, line["global"], line["local"], offset=line["offset"], driver=line["driver"]
    )
