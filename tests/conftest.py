import importlib.util
import io
import json
import os
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from gensim.cli import main

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def gensim(capfd, monkeypatch):
    """Runs a command line, given as one string and any further words."""

    def run(line, *words, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        status = main([*shlex.split(line), *map(str, words)])
        return Answer(status, *capfd.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    def save(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("other people's sample files are not part of the repository")
    return SAMPLES


def _needs(module):
    if importlib.util.find_spec(module) is None:
        (pytest.fail if os.environ.get("GENSIM_REQUIRE_EXTRAS") else pytest.skip)(f"needs {module}")


@pytest.fixture
def matplotlib():
    _needs("matplotlib")


@pytest.fixture
def pocl(monkeypatch):
    _needs("pyopencl")
    _needs("mako")
    monkeypatch.setenv("PYOPENCL_CTX", "portable")
