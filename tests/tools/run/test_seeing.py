"""With no flag, a run passes only if every call was seen and tested."""

import shutil
import subprocess

import pytest

from tests.tools.run.conftest import PROGRAMS, python

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pocl", "compiler", "c_program")]


@pytest.fixture
def going_on(gensim):
    return lambda *way, flags="": gensim(
        f"run --device skl-gt2 {flags} --", *python("other_ways.py", *way)
    )


def said(answer):
    return " ".join(answer.out.split())


def test_a_native_library_on_pyopencls_queue_is_seen(going_on, c_program):
    answer = going_on("native", c_program(PROGRAMS / "native_launch.c", "-shared", "-fPIC"))
    assert answer.status != 0
    assert "Of 2 launches, 1 fails" in answer.out


@pytest.mark.parametrize(("ending", "status"), [("killed", 2), ("ordinary", 0)])
def test_a_child_that_is_killed_is_told_from_one_that_ends(going_on, ending, status):
    assert going_on("in_child", ending).status == status


def test_every_extension_is_shown_unless_it_is_hidden(going_on):
    assert "1 fails" in going_on("by_extension", "cl_intel_subgroups").out
    hidden = going_on("by_extension", "cl_intel_subgroups", flags="--hide cl_intel_subgroups")
    assert hidden.status == 0
    assert "was not shown cl_intel_subgroups" in said(hidden)


def test_using_what_the_host_lacks_names_the_way_round(gensim, marks):
    source = """kernel void mark(global uint *m) {
    #ifdef cl_intel_subgroups
      m[1] = intel_sub_group_shuffle(m[0], 1);
    #endif
    }"""
    answer = gensim("run --device skl-gt2", *marks([8], [8], source=source))
    host_has_it = b"cl_intel_subgroups" in subprocess.check_output(["clinfo", "--raw"])
    assert answer.status == (0 if host_has_it else 2)
    assert ("--hide cl_intel_subgroups" in said(answer)) != host_has_it
    passing = gensim(
        "run --device skl-gt2 --hide cl_intel_subgroups", *marks([8], [8], source=source)
    )
    assert passing.status == 0


@pytest.mark.parametrize(
    ("then", "flags", "status", "words"),
    [
        ("same memory", "", 1, "may run before an earlier one"),
        ("same memory", "--driver 1.2.1", 1, "may run before an earlier one"),
        ("same memory", "--driver debian", 0, "none fails"),
        ("other memory", "", 0, "none fails"),
        ("other bytes", "", 0, "none fails"),
        ("waits", "", 0, "none fails"),
        ("flush", "", 2, "hangs unless"),
        ("flush", "--driver 1.2.1", 0, "none fails"),
    ],
)
def test_a_user_event_matters_only_if_a_command_could_overtake_or_hang(
    going_on, then, flags, status, words
):
    answer = going_on("behind_user_event", then, flags=flags)
    assert (answer.status, words in said(answer)) == (status, True)


@pytest.mark.parametrize(("between", "status"), [("nothing", 1), ("finish", 0), ("build", 1)])
def test_a_launch_can_overtake_one_that_waits_for_another(going_on, between, status):
    assert going_on("behind_launch", between).status == status


def test_a_process_is_looked_at_again_after_exec(going_on, marks):
    assert going_on("replaced", "true").status == 0
    answer = going_on("replaced", "env", "-i", "PATH=/usr/bin", *marks([8], [8], repeats=3000)[1:])
    assert answer.status == 2
    assert "without gensim's layer" in said(answer)


def test_an_orphan_with_a_cleared_environment_is_a_gap(gensim, shell):
    orphan = f"(setsid env -i PATH=/usr/bin {shell([8], [8], repeats=3000)} &)"
    answer = gensim("run --device byt -- sh -c", f"{shell([8], [8])}; {orphan}; sleep 2")
    assert answer.status == 2
    assert "without gensim's layer" in said(answer)


def test_a_driver_under_any_name_is_known_by_its_content(gensim, shell, write, c_program):
    driver = c_program(write("void clIcdGetPlatformIDsKHR(void) {}", "own.c"), "-shared", "-fPIC")
    unseen = f"timeout 1 env -i LD_PRELOAD={driver} sleep 9"
    answer = gensim("run --device byt -- sh -c", f"{shell([8], [8])}; {unseen}; true")
    assert answer.status == 2
    assert "without gensim's layer" in said(answer)


def test_the_users_cache_gets_no_binary(going_on, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert going_on("cached").status == 0
    assert not (tmp_path / "pyopencl").exists()
    shutil.rmtree(tmp_path / "beignet-gensim")
    assert going_on("cached").status == 0


def test_a_binary_carries_its_source_beyond_gensims_cache(gensim, monkeypatch, tmp_path):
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
        assert (answer.status, "Not seen" in answer.out) == (status, False)


def test_a_finding_is_told_once_with_advice_that_holds_on_every_gpu(gensim, marks):
    out = gensim("run --device hsw-gt2,byt", *marks([499], [16])).out
    assert out.count("global 499") == 1
    assert "local size 499" not in out
