"""The comparison, fed with observations made from the recordings, and with altered ones."""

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


def usable(line):
    """What the marking kernel could have met, and whose coverage needs no model of the hardware."""
    kernel, result = line["kernel"], line["result"]
    plain = not (
        kernel["required_local"]
        or kernel["scratch_bytes"]
        or kernel["slm_bytes"] > 65536
        or "eus" in line
    )
    if not plain or result["status"] != 0:
        return plain
    local = line["local"]
    if not local or not all(
        0 < g < 2**31 and g % n == 0 for g, n in zip(line["global"], local, strict=True)
    ):
        return False
    return prod(local) <= 64 * kernel["simd"]


@pytest.fixture(scope="module")
def machines():
    kernels = defaultdict(lambda: defaultdict(list))
    for line in filter(usable, recorded.launches()):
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
def test_the_recordings_agree(machines):
    assert (
        sum(len(kernel.launches) for seen in machines.values() for kernel in seen.kernels) > 10_000
    )
    for (driver, device), observations in machines.items():
        check = compare(observations)
        assert check.agrees, (driver, device, [row for row in check.comparisons if not row.agrees])
        assert check.to_dict()["device"] == device
        assert driver in check.to_dict()["drivers"]


def with_first_kernel(observations, **changes):
    return evolve(
        observations,
        kernels=(evolve(observations.kernels[0], **changes), *observations.kernels[1:]),
    )


def with_a_launch(observations, **changes):
    launches = list(observations.kernels[0].launches)
    n = next(n for n, launch in enumerate(launches) if launch.executed > 1)
    launches[n] = evolve(launches[n], **changes)
    return with_first_kernel(observations, launches=tuple(launches))


ALTERATIONS = {
    "max work-group size": lambda o: evolve(o, device=evolve(o.device, max_work_group_size=300)),
    "maximum": lambda o: with_first_kernel(o, max_wg_size=333),
    "multiple": lambda o: with_first_kernel(o, preferred_multiple=32),
    "1 dropped": lambda o: with_a_launch(o, dropped=1),
    "1 run again": lambda o: with_a_launch(o, duplicated=1),
    "1 with wrong ids": lambda o: with_a_launch(o, wrong_ids=1),
    "1 outside the range": lambda o: with_a_launch(o, outside=1),
    "dies: signal 11": lambda o: with_a_launch(o, ending="signal 11"),
    "returns -5": lambda o: with_a_launch(o, status=-5),
}


@pytest.mark.parametrize("machine", [("a1ebbf7d", "ivb-gt2"), ("1.3.2", "skl-gt2")])
@pytest.mark.parametrize("symptom", ALTERATIONS)
def test_each_alteration_is_reported(machines, gensim, tmp_path, machine, symptom):
    save_observations(ALTERATIONS[symptom](machines[machine]), tmp_path / "seen.json")
    answer = gensim("crosscheck --replay", tmp_path / "seen.json")
    (line,) = [line for line in answer.out.splitlines() if "DISAGREES" in line]
    assert answer.status == 1
    assert symptom in line


def test_the_misplaced_edge_is_confirmed_or_refuted(machines):
    haswell = machines["1.3.2", "hsw-gt2"]
    as_modelled = LaunchReport(
        (100,), (16,), None, "returned", 0, executed=96, dropped=4, duplicated=4
    )
    as_specified = LaunchReport((100,), (16,), None, "returned", 0, executed=100)
    assert [
        compare(with_first_kernel(haswell, launches=(seen,))).agrees
        for seen in (as_modelled, as_specified)
    ] == [True, False]


def test_the_drivers_choice_of_local_size_is_compared(machines):
    def agrees(size):
        seen = LaunchReport((1000,), None, None, "returned", 0, 1000, local_seen=(size, 1, 1))
        return compare(with_first_kernel(machines["1.3.2", "hsw-gt2"], launches=(seen,))).agrees

    assert agrees(50)
    assert not agrees(40)


@pytest.mark.parametrize(("driver", "agrees"), [("1.0.3", False), ("1.1.0", True)])
def test_other_eus_than_the_row(machines, driver, agrees):
    assert (
        compare(Observations(evolve(machines[driver, "bdw-gt2"].device, compute_units=23))).agrees
        is agrees
    )


def test_subslices_are_inferred_from_a_kernels_limit(machines):
    device = evolve(machines["1.3.2", "skl-gt1"].device, compute_units=12)
    seen = Observations(device, (KernelReport(8, True, 12 * 7 // 3 * 8, 8, ()),))
    assert compare(seen).to_dict()["flags"][-4:] == ["--eus", "12", "--subslices", "3"]
    assert not compare(seen, DeviceOverrides(subslices=2)).agrees


def test_another_driver_is_held_to_opencl_alone(machines):
    other = evolve(
        machines["1.3.2", "hsw-gt2"],
        device=DeviceReport("PoCL", "cpu", "OpenCL 3.0", "3", 2, 1, 77),
    )
    assert compare(other).agrees
    assert not compare(other).to_dict()["beignet"]
    assert not compare(with_a_launch(other, executed=1)).agrees
    with pytest.raises(InputError, match="too little"):
        compare(evolve(other, kernels=()))


def test_the_plan_has_each_kind_of_launch():
    plan = planned_launches([448], every_multiple=True)
    assert len(set(map(launch_category, plan))) == 6
    assert {Launch(3 * n, n) for n in (1, 7, 8, 9, 199, 200, 201, 447, 448, 449)} <= set(plan)
