"""Tests reading launches from CSV, Markdown, JSON and OpenCL Intercept Layer logs."""

import gzip
import tracemalloc

import pytest

from gensim import InputError, KernelSpec, Launch, check, read_launches
from gensim.readers import LaunchRecord

VALID_CSV = "kernel,global,local,uses_slm\nblur,1920x1080,16x16,true\nsum,1000,,\n"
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
        VALID_CSV,
        VALID_CSV.replace(",", ";"),
        VALID_CSV.replace(",", "\t"),
        VALID_CSV.replace(",", ", "),
        VALID_CSV.replace("\n", "\r"),
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
        "Our launches, by kernel\n\n" + VALID_CSV.replace("\n", "\n,,,\n\n"),
        "sep=;\n" + VALID_CSV.replace(",", ";"),
        VALID_CSV.replace("sum", VALID_CSV.partition("\n")[0] + "\nsum"),
        gzip.compress(VALID_CSV.encode(), mtime=0),
        f"Ours:\n```csv\n{VALID_CSV}```\nThanks, all!\n",
        "> | kernel | global | local | slm |\n> |-|-|-|-|\n> | blur | 1920x1080 | 16x16 | y |\n> "
        "| sum | 1000 | | |",
        "# exported today\n" + VALID_CSV.replace("sum", "# the second\nsum"),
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
def test_the_same_launches_are_read_from_every_format_and_dialect(write, content):
    assert list(read_launches(write(content))) == RECORDS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found no launches"),
        ("kernel,global,local\n", "contains no launches"),
        ("kernel,global,lokal\nk,8,8", "line 1 has only kernel, global"),
        ("title\n" + VALID_CSV + "k,abc,8", "line 5: global must be .*not 'abc'"),
        (VALID_CSV + "k,,8", "line 4: global is empty"),
        (VALID_CSV + 'k,"1,024",8', "line 4: .*no thousands separators"),
        (VALID_CSV + "k,1.024,8", "line 4: global must be whole numbers"),
        (VALID_CSV + "k,8x8,8", "line 4: local size must be 2-dimensional"),
        (VALID_CSV + "k,1920,1080,16,16", "line 4: the number of cells must be at most 4"),
        (VALID_CSV + "k,8,8,perhaps", "line 4: uses_slm must be true"),
        (VALID_CSV + '"k,8,8\nk,8,8', "line 4: not valid CSV"),
        ("kernel,global,local,Local\nk,8,8,4", "line 1: local is given more than once"),
        (VALID_CSV.encode("utf-16"), "looks like UTF-16"),
        (gzip.compress(VALID_CSV.encode(), mtime=0)[:-9], "gzip data is damaged or truncated"),
        ('{"global": 8}\n{"global": 8', "line 2: invalid JSON .*expected a complete JSON object"),
        ('{"global": 8}\n[8]', "line 2: a launch must be a JSON object"),
        ('{"global": 8.5}', "line 1: global must be whole numbers"),
        ('{"global": 8, "lws": 4}', "line 1: .*unknown key 'lws' but no key 'local'"),
        ('"global": 8}\n{"global": 8}', "line 1: invalid JSON .*expected a complete JSON object"),
        ('{"globl": 8}\n{"global": 8}', "line 1: every launch needs the key 'global'"),
        ('[{"global": 8}', "invalid JSON .*expected a complete JSON array"),
        ('[{"global": 8}, 5]', "entry 2: a launch must be a JSON object"),
        ('{"global": 8, "local": 1024, "local": 8}', "line 1: local is given more than once"),
        ("kernel,global,global_y,local\nk,8,8,8", "'global_y' is a single dimension"),
        ("global_x,global_y,local_x,local_y\n8,8,8,8", "'global_x' is a single dimension"),
        ("global,local,local_args\n8,8,0x20000", "local_args must be a number of bytes"),
        ('{"launches": [{"global": 8}]}', "with the key 'launches' lacks it"),
        ("kernel global local\nk 8 8", "separates them with spaces"),
        ("kernel,global,local,count\nk,8,8,many", "count must be a whole number"),
        ("kernel void k(global int *o, local int *t) {}", "OpenCL C source"),
        ("Driver Version: beignet 1.3", "gensim explain"),
        (
            ENQUEUE.format("k", "0x2") + ENQUEUE.format("k", "0x2")[5:60],
            "line 2: the launch is truncated or wrapped",
        ),
        (
            ENQUEUE.format("k", "0x2") + ENQUEUE.format("k", "0x2")[60:],
            "line 2: the launch is truncated or wrapped",
        ),
        pytest.param(
            "chatter\n" * 100_002 + VALID_CSV, "must begin within 100,000 lines", id="late"
        ),
        ('{"global": 8, "simd": 32}', "line 1: simd must be 8 or 16"),
        ('{"global": 8, "gensim_trace": 6}', "gensim_trace must be 1 to 5"),
        (">>>> clGetPlatformIDs\n", "contains no launches"),
        (ENQUEUE.format("k", "0x2")[:-9], "line 1: the launch is truncated or wrapped"),
        pytest.param(
            VALID_CSV + "x" * 2_000_000,
            "line 4: the line is longer than the limit of 1 MB",
            id="long line",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::device_tables.errors.InputWarning")
def test_the_error_for_a_bad_file_has_the_file_name_line_and_cause(write, content, message):
    with pytest.raises(InputError, match=f"launches.csv: .*{message}"):
        list(read_launches(write(content, "launches.csv")))


@pytest.mark.parametrize(
    ("line", "content", "note"),
    [
        (
            "check -",
            'kernel,global,local\nk,"65,536",\n',
            "'65,536' was read as several dimensions",
        ),
        ("check --global 0x400", "", "'0x400' was read as several dimensions"),
        ("check -", "kernel,global,local\nk,1920x10", "no local key or cell"),
        (
            "check -",
            "a,1920x1080,16x16\n" + VALID_CSV,
            "Line 1 looks like a launch, but was skipped",
        ),
        (
            "check -",
            "kernel,global,local,lds,notes\nk,8,8,70000,",
            "The columns 'lds' and 'notes' were ignored",
        ),
        ("check -", '{"global": 8, "local": 8, "lds": 70000}', "The key 'lds' was ignored"),
        (
            "check -",
            "kernel,global,local,\nk,8,8,70000",
            "Column 4 has values but no header",
        ),
        (
            "check -",
            "| global | local |\n| 8 | 8 |\nand:\n| (1024, 4) | 1024 x 1 |",
            "Line 4 looks like a launch, but was skipped",
        ),
        ("check -", VALID_CSV + "#old,64,1024,\n", "Line 4 starts with #"),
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
def test_ambiguous_or_skipped_input_causes_a_note(gensim, line, content, note):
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
def test_optional_columns_affect_the_result(gensim, write, column, value, verdict):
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
def test_a_call_log_mixed_with_program_output_is_read(write, before):
    log = (
        before
        + ENQUEUE.format("k", "0x2")
        + before
        + ENQUEUE.format("k", "0x2").removeprefix(">>>> ")
    )
    assert list(read_launches(write(log))) == [LaunchRecord("k", Launch(64, 8))] * 2


@pytest.mark.parametrize("output_format", ["json", "csv"])
def test_the_output_of_check_can_be_read_back(gensim, write, output_format):
    log = write(
        "Kernel Info for: k\n Local Mem Size: 65536\n"
        + ENQUEUE.format("k", "0x2") * 2
        + ENQUEUE.format("j", "0x3")
    )
    again = gensim(
        "check --format json -", stdin=gensim("check --format", output_format, log).out.encode()
    )
    assert again.json == gensim("check --format json", log).json


@pytest.mark.parametrize("output_format", ["json", "csv"])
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
def test_all_local_memory_is_counted_even_after_the_output_is_read_back(
    gensim, write, content, flags, output_format
):
    first = gensim(f"check --device byt {flags} --format {output_format}", write(content))
    assert first.status == 1
    assert gensim("check --device byt -", stdin=first.out.encode()).status == 1


def test_every_table_in_a_markdown_file_is_read(write):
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
        ("null-global-size", [("k", [64], None)], "has a NULL global size"),
    ],
)
def test_launches_are_read_from_the_sample_intercept_layer_logs(
    gensim, samples, name, launches, note
):
    answer = gensim("check --format json", samples / f"intercept/{name}.log")
    assert [
        (entry["kernel"], entry["local"], entry.get("required_local")) for entry in answer.json
    ] == launches
    assert answer.status == (2 if note else 0)
    assert note in answer.err
    assert bool(note) == bool(answer.err)


def test_kernel_info_blocks_are_matched_to_handles_in_reverse_order(write):
    log = "<<<< clCreateKernelsInProgram: kernels = [ 0xa, 0xb ] -> CL_SUCCESS\n"
    log += "Kernel Info for: b\n Local Mem Size: 2\nKernel Info for: a\n Local Mem Size: 1\n"
    records = read_launches(write(log + ENQUEUE.format("a", "0xa") + ENQUEUE.format("b", "0xb")))
    assert [record.kernel.slm_bytes for record in records] == [1, 2]


def test_a_log_line_is_read_despite_quote_markers_timestamps_and_counters(write):
    log = (
        "The program's own, global, chatter\n>   >>>> Time: 12 TID = 3 TNum = 0 "
        "clEnqueueNDRangeKernel( a ): queue = 0x1, kernel = 0x2, global_work_offset = < 1, 2 >, "
        "global_work_size = < 8, 4 >, local_work_size = < NULL >; EnqueueCounter: 2\r\n<<<< "
        "clEnqueueNDRangeKernel -> CL_SUCCESS\nERROR! clEnqueueNDRangeKernel returned "
        "CL_INVALID_WORK_GROUP_SIZE (-54)\n"
    )
    assert list(read_launches(write(log))) == [LaunchRecord("a", Launch((8, 4), None, (1, 2)))]


def test_each_launch_uses_the_kernel_info_of_its_kernel_handle(write):
    def kernel_info(handle, slm):
        return (
            f"<<<< clCreateKernel: returned {handle} -> OK\nKernel Info for: k\n  Local Mem Size: "
            f"{slm}\n"
        )

    log = (
        kernel_info("0xa", 100)
        + kernel_info("0xb", 200)
        + ENQUEUE.format("k", "0xa")
        + ENQUEUE.format("k", "0xb")
    )
    log += (
        kernel_info("0xa", 0)
        + "  Required Work Group Size: < 8, 1, 1 >\n"
        + ENQUEUE.format("k", "0xa")
    )
    assert [record.kernel for record in read_launches(write(log))] == [
        KernelSpec(slm_bytes=100),
        KernelSpec(slm_bytes=200),
        KernelSpec(required_local=(8, 1, 1)),
    ]


@pytest.mark.parametrize(
    ("head", "line"), [("", ENQUEUE.format("k", "0x2")), ("kernel,global,local\n", "k,64,8\n")]
)
def test_memory_use_does_not_grow_with_repeated_launches(write, head, line):
    def peak(repeats):
        path = write(head + line * repeats)
        tracemalloc.start()
        (judgement,) = check(read_launches(path), "byt")
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert judgement.record.count == repeats
        return peak_bytes

    peak(1)
    # The margin allows for Python's free lists. Keeping every record would take megabytes.
    assert peak(6000) < peak(600) + 300_000
