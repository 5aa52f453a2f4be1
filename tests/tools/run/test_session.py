"""The engine, in this process and with no OpenCL beneath it."""

import signal

import pytest

from device_tables.target import target_of
from gensim.tools.run.layer import calls
from gensim.tools.run.outcome import EXIT_CANNOT_CHECK, ProgramOutcome
from gensim.tools.run.session import call_sites, launches
from tests.tools.run.conftest import PLAIN
from tests.tools.run.in_process import SOME_POINTER, Program, command, image

BARRIER = PLAIN.replace("{", "{ barrier(1);")


def test_a_sound_program_passes():
    assert Program().end().exit_status() == 0


def test_without_the_compiler_nothing_is_vouched_for():
    outcome = Program().end(needs_compiler=True)
    assert (outcome.exit_status(), outcome.exit_status(strict=False)) == (2, 0)


def test_asking_is_no_gap():
    program = Program("skl-gt2")
    assert "cl_intel_subgroups" in program.query("CL_DEVICE_EXTENSIONS")
    assert program.query("CL_DEVICE_ADDRESS_BITS") == 32
    assert program.ask(calls.GetFormats(4)).reply.formats
    assert program.ask(calls.GetFunction("clMapBufferIntel")).reply.is_beignet_only
    program.build(f"#ifdef cl_intel_subgroups\n#endif\n{PLAIN}")
    assert program.end().exit_status() == 0


def test_what_is_released_is_forgotten():
    program = Program()
    kernel, buffer = program.kernel(), program.buffer()
    program.ask(calls.Released(buffer))
    program.ask(calls.Released(max(program.session.builds.programs)))
    assert list(program.session.builds.programs) == [0]
    assert program.launch(kernel).status == -48
    assert program.ask(calls.NewSubBuffer(buffer, 0, (0, 8))).status == -38


def test_the_hosts_source_has_one_name_to_a_directive():
    text = Program().ask(calls.NewSource("", "cl_a cl_b")).reply.text
    assert "#undef __x86_64\n" in text
    assert all(len(line.split()) == 2 for line in text.splitlines() if line.startswith("#undef"))


def test_no_launch_is_no_pass():
    assert Program().session.outcome().exit_status() == 2


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        (
            calls.NewBuffer(1, 5 * 2**30),
            -61,
            "5,368,709,120 bytes, which is over the limit 1,610,612,736",
        ),
        (image(width=8193), -40, "width is 8,193"),
        (image(width=10_000), -40, "width is 10,000, which is outside 1 to 8,192"),
        (image(order=0x10B1), -10, "A/UNORM_INT8 is not supported"),
        (
            calls.NewQueue("clCreateCommandQueue", (0x1093, 1)),
            -35,
            "use clCreateCommandQueueWithProperties",
        ),
        (calls.CheckFunction("clCreateSubDevices"), -68, "cannot be divided"),
        (
            command("clEnqueueSVMMemcpy", pointer=SOME_POINTER, source_pointer=SOME_POINTER),
            -30,
            "Skip such a call",
        ),
        (
            calls.Command("clEnqueueMarkerWithWaitList", wait_list="has-own-event"),
            -57,
            "its own wait list",
        ),
        (calls.NewSvm(1025, 64, 0), -30, "returns NULL"),
    ],
)
def test_a_refusal_is_a_finding_that_can_be_excused(call, status, words):
    program = Program()
    assert program.ask(call).status == status
    outcome = program.end()
    assert words in outcome.problems[0]
    assert outcome.exit_status() == 1
    assert outcome.exit_status(allowed=[outcome.refused_calls[0].function]) == 0


