"""The layer itself: that it is whole, that it loads, and what it keeps for a replay."""

import re
from pathlib import Path

import pytest

from device_tables.opencl import QUERY_NAMES, STATUS_NAMES
from device_tables.target import target_of
from gensim import Kernel
from gensim.driver.calls import queries
from gensim.tools.run import backend_calls
from gensim.tools.run.layer import entry_points, library
from tests.tools.run.conftest import PROGRAMS

HEADERS = Path("/usr/include/CL")
NEWEST = target_of("skl-gt2", "1.4")


@pytest.mark.usefixtures("c_program")
def test_it_compiles_without_a_warning(tmp_path):
    library.compile_layer(tmp_path / "layer.so", ["-Wall", "-Wextra", "-Werror"])
    assert (tmp_path / "layer.so").is_file()


@pytest.mark.usefixtures("c_program")
def test_it_compiles_against_the_declaration_in_newer_headers(write, tmp_path):
    declared = """#include "layer.h"
    cl_int clInitLayerWithProperties(cl_uint, const cl_icd_dispatch *, cl_uint *,
                                     const cl_icd_dispatch **, const cl_properties *);"""
    flags = [f"-I{library.FOLDER}", "-include", write(declared, "newer.h")]
    library.compile_layer(tmp_path / "layer.so", flags)
    assert (tmp_path / "layer.so").is_file()


@pytest.mark.usefixtures("c_program")
def test_every_entry_point_is_beignets_or_is_declared_to_be_the_hosts():
    table = (HEADERS / "cl_icd.h").read_text().partition("struct _cl_icd_dispatch {")[2]
    on_linux = {
        name for name in re.findall(r"\b(cl[A-Z]\w+);", table) if not re.search("D3D|DX9", name)
    }
    own = [*entry_points.IMPLEMENTED_FUNCTIONS, *entry_points.STUBBED_FUNCTIONS]
    assert sorted(own + backend_calls.PASS_THROUGH_FUNCTIONS) == sorted(on_linux)


def test_what_the_layer_does_not_see_is_in_every_revision():
    assert set(backend_calls.PASS_THROUGH_FUNCTIONS) <= set(
        target_of("byt", "0.9").capabilities.functions
    )


def test_what_the_layer_only_asks_about_never_reaches_the_host():
    assert set(entry_points.STUBBED_FUNCTIONS) & set(NEWEST.capabilities.functions) == {
        "clCreateSubDevices",
        "clGetKernelSubGroupInfoKHR",
    }


def test_every_query_is_beignets_or_is_declared_to_be_the_hosts():
    own = queries.cl_get_platform_info(NEWEST) | queries.cl_get_device_info(NEWEST)
    own |= queries.cl_get_kernel_workgroup_info(NEWEST, Kernel())
    neither = [
        name
        for name in QUERY_NAMES.values()
        if name not in own and not name.startswith(backend_calls.BACKEND_QUERY_PREFIXES)
    ]
    assert neither == []


@pytest.mark.usefixtures("c_program")
def test_the_numbers_are_those_of_the_headers():
    text = "".join((HEADERS / name).read_text() for name in ("cl.h", "cl_ext.h"))
    theirs = {
        name: int(value, 0) for name, value in re.findall(r"#define (CL_\w+) +(0x\w+|-\d+)\b", text)
    }
    ours = {name: number for number, name in (QUERY_NAMES | STATUS_NAMES).items()}
    assert {name: theirs[name] for name in ours} == ours


@pytest.fixture
def cache(monkeypatch, tmp_path, c_program):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))
    return lambda name: monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["with:colon", "a file/that no one can write under"])
def test_the_cache_may_be_anywhere_or_nowhere(gensim, marks, cache, write, name):
    write("", "a file")
    cache(name)
    assert gensim("run --device byt", *marks([8], [8])).status == 0


@pytest.mark.slow
def test_a_damaged_layer_is_compiled_again(gensim, marks, cache, tmp_path):
    cache("cache")
    assert gensim("run --device byt", *marks([8], [8])).status == 0
    (kept,) = (tmp_path / "cache").rglob("*.so")
    kept.write_bytes(kept.read_bytes()[:1000])
    assert gensim("run --device byt", *marks([8], [8])).status == 0


def test_a_replay_gets_each_arguments_latest_value_and_each_launchs_own_sizes(gensim, c_program):
    out = gensim("run --device skl-gt2 --", c_program(PROGRAMS / "twice.c")).out
    assert out.split()[:24] == ["11"] * 20 + ["10", "10", "0", "0"]


@pytest.mark.parametrize(
    "wrapper",
    [
        "#define get_global_id(d) ((int)get_global_id(d))",
        "#undef get_global_id",
        "#define PASTE(x) get_##x\n#define ID PASTE(global_id)",
    ],
)
@pytest.mark.parametrize("offset", [0, 2**30], ids=["in the offset", "in the source"])
def test_a_sources_own_macro_does_not_corrupt_a_replay(gensim, marks, wrapper, offset):
    own = "ID" if "PASTE" in wrapper else "get_global_id"
    source = (
        f"{wrapper}\nkernel void mark(global uint *m) "
        f"{{ atomic_inc(m + {own}(0) - get_global_offset(0)); }}"
    )
    assert gensim("run --device skl-gt2", *marks([20], [8], [offset], source=source)).status == 0
    assert marks.counts(24) == [1] * 20 + [0] * 4


def test_a_local_linear_id_in_an_edge_steps_by_the_enqueued_size(gensim, marks):
    source = (
        "kernel void mark(global uint *m) { m[get_global_linear_id()] = get_local_linear_id(); }"
    )
    gensim("run --device skl-gt2", *marks([6, 2], [4, 2], source=source))
    assert marks.counts(12) == [0, 1, 2, 3, 0, 1, 4, 5, 6, 7, 4, 5]
