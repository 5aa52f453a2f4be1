"""Tests `gensim verify`: its counts, its reports, and whether it catches injected driver bugs."""

import os
from collections import Counter
from importlib import import_module
from math import prod

import pytest
from attrs import evolve

from gensim import GensimError, Kernel, KernelSpec, Launch, load_tables, verify
from gensim.batch.shapes import shapes, trimmed
from gensim.driver import Stop, enqueue, gpgpu
from gensim.simulation import simulate
from gensim.tools.verify.properties import dividing_launch, remainder_launches

GEN7 = ("ivb-gt1", "ivb-gt2", "byt", "hsw-gt1", "hsw-gt2", "hsw-gt3")


def small_fork(write, base, limits):
    """Returns a fork of revision `base` that sets each GPU's maximum work-group size."""
    entries = "".join(
        f"[devices.{key}]\nmax_work_group_size = {limit}\n" for key, limit in limits.items()
    )
    return load_tables(
        write(f'format = 1\nname = "on-{base}"\nbased_on = "{base}"\n{entries}', base)
    )


def verify_by_brute_force(case, bound):
    """Simulates every local size of up to `bound` work-items, without the caching of `verify`.

    Returns the number of accepted local sizes, and the first failing launch for each property.
    """
    in_order = sorted(
        shapes([range(1, bound + 1)] * 3, bound), key=lambda s: (prod(s), [-n for n in s])
    )
    accepted, failures = 0, {}
    for shape in map(trimmed, in_order):
        if (dividing := simulate(*case, dividing_launch(shape))).verdict != "refused":
            non_dividing = [simulate(*case, launch) for launch in remainder_launches(shape)]
            accepted += 1
            for name, run in [("covers", dividing), *(("edges", run) for run in non_dividing)]:
                if run.verdict not in ("runs", "refused"):
                    failures.setdefault(name, run.launch)
    return accepted, failures


@pytest.mark.slow
def test_the_counts_and_failures_match_a_brute_force_search(write):
    limits = {"byt": 20, "hsw-gt2": 33, "skl-gt2": 17}
    forks = [small_fork(write, base, limits) for base in ("1.2.1", "1.3.2")]
    proofs = verify(list(limits), KernelSpec(8), driver=forks, jobs=2, full=True)
    assert len(proofs) == 12
    assert {proof.holds for proof in proofs} == {True, False}
    for proof in proofs:
        required = {
            name: launch for name, launch in proof.failures.items() if name in ("covers", "edges")
        }
        assert (proof.shapes, required) == verify_by_brute_force(proof.case, 40)


def test_each_proof_counts_the_launches_that_its_driver_received(monkeypatch):
    launch_counts, real = Counter(), enqueue.plan_launch
    monkeypatch.setattr(
        enqueue,
        "plan_launch",
        lambda *request: launch_counts.update([request[-1]]) or real(*request),
    )
    proofs = verify(["cfl-gt1", "cfl-gt2"], KernelSpec(8, False), driver="1.4")
    assert [proof.launches for proof in proofs] == [len(launch_counts)] * 2
    assert set(launch_counts.values()) == {2}


def inject_work_group_bug(monkeypatch, change):
    """Patches the driver so that `change` can alter each work-group that the driver sets up."""
    real = enqueue.cl_command_queue_ND_range

    def faulty(target, kernel, items):
        group = real(target, kernel, items)
        return group if isinstance(group, Stop) else change(target, items, group)

    monkeypatch.setattr(enqueue, "cl_command_queue_ND_range", faulty)


@pytest.mark.slow
def test_a_wrong_mask_on_bay_trail_alone_is_caught(gensim, monkeypatch):
    def short_mask(target, items, group):
        is_affected = target.gpu.family == "byt" and items % 8 == 3
        return (
            group._replace(threads=group.threads._replace(right_mask=0b11))
            if is_affected
            else group
        )

    inject_work_group_bug(monkeypatch, short_mask)
    answer = gensim("verify --device byt,ivb-gt2 --simd 8 --no-slm --jobs 1 --format json")
    assert [(e["device"], "covers" in e["failures"]) for e in answer.json] == [
        ("byt", True),
        ("ivb-gt2", False),
    ]
    assert answer.status == 1


def test_a_remainder_that_is_always_one_work_item_wide_is_caught(monkeypatch):
    real = enqueue._split_dimension
    monkeypatch.setattr(
        enqueue,
        "_split_dimension",
        lambda *axis: real(*axis)[:1] + [(*remainder[:2], 1) for remainder in real(*axis)[1:]],
    )
    (proof,) = verify("cfl-gt2", KernelSpec(8, False), driver="1.4")
    assert not proof.holds
    assert proof.failures["edges"] == Launch(8, 3)


def test_a_wrong_payload_in_one_shape_is_caught(write, monkeypatch):
    real = enqueue.cl_set_varying_payload

    def swapped_ids(shape, simd):
        ids = real(shape, simd)
        return evolve(ids, lanes=(ids.lanes[1], *ids.lanes[1:])) if shape == (1, 6, 2) else ids

    monkeypatch.setattr(enqueue, "cl_set_varying_payload", swapped_ids)
    (proof,) = verify(
        "byt", KernelSpec(8, False), driver=small_fork(write, "1.2.1", {"byt": 16}), full=True
    )
    assert proof.failures["covers"].local_size == (1, 6, 2)


def test_swapped_group_counts_are_caught(monkeypatch):
    real = gpgpu.intel_gpgpu_walker_gen7

    def swapped(threads, part):
        x, y, z = part.groups
        return real(threads, part._replace(groups=(x, z, y) if z > 1 else part.groups))

    monkeypatch.setattr(gpgpu, "intel_gpgpu_walker_gen7", swapped)
    assert not verify("byt", KernelSpec(8, False), driver="1.2.1")[0].holds


