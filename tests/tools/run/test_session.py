"""Tests `Session`, which answers a program's OpenCL calls as Beignet would.

The tests call the session directly, so they need no OpenCL driver.
"""

import signal

import pytest

from device_tables.target import target_of
from gensim.driver.queues.detector import LONGEST_CHAIN
from gensim.driver.queues.trace import Enqueued, Synchronised, UserEventCreated
from gensim.tools.run.layer import calls
from gensim.tools.run.layer.protocol import encode_record
from gensim.tools.run.outcome import EXIT_CANNOT_CHECK, ProgramOutcome
from gensim.tools.run.session import launches, tally
from tests.tools.run.conftest import PLAIN
from tests.tools.run.in_process import SOME_POINTER, Program, command, image

BARRIER = PLAIN.replace("{", "{ barrier(1);")


def test_a_valid_program_passes():
    assert Program().end().exit_status() == 0


def test_without_the_compiler_a_program_passes_only_with_no_strict():
    outcome = Program().end(needs_compiler=True)
    assert (outcome.exit_status(), outcome.exit_status(strict=False)) == (2, 0)


def test_querying_a_feature_does_not_make_the_run_incomplete():
    program = Program("skl-gt2")
    assert "cl_intel_subgroups" in program.query("CL_DEVICE_EXTENSIONS")
    assert program.query("CL_DEVICE_ADDRESS_BITS") == 32
    assert program.ask(calls.GetFormats(4)).reply.formats
    assert program.ask(calls.GetFunction("clMapBufferIntel")).reply.is_beignet_only
    program.build(f"#ifdef cl_intel_subgroups\n#endif\n{PLAIN}")
    assert program.end().exit_status() == 0


def test_released_objects_are_forgotten():
    program = Program()
    kernel, buffer = program.kernel(), program.buffer()
    program.ask(calls.Released(buffer))
    program.ask(calls.Released(max(program.session.builds.programs)))
    assert list(program.session.builds.programs) == [0]
    assert program.launch(kernel).status == -48
    assert program.ask(calls.NewSubBuffer(buffer, 0, (0, 8))).status == -38


def test_each_undef_in_the_backends_source_names_a_single_macro():
    text = Program().ask(calls.NewSource("", "cl_a cl_b")).reply.text
    assert "#undef __x86_64\n" in text
    assert all(len(line.split()) == 2 for line in text.splitlines() if line.startswith("#undef"))


def test_a_program_that_launches_no_kernel_does_not_pass():
    assert Program().session.outcome().exit_status() == 2


@pytest.mark.parametrize(
    ("call", "status", "expected"),
    [
        (
            calls.NewBuffer(1, 5 * 2**30),
            -61,
            "5,368,709,120 bytes is over the limit of 1,610,612,736",
        ),
        (image(width=8193), -40, "width is 8,193"),
        (image(width=10_000), -40, "width is 10,000, which is outside the range 1 to 8,192"),
        (image(order=0x10B1), -10, "A/UNORM_INT8 is not supported"),
        (
            calls.NewQueue("clCreateCommandQueue", (0x1093, 1)),
            -35,
            "use clCreateCommandQueueWithProperties",
        ),
        (calls.CheckFunction("clCreateSubDevices"), -68, "cannot be partitioned"),
        (
            command("clEnqueueSVMMemcpy", pointer=SOME_POINTER, source_pointer=SOME_POINTER),
            -30,
            "Skip empty transfers",
        ),
        (
            calls.Command("clEnqueueMarkerWithWaitList", wait_list="has-own-event"),
            -57,
            "the call's own wait list",
        ),
        (calls.NewSvm(1025, 64, 0), -30, "returns NULL"),
    ],
)
def test_a_refused_call_is_a_finding_that_can_be_allowed(call, status, expected):
    program = Program()
    assert program.ask(call).status == status
    outcome = program.end()
    assert expected in outcome.problems[0]
    assert outcome.exit_status() == 1
    assert outcome.exit_status(allowed=[outcome.refused_calls[0].function]) == 0


