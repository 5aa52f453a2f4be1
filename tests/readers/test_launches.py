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
    ">>>> clEnqueueNDRangeKernel( {} ): queue = 0x1, kernel = {}, "
    "global_work_size = < 64 >, local_work_size = < 8 >\n"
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
        gzip.compress(CLEAN.encode()),
        'Note,KERNEL,Global Size,Local,Uses SLM\n"two\nlines",blur,"1920,1080",16 × 16,Yes\n'
        ",sum,1000.0,NULL\n",
        "kernel;global;local;slm;note\nblur;(1920, 1080);16X16;1;caf\xe9\nsum;1000;None;;\n".encode("cp1252"),
        '{"kernel": "blur", "global": [1920, 1080], "local": "16x16", "uses_slm": true, "note": 1}\n\n'
        '{"Kernel": "sum", "global": [1000.0], "local": null}',
    ],
)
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
        (CLEAN + "k,1920,1080,16,16", "line 4: a row must be at most 4 cells"),
        (CLEAN + "k,8,8,perhaps", "line 4: uses_slm must be true"),
        (CLEAN + '"k,8,8\nk,8,8', "line 4: not valid CSV"),
        ("kernel,global,local,Local\nk,8,8,4", "line 1: local must be given once"),
        (CLEAN.encode("utf-16"), "not UTF-16"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ('{"global": 8}\n{"global": 8', "line 2: must be one whole JSON object"),
        ('{"global": 8}\n[8]', "line 2: a launch must be a JSON object"),
        ('{"global": 8.5}', "line 1: global must be whole numbers"),
        ('{"global": 8, "lws": 4}', "line 1: local must be given.*'lws'"),
        ('"global": 8}\n{"global": 8}', "line 1: must be one whole JSON object"),
        ('{"globl": 8}\n{"global": 8}', "line 1: global must be"),
        ('[{"global": 8}]', "not a JSON array"),
        ('{"global": 8, "simd": 32}', "line 1: simd must be 8 or 16"),
        ('{"global": 8, "gensim_trace": 2}', "gensim_trace must be 1"),
        (">>>> clGetPlatformIDs\n", "at least one launch"),
        (ENQUEUE.format("k", "0x2")[:-9], "line 1: a launch must be one line"),
        pytest.param(CLEAN + "x" * 2_000_000, "line 4: a line must be at most 1 MB", id="long line"),
    ],
)
@pytest.mark.filterwarnings("ignore:A launch has no local")
def test_a_bad_file_is_named_with_its_line(write, content, message):
    with pytest.raises(InputError, match=f"launches.csv: .*{message}"):
        list(read_launches(write(content, "launches.csv")))


@pytest.mark.parametrize(
    ("line", "content", "note"),
    [
        ("check -", 'kernel,global,local\nk,"65,536",\n', "'65,536' was read as dimensions"),
        ("check --global 0x400", "", "'0x400' was read as dimensions"),
        ("check -", "kernel,global,local\nk,1920x10", "no local key or cell"),
        ("check -", "a,1920x1080,16x16\n" + CLEAN, "Line 1 is above the header"),
    ],
)
def test_what_may_have_been_meant_otherwise_is_pointed_out(gensim, line, content, note):
    assert note in gensim(line, stdin=content.encode()).out


def test_calls_that_share_a_line_are_all_read(write):
    log = '{"level": "info"}\n' + 2 * ENQUEUE.format("k", "0x2").strip() + "<<<< clEnqueueNDRangeKernel -> OK"
    assert len(list(read_launches(write(log)))) == 2


def test_a_trace_of_format_1_opens(write):
    line = (
        '{"gensim_trace": 1, "kernel": "k", "global": [64], "local": [8], "offset": null, '
        '"uses_slm": true, "slm_bytes": 400, "count": 3, "site": "app.py:6"}'
    )
    expected = LaunchRecord("k", Launch(64, 8), KernelSpec(uses_slm=True, slm_bytes=400), 3, "app.py:6")
    assert list(read_launches(write(line))) == [expected]


def test_the_forms_of_a_log_line(write):
    log = (
        "The program's own, global, chatter\n"
        ">   >>>> Time: 12 TID = 3 TNum = 0 clEnqueueNDRangeKernel( a ): queue = 0x1, kernel = 0x2, "
        "global_work_offset = < 1, 2 >, global_work_size = < 8, 4 >, "
        "local_work_size = < NULL >; EnqueueCounter: 2\r\n"
        "<<<< clEnqueueNDRangeKernel -> CL_SUCCESS\n"
        "ERROR! clEnqueueNDRangeKernel returned CL_INVALID_WORK_GROUP_SIZE (-54)\n"
    )
    assert list(read_launches(write(log))) == [LaunchRecord("a", Launch((8, 4), None, (1, 2)))]


def test_each_launch_has_the_build_of_its_handle(write):
    def build(handle, slm):
        return f"<<<< clCreateKernel: returned {handle} -> OK\nKernel Info for: k\n  Local Mem Size: {slm}\n"

    log = build("0xa", 100) + build("0xb", 200) + ENQUEUE.format("k", "0xa") + ENQUEUE.format("k", "0xb")
    log += build("0xa", 0) + "  Required Work Group Size: < 8, 1, 1 >\n" + ENQUEUE.format("k", "0xa")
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
