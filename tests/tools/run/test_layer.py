"""Tests that gensim's OpenCL layer compiles, covers the whole API, and replays launches correctly.

In a replay, the backend runs the work-groups that Beignet would have dispatched.
"""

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
def test_the_layer_compiles_without_warnings(tmp_path):
    library.compile_layer(tmp_path / "layer.so", ["-Wall", "-Wextra", "-Werror"])
    assert (tmp_path / "layer.so").is_file()


@pytest.mark.usefixtures("c_program")
def test_the_layer_compiles_against_the_declaration_in_newer_headers(write, tmp_path):
    declared = """#include "layer.h"
    cl_int clInitLayerWithProperties(cl_uint, const cl_icd_dispatch *, cl_uint *,
                                     const cl_icd_dispatch **, const cl_properties *);"""
    flags = [f"-I{library.FOLDER}", "-include", write(declared, "newer.h")]
    library.compile_layer(tmp_path / "layer.so", flags)
    assert (tmp_path / "layer.so").is_file()


@pytest.mark.usefixtures("c_program")
def test_every_entry_point_is_intercepted_or_listed_as_passed_to_the_backend():
    table = (HEADERS / "cl_icd.h").read_text().partition("struct _cl_icd_dispatch {")[2]
    on_linux = {
        name for name in re.findall(r"\b(cl[A-Z]\w+);", table) if not re.search("D3D|DX9", name)
    }
    intercepted = [*entry_points.IMPLEMENTED_FUNCTIONS, *entry_points.STUBBED_FUNCTIONS]
    assert sorted(intercepted + backend_calls.PASS_THROUGH_FUNCTIONS) == sorted(on_linux)


def test_the_pass_through_functions_exist_even_in_the_oldest_revision():
    assert set(backend_calls.PASS_THROUGH_FUNCTIONS) <= set(
        target_of("byt", "0.9").capabilities.functions
    )


def test_beignet_has_only_two_of_the_stubbed_functions():
    assert set(entry_points.STUBBED_FUNCTIONS) & set(NEWEST.capabilities.functions) == {
        "clCreateSubDevices",
        "clGetKernelSubGroupInfoKHR",
    }


def test_every_query_is_simulated_or_listed_as_answered_by_the_backend():
    simulated = queries.cl_get_platform_info(NEWEST) | queries.cl_get_device_info(NEWEST)
    simulated |= queries.cl_get_kernel_workgroup_info(NEWEST, Kernel())
    unhandled = [
        name
        for name in QUERY_NAMES.values()
        if name not in simulated and not name.startswith(backend_calls.BACKEND_QUERY_PREFIXES)
    ]
    assert unhandled == []


@pytest.mark.usefixtures("c_program")
def test_query_and_error_codes_match_the_opencl_headers():
    text = "".join((HEADERS / name).read_text() for name in ("cl.h", "cl_ext.h"))
    in_headers = {
        name: int(value, 0) for name, value in re.findall(r"#define (CL_\w+) +(0x\w+|-\d+)\b", text)
    }
    in_gensim = {name: number for number, name in (QUERY_NAMES | STATUS_NAMES).items()}
    assert {name: in_headers[name] for name in in_gensim} == in_gensim


@pytest.fixture
def cache(monkeypatch, tmp_path, c_program):
    """Returns a function that moves gensim's cache to the named temporary folder."""
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))
    return lambda name: monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["with:colon", "a file/that no one can write under"])
def test_the_cache_path_may_contain_a_colon_or_be_unwritable(gensim, marks, cache, write, name):
    write("", "a file")
    cache(name)
    assert gensim("run --device byt", *marks([8], [8])).status == 0


@pytest.mark.slow
def test_a_damaged_layer_is_compiled_again(gensim, marks, cache, tmp_path):
    cache("cache")
    assert gensim("run --device byt", *marks([8], [8])).status == 0
    (cached_layer,) = (tmp_path / "cache").rglob("*.so")
    cached_layer.write_bytes(cached_layer.read_bytes()[:1000])
    assert gensim("run --device byt", *marks([8], [8])).status == 0


def test_a_replay_uses_the_current_arguments_and_sizes_of_each_launch(gensim, c_program):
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
@pytest.mark.parametrize(
    "offset", [0, 2**30], ids=["sizes passed in the offset", "sizes compiled into the source"]
)
def test_a_user_macro_for_get_global_id_does_not_corrupt_a_replay(gensim, marks, wrapper, offset):
    get_id = "ID" if "PASTE" in wrapper else "get_global_id"
    source = (
        f"{wrapper}\nkernel void mark(global uint *m) "
        f"{{ atomic_inc(m + {get_id}(0) - get_global_offset(0)); }}"
    )
    assert gensim("run --device skl-gt2", *marks([20], [8], [offset], source=source)).status == 0
    assert marks.counts(24) == [1] * 20 + [0] * 4


def test_the_local_linear_id_in_a_remainder_work_group_uses_the_enqueued_size(gensim, marks):
    source = (
        "kernel void mark(global uint *m) { m[get_global_linear_id()] = get_local_linear_id(); }"
    )
    gensim("run --device skl-gt2", *marks([6, 2], [4, 2], source=source))
    assert marks.counts(12) == [0, 1, 2, 3, 0, 1, 4, 5, 6, 7, 4, 5]
