import attrs
import pytest

from device_tables import find_device, find_revision, gpus, identities, revisions
from device_tables.forks import ROW_RANGES
from gensim import Device, GensimError, max_wg_size
from tests import recorded


def test_each_row_is_the_recorded_one():
    expected = recorded.table("device-tables.csv")
    assert sum(len(revision.rows) for revision in revisions()) == len(expected) == 247
    for line in expected:
        revision, key = find_revision(line.pop("driver")), line.pop("device")
        assert revision.gpus[key].generation == float(line.pop("generation"))
        assert {name: str(getattr(revision.rows[key], name) or "") for name in line} == line


def test_each_revision_is_the_recorded_one():
    for revision, line in zip(revisions(), recorded.table("drivers.csv"), strict=True):
        about = [
            revision.name,
            revision.commit,
            revision.date,
            revision.reported_version,
            revision.max_clock_mhz,
        ]
        assert list(map(str, [*about, *revision.vector_widths.values()])) == list(line.values())


def test_each_pci_id_is_the_recorded_one():
    by_id = {identity.pci_id: identity for identity in identities()}
    assert len(by_id) == 154
    for line in recorded.table("pci-ids.csv"):
        device, identity = find_device(line["pci_id"]), by_id[int(line["pci_id"], 16)]
        names = ["|".join(identity.reported_names), "|".join(identity.products)]
        found = [device.key, device.since, *names, str(device.eus or ""), str(device.subslices or "")]
        assert found == list(line.values())[1:]


def test_each_part_is_the_documented_one():
    parts = [
        (gpu.key, f"{gpu.generation:g}", *attrs.astuple(part))
        for gpu in gpus().values()
        for part in gpu.parts
    ]
    assert [list(map(str, part)) for part in parts] == [
        list(line.values())[:6] for line in recorded.table("gpus.csv")
    ]


def test_the_rows_keep_to_the_ranges_that_forks_must():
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
        ("0x5917", Device("kbl-gt1.5", 24, 3)),
    ],
)
def test_names(name, device):
    assert find_device(name) == device


@pytest.mark.parametrize(
    ("device", "driver", "message"),
    [
        ("UHD 620", "1.4", r"kbl-gt1.5 --eus 24 --subslices 3 or cfl-gt2.*ambiguous"),
        ("hsw", "patch", "hsw-gt1, hsw-gt2 or hsw-gt3"),
        ("hsw-gt9", "patch", "nearest: hsw-gt"),
        ("skl-gt2", "patch", "the first that knows it is 1.1.0"),
        ("HD 4200", "patch", "PCI id is 0.9.2"),
        ("byt", "1.3", "1.3.0, 1.3.1 or 1.3.2"),
        ("byt", 1.4, "in quotes"),
        (None, "patch", "device must be a name"),
    ],
)
def test_a_bad_name_says_what_would_do(device, driver, message):
    with pytest.raises(GensimError, match=message):
        max_wg_size(device, 8, False, driver)
