"""Tests the built-in tables against the recordings, and the lookup of GPUs and revisions."""

import attrs
import pytest

from device_tables import Rules, find_device, find_revision, gpus, identities, revisions
from device_tables.forks import ROW_RANGES
from gensim import Device, GensimError, max_wg_size
from tests import recorded

UPSTREAM = [revision for revision in revisions() if revision.alias != "debian"]


def test_each_table_entry_matches_the_recording():
    expected = recorded.table("device-tables.csv")
    assert sum(len(revision.rows) for revision in UPSTREAM) == len(expected) == 247
    for line in expected:
        revision, key = find_revision(line.pop("driver")), line.pop("device")
        assert revision.gpus[key].generation == float(line.pop("generation"))
        assert {name: str(getattr(revision.rows[key], name) or "") for name in line} == line


def test_each_revision_matches_the_recording():
    for revision, line in zip(UPSTREAM, recorded.table("drivers.csv"), strict=True):
        values = [
            revision.name,
            revision.commit,
            revision.date,
            revision.reported_version,
            revision.max_clock_mhz,
        ]
        assert list(map(str, [*values, *revision.vector_widths.values()])) == list(line.values())


def test_each_pci_id_matches_the_recording():
    by_id = {identity.pci_id: identity for identity in identities()}
    assert len(by_id) == 176
    for line in recorded.table("pci-ids.csv"):
        device, identity = find_device(line["pci_id"]), by_id[int(line["pci_id"], 16)]
        names = ["|".join(identity.reported_names), "|".join(identity.products)]
        found = [
            device.key,
            device.since,
            *names,
            str(device.eus or ""),
            str(device.subslices or ""),
        ]
        assert found == list(line.values())[1:]


def test_each_gpu_model_matches_its_documented_values():
    parts = [
        (gpu.key, f"{gpu.generation:g}", *attrs.astuple(part))
        for gpu in gpus().values()
        for part in gpu.parts
    ]
    assert [list(map(str, part)) for part in parts] == [
        list(line.values())[:6] for line in recorded.table("gpus.csv")
    ]


def test_built_in_entries_are_within_the_ranges_allowed_for_forks():
    for row in {row for revision in revisions() for row in revision.rows.values()}:
        for name, value in attrs.asdict(row).items():
            assert value is None or ROW_RANGES[name][0] <= value <= ROW_RANGES[name][1]


def test_tables_cannot_be_changed():
    rows = find_revision("patch").rows
    with pytest.raises(TypeError):
        rows["byt"] = None
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        rows["byt"].eus = 5


@pytest.mark.parametrize(
    ("name", "device"),
    [
        ("HSW_GT2", Device("hsw-gt2")),
        ("haswell gt2", Device("hsw-gt2")),
        ("hd4600", Device("hsw-gt2")),
        ("Intel(R) HD Graphics 4600", Device("hsw-gt2")),
        ("0x0412", Device("hsw-gt2")),
        ("8086:0412", Device("hsw-gt2")),
        ("Intel(R) HD Graphics Haswell GT2 Desktop", Device("hsw-gt2")),
        ("baytrail", Device("byt")),
        ("Iris Pro 5200", Device("hsw-gt3")),
        ("chv", Device("chv")),
        ("HD 400", Device("chv", 12, 2)),
        ("HD 405", Device("chv", 16, 2)),
        ("HD 510", Device("skl-gt1", 12, 2)),
        ("chv (12 EUs)", Device("chv", 12)),
        ("bdw-gt2 (8 EUs, 3 subslices)", Device("bdw-gt2", 8, 3)),
        (
            "00:02.0 VGA compatible controller [0300]: Intel Corporation "
            "Haswell-ULT Integrated Graphics Controller [8086:0a16] (rev 0b)",
            Device("hsw-gt2"),
        ),
        (
            "00:02.0 VGA compatible controller: Intel Corporation HD Graphics 5500 (rev 09)",
            Device("bdw-gt2"),
        ),
        ("Mesa Intel(R) HD Graphics 520 (SKL GT2)", Device("skl-gt2")),
        ("Intel(R) HD Graphics 530 [0x1912]", Device("skl-gt2")),
        ("Intel(R) HD Graphics Haswell Ultrabook GT2 Mo", Device("hsw-gt2")),
        ("0x9b41", Device("cml-gt2")),
        ("0x5917", Device("kbl-gt1.5", 24, 3)),
    ],
)
def test_find_device_accepts_every_form_of_name(name, device):
    assert find_device(name) == device


@pytest.mark.parametrize(
    ("device", "driver", "message"),
    [
        ("UHD 620", "1.4", r"kbl-gt1.5 \(24 EUs, 3 subslices\) or cfl-gt2.*ambiguous"),
        ("i5-3320M", "patch", "is a processor.* family ivb.*lspci"),
        ("Celeron J1900", "patch", "family byt.*lspci"),
        ("N4020", "patch", "family glk"),
        ("i7-12700K", "patch", "not from a family whose GPU Beignet supports"),
        ("hsw", "patch", "hsw-gt1, hsw-gt2 or hsw-gt3"),
        ("hsw-gt9", "patch", "nearest: hsw-gt"),
        ("skl-gt2", "patch", "driver=.1.1.0."),
        ("HD 4200", "patch", "predates this model of hsw-gt2.*--driver 0.9.2"),
        ("byt", "1.3", "1.3.0, 1.3.1, 1.3.2 or 1.3.2-8"),
        ("byt", 1.4, "in quotes"),
        (None, "patch", "device must be a name"),
    ],
)
def test_the_error_for_a_bad_name_suggests_a_valid_name(device, driver, message):
    with pytest.raises(GensimError, match=message):
        max_wg_size(device, 8, False, driver)


def test_printed_device_and_driver_names_are_accepted_as_input(gensim):
    def checked_targets(devices, driver):
        (entry,) = gensim(
            "check --global 64 --local 64 --format json --device", devices, "--driver", driver
        ).json
        return entry["devices"], entry["drivers"]

    heading = gensim("check --global 64 --local 64 --driver all").out.splitlines()[0]
    drivers, devices = heading.removesuffix(".").split("Beignet ")[1].split(" on ")
    assert [set(names) for names in checked_targets(devices, drivers)] == [
        set(names) for names in checked_targets("all", "all")
    ]
    for entry in gensim("drivers --format json").json:
        for commit in filter(
            None, [entry["commit"], *(change["commit"] for change in entry["changes"])]
        ):
            is_upload = commit.startswith("1.3.2-")
            assert checked_targets("byt", commit)[1] == [commit if is_upload else entry["driver"]]


def test_table_lists_every_match_of_an_ambiguous_name(gensim):
    entries = gensim("table --driver 1.3 --device 'UHD 620' --format json").json
    assert {entry["driver"] for entry in entries} == {"1.3.0", "1.3.1", "1.3.2", "1.3.2-8"}
    assert {entry["device"] for entry in entries} == {"kbl-gt1.5", "cfl-gt2"}


def test_an_unrecorded_debian_version_uses_the_nearest_build_with_a_note(gensim):
    assert "is treated as 1.3.2-6" in gensim("table --driver 1.3.2-6build1").out


@pytest.mark.parametrize("rules", [{"slm_limit": "half"}, {"splits_edges": 1}])
def test_rules_are_validated(rules):
    with pytest.raises(GensimError, match="the rule"):
        Rules(**rules)
