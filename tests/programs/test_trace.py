import subprocess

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
    # Leaving the block waits for the launches, so that the host does not compile them during the next test.
    with cl.CommandQueue(cl.create_some_context(False)) as queue:
        yield queue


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
    with pytest.warns(UserWarning, match="Nothing is vouched for"):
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
        plain(queue, (2,), (16,), out, global_offset=(3,), g_times_l=True)
        plain(queue, (0,), None, out, allow_empty_ndrange=True)
        plain(queue, (8,), (0,), out, allow_empty_ndrange=True)
        cl.enqueue_nd_range_kernel(local_work_size=None, global_work_size=(5,), kernel=plain, queue=queue)
    plain(queue, (7,), None, out)
    assert [(str(record.launch), record.count, record.kernel.uses_slm) for record in traced.launches] == [
        ("global 64, local 8, offset 3", 2, False),
        ("global 48x2, local 16x1", 1, False),
        ("global 32, local 16, offset 48", 1, False),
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
    assert answer.status == 1
    assert answer.json[0]["verdict"] == "refused"
    assert answer.json[0]["sites"] == [f"{app}:5"]
    assert gensim("check --device hsw-gt2 --format json", saved).json == answer.json


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ("sys.exit(7)", 7), ("1 / 0", 1), ("os.kill(os.getpid(), 9)", 137)]
)
def test_a_failing_program_keeps_its_status_and_gets_the_report(gensim, write, ending, status):
    app = write(f"{PRELUDE}plain(queue, (64,), (8,), out).wait()\n{ending}", "app.py")
    answer = gensim("trace --", app)
    assert answer.status == status
    assert "Of 1 launch, none fails" in answer.out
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
        f"{PRELUDE}import atexit, pickle\nclass Own: pass\n{late}\nos.chdir('/')\nopen(__file__).close()", "src/app.py"
    )
    write("raise SystemExit('not the standard library')", "random.py")
    monkeypatch.chdir(tmp_path)
    answer = gensim("trace -- /any/bin/python3 src/app.py")
    assert answer.status == 0
    assert answer.err == ""
    assert "Of 1 launch" in answer.out


def test_a_module_is_traced(gensim, write, monkeypatch, tmp_path):
    write(f"{PRELUDE}plain(queue, (int(sys.argv[1]),), None, out).wait()", "my_app.py")
    monkeypatch.chdir(tmp_path)
    (entry,) = gensim("trace --format json -- -m my_app 24").json
    assert entry["global"] == [24]
    assert entry["sites"] == ["my_app.py:4"]


def test_sizes_given_as_iterators_are_not_used_up(cl, queue, out):
    plain = cl.Program(queue.context, SOURCE).build().plain
    plain.set_args(out)
    with trace("hsw") as traced:
        cl.enqueue_nd_range_kernel(queue, plain, iter([64]), (n for n in [8])).wait()
    assert [str(record.launch) for record in traced.launches] == ["global 64, local 8"]


def test_local_arguments_are_seen_though_the_driver_reports_them_late(cl, queue, out, monkeypatch):
    shared, query = cl.Program(queue.context, SLM_SOURCE).build().shared, cl.Kernel.get_work_group_info
    late = cl.kernel_work_group_info.LOCAL_MEM_SIZE
    monkeypatch.setattr(
        cl.Kernel, "get_work_group_info", lambda k, param, d: 0 if param == late else query(k, param, d)
    )
    with trace("hsw-gt2") as traced:
        shared(queue, (8,), (8,), out, cl.LocalMemory(70_000))
        shared.set_arg(1, cl.LocalMemory(400))
        cl.enqueue_nd_range_kernel(queue, shared, (8,), (8,))
    assert [record.local_args for record in traced.launches] == [(70_000,), (400,)]


def test_pyopencls_disk_cache_does_not_hide_the_source(cl, queue, out, monkeypatch, tmp_path):
    monkeypatch.setattr("pyopencl.characterize.has_src_build_cache", lambda _: False)
    cl.Program(queue.context, SOURCE).build(cache_dir=str(tmp_path))
    with trace("bdw-gt2") as traced:
        cl.Program(queue.context, SOURCE).build(cache_dir=str(tmp_path)).plain(queue, (512,), (512,), out)
    assert traced.check()[0].verdict == "runs"


BY_THE_DEVICES_MAXIMUM = f"""{PRELUDE}
sync = cl.Program(context, "kernel void sync(global int *o) {{ o[0] = 1; barrier(2); }}").build().sync
most = queue.device.max_work_group_size
sync(queue, (most,), (most,), out).wait()
"""


