"""Reads the recordings of the real driver."""

import csv
import gzip
import json
from functools import cache
from pathlib import Path

from gensim import Kernel, dispatch, find_device

FOLDER = Path(__file__).parent / "recordings"


@cache
def launches():
    with gzip.open(FOLDER / "launches.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def table(name):
    with open(FOLDER / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def replay(line):
    device = find_device(line["device"], eus=line.get("eus"), subslices=line.get("subslices"))
    kernel = Kernel(**line["kernel"])
    return dispatch(
        device, kernel, line["global"], line["local"], offset=line["offset"], driver=line["driver"]
    )