@pytest.mark.parametrize(
    ("driver", "call", "ending"),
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
def test_the_checks_follow_the_revision(driver, call, ending):
    answer = Program(driver=driver).ask(call)
    assert (answer.signal or answer.status) == ending


@pytest.mark.parametrize(("driver", "status"), [("1.1.2", -65), ("1.2.0", 0)])
def test_a_2d_image_over_a_buffer_needs_its_extension(driver, status):
    program = Program(driver=driver)
    assert program.ask(image(buffer=program.buffer())).status == status


def test_a_crash_cannot_be_excused():
    program = Program()
    program.ask(calls.CheckFunction("clCloneKernel"))
    assert program.end().exit_status(allowed=["clCloneKernel"]) == 1


def test_a_question_that_is_answered_with_an_error_is_no_finding():
    program = Program()
    assert program.ask(calls.Query("clGetDeviceInfo", 0x105B)).status == -30
    assert program.ask(calls.GetDevices(2)).status == -1
    assert program.end().exit_status() == 0


@pytest.mark.parametrize(("simd", "limit"), [(8, 448), (16, 512)])
def test_a_kernels_limit_is_beignets(simd, limit):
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
def test_a_devices_answers_are_the_revisions(device, driver, name, value):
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
def test_an_unset_argument_has_its_place_among_the_checks(driver, local, wait_list, status):
    program = Program(driver=driver)
    assert (
        program.launch(program.kernel(), 2048, local, unset=(0,), wait_list=wait_list).status
        == status
    )
    assert program.end().exit_status() == 1


def test_a_launch_that_cannot_be_judged_is_a_gap():
    program = Program()
    assert program.launch(program.kernel(), 2**60).exit_status == EXIT_CANNOT_CHECK
    assert program.end().exit_status() == 2


def test_a_fault_of_our_own_is_a_gap(monkeypatch):
    program = Program()
    with monkeypatch.context() as patch:
        patch.setattr(launches, "simulate", lambda *_: 1 / 0)
        assert program.launch(program.kernel()).exit_status == EXIT_CANNOT_CHECK
    outcome = program.end()
    assert outcome.exit_status() == 2
    assert "ZeroDivisionError" in outcome.gaps[0]


def test_the_limit_on_launches_is_a_gap(monkeypatch):
    monkeypatch.setattr(call_sites, "MAX_DISTINCT_LAUNCHES", 2)
    program = Program()
    kernel = program.kernel()
    assert [program.launch(kernel, extent).exit_status for extent in (64, 8, 16)] == [
        0,
        0,
        EXIT_CANNOT_CHECK,
    ]
    assert program.end().exit_status() == 2


def test_a_process_that_ends_in_the_hosts_compiler_is_a_gap():
    program = Program()
    program.ask(calls.Build("clBuildProgram", program.source(), "", ".", ()))
    assert program.end().exit_status() == 2


def test_a_finding_outranks_a_gap():
    program = Program()
    program.launch(program.kernel(), 2**60)
    program.launch(program.kernel(), 100, 16)
    assert program.end().exit_status() == 1


@pytest.mark.parametrize(
    ("function", "status", "exit_status", "is_hosts_fault"),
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
def test_the_host_is_blamed_only_for_what_beignet_accepts(
    function, status, exit_status, is_hosts_fault
):
    program = Program()
    program.ask(calls.BackendReturned(function, status))
    outcome = program.end()
    assert outcome.exit_status() == exit_status
    assert any("The host's own" in gap for gap in outcome.gaps) == is_hosts_fault


@pytest.mark.parametrize(
    ("touch", "words"),
    [
        (lambda p: p.ask(calls.LongEventChain()), "out of memory"),
        (lambda p: p.ask(calls.FlushBlockedQueue("clFlush")), "hangs unless another"),
        (lambda p: p.build(f"struct s {{ size_t n; }};\n{PLAIN}"), "32"),
        (
            lambda p: p.build(f"global int total;\n{PLAIN}", "-cl-std=CL2.0"),
            "program-scope variables",
        ),
    ],
)
def test_only_what_the_program_touched_is_named_as_not_tested(touch, words):
    program = Program("skl-gt2")
    assert not any(words in sentence for sentence in program.end().untested)
    touch(program)
    outcome = program.end()
    assert any(words in sentence for sentence in outcome.untested)
    assert outcome.exit_status() == 2
    assert outcome.exit_status(strict=False) == 0


@pytest.mark.parametrize(
    ("host", "builds"), [("Portable Computing Language", 1), ("A GPU's driver", 3)]
)
def test_uneven_sizes_share_a_replay_only_where_the_offset_carries_them(host, builds):
    program = Program(host=host)
    kernel = program.kernel()
    answers = [program.launch(kernel, extent, 16) for extent in (20, 21, 100)]
    assert len({answer.reply.replay for answer in answers}) == builds
    assert len({answer.reply for answer in answers}) == 3


def test_launches_are_counted_with_those_that_were_remembered():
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

    def test_a_kernel_that_only_the_host_has_cannot_be_created(self):
        program = Program()
        token = program.build(
            f"#if __clang_major__ > 9\nkernel void newer() {{}}\n#endif\n{PLAIN}"
        ).reply.token
        assert program.ask(calls.NewKernel(token, 1, "newer", 0, (0, 0, 0), 0)).status == -46
        assert program.end().exit_status() == 1

    def test_the_compilers_time_limit_is_a_gap(self, monkeypatch):
        program = Program()
        with monkeypatch.context() as patch:
            patch.setattr("gensim.compiler.process.SECONDS", 0.001)
            assert program.build("kernel void slow() {}").exit_status == EXIT_CANNOT_CHECK
        assert program.end().exit_status() == 2

    def test_strict_passes_where_nothing_was_left_untested(self):
        assert Program().end(needs_compiler=True).exit_status() == 0


@pytest.mark.parametrize(
    "trouble",
    [
        lambda p: None,
        lambda p: p.ask(calls.NewBuffer(1, 0)),
        lambda p: p.launch(p.kernel(), 2**60),
        lambda p: p.build(options="-g"),
    ],
    ids=["none", "refused call", "gap", "failed build"],
)
@pytest.mark.parametrize("strict", [False, True])
def test_check_ends_on_the_saved_file_as_the_run_did(gensim, tmp_path, trouble, strict):
    program = Program()
    trouble(program)
    outcome = program.end()
    outcome.save(tmp_path / "saved")
    assert gensim(
        "check" + " --no-strict" * (not strict), tmp_path / "saved"
    ).status == outcome.exit_status(strict)


@pytest.mark.parametrize(
    ("name", "status"), [("mark", 0), ("clEnqueueNDRangeKernel", 0), ("build", 1), ("other", 1)]
)
def test_a_refused_launch_is_excused_by_its_kernel_or_its_function_and_marked(gensim, name, status):
    answer = gensim(
        f"check --device byt --allow {name} -", stdin=b"kernel,global,local\nmark,1024,1024"
    )
    assert answer.status == status
    assert ("(excused by --allow)" in answer.out) == (status == 0)


def test_a_saved_run_that_was_changed_gets_a_message(gensim, tmp_path):
    ProgramOutcome([target_of("byt", "1.3.2")]).save(saved := tmp_path / "saved")
    saved.write_text(saved.read_text().replace('"gaps"', '"gap"'))
    answer = gensim("check", saved)
    assert answer.status == 2
    assert "must be as gensim wrote it" in answer.err


def test_a_caution_is_said_once_with_its_kernels(gensim, tmp_path):
    program = Program("skl-gt2")
    for name in ("across", "down"):
        program.launch(program.kernel(name=name), 100, 16)
    program.end().save(tmp_path / "saved")
    out = gensim("check --all", tmp_path / "saved").out
    assert out.count("OpenCL 1.2 forbids that") == 1
    assert "1 more launch: down" in out
