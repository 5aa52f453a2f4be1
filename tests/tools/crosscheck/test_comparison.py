"""Tests the cross-check's comparison, using recorded launches with and without alterations."""

from collections import defaultdict
from math import prod

import pytest
from attrs import evolve

from device_tables import identities
from gensim import InputError, Launch
from gensim.tools.crosscheck.comparison import compare
from gensim.tools.crosscheck.identify import DeviceOverrides
from gensim.tools.crosscheck.observations import (
    DeviceReport,
    KernelReport,
    LaunchReport,
    Observations,
    save_observations,
)
from gensim.tools.crosscheck.plan import launch_category, planned_launches
from tests import recorded


def is_usable(line):
    """Returns whether a recorded launch can stand in for a launch of the cross-check's kernel.

    That kernel has no special requirements. An accepted launch must also run every work-item
    exactly once, because the recordings do not show which work-items ran.
    """
    kernel, result = line["kernel"], line["result"]
    is_plain = not (
        kernel["required_local"]
        or kernel["scratch_bytes"]
        or kernel["slm_bytes"] > 65536
        or "eus" in line
    )
    if not is_plain or result["status"] != 0:
        return is_plain
    local = line["local"]
    if not local or not all(
        0 < g < 2**31 and g % n == 0 for g, n in zip(line["global"], local, strict=True)
    ):
        return False
    return prod(local) <= 64 * kernel["simd"]


@pytest.fixture(scope="module")
def machines():
    """Observations built from Beignet's recorded launches, keyed by (revision, GPU)."""
    kernels = defaultdict(lambda: defaultdict(list))
    for line in filter(is_usable, recorded.launches()):
        kernel, result = line["kernel"], line["result"]
        sizes = [line[key] and tuple(line[key]) for key in ("global", "local", "offset")]
        executed = prod(line["global"]) if result["status"] == 0 else 0
        key = (
            kernel["simd"],
            kernel["uses_slm"],
            result["kernel_wg_size"],
            result["preferred_multiple"],
        )
        kernels[line["driver"], line["device"]][key].append(
            LaunchReport(*sizes, result["ending"], result["status"], executed)
        )

    versions = {line["driver"]: line["reported_version"] for line in recorded.table("drivers.csv")}
    names = {identity.device.key: identity.reported_names[-1] for identity in identities()}
    found = {}
    for row in recorded.table("device-tables.csv"):
        version = versions[row["driver"]]
        device = DeviceReport(
            "Intel Gen OCL Driver",
            names[row["device"]],
            f"OpenCL 1.2 beignet {version}",
            version,
            compute_units=int(row["eus"]),
            max_work_group_size=int(row["max_work_group_size"]),
            max_work_item_sizes=(int(row["max_work_item_size"]),) * 3,
        )
        pair = row["driver"], row["device"]
        found[pair] = Observations(
            device, tuple(KernelReport(*key, tuple(runs)) for key, runs in kernels[pair].items())
        )
    return found


@pytest.mark.slow
def test_the_simulation_agrees_with_the_recorded_launches(machines):
    assert (
        sum(len(kernel.launches) for observed in machines.values() for kernel in observed.kernels)
        > 10_000
    )
    for (driver, device), observations in machines.items():
        check = compare(observations)
        assert check.agrees, (driver, device, [row for row in check.comparisons if not row.agrees])
        assert check.to_dict()["device"] == device
        assert driver in check.to_dict()["drivers"]


def with_changed_kernel(observations, **changes):
    return evolve(
        observations,
        kernels=(evolve(observations.kernels[0], **changes), *observations.kernels[1:]),
    )


def with_changed_launch(observations, **changes):
    """Returns a copy of `observations` with `changes` applied to a single successful launch."""
    launches = list(observations.kernels[0].launches)
    n = next(n for n, launch in enumerate(launches) if launch.executed > 1)
    launches[n] = evolve(launches[n], **changes)
    return with_changed_kernel(observations, launches=tuple(launches))


