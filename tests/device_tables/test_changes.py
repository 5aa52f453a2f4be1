"""Tests the [[change]] entries that describe how a fork or a revision differs from its base."""

import pickle

import pytest
from attrs import evolve

from device_tables import InputError, find_revision, identities, load_tables
from device_tables.builtin import read_history
from device_tables.checks import checks, read_checks
from device_tables.reading import read_table
from gensim import Kernel, diff, dispatch
from gensim.tools.run.layer import calls
from tests.tools.run.in_process import Program


@pytest.fixture
def fork(write):
    def load(change, base="1.3.2"):
        head = f'format = 2\nbased_on = "{base}"\n[[change]]\nsummary = "Mine"\n'
        return load_tables(write(head + change, "fork.toml"))

    return load


def test_a_fork_changes_a_rule(fork):
    strict = fork("rules.splits_edges = false")
    assert dispatch("byt", Kernel(), 50, 20, driver=strict).status == -54
    assert [(change.topic, change.commits) for change in diff("1.3.2", strict)] == [
        ("behaviour", ("fork",))
    ]


def test_a_fork_removes_and_adds_checks(fork):
    def error_codes(driver):
        program = Program(driver=driver)
        return [
            program.ask(calls.NewSubBuffer(program.buffer(), 0, (4, 8))).status,
            program.ask(calls.NewQueue("clCreateCommandQueue", (0x1093, 1))).status,
        ]

    changed = 'removes.checks = ["sub-buffer-origin"]\nadds.checks = ["out-of-order-queue"]'
    assert error_codes("debian") == [-13, 0]
    assert error_codes(fork(changed, "debian")) == [0, -35]


def test_a_fork_changes_the_capabilities_of_one_generation(fork):
    custom = fork(
        'generations = [7.5]\nadds.extensions = ["cl_mine"]\nremoves.functions = ["clSVMAlloc"]\n'
        "answers.CL_DEVICE_MAX_MEM_ALLOC_SIZE = 4096"
    )

    def responses(device):
        program = Program(device, custom)
        return (
            "cl_mine" in program.query("CL_DEVICE_EXTENSIONS"),
            program.ask(calls.NewBuffer(1, 4097)).status,
            program.ask(calls.NewSvm(1, 64, 0)).signal,
        )

    assert (responses("hsw-gt2"), responses("skl-gt2")) == ((True, -61, 11), (False, 0, 0))
    assert pickle.loads(pickle.dumps(custom)).capabilities == custom.capabilities


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("traits = 1", "a key must be commit, .*not 'traits'"),
        ("rules.split_edges = true", "a key of rules must be .*not 'split_edges'"),
        ('rules.oversize = "abort"', "the rule oversize must be .*returns-1, not 'abort'"),
        ("rules.splits_edges = 1", "the rule splits_edges must be false or true, not 1"),
        ("rules = 3", "rules must be a table"),
        ("rules.limits_each_kernel = false", "kernel_wg_size_fixed is missing. It is required"),
        ('adds.check = ["overlap"]', "a key of adds must be checks, "),
        ('adds.checks = "overlap"', "adds.checks must be a list"),
        ('adds.checks = ["whole-row"]', "must be the name of a check.*nearest: whole-rows"),
        ('removes.checks = ["profiled-too-soon"]', "must be present in the revision"),
        ('removes.extensions = ["cl_khr_spi"]', "nearest: cl_khr_spir"),
        ('adds.extensions = ["cl_a cl_b"]', "written like cl_khr_spir"),
        ('adds.formats = ["RGBA/DOUBLE"]', "written like RG/FLOAT"),
        ('adds.functions = ["clCloneKernel"]', "function that Beignet added after version 0.9"),
        ('removes.functions = ["clRetainEvent"]', "function that Beignet added after version 0.9"),
        ("answers.CL_DEVICE_MAX_SAMPLER = 1", "nearest: CL_DEVICE_MAX_SAMPLERS"),
        ("answers.CL_DEVICE_MAX_WORK_GROUP_SIZE = 1", "from other settings: the device table"),
        ("answers.CL_DEVICE_MAX_SAMPLERS = 0x1_0000_0000", "from 0 to 4294967295"),
        ("answers.CL_DEVICE_VENDOR = 1", "one line of text"),
        ("vector_widths.quad = 1", "a key of vector_widths"),
        ("generations = [10]", "a list of 7, 7.5, 8 or 9"),
        ("generations = [9]\nrules.splits_edges = false", "rules applies to every GPU"),
        ("[[change]]", "change 2: summary is missing. It must be a line"),
    ],
)
def test_an_invalid_change_is_rejected_with_a_specific_message(fork, change, message):
    with pytest.raises(InputError, match=f"fork.toml: .*{message}"):
        fork(change)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda last: last["change"][0].update(rules={"shares_pages": True}), "a key of rules"),
        (lambda last: last["change"][0].update(rows={"skl-gt9": {}}), "a GPU in gpus.toml"),
        (lambda last: last["change"][0].update(since="1.2.9"), "not 'since'"),
        (lambda last: last.update(based_on="1.2.9"), "based_on must be"),
    ],
)
def test_the_built_in_revisions_are_validated_like_a_fork(corrupt, message):
    table = read_table("revisions.toml")
    corrupt(table["revision"][-1])
    with pytest.raises(InputError, match=f"revisions.toml: 1.4: .*{message}"):
        read_history(table)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("since", "1.3.0", "not 'since'"), ("ends", "INVALID_VALUES", "ends must be an error code")],
)
def test_a_check_with_an_unknown_key_or_outcome_is_rejected(key, value, message):
    table = read_table("checks.toml")
    table["overlap"][key] = value
    with pytest.raises(InputError, match=f"checks.toml: overlap: .*{message}"):
        read_checks(table)


@pytest.mark.parametrize(
    ("name", "calls", "message"),
    [
        ("new", "clFinish", "no adds.checks list in revisions.toml names it"),
        ("overlap", "clFinnish", "must be a known function"),
    ],
)
def test_a_check_must_belong_to_a_revision_and_name_a_known_function(
    monkeypatch, name, calls, message
):
    entry = {"calls": calls, "ends": "SIGSEGV", "cause": "It is Monday", "remedy": "Wait."}
    corrupted = checks() | read_checks({name: entry})
    monkeypatch.setattr("device_tables.builtin.checks", lambda: corrupted)
    with pytest.raises(InputError, match=message):
        read_history(read_table("revisions.toml"))


def test_a_pci_id_must_name_a_known_revision(monkeypatch):
    first, *others = identities()
    corrupted = evolve(first, device=evolve(first.device, since="1.2.9"))
    monkeypatch.setattr("device_tables.builtin.identities", lambda: [corrupted, *others])
    with pytest.raises(InputError, match=r"`since` of 0x.*not '1\.2\.9'"):
        read_history(read_table("revisions.toml"))


def test_beignet_1_0_2_corrected_the_cache_line_size():
    sizes = [
        find_revision(name).capabilities[7].number("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE")
        for name in ("1.0.1", "1.0.2")
    ]
    assert sizes == [128, 64]
