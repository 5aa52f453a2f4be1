"""Tests kernels that Beignet compiles incorrectly, or that use built-ins an old revision lacks."""

import re
from pathlib import Path

import pytest

from device_tables.target import target_of
from gensim import BuildError, compile_kernels
from gensim.compiler import Source, build, find_compiler, process
from gensim.compiler.source import Link
from tests.tools.run.conftest import python

pytestmark = pytest.mark.usefixtures("compiler")

KERNELS = Path(__file__).with_name("kernels")
PACKED = "struct __attribute__((packed))"
ITEM = f"typedef {PACKED} {{ uchar tag; uint value; }} item;"


def kernel(declarations, parameter, expression):
    return f"{declarations}\nkernel void k(global uint *v, {parameter}) {{ *v = {expression}; }}"


def struct_mismatches(*parts):
    built = build(Source(kernel(*parts)), target_of("hsw-gt2", "debian"))
    return " ".join(built["k"].code.struct_mismatches)


MISMATCHED_STRUCTS = {
    "attribute": (ITEM, "in->value"),
    "pragma": ("#pragma pack(2)\ntypedef struct { short a; uint value; } item;", "in->value"),
    "field": ("typedef struct { char a; int b __attribute__((packed)); } item;", "in->b"),
    "packed inner struct": (
        f"{PACKED} p {{ int a; }}; typedef struct {{ char c; struct p p; }} item;",
        "in->p.a",
    ),
    "end of an inner struct": (
        "struct p { int a; char b; }; typedef struct { struct p p; char c; } item;",
        "in->c",
    ),
    "end of an inner array": (
        "struct p { int a; char b; }; typedef struct { struct p p[2]; char c; } item;",
        "in->c",
    ),
    "stride": (f"typedef {PACKED} {{ uint value; char tag; }} item;", "in[1].value"),
    "function": (f"{ITEM} uint f(global item *p) {{ return p->value; }}", "f(in)"),
}


@pytest.mark.parametrize("case", MISMATCHED_STRUCTS)
def test_the_reported_struct_offset_appears_in_the_generated_code(case, monkeypatch):
    declarations, expression = MISMATCHED_STRUCTS[case]
    (reported_bytes,) = re.findall(
        r"(?:but at byte|Beignet places \S+ elements) (\d+)",
        struct_mismatches(declarations, "global item *in", expression),
    )
    printed, run = [], process._run
    monkeypatch.setattr(process, "_run", lambda *args: printed.append(run(*args)) or printed[-1])
    text = kernel(declarations, "global item *in", expression)
    source = Source(text, variables=("OCL_OUTPUT_GEN_IR=1",))
    process.attempt(find_compiler(), source, 0x0412, False, None)
    assert reported_bytes in re.findall(r"LOADI\.uint32 %\d+ (\d+)", printed[0][2])


@pytest.mark.parametrize(
    ("parameter", "expression", "is_wrong"),
    [
        ("constant item *in", "in->value", True),
        ("item in", "in.value", True),
        ("global char *in", "((global item *)in)->value", False),
        ("global char *in", "((global item *)in)[*v].value", True),
        ("global item *a, global item *b", "(*v ? a : b)[*v].value", True),
        ("global ulong *in", "((global item *)(size_t)*in)[*v].value", True),
        ("global item *in", "in->tag", False),
        ("global item *in", "7", False),
        ("local item *in", "in[1].value", False),
        ("int n", "({ item own[2] = {{1, 2}, {3, 4}}; own[n].value; })", True),
        # The two suggested workarounds: load through a uchar pointer, or reorder and pad.
        ("global uchar *in", "as_uint(vload4(0, in + 5 * get_global_id(0) + 1))", False),
        ("global struct even *in", "in[1].value + in[2].tag", False),
    ],
)
def test_only_accesses_that_use_the_wrong_bytes_are_reported(parameter, expression, is_wrong):
    even = f"{PACKED} even {{ uint value; uchar tag, unused[3]; }};"
    assert bool(struct_mismatches(ITEM + even, parameter, expression)) == is_wrong


@pytest.mark.parametrize(
    ("name", "status"), [("struct-copy", 1), ("struct-cast", 0), ("struct-own-table", 0)]
)
def test_the_verdict_on_each_struct_sample(gensim, name, status):
    answer = gensim("kernels --device hsw-gt2", KERNELS / f"{name}.cl")
    assert answer.status == status
    assert ("A field of Pair is at byte 16 in C, but at byte 12" in answer.out) == bool(status)


