import gzip
import tracemalloc

import pytest

from gensim import InputError, KernelSpec, Launch, check, read_launches
from gensim.readers import LaunchRecord

CLEAN = "kernel,global,local,uses_slm\nblur,1920x1080,16x16,true\nsum,1000,,\n"
RECORDS = [
    LaunchRecord("blur", Launch((1920, 1080), (16, 16)), KernelSpec(uses_slm=True)),
    LaunchRecord("sum", Launch(1000)),
]
ENQUEUE = (
    ">>>> clEnqueueNDRangeKernel( {} ): queue = 0x1, kernel = {}, global_work_size = < 64 >, "
    "local_work_size = < 8 >\n"
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Our launches, by kernel\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("sum", CLEAN.partition("\n")[0] + "\nsum"),
        gzip.compress(CLEAN.encode(), mtime=0),
        f"Ours:\n```csv\n{CLEAN}```\nThanks, all!\n",
        "> | kernel | global | local | slm |\n> |-|-|-|-|\n> | blur | 1920x1080 | 16x16 | y |\n> "
        "| sum | 1000 | | |",
        "# exported today\n" + CLEAN.replace("sum", "# the second\nsum"),
        "| kernel | global | local | uses\\_slm |\n|:--|--:|---|---|\n"
        "| `blur` | 1920x1080 | **16x16** | true |\n| sum | 1E+03 | | |\n\nAny ideas?",
        '[\n {\n  "kernel": "blur",\n  "global": [1920, 1080],\n  "local": [16, 16], "uses_slm": '
        'true},\n {"kernel": "sum", "global": 1e3, "local": null}\n]',
        'Note,KERNEL,Global Size,Local,Uses SLM\n"two\nlines",blur,"1920,1080",16 × '
        "16,Yes\n,sum,1000.0,NULL\n",
        "kernel;global;local;slm;note\nblur;(1920, 1080);16X16;1;caf\xe9\nsum;1000;None;;\n".encode(
            "cp1252"
        ),
        '{"kernel": "blur", "global": [1920, 1080], "local": "16x16", "uses_slm": true, "note": '
        '1}\n\n{"Kernel": "sum", "global": [1000.0], "local": null}',
    ],
)
@pytest.mark.filterwarnings("ignore::device_tables.errors.InputWarning")
def test_a_list_as_people_save_it(write, content):
    assert list(read_launches(write(content))) == RECORDS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found no launch"),
        ("kernel,global,local\n", "at least one launch"),
        ("kernel,global,lokal\nk,8,8", "line 1 has only kernel, global"),
        ("title\n" + CLEAN + "k,abc,8", "line 5: global must be .*not 'abc'"),
        (CLEAN + "k,,8", "line 4: global must be .*not empty"),
        (CLEAN + 'k,"1,024",8', "line 4: .*no thousands separators"),
        (CLEAN + "k,1.024,8", "line 4: global must be whole numbers"),
        (CLEAN + "k,8x8,8", "line 4: local size must be 2-dimensional"),
        (CLEAN + "k,1920,1080,16,16", "line 4: a line must be at most 4 cells"),
        (CLEAN + "k,8,8,perhaps", "line 4: uses_slm must be true"),
        (CLEAN + '"k,8,8\nk,8,8', "line 4: not valid CSV"),
        ("kernel,global,local,Local\nk,8,8,4", "line 1: local must be given once"),
        (CLEAN.encode("utf-16"), "not UTF-16"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        ('{"global": 8}\n{"global": 8', "line 2: must be one whole JSON object"),
        ('{"global": 8}\n[8]', "line 2: a launch must be a JSON object"),
        ('{"global": 8.5}', "line 1: global must be whole numbers"),
        ('{"global": 8, "lws": 4}', "line 1: local must be given.*'lws'"),
        ('"global": 8}\n{"global": 8}', "line 1: must be one whole JSON object"),
        ('{"globl": 8}\n{"global": 8}', "line 1: global must be"),
        ('[{"global": 8}', "must be one whole JSON array"),
        ('[{"global": 8}, 5]', "entry 2: a launch must be a JSON object"),
        ('{"global": 8, "local": 1024, "local": 8}', "line 1: local must be given once"),
        ("kernel,global,global_y,local\nk,8,8,8", "'global_y' holds one dimension"),
        ("global_x,global_y,local_x,local_y\n8,8,8,8", "'global_x' holds one dimension"),
        ("global,local,local_args\n8,8,0x20000", "local_args must be a number of bytes"),
        ('{"launches": [{"global": 8}]}', "not missing beside 'launches'"),
        ("kernel global local\nk 8 8", "parts them by spaces"),
        ("kernel,global,local,count\nk,8,8,many", "count must be a whole number"),
        ("kernel void k(global int *o, local int *t) {}", "OpenCL C source"),
        ("Driver Version: beignet 1.3", "gensim explain"),
        (
            ENQUEUE.format("k", "0x2") + ENQUEUE.format("k", "0x2")[5:60],
            "line 2: a launch must be one line",
        ),
        (
            ENQUEUE.format("k", "0x2") + ENQUEUE.format("k", "0x2")[60:],
            "line 2: a launch must be one line",
        ),
        pytest.param("chatter\n" * 100_002 + CLEAN, "must begin within 100,000 lines", id="late"),
        ('{"global": 8, "simd": 32}', "line 1: simd must be 8 or 16"),
        ('{"global": 8, "gensim_trace": 5}', "gensim_trace must be 1 to 4"),
        (">>>> clGetPlatformIDs\n", "at least one launch"),
        (ENQUEUE.format("k", "0x2")[:-9], "line 1: a launch must be one line"),
        pytest.param(
            CLEAN + "x" * 2_000_000, "line 4: a line must be at most 1 MB", id="long line"
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::device_tables.errors.InputWarning")
def test_a_bad_file_is_named_with_its_line(write, content, message):
    with pytest.raises(InputError, match=f"launches.csv: .*{message}"):
        list(read_launches(write(content, "launches.csv")))


@pytest.mark.parametrize(
    ("line", "content", "note"),
    [
        ("check -", 'kernel,global,local\nk,"65,536",\n', "'65,536' was read as dimensions"),
        ("check --global 0x400", "", "'0x400' was read as dimensions"),
        ("check -", "kernel,global,local\nk,1920x10", "no local key or cell"),
        ("check -", "a,1920x1080,16x16\n" + CLEAN, "Line 1 is outside the table"),
        (
            "check -",
            "kernel,global,local,lds,notes\nk,8,8,70000,",
            "The columns 'lds' and 'notes' were ignored",
        ),
        ("check -", '{"global": 8, "local": 8, "lds": 70000}', "The key 'lds' was ignored"),
        (
            "check -",
            "kernel,global,local,\nk,8,8,70000",
            "Column 4 has values under a blank header",
        ),
        (
            "check -",
            "| global | local |\n| 8 | 8 |\nand:\n| (1024, 4) | 1024 x 1 |",
            "Line 4 is outside the table",
        ),
        ("check -", CLEAN + "#old,64,1024,\n", "Line 4 starts with #"),
        ("check -", "global,local\n1.05E+06,16", "1.05E+06 was read as 1,050,000"),
        (
            "check -",
            ENQUEUE.format("k", "0x2")
            + ">>>> clCommandNDRangeKernelKHR( k ): command_buffer = 0x1",
            "clCommandNDRangeKernelKHR",
        ),
        (
            "check -",
            ENQUEUE.format("k", "0x2") + ">>>> clEnqueueNativeKernel",
            "clEnqueueNativeKernel",
        ),
    ],
)
def test_what_may_have_been_meant_otherwise_is_pointed_out(gensim, line, content, note):
    assert note in gensim(line, stdin=content.encode()).out


def test_calls_that_share_a_line_are_all_read(write):
    log = (
        '{"level": "info"}\n'
        + 2 * ENQUEUE.format("k", "0x2").strip()
        + "<<<< clEnqueueNDRangeKernel -> OK"
    )
    assert len(list(read_launches(write(log)))) == 2


@pytest.mark.parametrize(
    ("column", "value", "verdict"),
    [
        ("slm_size", "70000", "refused"),
        ("required_work_group_size", "16", "refused"),
        ("count", "7", "runs"),
    ],
)
def test_columns_that_change_the_answer_are_read(gensim, write, column, value, verdict):
    (entry,) = gensim("check --format json", write(f"global,local,{column}\n64,8,{value}")).json
    assert entry["verdict"] == verdict
    assert entry["count"] == (7 if column == "count" else 1)


@pytest.mark.parametrize(
    "before",
    [
        "[\n",
        '{"global_size": 4, "level": "info"}\n',
        "[INFO] start\n",
        "\0" * 900 + "\n",
        "a,1,2,\n",
    ],
)
@pytest.mark.filterwarnings("ignore:Line 1 was skipped")
def test_a_log_after_the_programs_own_output(write, before):
    log = (
        before
        + ENQUEUE.format("k", "0x2")
        + before
        + ENQUEUE.format("k", "0x2").removeprefix(">>>> ")
    )
    assert list(read_launches(write(log))) == [LaunchRecord("k", Launch(64, 8))] * 2


@pytest.mark.parametrize("form", ["json", "csv"])
def test_our_own_answer_is_read_back(gensim, write, form):
    log = write(
        "Kernel Info for: k\n Local Mem Size: 65536\n"
        + ENQUEUE.format("k", "0x2") * 2
        + ENQUEUE.format("j", "0x3")
    )
    again = gensim("check --format json -", stdin=gensim("check --format", form, log).out.encode())
    assert again.json == gensim("check --format json", log).json


@pytest.mark.parametrize("form", ["json", "csv"])
@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("global,local,slm_bytes,local_args\n64,8,1000,65000", ""),
        ("global,local,slm_bytes\n64,8,1000", "--local-args 0,65000"),
        ("global,local,static_slm_bytes\n64,8,65536", ""),
        (
            "Kernel Info for: k\n Local Mem Size: 1024\n" + ENQUEUE.format("k", "0x2"),
            "--slm-bytes 65000",
        ),
        (
            "Kernel Info for: k\n Local Mem Size: 70000\nLocal Mem Size: 64 KB (device)\n"
            + ENQUEUE.format("k", "0x2"),
            "",
        ),
    ],
)
def test_all_local_memory_counts_and_survives_being_read_back(gensim, write, content, flags, form):
    first = gensim(f"check --device byt {flags} --format {form}", write(content))
    assert first.status == 1
    assert gensim("check --device byt -", stdin=first.out.encode()).status == 1


