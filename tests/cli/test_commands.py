"""Tests the command line's output formats, help, error handling and exit statuses."""

import csv
import io
import re
import subprocess
import sys

import pytest

from gensim import Kernel, dispatch, max_wg_size, table
from gensim.cli import COMMANDS
from tests.conftest import ROOT

WALKER = "71050009 0 40000000 0 2 0 20 0 1 ffff ffffffff"
COMMAND_LINES = [
    "table --driver all",
    "devices",
    "devices HD 620",
    "drivers",
    "dispatch --device byt --global 40x3 --local 20x2 --driver 1.3.2 --lanes",
    f"decode {WALKER}",
    "verify --device byt --simd 8 --no-slm --driver 1.2.1 --curbe-bytes 1K",
    "diff 0.9 master",
    "check --global 100 --local 16",
    "suggest --global 100x7 --pad",
    "explain HD 4600 failed: CL_INVALID_WORK_GROUP_SIZE",
]


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_commands_support_every_output_format(gensim, line):
    table, markdown, as_csv, as_json = (
        gensim(line, "--format", f) for f in ("table", "markdown", "csv", "json")
    )
    assert table.status == markdown.status == as_csv.status == as_json.status < 2
    assert table.out.isascii()
    assert markdown.out not in ("", table.out)
    rows = list(csv.reader(io.StringIO(as_csv.out)))
    assert len(rows) > 1
    assert len(set(map(len, rows))) == 1
    assert as_json.json


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(gensim, command):
    answer = gensim(command, "--help")
    assert answer.status == 0
    assert ("--tables" in answer.out) == (command not in ("decode", "compiler"))


def test_the_help_groups_the_commands_as_the_manual_does(gensim):
    rows = re.findall(
        r"^\| ([\w ]+) \| (.*`.*) \| .* \|$", (ROOT / "docs/commands.md").read_text(), re.MULTILINE
    )
    sections = re.findall(r"^to (.*):\n((?:  .*\n)+)", gensim("--help").out, re.MULTILINE)
    assert [
        (purpose, re.findall(r"^  (\w+)", lines, re.MULTILINE)) for purpose, lines in sections
    ] == [(purpose.lower(), re.findall(r"`(\w+)`", commands)) for purpose, commands in rows]


def test_the_json_of_table_matches_the_library(gensim):
    entries = gensim("table --driver all --format json").json
    assert len(entries) == 4 * (247 + 29)
    safe = {(row.driver, row.device.key): row.safe_for_all for row in table(driver="all")}
    assert all(e.pop("safe_for_all") == safe[e["driver"], e["device"]] for e in entries)
    assert all(e.pop("max_wg_size") == max_wg_size(**e) for e in entries)


def test_safe_for_all_is_the_last_column_whichever_device_comes_first(gensim):
    for devices in ("byt", "'byt,HD 400'", "'HD 400,byt'"):
        header = gensim(f"table --driver 1.3.2 --format csv --device {devices}").out.split()[0]
        assert header.endswith(",safe_for_all")


def test_table_merges_consecutive_revisions_with_equal_limits(gensim):
    lines = gensim(
        "table --device hsw-gt2 --driver 0.9,patch --driver 0.9.1,0.9.2,1.4"
    ).out.splitlines()
    assert " to " not in gensim("table --device hsw-gt2 --driver 0.9.2,0.9.3,1.0.0").out
    assert lines[6].split() == [
        "hsw-gt2",
        "a1ebbf7d",
        "(patch)",
        "to",
        "0.9.2",
        "512",
        "1024",
        "512",
        "1024",
        "512",
    ]


@pytest.mark.parametrize(
    "line",
    [
        *(line for line in COMMAND_LINES if not line.startswith(("check", "verify", "explain"))),
        "devices --driver debian",
        "diff 0.9 debian",
        "check --global 64x64 --local 32x32",
        "suggest --global 99x99x99 --pad --driver 0.9.1,1.0,1.1,1.2,1.3,1.4",
    ],
)
def test_every_table_fits_in_100_columns(gensim, line):
    # Measure the line of dashes under each table's headings, which is as wide as the widest row.
    rules = [text for text in gensim(line).out.splitlines() if "--  --" in text]
    assert 0 < max(map(len, rules)) <= 100


@pytest.mark.parametrize(
    "size", ["1920x1080", "1920,1080", "1920X1080", "1920×1080", "1920 x 1080"]
)
def test_the_json_of_dispatch_matches_the_library(gensim, size):
    answer = gensim(
        "dispatch --device hsw-gt2 --local 16x8 --slm-bytes 32K --format json --global", size
    )
    assert (
        answer.json == dispatch("hsw-gt2", Kernel(slm_bytes=32768), (1920, 1080), (16, 8)).to_dict()
    )


@pytest.mark.parametrize(
    ("line", "has_note"),
    [
        ("table", True),
        ("table --driver patch", False),
        ("table --device hsw-gt2 --simd 8", False),
        ("dispatch --device hsw-gt2 --global 1024 --local 1024", True),
        ("dispatch --device hsw-gt2 --global 100 --local 16", True),
        ("dispatch --device hsw-gt2 --global 1024 --local 64", False),
    ],
)
def test_a_note_appears_if_the_last_release_differs_from_the_default_driver(gensim, line, has_note):
    assert ("--driver 1.3.2" in gensim(line).out) is has_note