def test_a_private_struct_is_not_shared_with_the_host_under_opencl_2():
    text = kernel(
        f"{ITEM} uint f(item *p, uint n) {{ return p[n].value; }}",
        "uint n",
        "({ item own[4]; own[n].value = n; f(own, *v); })",
    )
    assert list(compile_kernels(text, "skl-gt2", "-cl-std=CL2.0")) == ["k"]


def test_a_linked_program_is_checked_too():
    helper = Source(f"{ITEM} uint f(global item *p) {{ return p->value; }}")
    main = Source(kernel(f"{ITEM} uint f(global item *p);", "global item *in", "f(in)"))
    assert build(Link((helper, main)), target_of("hsw-gt2", "debian"))["k"].code.struct_mismatches


def test_compile_kernels_raises_for_a_miscompiled_kernel():
    with pytest.raises(
        BuildError, match=r"^pick: The kernel builds, but .* C places them 5 bytes apart"
    ):
        compile_kernels(KERNELS / "packed-struct.cl", "hsw-gt2")
    longs = kernel("", "global long *in", "sub_group_reduce_add(in[get_global_id(0)])")
    with pytest.raises(BuildError, match="before Broadwell"):
        compile_kernels(longs, "hsw-gt2")
    assert list(compile_kernels(longs, "chv")) == ["k"]


def test_a_valid_kernel_passes_beside_a_miscompiled_kernel(gensim, write):
    text = (KERNELS / "packed-struct.cl").read_text() + "kernel void k(global int *v) { *v = 1; }"
    command = "check --device byt --global 8 --kernel"
    statuses = [gensim(f"{command} {name} --source", write(text)).status for name in ("pick", "k")]
    assert statuses == [1, 0]


@pytest.mark.parametrize(
    ("device", "type_", "status"),
    [("hsw-gt2", "long", 1), ("hsw-gt2", "int", 0), ("chv", "long", 0)],
)
def test_a_reduction_of_longs_needs_broadwell(gensim, write, device, type_, status):
    source = kernel("", f"global {type_} *in", "sub_group_reduce_add(in[get_global_id(0)])")
    assert gensim(f"kernels --device {device}", write(source)).status == status


@pytest.mark.parametrize(
    ("expression", "last_without", "first_with"),
    [
        ("pow(as_float(n), 3.5f)", "0.9.3", "1.0.0"),
        ("intel_sub_group_shuffle(n, 1)", "1.0.3", "1.1.0"),
        ("get_sub_group_id()", "1.1.2", "1.2.0"),
        ("sub_group_reduce_add(v[get_global_id(0)])", "1.1.2", "1.2.0"),
    ],
)
def test_a_revision_that_lacks_a_builtin_is_reported_as_not_checked(
    gensim, write, expression, last_without, first_with
):
    path = write(kernel("", "uint n", expression))
    answers = [
        gensim(f"kernels --device byt --driver {driver}", path)
        for driver in (last_without, first_with)
    ]
    assert [answer.status for answer in answers] == [2, 0]
    assert (
        f"uses {expression.partition('(')[0]}, which Beignet {last_without} lacks" in answers[0].out
    )


@pytest.mark.usefixtures("pocl", "c_program")
@pytest.mark.parametrize(
    ("name", "arguments", "driver", "status", "message"),
    [
        ("power-of-two", "1 1", "1.3.2", 1, "Write popcount(n) <= 1"),
        ("long-loop", "2 1", "1.3.2", 1, "more code than a jump can cross"),
        ("endless-branch", "1 0", "1.3.2", 1, "Give the loop an exit"),
        ("two-printfs", "1 0", "1.1.0", 2, "uses more than one printf in a kernel, which"),
        ("packed-struct", "2 0", "1.3.2", 1, "item elements 8 bytes apart, but C places them 5"),
        ("sub-group-size", "1 0", "1.3.1", 2, "uses intel_reqd_sub_group_size, which"),
        ("block-read", "2 0", "1.1.2", 2, "uses intel_sub_group_block_read, which"),
        ("double-literal", "1 0", "1.3.2", 1, "Add the suffix"),
        ("half-guarded", "1 0", "1.3.2", 1, "#ifdef cl_khr_fp16 does not help"),
        ("foreign-extension", "2 0", "1.3.2", 1, "defines the macro cl_amd_media_ops2 but"),
        ("werror-own-header", "1 0", "1.3.2", 1, "Remove -Werror"),
    ],
)
def test_kernels_check_and_run_report_the_same_problem_for_each_sample(
    gensim, monkeypatch, name, arguments, driver, status, message
):
    path, flags = KERNELS / f"{name}.cl", f"--device hsw-gt2 --driver {driver}"
    options = "-Werror -cl-fast-relaxed-math" if name == "werror-own-header" else ""
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", options)
    answers = [
        gensim(f"kernels {flags}", f"--options={options}", path),
        gensim(f"check {flags} --global 16 --local 16", f"--options={options}", "--source", path),
        gensim(f"run {flags} --keep-going --", *python("any_source.py", path, *arguments.split())),
    ]
    for answer in answers:
        assert (answer.status, message in " ".join(answer.out.split())) == (status, True), (
            answer.out
        )