def test_each_table_of_a_page_is_read(write):
    page = "| global | local |\n|-|-|\n| 8 | 8 |\n\nAnd later:\n\n```\nlocal,global\n4,16\n```\n"
    assert [record.launch for record in read_launches(write(page))] == [Launch(8, 8), Launch(16, 4)]


@pytest.mark.parametrize(
    ("name", "launches", "note"),
    [
        ("kernels-in-program", [("k", [64], [64, 1, 1]), ("k", [128], [128, 1, 1])], ""),
        ("cloned-kernel", [("k", [64], None)], "does not say which build"),
        (
            "demangled-name",
            [("long long", local, None) for local in ([64], None, [4, 2, 1], [4, 2])],
            "",
        ),
        ("tasks-only", [("k", [1], None)], ""),
        ("null-global-size", [("k", [64], None)], "has no global size"),
    ],
)
def test_the_sample_logs(gensim, samples, name, launches, note):
    answer = gensim("check --format json", samples / f"intercept/{name}.log")
    assert [
        (entry["kernel"], entry["local"], entry.get("required_local")) for entry in answer.json
    ] == launches
    assert answer.status == (2 if note else 0)
    assert note in answer.err
    assert bool(note) == bool(answer.err)


def test_the_blocks_of_several_kernels_follow_in_reverse(write):
    log = "<<<< clCreateKernelsInProgram: kernels = [ 0xa, 0xb ] -> CL_SUCCESS\n"
    log += "Kernel Info for: b\n Local Mem Size: 2\nKernel Info for: a\n Local Mem Size: 1\n"
    records = read_launches(write(log + ENQUEUE.format("a", "0xa") + ENQUEUE.format("b", "0xb")))
    assert [record.kernel.slm_bytes for record in records] == [1, 2]