def test_threads_with_identical_lanes_share_a_line(gensim):
    out = gensim(
        "dispatch --driver 0.9 --device hsw-gt2 --simd 8 --global 601 --local 601 --lanes"
    ).out
    marks = [line.split()[1:3] for line in out.splitlines() if line.startswith("    thread")]
    assert marks == [
        ["0..10", "########"],
        ["11", "#xxxxxxx"],
        ["12..74", "xxxxxxxx"],
        ["75", "x......."],
    ]


def test_the_lanes_flag_shows_lost_work_items_and_the_words_flag_shows_dwords(gensim):
    line = "dispatch --driver 1.3.2 --device hsw-gt2 --global 1920x1080 --local 16x16"
    out = gensim(line, "--lanes").out
    assert "Work-group (0,67) never runs" in out
    assert "x" * 16 in out
    assert "71050009" not in out
    assert all(text in gensim(line, "--words").out for text in ("71050009", "width_max"))


@pytest.mark.parametrize(
    "text",
    [
        "uint32_t walker[11] = { /* header */ 0x71050009, 0, 0x40000000u, 0, 2, // x\n"
        " 0, 32, 0, 1, 0xffff, 0xffffffff, };",
        f"```\n{WALKER}\n```",
    ],
)
def test_decode_reads_a_c_array_or_a_code_fence(gensim, text):
    assert (
        gensim("decode --format json", stdin=text.encode()).json
        == gensim(f"decode {WALKER} --format json").json
    )


@pytest.mark.parametrize("line", ["check - <&-", "decode <&-", "explain <&-", "table >&-"])
def test_a_closed_standard_stream_causes_a_one_line_error(line):
    done = subprocess.run(
        f"{sys.executable} -m gensim {line}", shell=True, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "closed" in done.stderr


def test_decode_reads_stdin_and_shows_reserved_bits(gensim):
    answer = gensim(
        "decode --format json", stdin=b"0x71050209,0,8001017f,\r\n0,1,0,1,0,1,1,ffffffff\n"
    ).json
    assert answer["simd"] == 32
    assert answer["threads_per_group"] == 64 * 2 * 2
    assert answer["reserved_bits"] == {"0": "00000200", "2": "00000040"}


@pytest.mark.parametrize(
    "line",
    [
        "nonsense",
        "table --format xml",
        "table --device ''",
        "table --device skl --driver patch",
        "run -- true",
        "run --device byt",
        "run --device byt --save - -- true",
        "explain hello",
        "kernels missing.cl",
        "check --global 8 --kernel k",
        "dispatch --device byt --global 8 --plot a.pgf",
        "table --tables missing.toml",
        "devices nonesuch",
        "dispatch --global 8",
        "dispatch --device hsw --global 8",
        "dispatch --device byt --driver all --global 8",
        "dispatch --device byt --global=-8",
        "dispatch --device byt --global 1.5",
        "dispatch --device byt --global 8 --simd 32",
        "dispatch --device byt --global 8 --eus 0",
        "dispatch --device byt --global 8 --no-slm --slm-bytes 4",
        "dispatch --device byt --global 8x8 --offset 1",
        "decode",
        "diff 0.9 2.0",
        "verify --jobs 0",
        "check",
        "check missing.csv",
        "check .",
        "suggest --global 0",
        "crosscheck --clinfo - --time",
        "crosscheck --save missing/seen.json",
    ],
)
def test_bad_input_causes_a_one_line_error_and_exit_status_2(gensim, line):
    answer = gensim(line)
    assert answer.status == 2
    assert answer.out == ""
    assert answer.err.count("\n") == 1


def test_special_characters_in_a_kernel_name_are_escaped_in_each_format(gensim, write):
    path = write(
        'kernel,global,local\n"=1+1",8,8\n"a|b <i>*c*</i>\x1b[2J\nd",8,8\n1e5,8,8\n"[x](y)",8,0\n'
    )
    table, markdown, as_csv = (
        gensim("check --all --format", f, path).out for f in ("table", "markdown", "csv")
    )
    assert r"a|b <i>*c*</i>\x1b[2J\nd" in table
    assert " 1e5 " in table
    assert r"a\|b \<i\>\*c\*\</i\>" in markdown
    assert r"**\[x\](y)" in markdown
    assert "'=1+1" in [row["kernel"] for row in csv.DictReader(io.StringIO(as_csv))]
    assert "\x1b" not in table + markdown + as_csv


def test_a_closed_pipe_prints_no_error():
    command = [sys.executable, "-m", "gensim", "table", "--driver", "all", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_exits_with_status_130_and_prints_nothing(gensim, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("gensim.cli.choices.selection_of", interrupt)
    assert gensim("table") == (130, "", "")


def test_crosscheck_without_pyopencl_prints_the_install_command(gensim, monkeypatch):
    monkeypatch.setattr("gensim.system.optional.find_spec", lambda _: None)
    answer = gensim("crosscheck")
    assert answer.status == 2
    assert "pip install pyopencl" in answer.err


def test_importing_the_commands_loads_no_optional_package():
    assert (
        subprocess.check_output([sys.executable, ROOT / "tests/cli/import_commands.py"], text=True)
        == "[]\n"
    )