def test_a_driver_that_refuses_a_size_below_its_limit_fails_the_proof(monkeypatch):
    inject_work_group_bug(
        monkeypatch, lambda _, items, group: Stop("oversize", 1) if items == 100 else group
    )
    (proof,) = verify("byt", KernelSpec(8, False), driver="1.2.1")
    assert proof.failures["covers"].local_size == (100,)


def test_an_accepted_size_above_the_advertised_limit_is_tried(monkeypatch):
    monkeypatch.setattr("gensim.driver.group.cl_kernel_work_group_sz", lambda *_: None)
    (proof,) = verify("byt", KernelSpec(8, False), driver="1.2.1")
    assert proof.failures["covers"].local_size == (513,)


def test_a_proof_fails_when_no_local_size_is_accepted():
    (proof,) = verify("byt", Kernel(8, slm_bytes=70000))
    assert not proof.holds
    assert proof.shapes == 0
    assert "admits" in proof.failures


def test_only_the_required_local_size_is_tried():
    (proof,) = verify("byt", Kernel(8, required_local=(8, 8)))
    assert proof.holds
    assert proof.shapes == 1
    assert proof.failures == {}


@pytest.mark.slow
def test_the_report_counts_the_sizes_and_shapes_that_were_tried(gensim):
    answer = gensim("verify --device byt --simd 8 --format json")
    assert answer.status == 0
    assert [(e["sizes"], e["shapes"], e["complete"]) for e in answer.json] == [
        (256, 5136, True)
    ] * 2
    assert answer.json[0]["failures"]["device-max-safe"]["local"] == [512]
    sampled = gensim("verify --device byt --simd 8 --slm --driver 1.2.1")
    assert (
        "up to three shapes of each accepted work-group size for 1 combination of driver, GPU and "
        "kernel: 766 shapes"
    ) in " ".join(sampled.out.split())
    assert sampled.err == ""


@pytest.mark.slow
def test_a_forks_failure_is_reported_as_new_or_inherited(gensim, write):
    line = "verify --device byt --simd 8 --slm --tables"
    same = write('format = 1\nbased_on = "1.3.2"\n[devices.byt]', "same.toml")
    answer = gensim(line, same)
    assert answer.status == 1
    assert "adds no new failure" in answer.out
    assert "new in the fork" not in answer.out
    assert gensim(line, same, "--format=json").json[0]["failures"]["edges"]["inherited"] is True
    assert gensim(line, same, "--allow-inherited").status == 0

    wide = write(
        'format = 1\nbased_on = "0.9.1"\n[devices.byt]\nmax_work_group_size = 1040', "a fork.toml"
    )
    answer = gensim(line, wide, "--allow-inherited")
    assert answer.status == 1
    assert "new in the fork: the assertion thread_n <= 64 fails (work-group size 513)" in answer.out
    reproduced = gensim(
        next(text for text in answer.out.splitlines() if "gensim dispatch" in text).split(
            "gensim", 1
        )[1]
    )
    assert reproduced.status == 1
    assert reproduced.out.split(":")[0] == "crashes"


def test_a_hazard_that_a_fork_adds_fails_and_is_explained(gensim, write):
    row = "[devices.hsw-gt2]\neus = 40\nthreads_per_eu = 8"
    fork = write(f'format = 1\nbased_on = "1.3.2"\n{row}', "fork.toml")
    fork_flags = "--device hsw-gt2 --tables"
    verify_command = "verify --simd 16 --no-slm --allow-inherited"
    answer = gensim(f"{verify_command} {fork_flags}", fork)
    assert answer.status == 1
    assert "no-hazard FAILS" in answer.out
    assert "adds no new failure" not in answer.out
    assert gensim(f"{verify_command} --no-strict {fork_flags}", fork).status == 0
    for command in ("table", "diff 1.3.2 fork"):
        out = " ".join(gensim(f"{command} {fork_flags}", fork).out.split())
        assert "No size is safe under Beignet fork on hsw-gt2" in out
        assert "320 threads" in out


def test_a_crashed_worker_process_raises_an_error(monkeypatch):
    monkeypatch.setattr(
        import_module("gensim.tools.verify.proving"), "try_size", lambda *_: os._exit(1)
    )
    with pytest.raises(GensimError, match="worker process terminated unexpectedly"):
        verify("byt", jobs=2)


@pytest.mark.slow
def test_every_revision_has_exactly_the_known_failures():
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

    patched = [proof for proof in proofs if proof.case.target.driver == "a1ebbf7d"]
    assert sum(p.shapes for p in patched) == 457_427
    assert sum(p.launches for p in patched) == 1_389_801
    assert all(proof.holds and proof.complete for proof in patched)
    assert failing("covers") == {
        **{("0.9", key, 8, False): Launch(1026, 513) for key in ("ivb-gt2", "hsw-gt2", "hsw-gt3")},
        **{("4a60269c", key, 8, True): Launch(1026, 513) for key in GEN7[3:]},
        **{("4a60269c", key, 16, True): Launch(2050, 1025) for key in GEN7[3:]},
    }
    drivers_with_remainders = ("1.3.0", "1.3.1", "1.3.2", "1.3.2-8", "1.4")
    assert set(failing("edges")) == {
        (d, k, s, slm)
        for d in drivers_with_remainders
        for k in GEN7
        for s in (8, 16)
        for slm in (False, True)
    }