@pytest.mark.parametrize(
    ("driver", "call", "signal_or_error_code"),
    [
        ("debian", calls.NewQueue("clCreateCommandQueue", (0x1093, 1)), 0),
        ("1.3.2", calls.CheckFunction("clCloneKernel"), signal.SIGSEGV),
        ("1.3.0", calls.NewSvm(1, 64, 0), 0),
        ("1.2.1", calls.NewSvm(1, 64, 0), signal.SIGSEGV),
        ("1.2.1", calls.NewQueue("clCreateCommandQueueWithProperties", ()), signal.SIGSEGV),
        ("1.0.0", calls.NewBuffer(1, 2**28 + 1), -61),
        ("1.0.1", calls.NewBuffer(1, 2**28 + 1), 0),
        ("1.0.3", image(order=0x10B2), -10),
        ("1.1.0", image(order=0x10B2), 0),
    ],
)
def test_the_checks_on_a_call_depend_on_the_revision(driver, call, signal_or_error_code):
    answer = Program(driver=driver).ask(call)
    assert (answer.signal or answer.status) == signal_or_error_code


@pytest.mark.parametrize(("driver", "status"), [("1.1.2", -65), ("1.2.0", 0)])
def test_a_2d_image_over_a_buffer_needs_its_extension(driver, status):
    program = Program(driver=driver)
    assert program.ask(image(buffer=program.buffer())).status == status


def test_a_crash_cannot_be_allowed():
    program = Program()
    program.ask(calls.CheckFunction("clCloneKernel"))
    assert program.end().exit_status(allowed=["clCloneKernel"]) == 1


def test_a_query_that_returns_an_error_is_not_a_finding():
    program = Program()
    assert program.ask(calls.Query("clGetDeviceInfo", 0x105B)).status == -30
    assert program.ask(calls.GetDevices(2)).status == -1
    assert program.end().exit_status() == 0


@pytest.mark.parametrize(("simd", "limit"), [(8, 448), (16, 512)])
def test_a_kernels_work_group_size_query_returns_beignets_limit(simd, limit):
    program = Program("skl-gt2", simd=simd)
    assert program.query("CL_KERNEL_WORK_GROUP_SIZE", program.kernel(BARRIER)) == limit