def test_the_forms_of_a_log_line(write):
    log = (
        "The program's own, global, chatter\n>   >>>> Time: 12 TID = 3 TNum = 0 "
        "clEnqueueNDRangeKernel( a ): queue = 0x1, kernel = 0x2, global_work_offset = < 1, 2 >, "
        "global_work_size = < 8, 4 >, local_work_size = < NULL >; EnqueueCounter: 2\r\n<<<< "
        "clEnqueueNDRangeKernel -> CL_SUCCESS\nERROR! clEnqueueNDRangeKernel returned "
        "CL_INVALID_WORK_GROUP_SIZE (-54)\n"
    )
    assert list(read_launches(write(log))) == [LaunchRecord("a", Launch((8, 4), None, (1, 2)))]


def test_each_launch_has_the_build_of_its_handle(write):
    def build(handle, slm):
        return (
            f"<<<< clCreateKernel: returned {handle} -> OK\nKernel Info for: k\n  Local Mem Size: "
            f"{slm}\n"
        )

    log = (
        build("0xa", 100)
        + build("0xb", 200)
        + ENQUEUE.format("k", "0xa")
        + ENQUEUE.format("k", "0xb")
    )
    log += (
        build("0xa", 0) + "  Required Work Group Size: < 8, 1, 1 >\n" + ENQUEUE.format("k", "0xa")
    )
    assert [record.kernel for record in read_launches(write(log))] == [
        KernelSpec(slm_bytes=100),
        KernelSpec(slm_bytes=200),
        KernelSpec(required_local=(8, 1, 1)),
    ]


@pytest.mark.parametrize(
    ("head", "line"), [("", ENQUEUE.format("k", "0x2")), ("kernel,global,local\n", "k,64,8\n")]
)
def test_memory_does_not_grow_with_repeats(write, head, line):
    def peak(repeats):
        path = write(head + line * repeats)
        tracemalloc.start()
        (judgement,) = check(read_launches(path), "byt")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert judgement.record.count == repeats
        return most

    peak(1)
    # The allowance is for Python's free lists; keeping each record would take megabytes.
    assert peak(6000) < peak(600) + 300_000