def test_each_gpu_is_held_to_the_sizes_that_the_program_chooses_for_it(gensim, write, tmp_path):
    app, saved = write(BY_THE_DEVICES_MAXIMUM, "app.py"), tmp_path / "saved.jsonl"
    answer = gensim("trace --device byt,hsw-gt2,skl-gt2 --simd 8 --format json --save", saved, "--", app)
    told = [(entry["local"], entry["devices"], entry["fails_on"]) for entry in answer.json]
    assert answer.status == 1
    assert told == [([512], ["skl-gt2"], ["skl-gt2"]), ([256], ["byt"], []), ([512], ["hsw-gt2"], [])]
    assert gensim("check --format json", saved).json == answer.json


def test_one_run_vouches_only_for_what_was_shown(gensim, write):
    answer = gensim("trace --once --device byt,skl-gt2 --", write(BY_THE_DEVICES_MAXIMUM, "app.py"))
    assert answer.status == 2
    assert "none fails. Beignet 1.3.2 on byt." in answer.out
    assert "Nothing is vouched for on skl-gt2" in answer.out


@pytest.mark.parametrize(
    "start",
    [
        "import subprocess; subprocess.run([sys.executable, '-c', ''])",
        "import multiprocessing as m\nif __name__ == '__main__': "
        "(p := m.get_context('spawn').Process()).start(); p.join()",
    ],
)
def test_it_says_when_other_processes_were_started(gensim, write, start):
    answer = gensim("trace --", write(f"{PRELUDE}plain(queue, (64,), (8,), out).wait()\n{start}", "app.py"))
    assert answer.status == 2
    assert "started other processes" in answer.out


@pytest.mark.parametrize("program", ["/bin/true", "ls"])
def test_a_program_that_is_not_python_is_sent_to_run(gensim, program):
    answer = gensim("trace --", program)
    assert answer.status == 2
    assert "gensim run" in answer.err


def test_a_save_that_fails_keeps_the_report(gensim, write):
    answer = gensim("trace --save /dev/full --", write(f"{PRELUDE}plain(queue, (64,), (8,), out).wait()", "app.py"))
    assert answer.status == 2
    assert "Of 1 launch" in answer.out
    assert "No space left" in answer.err


@pytest.mark.usefixtures("compiler")
def test_the_compiler_settles_the_width(gensim, write, tmp_path):
    app = write(BY_THE_DEVICES_MAXIMUM, "app.py")
    answer = gensim("trace --device skl-gt2 --format json --save", tmp_path / "saved", "--", app)
    assert answer.status == 0
    assert answer.json[0]["compiled"][0]["simd"] == 16
    assert gensim("check --device skl-gt2 --format json", tmp_path / "saved").json == answer.json


def test_it_needs_no_mako(gensim, write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write("raise ModuleNotFoundError('mako')", "mako.py").parent))
    app = write(f"{PRELUDE}plain(queue, (64,), (8,), out).wait()", "app.py")
    assert gensim("trace --device byt --", app).status == 0


@pytest.mark.usefixtures("compiler")
def test_assert_runs_tells_of_every_failed_build(cl, queue, out):
    with trace("hsw-gt2") as traced:
        cl.Program(queue.context, "kernel void k(global double *o) { o[0] *= o[1]; }").build()
        cl.Program(queue.context, SOURCE).build().plain(queue, (8,), (8,), out)
    with pytest.raises(AssertionError, match="It uses the type double"):
        traced.assert_runs()


def test_assert_runs_fails_for_a_refused_call_and_for_a_process_that_it_did_not_see(cl, queue, out):
    with trace("hsw-gt2") as traced:
        cl.Program(queue.context, SOURCE).build().plain(queue, (8,), (8,), out)
        traced.assert_runs()
        subprocess.run(["true"], check=True)
        with pytest.raises(AssertionError, match="started other processes"):
            traced.assert_runs()
        cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 2**31)
    with pytest.raises(AssertionError, match="clCreateBuffer: It asks for 2,147,483,648 bytes"):
        traced.assert_runs()


def test_pyopencls_classes_behave_as_classes_inside_the_block(cl, queue, out):
    with trace("byt"):

        class Own(cl.Buffer):
            pass

        assert isinstance(out, cl.Buffer)
        assert isinstance(Own(queue.context, 1, 4), cl.Buffer | None)
        assert cl.Context(dev_type=cl.device_type.GPU).devices[0].type == cl.device_type.GPU
    assert type(out) is cl.Buffer


def test_a_gpu_on_which_the_program_launches_nothing_is_no_pass(gensim, write):
    app = write(f"{PRELUDE}if queue.device.max_work_group_size > 256: plain(queue, (8,), (8,), out).wait()", "app.py")
    answer = gensim("trace --device hsw-gt2,byt --", app)
    assert answer.status == 2
    assert "On byt: The program used OpenCL, but launched no kernel." in answer.out


def test_the_launches_of_a_forked_child_are_seen(gensim, write):
    app = write(
        f"import os\nif os.fork(): os.wait(); os._exit(0)\n{PRELUDE}plain(queue, (100,), (16,), out).wait()", "app.py"
    )
    assert gensim("trace --device byt --", app).status == 1
