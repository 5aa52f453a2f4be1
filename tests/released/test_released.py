"""Tests that the interfaces and file formats of earlier gensim releases still work.

interface.jsonl is the output of describe.py under the last release.
"""

import json
import sys

import pytest

from gensim import Kernel, KernelSpec, Launch, dispatch, load_tables, max_wg_size, read_launches
from gensim.tools.crosscheck.observations import load_observations, save_observations
from gensim.tools.run.baseline import read_known_faults
from tests.released import describe

PINS = [json.loads(line) for line in (describe.FOLDER / "interface.jsonl").read_text().splitlines()]


def pinned(section):
    return [pytest.param(name, value, id=name) for kind, name, value in PINS if kind == section]


@pytest.mark.parametrize(("name", "released"), pinned("names"))
def test_a_public_function_or_class_takes_its_released_arguments(name, released):
    now = describe.arguments(name)
    positional = [argument for argument in released if argument[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional
    assert all(argument in now for argument in released)
    assert all(argument in released for argument in now if argument[2] == "required")


@pytest.mark.parametrize(("command", "released"), pinned("flags"))
def test_a_command_takes_its_released_flags(command, released):
    assert set(released) <= set(describe.flags(command))


@pytest.mark.parametrize(("line", "released"), pinned("json"))
def test_json_has_its_released_keys(line, released):
    assert set(released) <= set(describe.json_keys(line))


@pytest.mark.parametrize(("line", "released"), pinned("csv"))
def test_csv_columns_keep_their_released_order(line, released):
    assert describe.csv_header(line)[: len(released)] == released


def test_a_saved_run_of_format_1_keeps_its_verdict_and_exit_status(gensim):
    answer = gensim("check --format json", describe.FOLDER / "run-1.jsonl")
    assert answer.status == 1
    assert [(entry["devices"], entry["verdict"]) for entry in answer.json] == [
        (["hsw-gt2", "skl-gt2"], "wrong")
    ]


@pytest.mark.parametrize(("name", "status"), [("run-2", 1), ("lenient-run-2", 0)])
def test_a_saved_run_of_format_2_keeps_its_exit_status(gensim, name, status):
    assert gensim("check", describe.FOLDER / f"{name}.jsonl").status == status


def test_a_lenient_saved_run_fails_with_the_strict_flag(gensim):
    assert gensim("check --strict", describe.FOLDER / "lenient-run-2.jsonl").status != 0


def test_tables_of_format_1_open_though_their_name_and_gpu_are_now_built_in(gensim):
    path = describe.FOLDER / "tables-1.toml"
    fork = load_tables(path)
    names = ("0x9b41", "UHD Graphics for 10th Gen", "UHD 630", "hsw-gt2")
    assert [max_wg_size(name, 8, True, fork) for name in names] == [424, 424, 256, 128]
    part = dispatch("cml-gt2", Kernel(), 1, driver=fork).target.topology
    assert part.eus == 23
    assert part.barriers_per_subslice == 16
    answer = gensim("table --driver debian --device hsw-gt2 --format json --tables", path)
    assert {entry["max_wg_size"] for entry in answer.json} == {128}


def test_a_trace_of_format_1_opens():
    records = read_launches(describe.FOLDER / "trace-1.jsonl")
    assert [(r.name, r.launch, r.kernel, r.count, r.site) for r in records] == [
        ("plain", Launch(1024, 1024, 5), KernelSpec(uses_slm=False), 3, "app.py:5"),
        (
            "tiled",
            Launch((64, 8), (8, 4)),
            KernelSpec(None, True, 400, required_local=(8, 4)),
            1,
            "app.py:6",
        ),
    ]


def test_a_cross_check_of_format_1_loads_and_saves_unchanged(tmp_path):
    stored = describe.FOLDER / "crosscheck-1.json"
    save_observations(load_observations(stored), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(stored.read_text())
    assert [path.name for path in tmp_path.iterdir()] == ["again.json"]


@pytest.mark.parametrize("name", ["run-2.jsonl", "trace-2.jsonl"])
def test_a_file_of_format_2_opens_with_all_its_findings(gensim, name):
    answer = gensim("check", describe.FOLDER / name)
    assert answer.status == 1
    assert all(
        phrase in answer.out
        for phrase in ("build of bad", "clCreateBuffer is refused", "the last 4 ids")
    )


def test_tables_of_format_2_open():
    fork = load_tables(describe.FOLDER / "tables-2.toml")
    assert dispatch("byt", Kernel(), 50, 20, driver=fork).status == -54
    assert "whole-rows" not in fork.capabilities[7].checks


# JSON keys that may have no CSV column. Each contains a list of records, or a mapping that gets
# columns only when it is not empty.
NOT_IN_CSV = {"findings", "compiled", "reserved_bits"}
# Commands whose CSV rows and JSON entries describe different things.
HAS_OTHER_RECORDS = ("suggest", "crosscheck")


@pytest.mark.parametrize(
    "line", [line for line in describe.JSON_COMMANDS if not line.startswith(HAS_OTHER_RECORDS)]
)
def test_csv_has_a_column_for_each_key_of_the_json(line):
    keys = {key for key in describe.json_keys(line) if "." not in key}
    assert keys - NOT_IN_CSV <= {name.partition(".")[0] for name in describe.csv_header(line)}


@pytest.mark.parametrize("name", ["run-3.jsonl", "run-4.jsonl"])
def test_a_saved_run_of_format_3_or_4_opens_with_all_its_findings(gensim, name):
    answer = gensim("check", describe.FOLDER / name)
    assert answer.status == 1
    assert answer.out.startswith("1 failed build and 2 refused calls. 1 of 1 launches failed.")
    assert "The saved source is not on this machine" in answer.out
    assert "gensim kernels" not in answer.out


@pytest.mark.parametrize(
    ("name", "status"), [("run-2", 1), ("run-3", 0), ("run-4", 0), ("baseline-1", 0)]
)
def test_a_released_saved_run_or_baseline_serves_as_a_baseline(gensim, name, status):
    """run-2.jsonl lacks the refused clEnqueueCopyBuffer, so that finding counts as new."""
    baseline, saved = describe.FOLDER / f"{name}.jsonl", describe.FOLDER / "run-4.jsonl"
    entries = gensim("check --format json --baseline", baseline, saved).json
    assert [entry["call"] for entry in entries if not entry["known"]] == [
        "clEnqueueCopyBuffer"
    ] * status
    assert gensim("check --baseline", baseline, saved).status == status


def test_a_run_of_format_1_serves_as_a_baseline(gensim):
    saved = describe.FOLDER / "run-1.jsonl"
    (entry,) = gensim("check --format json --baseline", saved, saved).json
    assert entry["known"]


@pytest.mark.usefixtures("pocl", "c_program", "compiler")
def test_running_a_program_still_writes_the_released_baseline(gensim, tmp_path):
    command = sys.executable, describe.FOLDER / "app.py"
    gensim("run --device hsw-gt2 --save-baseline", tmp_path / "new", "--", *command)
    assert (tmp_path / "new").read_text() == (describe.FOLDER / "baseline-1.jsonl").read_text()


@pytest.mark.parametrize("version", [2, 3])
def test_each_refusal_in_an_older_format_is_identified_by_its_message(gensim, version):
    older, newer = (describe.FOLDER / f"refusals-{n}.jsonl" for n in (version, 4))
    recovered, stored = (
        [
            (fault.call, fault.cause, dict(fault.values).get("given"))
            for fault in read_known_faults(p, ())
        ]
        for p in (older, newer)
    )
    assert len(stored) == 12
    assert recovered == stored
    assert gensim("check --baseline", older, newer).status == 0


def test_a_baseline_made_from_an_older_run_matches_what_that_run_matched(gensim, tmp_path):
    gensim("check --save-baseline", tmp_path / "baseline", describe.FOLDER / "run-3.jsonl")
    newer = describe.FOLDER / "run-4.jsonl"
    assert gensim("check --baseline", tmp_path / "baseline", newer).status == 0


def test_a_saved_run_of_format_5_opens_with_each_races_hazard_and_memory(gensim):
    entries = gensim("check --format json", describe.FOLDER / "races-5.jsonl").json
    (race,) = (entry for entry in entries if entry.get("race"))
    assert [(place["hazard"], place["memory"]) for place in race["places"]] == [
        ("write-after-write", "4,194,304 bytes of argument 1 of XdotEpilogue")
    ] * 2