@pytest.mark.parametrize(
    ("device", "driver", "name", "value"),
    [
        ("hsw-gt2", "1.3.2", "CL_DEVICE_GLOBAL_MEM_SIZE", 2**31),
        ("bdw-gt2", "1.3.2", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", 2**31),
        ("kbl-gt2", "1.3.2", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", 3 * 2**30),
        ("hsw-gt2", "1.3.0", "CL_DEVICE_LOCAL_MEM_TYPE", 2),
        ("hsw-gt2", "1.0.0", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 2**19),
        ("hsw-gt2", "1.2.1", "CL_DEVICE_SVM_CAPABILITIES", -30),
    ],
)
def test_device_queries_return_the_values_of_the_revision(device, driver, name, value):
    assert Program(device, driver).query(name) == value


@pytest.mark.parametrize(
    ("driver", "local", "wait_list", "status"),
    [
        ("1.3.2", 2048, "sound", -52),
        ("1.3.2", 2048, "malformed", -57),
        ("1.3.2", 8, "has-failed-event", -52),
        ("1.2.1", 24, "sound", -54),
        ("1.2.1", 8, "malformed", -52),
    ],
)
def test_an_unset_argument_is_checked_in_the_same_order_as_on_beignet(
    driver, local, wait_list, status
):
    program = Program(driver=driver)
    assert (
        program.launch(program.kernel(), 2048, local, unset=(0,), wait_list=wait_list).status
        == status
    )
    assert program.end().exit_status() == 1


def test_a_launch_that_is_too_large_to_check_makes_the_run_incomplete():
    program = Program()
    assert program.launch(program.kernel(), 2**60).exit_status == EXIT_CANNOT_CHECK
    assert program.end().exit_status() == 2


def test_an_internal_error_in_gensim_makes_the_run_incomplete(monkeypatch):
    program = Program()
    with monkeypatch.context() as patch:
        patch.setattr(launches, "simulate", lambda *_: 1 / 0)
        assert program.launch(program.kernel()).exit_status == EXIT_CANNOT_CHECK
    outcome = program.end()
    assert outcome.exit_status() == 2
    assert "ZeroDivisionError" in outcome.gaps[0]


def test_too_many_distinct_launches_make_the_run_incomplete(monkeypatch):
    monkeypatch.setattr(tally, "MAX_DISTINCT_LAUNCHES", 2)
    program = Program()
    kernel = program.kernel()
    assert [program.launch(kernel, extent).exit_status for extent in (64, 8, 16)] == [
        0,
        0,
        EXIT_CANNOT_CHECK,
    ]
    assert program.end().exit_status() == 2


def test_a_build_that_the_backend_never_finishes_makes_the_run_incomplete():
    program = Program()
    program.ask(calls.Build("clBuildProgram", program.source(), "", ".", ()))
    assert program.end().exit_status() == 2


def test_an_incomplete_run_with_a_finding_exits_1():
    program = Program()
    program.launch(program.kernel(), 2**60)
    program.launch(program.kernel(), 100, 16)
    assert program.end().exit_status() == 1


@pytest.mark.parametrize(
    ("function", "status", "exit_status", "is_backend_at_fault"),
    [
        ("clEnqueueNDRangeKernel", -5, 2, True),
        ("clEnqueueNDRangeKernel", -52, 1, False),
        ("clCreateBuffer", -4, 2, True),
        ("clEnqueueCopyBuffer", -8, 2, True),
        ("clCreateSampler", -30, 2, True),
        ("clBuildProgram", -59, 1, False),
        ("clCreatePipe", -59, 2, False),
    ],
)
def test_the_backend_is_blamed_only_for_failing_a_call_that_beignet_accepts(
    function, status, exit_status, is_backend_at_fault
):
    program = Program()
    program.ask(calls.BackendReturned(function, status))
    outcome = program.end()
    assert outcome.exit_status() == exit_status
    assert any("The backend returned" in gap for gap in outcome.gaps) == is_backend_at_fault


def site_of(program, function):
    return program.ask(calls.RegisterCallSite(function)).reply.number


def send_trace(program, *records):
    program.ask(calls.ReadTrace("trace", 0, b"".join(map(encode_record, records))))


def chain_many_events(program):
    site, events = site_of(program, "clEnqueueNDRangeKernel"), range(1, LONGEST_CHAIN + 2)
    send_trace(program, *(Enqueued(site, 1, wait_list=(n - 1,), event=n) for n in events))


def flush_a_blocked_queue(program):
    held = Enqueued(site_of(program, "clEnqueueNDRangeKernel"), 1, wait_list=(7,))
    send_trace(program, UserEventCreated(7), held, Synchronised(site_of(program, "clFlush"), 1))


@pytest.mark.parametrize(
    ("use_feature", "expected"),
    [
        (chain_many_events, "out of memory"),
        (flush_a_blocked_queue, "hangs unless another"),
        (lambda p: p.build(f"struct s {{ size_t n; }};\n{PLAIN}"), "32 bits on Beignet"),
        (
            lambda p: p.build(f"global int total;\n{PLAIN}", "-cl-std=CL2.0"),
            "program-scope variables",
        ),
    ],
)
def test_a_feature_is_reported_as_not_tested_only_if_the_program_uses_it(use_feature, expected):
    program = Program("skl-gt2")
    assert not any(expected in sentence for sentence in program.end().untested)
    use_feature(program)
    outcome = program.end()
    assert any(expected in sentence for sentence in outcome.untested)
    assert outcome.exit_status() == 2
    assert outcome.exit_status(strict=False) == 0


@pytest.mark.parametrize(
    ("backend", "builds"), [("Portable Computing Language", 1), ("A GPU's driver", 3)]
)
def test_uneven_launches_share_a_build_only_if_the_global_offset_can_carry_their_sizes(
    backend, builds
):
    program = Program("hsw-gt2", "1.3.2", backend)
    kernel = program.kernel()
    answers = [program.launch(kernel, extent, 16) for extent in (20, 21, 100)]
    assert len({answer.reply.replay for answer in answers}) == builds
    assert len({answer.reply for answer in answers}) == 3


def test_a_launch_count_includes_the_repeats_that_the_layer_answered_from_its_cache():
    program = Program()
    kernel = program.kernel()
    (counter,) = {program.launch(kernel).counter for _ in range(3)}
    assert [record.count for record in program.session.outcome({counter: 4}).launches] == [7]


@pytest.mark.usefixtures("compiler")
class TestWithTheCompiler:
    def test_an_argument_has_the_size_that_the_compiler_gives_it(self):
        program = Program()
        kernel = program.kernel(
            "typedef float real; kernel void mark(global real *m, real x) { m[0] = x; }"
        )
        assert program.ask(calls.SetArgument(kernel, 1, 4, "bytes")).status == 0
        assert program.ask(calls.SetArgument(kernel, 1, 8, "bytes")).status == -51
        outcome = program.end()
        assert "Argument 1 (real) takes 4 bytes, but is given 8" in outcome.problems[0]
        assert outcome.exit_status(allowed=["mark"]) == 0

    def test_a_kernel_that_only_the_backend_compiles_cannot_be_created(self):
        program = Program()
        token = program.build(
            f"#if __clang_major__ > 9\nkernel void newer() {{}}\n#endif\n{PLAIN}"
        ).reply.token
        assert program.ask(calls.NewKernel(token, 1, "newer", 0, (0, 0, 0), 0)).status == -46
        assert program.end().exit_status() == 1

    def test_a_compiler_timeout_makes_the_run_incomplete(self, monkeypatch):
        program = Program()
        with monkeypatch.context() as patch:
            patch.setattr("gensim.compiler.process.SECONDS", 0.001)
            assert program.build("kernel void slow() {}").exit_status == EXIT_CANNOT_CHECK
        assert program.end().exit_status() == 2

    def test_a_strict_run_passes_if_everything_was_tested(self):
        assert Program().end(needs_compiler=True).exit_status() == 0


@pytest.mark.parametrize(
    "cause_problem",
    [
        lambda p: None,
        lambda p: p.ask(calls.NewBuffer(1, 0)),
        lambda p: p.launch(p.kernel(), 2**60),
        lambda p: p.build(options="-g"),
    ],
    ids=["none", "refused call", "gap", "failed build"],
)
@pytest.mark.parametrize("strict", [False, True])
def test_checking_a_saved_run_returns_the_original_exit_status(
    gensim, tmp_path, cause_problem, strict
):
    program = Program()
    cause_problem(program)
    outcome = program.end()
    outcome.save(tmp_path / "saved")
    assert gensim(
        "check" + " --no-strict" * (not strict), tmp_path / "saved"
    ).status == outcome.exit_status(strict)


@pytest.mark.parametrize(
    ("name", "status"), [("mark", 0), ("clEnqueueNDRangeKernel", 0), ("build", 1), ("other", 1)]
)
def test_a_refused_launch_is_allowed_by_kernel_or_function_name_and_labelled(gensim, name, status):
    answer = gensim(
        f"check --device byt --allow {name} -", stdin=b"kernel,global,local\nmark,1024,1024"
    )
    assert answer.status == status
    assert ("(allowed by --allow)" in answer.out) == (status == 0)


def test_a_damaged_saved_run_is_an_error(gensim, tmp_path):
    ProgramOutcome([target_of("byt", "1.3.2")]).save(saved := tmp_path / "saved")
    saved.write_text(saved.read_text().replace('"gaps"', '"gap"'))
    answer = gensim("check", saved)
    assert answer.status == 2
    assert "is not in the format that gensim writes" in answer.err


def test_a_shared_caution_is_printed_once_and_names_its_kernels(gensim, tmp_path):
    program = Program("skl-gt2")
    for name in ("across", "down"):
        program.launch(program.kernel(name=name), 100, 16)
    program.end().save(tmp_path / "saved")
    out = gensim("check --all", tmp_path / "saved").out
    assert out.count("OpenCL 1.2 forbids that") == 1
    assert "1 more launch: down" in out


@pytest.mark.parametrize(
    ("failed", "status"), [(None, 1), ("clCreateImage", 1), ("clSetKernelArg", 2)]
)
def test_a_missing_object_is_a_finding_unless_the_backend_failed_to_provide_it(failed, status):
    program = Program()
    kernel = program.kernel()
    if failed:
        program.ask(calls.BackendReturned(failed, -5))
    assert program.launch(kernel, unset=(0,)).status == -52
    assert program.end().exit_status() == status
    assert any("unset-argument" in gap for gap in program.end().gaps) == (status == 2)
    program.ask(calls.NewBuffer(1, 0))
    assert program.end().exit_status() == 1


@pytest.mark.parametrize(
    ("status", "extension", "advice"),
    [(-59, "cl_khr_x", "cl_khr_x"), (-59, "", "RG"), (-10, "", "RG"), (-10, "cl_khr_x", "RG")],
)
def test_a_feature_that_the_backend_lacks_can_be_hidden(status, extension, advice):
    program = Program()
    program.ask(
        calls.BackendReturned("clCreateImage", status, image_format="RG/FLOAT", extension=extension)
    )
    assert f"--hide {advice}." in " ".join(str(program.end()).split())