# Maps a phrase expected in the report to a function that introduces that disagreement.
ALTERATIONS = {
    "max work-group size": lambda o: evolve(o, device=evolve(o.device, max_work_group_size=300)),
    "maximum work-group size": lambda o: with_changed_kernel(o, max_wg_size=333),
    "preferred multiple": lambda o: with_changed_kernel(o, preferred_multiple=32),
    "1 dropped": lambda o: with_changed_launch(o, dropped=1),
    "1 run more than once": lambda o: with_changed_launch(o, duplicated=1),
    "1 with wrong ids": lambda o: with_changed_launch(o, wrong_ids=1),
    "1 outside the range": lambda o: with_changed_launch(o, outside=1),
    "terminated: signal 11": lambda o: with_changed_launch(o, ending="signal 11"),
    "returns -5": lambda o: with_changed_launch(o, status=-5),
}


@pytest.mark.parametrize("machine", [("a1ebbf7d", "ivb-gt2"), ("1.3.2", "skl-gt2")])
@pytest.mark.parametrize("symptom", ALTERATIONS)
def test_each_altered_observation_is_reported_as_a_disagreement(
    machines, gensim, tmp_path, machine, symptom
):
    save_observations(ALTERATIONS[symptom](machines[machine]), tmp_path / "observations.json")
    answer = gensim("crosscheck --replay", tmp_path / "observations.json")
    (line,) = [line for line in answer.out.splitlines() if "DISAGREES" in line]
    assert answer.status == 1
    assert symptom in line


def test_observations_confirm_or_refute_the_misplaced_remainder_work_group(machines):
    haswell = machines["1.3.2", "hsw-gt2"]
    as_modelled = LaunchReport(
        (100,), (16,), None, "returned", 0, executed=96, dropped=4, duplicated=4
    )
    as_specified = LaunchReport((100,), (16,), None, "returned", 0, executed=100)
    assert [
        compare(with_changed_kernel(haswell, launches=(observed,))).agrees
        for observed in (as_modelled, as_specified)
    ] == [True, False]


def test_the_drivers_choice_of_local_size_is_compared(machines):
    def agrees(size):
        observed = LaunchReport((1000,), None, None, "returned", 0, 1000, local_seen=(size, 1, 1))
        return compare(
            with_changed_kernel(machines["1.3.2", "hsw-gt2"], launches=(observed,))
        ).agrees

    assert agrees(50)
    assert not agrees(40)


@pytest.mark.parametrize(("driver", "agrees"), [("1.0.3", False), ("1.1.0", True)])
def test_an_eu_count_may_differ_from_the_table_entry_only_from_1_1_0(machines, driver, agrees):
    assert (
        compare(Observations(evolve(machines[driver, "bdw-gt2"].device, compute_units=23))).agrees
        is agrees
    )


def test_subslices_are_inferred_from_a_kernels_limit(machines):
    device = evolve(machines["1.3.2", "skl-gt1"].device, compute_units=12)
    observed = Observations(device, (KernelReport(8, True, 12 * 7 // 3 * 8, 8, ()),))
    assert compare(observed).to_dict()["flags"][-4:] == ["--eus", "12", "--subslices", "3"]
    assert not compare(observed, DeviceOverrides(subslices=2)).agrees


def test_another_driver_is_compared_only_with_opencls_rules(machines):
    other = evolve(
        machines["1.3.2", "hsw-gt2"],
        device=DeviceReport("PoCL", "cpu", "OpenCL 3.0", "3", 2, 1, 77),
    )
    assert compare(other).agrees
    assert not compare(other).to_dict()["beignet"]
    assert not compare(with_changed_launch(other, executed=1)).agrees
    with pytest.raises(InputError, match="too little"):
        compare(evolve(other, kernels=()))


def test_the_plan_has_each_kind_of_launch():
    plan = planned_launches([448], every_multiple=True)
    assert len(set(map(launch_category, plan))) == 6
    assert {Launch(3 * n, n) for n in (1, 7, 8, 9, 199, 200, 201, 447, 448, 449)} <= set(plan)
