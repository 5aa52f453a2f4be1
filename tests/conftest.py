"""Defines the fixtures and settings that all of gensim's tests share."""

import importlib.util
import io
import json
import os
import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from gensim.cli import main
from gensim.compiler import find_compiler
from tests.real_driver.harness import RealDriver

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT.parent / "shared" / "samples"


SLOW_FIXTURES = {"compiler", "c_program", "pocl"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


class Answer(NamedTuple):
    """The exit status, standard output and standard error of a gensim command."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def gensim(capfd, monkeypatch):
    """Returns a function that runs a gensim command in this process and returns an `Answer`.

    The function splits `line` as a shell would, and appends any further arguments unsplit.
    """

    def run(line, *arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        status = main([*shlex.split(line), *map(str, arguments)])
        return Answer(status, *capfd.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Returns a function that writes text or bytes to a temporary file and returns the path."""

    def save(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("third-party sample files are not part of the repository")
    return SAMPLES


def _needs(what, is_there):
    """Skips the test if a dependency is missing, or fails it if GENSIM_REQUIRE_EXTRAS is set."""
    if not is_there:
        (pytest.fail if os.environ.get("GENSIM_REQUIRE_EXTRAS") else pytest.skip)(f"needs {what}")


def _needs_module(name):
    _needs(name, importlib.util.find_spec(name))


def _has_backend():
    """Returns whether an OpenCL driver is installed that can serve as the backend."""
    return any(Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd"))


@pytest.fixture
def needs():
    return _needs


@pytest.fixture
def matplotlib():
    _needs_module("matplotlib")


@pytest.fixture
def pocl(monkeypatch):
    _needs_module("pyopencl")
    _needs_module("mako")
    _needs("an OpenCL device: apt-get install pocl-opencl-icd", _has_backend())
    monkeypatch.setenv("PYOPENCL_CTX", "0" if "OCL_ICD_VENDORS" in os.environ else "portable")


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_no_compiler(tmp_path_factory):
    """Uses a temporary cache, and hides Beignet's compiler unless a test requests `compiler`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GENSIM_COMPILER", "none")
        # Make PoCL compile each kernel once, instead of once for each local size.
        patch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
        yield


@pytest.fixture
def compiler(monkeypatch):
    """Lets gensim find Debian's build of Beignet's compiler, and returns that compiler."""
    monkeypatch.delenv("GENSIM_COMPILER")
    found = find_compiler()
    _needs("Debian's compiler: gensim compiler install", found and found.is_debian_build)
    return found


@pytest.fixture(scope="session")
def c_program(tmp_path_factory):
    """Returns a function that compiles a C file and links it with the system's OpenCL loader."""
    has_tools = shutil.which("cc") and Path("/usr/include/CL/cl_icd.h").exists()
    _needs("a C compiler, the OpenCL headers and a device", has_tools and _has_backend())

    @cache
    def build(source, *flags):
        program = tmp_path_factory.mktemp("program") / Path(source).stem
        subprocess.run(["cc", "-O1", ROOT / source, "-o", program, *flags, "-lOpenCL"], check=True)
        return program

    return build


@pytest.fixture
def real_driver(compiler, c_program, tmp_path):
    """Returns a harness that runs Debian's Beignet on a fake libdrm, without a GPU."""
    _needs("libdrm-dev", Path("/usr/include/libdrm/intel_bufmgr.h").exists())
    stand_in = c_program(
        "tests/real_driver/libdrm_stand_in.c", "-shared", "-fPIC", "-I/usr/include/libdrm"
    )
    return RealDriver(
        compiler,
        stand_in,
        c_program("tests/real_driver/launch_logger.c", "-shared", "-fPIC"),
        tmp_path,
    )
