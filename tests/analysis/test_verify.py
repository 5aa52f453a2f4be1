import os
from importlib import import_module
from math import prod

import pytest
from attrs import evolve

from gensim import KernelSpec, Launch, load_tables, verify
from gensim.analysis.verify import dividing_launch, ragged_launch
from gensim.driver import Rules, check_group, kernel_limit
from gensim.simulation import simulate
from gensim.sizes import shapes, trimmed

GEN7 = ("ivb-gt1", "ivb-gt2", "byt", "hsw-gt1", "hsw-gt2", "hsw-gt3")


def small_fork(write, base, limits):
    rows = "".join(f"[devices.{key}]\nmax_work_group_size = {limit}\n" for key, limit in limits.items())
    return load_tables(write(f'format = 1\nname = "on-{base}"\nbased_on = "{base}"\n{rows}', base))


def unshared(case):
    """Every shape on its own target, with nothing shared."""
    bound = max(kernel_limit(*case).items, case.target.row.max_work_group_size)
    admitted = [
        trimmed(s) for s in shapes([range(1, bound + 1)] * 3, bound) if not check_group(*case, prod(s))
    ]
    failures = {}
    for shape in sorted(admitted, key=lambda s: (prod(s), [-n for n in s])):
        whole, ragged = simulate(*case, dividing_launch(shape)), simulate(*case, ragged_launch(shape))
        for name, run, holds in [
            ("covers", whole, whole.verdict == "runs"),
            ("edges", ragged, ragged.verdict in ("runs", "refused")),
            ("no-hazard", whole, not whole.hazards),
        ]:
            if not holds:
                failures.setdefault(name, run.launch)
    return len(admitted), failures


def walked(proof):
    return proof.shapes, {k: v for k, v in proof.failures.items() if k in ("covers", "edges", "no-hazard")}


def test_sharing_changes_no_answer(write):
    limits = {"byt": 20, "hsw-gt2": 33, "bdw-gt2": 26, "skl-gt2": 17}
    forks = [small_fork(write, base, limits) for base in ("1.2.1", "1.3.2")]
    proofs = verify(list(limits), driver=forks, jobs=2)
    assert len(proofs) == 32
    assert {proof.holds for proof in proofs} == {True, False}
    for proof in proofs:
        assert walked(proof) == unshared(proof.case)


def test_sharing_changes_no_hazard(write):
    fork = small_fork(write, "patch", {"byt": 80, "ivb-gt1": 140, "hsw-gt1": 130})
    proofs = verify(["byt", "ivb-gt1", "hsw-gt1"], KernelSpec(8, True, curbe_bytes=2016), driver=fork)
    assert ["no-hazard" in proof.failures for proof in proofs] == [False, True, True]
    assert [walked(proof) for proof in proofs] == [unshared(proof.case) for proof in proofs]


def test_a_new_rule_has_to_be_weighed_for_sharing():
    read_by_the_walk = {"splits_edges", "asserts_thread_limit"}
    read_by_the_checks = {
        "limits_each_kernel",
        "slm_limit",
        "device_limit_caps",
        "oversize",
        "asks_linux_for_eus",
    }
    others = {"curbe_load", "multiple_is_simd", "warns_of_poor_local_size"}
    assert set(Rules.__annotations__) == read_by_the_walk | read_by_the_checks | others


@pytest.mark.parametrize("fault", ["mask", "payload"])
def test_the_walk_catches_a_faulty_driver(write, monkeypatch, fault):
    enqueue = import_module("gensim.driver.enqueue")
    walker_for, local_ids_for = enqueue.walker_for, enqueue.local_ids_for

    def short_mask(*arguments):
        *words, right, bottom = walker_for(*arguments)
        return (*words, right & 0x7F, bottom)

    def swapped_ids(shape, simd):
        ids = local_ids_for(shape, simd)
        return evolve(ids, lanes=(ids.lanes[1], *ids.lanes[1:])) if shape == (2, 3, 2) else ids

    monkeypatch.setattr(
        enqueue, *(("walker_for", short_mask) if fault == "mask" else ("local_ids_for", swapped_ids))
    )
    (proof,) = verify("byt", KernelSpec(8, False), driver=small_fork(write, "1.2.1", {"byt": 16}))
    assert proof.failures["covers"].local_size == {"mask": (8,), "payload": (2, 3, 2)}[fault]


def test_a_raised_maximum_finds_the_assertion(gensim, write):
    fork = write(
        'format = 1\nbased_on = "patch"\n[devices.hsw-gt2]\nmax_work_group_size = 2048', "a fork.toml"
    )
    answer = gensim("verify --device hsw-gt2 --simd 8 --slm --tables", fork)
    assert answer.status == 1
    assert "crashes (assertion thread_n <= 64) at 513 items" in answer.out
    pasted = gensim(
        next(line for line in answer.out.splitlines() if "gensim dispatch" in line).removeprefix("  gensim")
    )
    assert (pasted.status, pasted.out.split(":")[0]) == (1, "crashes")


def test_json_has_each_case(gensim):
    answer = gensim("verify --device byt --simd 8 --format json")
    assert answer.status == 0
    assert [(e["driver"], e["uses_slm"], e["shapes"]) for e in answer.json] == [
        ("a1ebbf7d", s, 5136) for s in (False, True)
    ]
    assert answer.json[0]["failures"]["device-max-safe"]["local"] == [512]


@pytest.mark.exhaustive
def test_every_shape_of_every_revision():
    proofs = verify(driver="all", jobs=os.cpu_count())

    def failing(name):
        return {
            (
                p.case.target.driver,
                p.case.target.device.key,
                p.case.kernel.simd,
                p.case.kernel.uses_slm,
            ): p.failures[name]
            for p in proofs
            if name in p.failures
        }

    assert sum(proof.shapes for proof in proofs) == 11_935_049
    patched = [proof for proof in proofs if proof.case.target.driver == "a1ebbf7d"]
    assert sum(proof.shapes for proof in patched) == 457_427
    assert all(proof.holds for proof in patched)
    assert any("no-hazard" in proof.failures for proof in patched)
    assert failing("covers") == {
        **{("0.9", key, 8, False): Launch(1026, 513) for key in ("ivb-gt2", "hsw-gt2", "hsw-gt3")},
        **{("4a60269c", key, 8, True): Launch(1026, 513) for key in GEN7[3:]},
        **{("4a60269c", key, 16, True): Launch(2050, 1025) for key in GEN7[3:]},
    }
    splitting = ("1.3.0", "1.3.1", "1.3.2", "1.4")
    assert set(failing("edges")) == {
        (d, k, s, slm) for d in splitting for k in GEN7 for s in (8, 16) for slm in (False, True)
    }