@pytest.mark.usefixtures("pocl", "c_program")
def test_a_miscompilation_is_accepted_only_by_its_own_code_or_a_baseline(gensim, tmp_path):
    program = python("any_source.py", KERNELS / "packed-struct.cl", 2, 0)
    answer = gensim("run --device byt --allow build,pick --save", tmp_path / "saved", *program)
    assert (answer.status, "The build of pick produces wrong code on byt" in answer.out) == (
        1,
        True,
    )
    assert gensim("check", tmp_path / "saved").status == 1
    assert gensim("run --device byt --baseline", tmp_path / "saved", *program).status == 0
    assert gensim("check --allow build-wrong", tmp_path / "saved").status == 0


@pytest.mark.parametrize(
    ("body", "driver", "status"),
    [("say(1);", "1.1.0", 0), ("say(1); say(2);", "1.1.0", 2), ("say(1); say(2);", "1.1.1", 0)],
)
def test_printfs_are_counted_for_each_kernel_after_inlining(gensim, write, body, driver, status):
    source = f"""void say(int n) {{ printf("%d", n); }}
        kernel void k() {{ {body} }}
        kernel void other() {{ printf("hello\\n"); }}"""
    assert gensim(f"kernels --device byt --driver {driver}", write(source)).status == status


def spilling_shuffle(lane):
    loads = "".join(f"uint v{n} = in[i + {n}000] + {n};" for n in range(130))
    stores = "".join(f"o[i + {n}000] = intel_sub_group_shuffle(v{n}, {lane});" for n in range(130))
    return f"""kernel void k(global volatile uint *in, global volatile uint *o, uint lane) {{
        int i = get_global_id(0); {loads} {stores} }}"""


@pytest.mark.parametrize(
    ("crashing", "advice", "fixed"),
    [
        (
            "kernel void k(global int *o) { *o = sub_group_reduce_add(1); }",
            "volatile variable",
            "kernel void k(global int *o) { volatile int v = 1; *o = sub_group_reduce_add(v); }",
        ),
        (spilling_shuffle("3u"), "Pass the lane as a kernel argument", spilling_shuffle("lane")),
    ],
    ids=["uniform value", "spilled shuffle"],
)
def test_a_named_crash_is_cured_by_its_workaround(gensim, write, crashing, advice, fixed):
    line = "check --device hsw-gt2 --global 16 --local 16 --source"
    assert advice in " ".join(gensim(line, write(crashing)).out.split())
    assert gensim(line, write(fixed)).status == 0


TAGGED = "typedef struct __attribute__((packed)) { uchar tag; uint v; } T;"
TABLE = "constant T table[2] = {{1, 0x11111111}, {2, 0x22222222}};"


@pytest.mark.parametrize(
    ("before", "body", "status"),
    [
        ("", "T a[2]; a[m].v = 9; out[0] = a[n].v;", 0),
        ("", "T a[3] = {{1, 2}, {3, 4}, {5, 6}}; a[m].tag = 9; out[0] = a[n].v;", 1),
        ("", "T a[4]; a[n].v = m; a[n + 1] = a[m]; out[0] = a[2 * m].v;", 1),
        ("", "T a[2]; a[n].v = m; *(global T *)out = a[m];", 1),
        (TABLE, "out[0] = table[n].v;", 0),
        (TABLE, "*(global T *)out = table[n];", 1),
    ],
)
@pytest.mark.parametrize("options", ["", "-Werror"])
def test_a_kernels_own_struct_is_wrong_once_it_is_copied_or_initialised(
    gensim, write, before, body, status, options
):
    source = f"{TAGGED} {before} kernel void k(global uint *out, int n, int m) {{ {body} }}"
    assert gensim(f"kernels --device hsw-gt2 --options={options}", write(source)).status == status


def test_a_kernel_with_a_non_ascii_name_is_checked(gensim, write):
    source = f"{TAGGED} kernel void größe(global T *in, global uint *o) {{ *o = in->v; }}"
    assert gensim("kernels --device hsw-gt2", write(source)).status == 1
