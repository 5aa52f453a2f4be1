"""A finding in a C or C++ program says where the call came from."""

import re
import subprocess

import pytest

from gensim.tools.run.session.native_frames import _bare_name
from tests.tools.run.conftest import PROGRAMS

LIBRARY, PROGRAM = PROGRAMS / "library.c", PROGRAMS.with_name("probes") / "locations.c"
ADDRESS = r"\+0x[0-9a-f]+"


def place(file, comment):
    lines = file.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
    return f"{file.parent.name}/{file.name}:{number}"


@pytest.fixture
def sites(gensim, compiler, c_program, monkeypatch, tmp_path):
    monkeypatch.chdir(PROGRAMS.parent)

    def run(library_flags, program_flags, then=":"):
        monkeypatch.delenv("PYTEST_CURRENT_TEST")
        library, program = tmp_path / "my libs" / "libOpenCLHelper.so", tmp_path / "app"
        library.parent.mkdir()
        for command in (
            [*library_flags.split(), "-shared", "-fPIC", LIBRARY, "-o", library],
            [*program_flags.split(), PROGRAM, library, "-o", program],
        ):
            subprocess.run(["cc", "-w", *command, "-lOpenCL"], check=True)
        script = f'"$0"; {then} "$0"'
        answer = gensim("run --device hsw-gt2 --format json -- sh -c", script, program)
        launch, *_, race = answer.json
        assert (launch["codes"], launch["count"]) == (["misplaced-edge"], 9)
        assert set(race["sites"]) > set(launch["sites"])
        return launch["sites"]

    return run


@pytest.mark.parametrize("flags", ["-g", "-g -O2 -no-pie"])
def test_debug_information_gives_the_file_and_line(sites, flags):
    in_library = f"{place(LIBRARY, 'library')} (hidden_helper in libOpenCLHelper.so)"
    assert sites(flags.replace("-no-pie", ""), flags) == [
        f"{place(PROGRAM, 'direct')} (probe)",
        f"{in_library} called from {place(PROGRAM, 'first')} (probe)",
        f"{in_library} called from {place(PROGRAM, 'second')} (probe)",
    ]


@pytest.mark.parametrize(
    ("flags", "then", "in_library", "in_program"),
    [
        ("", ":", r" \(hidden_helper\)", r" \(probe\)"),
        ("-s", ":", r" \(under library_launch\)", ""),
        ("-g", "touch", None, ""),
    ],
)
def test_without_it_a_location_is_an_address_and_a_function(
    sites, flags, then, in_library, in_program
):
    direct, first, second = sites(flags, flags, then)
    assert re.fullmatch(f"app{ADDRESS}{in_program}", direct)
    start = f"libOpenCLHelper.so{ADDRESS}{in_library}" if in_library else ".*"
    assert re.fullmatch(f"{start} called from app{ADDRESS}{in_program}", first)
    assert first != second


@pytest.mark.parametrize(
    ("name", "bare"),
    [
        ("void lib::run<std::vector<int, A<int> > >(int (*)(), char const*) const", "lib::run"),
        ("(anonymous namespace)::helper(int)", "helper"),
        ("launch", "launch"),
        ("Stage::run() &&", "Stage::run"),
        ("Stage::operator<(int) const", "Stage::operator<"),
        ("Stage::operator bool()", "Stage::operator bool"),
        ("main::{lambda()#1}::operator()() const", "main::{lambda#1}::operator()"),
    ],
)
def test_a_cpp_name_is_shortened(name, bare):
    assert _bare_name(name) == bare


@pytest.mark.parametrize("flags", ["-g", "-g0"])
def test_calls_through_the_cpp_bindings_are_located_in_the_program(gensim, tmp_path, flags):
    program = tmp_path / "app"
    subprocess.run(["c++", flags, PROGRAMS / "bindings.cpp", "-o", program, "-lOpenCL"], check=True)
    answer = gensim("run --device hsw-gt2 --format json --", program)
    sites = {site for finding in answer.json for site in finding["sites"]}
    assert len(sites) == 2
    assert all("(main)" in site for site in sites)
