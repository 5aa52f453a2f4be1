"""Tests that, by default, `gensim run` passes only if it observed and tested every OpenCL call."""

import shutil
import subprocess

import pytest

from tests.tools.run.conftest import PROGRAMS, python

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pocl", "compiler", "c_program")]


@pytest.fixture
def run_scenario(gensim):
    """A function that runs the named scenario of other_ways.py under `gensim run`."""
    return lambda *scenario, flags="": gensim(
        f"run --device skl-gt2 {flags} --", *python("other_ways.py", *scenario)
    )


def unwrapped(answer):
    """Returns the command's standard output as one line, with single spaces."""
    return " ".join(answer.out.split())


def test_a_native_librarys_launch_on_a_pyopencl_queue_is_checked(run_scenario, c_program):
    answer = run_scenario("native", c_program(PROGRAMS / "native_launch.c", "-shared", "-fPIC"))
    assert answer.status != 0
    assert "1 of 2 launches failed" in answer.out


@pytest.mark.parametrize(("ending", "status"), [("killed", 2), ("ordinary", 0)])
def test_a_killed_child_is_distinguished_from_a_child_that_exits_normally(
    run_scenario, ending, status
):
    assert run_scenario("in_child", ending).status == status


def test_the_program_sees_an_extension_unless_the_hide_flag_names_it(run_scenario):
    assert "1 of 2 launches failed" in run_scenario("by_extension", "cl_intel_subgroups").out
    hidden = run_scenario("by_extension", "cl_intel_subgroups", flags="--hide cl_intel_subgroups")
    assert hidden.status == 0
    assert "gensim hid cl_intel_subgroups and cl_intel_subgroups_short from" in unwrapped(hidden)


def test_using_an_extension_that_the_backend_lacks_suggests_the_hide_flag(gensim, marks):
    source = """kernel void mark(global uint *m) {
    #ifdef cl_intel_subgroups
      m[1] = intel_sub_group_shuffle(m[0], 1);
    #endif
    }"""
    answer = gensim("run --device skl-gt2", *marks([8], [8], source=source))
    backend_has_extension = b"cl_intel_subgroups" in subprocess.check_output(["clinfo", "--raw"])
    assert answer.status == (0 if backend_has_extension else 2)
    assert ("--hide cl_intel_subgroups" in unwrapped(answer)) != backend_has_extension
    passing = gensim(
        "run --device skl-gt2 --hide cl_intel_subgroups", *marks([8], [8], source=source)
    )
    assert passing.status == 0


@pytest.mark.parametrize(
    ("next_step", "flags", "status", "expected"),
    [
        ("same memory", "--driver 1.3.2", 1, "may run before an earlier command"),
        ("same memory", "--driver 1.2.1", 1, "may run before an earlier command"),
        ("same memory", "--driver debian", 0, "0 of 1 launches failed"),
        ("other memory", "--driver 1.3.2", 0, "0 of 1 launches failed"),
        ("other bytes", "--driver 1.3.2", 0, "0 of 1 launches failed"),
        ("waits", "--driver 1.3.2", 0, "0 of 1 launches failed"),
        ("flush", "", 2, "hangs unless"),
        ("flush", "--driver 1.2.1", 0, "0 of 1 launches failed"),
    ],
)
def test_a_user_event_matters_only_if_a_command_could_overtake_or_hang(
    run_scenario, next_step, flags, status, expected
):
    answer = run_scenario("behind_user_event", next_step, flags=flags)
    assert (answer.status, expected in unwrapped(answer)) == (status, True)


@pytest.mark.parametrize(("between", "status"), [("nothing", 1), ("finish", 0), ("build", 1)])
def test_a_launch_can_overtake_an_earlier_launch_that_waits_for_an_event(
    run_scenario, between, status
):
    assert run_scenario("behind_launch", between, flags="--driver 1.3.2").status == status


def test_a_process_that_bypasses_the_layer_after_exec_is_reported(run_scenario, marks):
    assert run_scenario("replaced", "true").status == 0
    answer = run_scenario(
        "replaced", "env", "-i", "PATH=/usr/bin", *marks([8], [8], repeats=3000)[1:]
    )
    assert answer.status == 2
    assert "without gensim's layer" in unwrapped(answer)


def test_an_orphan_process_with_a_cleared_environment_is_reported_as_not_checked(gensim, shell):
    orphan = f"(setsid env -i PATH=/usr/bin {shell([8], [8], repeats=3000)} &)"
    answer = gensim("run --device byt -- sh -c", f"{shell([8], [8])}; {orphan}; sleep 2")
    assert answer.status == 2
    assert "without gensim's layer" in unwrapped(answer)


def test_an_opencl_driver_is_recognised_by_its_content_whatever_its_file_name(
    gensim, shell, write, c_program
):
    driver = c_program(write("void clIcdGetPlatformIDsKHR(void) {}", "own.c"), "-shared", "-fPIC")
    bypassing = f"timeout 1 env -i LD_PRELOAD={driver} sleep 9"
    answer = gensim("run --device byt -- sh -c", f"{shell([8], [8])}; {bypassing}; true")
    assert answer.status == 2
    assert "without gensim's layer" in unwrapped(answer)


def test_pyopencl_caches_no_binary_in_the_users_cache(run_scenario, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert run_scenario("cached").status == 0
    assert not (tmp_path / "pyopencl").exists()
    shutil.rmtree(tmp_path / "beignet-gensim")
    assert run_scenario("cached").status == 0


def test_a_program_binary_can_be_checked_without_gensims_cache(gensim, monkeypatch, tmp_path):
    keep = f"open({str(tmp_path / 'kept')!r}, 'wb').write(count.program.binaries[0]); launch(8, 8)"
    load = (
        f"launch(20, 16, kernel=cl.Program(context, [device], [open({str(tmp_path / 'kept')!r}, "
        "'rb').read()]).build().count)"
    )
    monkeypatch.chdir(PROGRAMS)
    for number, (code, status) in enumerate([(keep, 0), (load, 1)]):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / str(number)))
        answer = gensim(
            "run --device hsw-gt2 --", python("")[0], "-Bc", f"from common import *; {code}"
        )
        assert (answer.status, "Not checked" in answer.out) == (status, False)


def test_a_finding_is_reported_once_with_advice_that_works_on_every_gpu(gensim, marks):
    out = gensim("run --device hsw-gt2,byt", *marks([499], [16])).out
    assert out.count("global 499") == 1
    assert "local size 499" not in out
