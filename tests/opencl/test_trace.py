import pytest

from gensim import trace

pytestmark = pytest.mark.usefixtures("pocl")

SOURCE = "kernel void plain(global int *out) { out[0] = 1; } // no barrier here"
SLM_SOURCE = "kernel void shared(global int *out, local int *tile) { tile[0] = 1; out[0] = tile[0]; }"
PRELUDE = f"""import os, sys, pyopencl as cl
queue = cl.CommandQueue(context := cl.create_some_context(False))
out, plain = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4), cl.Program(context, {SOURCE!r}).build().plain
"""


@pytest.fixture
def cl():
    import pyopencl

    return pyopencl


@pytest.fixture
def queue(cl):
    return cl.CommandQueue(cl.create_some_context(False))


@pytest.fixture
def out(cl, queue):
    return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)


def test_pyopencls_own_kernels_size_themselves_and_run(queue):
    import numpy as np
    from pyopencl import array

    with trace("all") as traced:
        numbers = array.arange(queue, 10_000, dtype=np.int32)
        assert array.sum(numbers + 1).get() == 50_005_000
        assert array.cumsum(numbers).get()[-1] == 49_995_000
    traced.assert_runs(strict=True)
    names = " ".join(record.name for record in traced.launches)
    assert all(kind in names for kind in ("arange", "reduce_kernel_stage1", "scan_lev1"))
    assert all("test_trace.py:" in record.site for record in traced.launches)


def test_every_way_to_launch_is_seen(cl, queue, out):
    plain = cl.Program(queue.context, SOURCE).build().plain
    with trace("hsw") as traced:
        for _ in range(2):
            plain(queue, (64,), (8,), out, global_offset=(3,))
        plain(queue, (3, 2), (16,), out, g_times_l=True)
        plain(queue, (0,), None, out, allow_empty_ndrange=True)
        cl.enqueue_nd_range_kernel(local_work_size=None, global_work_size=(5,), kernel=plain, queue=queue)
    plain(queue, (7,), None, out)
    assert [(str(record.launch), record.count, record.kernel.uses_slm) for record in traced.launches] == [
        ("global 64, local 8, offset 3", 2, False),
        ("global 48x2, local 16x1", 1, False),
        ("global 5, local none", 1, False),
    ]


def test_a_changed_local_argument_is_seen(cl, queue, out):
    shared = cl.Program(queue.context, SLM_SOURCE).build().shared
    with trace("hsw-gt2") as traced:
        for size in (400, 70_000):
            shared(queue, (8,), (8,), out, cl.LocalMemory(size))
    assert [record.kernel.slm_bytes for record in traced.launches] == [400, 70_000]
    with pytest.raises(AssertionError, match="70,000 bytes of local memory"):
        traced.assert_runs()


def test_the_program_sees_the_targets_limits_inside_the_block_only(cl, queue):
    device, shared = queue.device, cl.Program(queue.context, SLM_SOURCE).build().shared

    def limits():
        return [
            device.max_work_group_size,
            device.get_info(cl.device_info.LOCAL_MEM_SIZE),
            device.max_work_item_sizes,
            shared.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device),
        ]

    own = limits()
    with trace("bdw-gt2") as traced:
        assert limits() == [512, 65536, [512] * 3, 448] != own
    assert limits() == own
    with pytest.raises(AssertionError, match="no kernel was launched"):
        traced.assert_runs()


def test_the_command_reports_and_saves(gensim, write, tmp_path):
    app = write(PRELUDE + "print(sys.argv[1:], __name__)\nplain(queue, (1024,), (1024,), out)", "app.py")
    saved = tmp_path / "launches.jsonl"
    answer = gensim("trace --device hsw-gt2 --format json --save", saved, "--", app, "--device", "x")
    assert "['--device', 'x'] __main__" in answer.err
    assert (answer.status, answer.json[0]["verdict"], answer.json[0]["sites"]) == (1, "refused", [f"{app}:5"])
    assert gensim("check --device hsw-gt2 --format json", saved).json == answer.json


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ("sys.exit(7)", 7), ("1 / 0", 1), ("os.kill(os.getpid(), 9)", 137)]
)
def test_a_failing_program_keeps_its_status_and_gets_the_report(gensim, write, ending, status):
    app = write(f"{PRELUDE}plain(queue, (64,), (8,), out).wait()\n{ending}", "app.py")
    answer = gensim("trace --", app)
    assert (answer.status, "Of 1 launch, none fails" in answer.out) == (status, True)
    if ending == "1 / 0":
        assert answer.err.splitlines()[:2] == [
            "Traceback (most recent call last):",
            f'  File "{app}", line 5, in <module>',
        ]


def test_a_program_without_launches_is_no_pass(gensim, write):
    assert gensim("trace --", write("pass", "app.py")).status == 2


def test_the_program_runs_as_python_would_run_it(gensim, write, monkeypatch, tmp_path):
    late = "atexit.register(lambda: pickle.dumps(Own()) and plain(queue, (8,), None, out).wait())"
    (tmp_path / "src").mkdir()
    write(
        f"{PRELUDE}import atexit, pickle\nclass Own: pass\n{late}\nos.chdir('/')\nopen(__file__).close()",
        "src/app.py",
    )
    write("raise SystemExit('not the standard library')", "random.py")
    monkeypatch.chdir(tmp_path)
    answer = gensim("trace -- /any/bin/python3 src/app.py")
    assert (answer.status, answer.err, "Of 1 launch" in answer.out) == (0, "", True)


def test_a_module_is_traced(gensim, write, monkeypatch, tmp_path):
    write(f"{PRELUDE}plain(queue, (int(sys.argv[1]),), None, out).wait()", "my_app.py")
    monkeypatch.chdir(tmp_path)
    (entry,) = gensim("trace --format json -- -m my_app 24").json
    assert (entry["global"], entry["sites"]) == ([24], ["my_app.py:4"])
