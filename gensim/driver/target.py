"""A revision on a device: everything that a launch's fate depends on, besides the launch."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from attrs import evolve, frozen

from device_tables import Device, Gpu, Revision, Row, Topology, find_device, find_revision, revisions
from device_tables.errors import must_be
from device_tables.names import devices_named, family_keys, lacks, squash

from .rules import Rules

REFERENCE = "patch"
LAST_RELEASE = "1.3.2"

Devices = str | Device | Iterable[str | Device]
Drivers = str | Revision | Iterable[str | Revision]


@frozen(cache_hash=True)
class Target:
    driver: str
    device: Device
    gpu: Gpu
    rules: Rules
    row: Row
    """What the driver believes, after asking Linux if it does."""
    topology: Topology
    """What is there."""
    tables_file: str | None

    def __str__(self) -> str:
        return f"Beignet {self.driver} on {self.device}"

    def to_dict(self) -> dict[str, Any]:
        device = self.device
        counts = {"eus": device.eus, "subslices": device.subslices}
        return {"driver": self.driver, "device": device.key} | {k: n for k, n in counts.items() if n}

    def flags(self) -> list[str]:
        """The command-line flags that select it."""
        chosen = ({"tables": self.tables_file} if self.tables_file else {}) | self.to_dict()
        return [word for name, value in chosen.items() for word in (f"--{name}", str(value))]


def target_of(device: str | Device, driver: str | Revision) -> Target:
    if isinstance(device, str) and isinstance(driver, str | Revision):
        return _named_target(device, driver)
    revision = find_revision(driver)
    return target_for(find_device(device, driver=revision), revision)


@lru_cache(maxsize=1024)
def _named_target(name: str, driver: str | Revision) -> Target:
    return target_for(find_device(name, driver=driver), find_revision(driver))


def target_for(device: Device, revision: Revision) -> Target:
    if not revision.knows(device):
        raise lacks(revision, device)
    rules, row, gpu = Rules(**revision.rules), revision.rows[device.key], revision.gpus[device.key]
    counts = {name: n for name, n in (("eus", device.eus), ("subslices", device.subslices)) if n}
    if rules.asks_linux_for_eus:
        row = evolve(row, **counts)
    return Target(revision.name, device, gpu, rules, row, evolve(gpu.parts[0], **counts), revision.file)


def select_revisions(drivers: Drivers, forks: Iterable[Revision] = ()) -> list[Revision]:
    """The revisions named, in the order given; `all` is every one."""
    chosen: list[Revision] = []
    for name in _listed("drivers", drivers):
        everything = isinstance(name, str) and name.strip().lower() == "all"
        chosen += [*revisions(), *forks] if everything else [find_revision(name, forks)]
    return list(dict.fromkeys(chosen))


def select_targets(
    devices: Devices,
    drivers: Drivers,
    *,
    real_parts: bool = False,
    eus: int | None = None,
    subslices: int | None = None,
) -> list[Target]:
    """Each device under each driver that knows it. With `real_parts`, a family is products and not rows."""
    chosen = select_revisions(drivers)
    wanted = [find_device(device, eus, subslices) for device in resolve_devices(devices, chosen, real_parts)]
    return list(dict.fromkeys(target_for(d, known) for known in chosen for d in wanted if known.knows(d)))


def resolve_devices(devices: Devices, chosen: list[Revision], real_parts: bool = False) -> list[Device]:
    """The devices that the names stand for. Each name must mean something to one of the revisions."""
    # A name that a fork adds is unknown to the other revisions, so the forks read the names.
    readers = [revision for revision in chosen if revision.file] or [
        max(chosen, key=lambda r: len(r.lineage))
    ]
    wanted: list[Device] = []
    for name in _listed("devices", devices):
        meant = _devices_meant(name, readers, real_parts)
        if not any(revision.knows(device) for revision in chosen for device in meant):
            raise lacks(chosen[-1], meant[0])
        wanted += meant
    return list(dict.fromkeys(wanted))


def _listed(what: str, one_or_many: Any) -> list[Any]:
    many = isinstance(one_or_many, Iterable) and not isinstance(one_or_many, str)
    if not (listed := list(one_or_many) if many else [one_or_many]):
        raise must_be(what, "at least one", listed)
    return listed


def _devices_meant(name: str | Device, readers: list[Revision], real_parts: bool) -> list[Device]:
    members = []
    for revision in readers:
        if isinstance(name, str) and squash(name) not in revision.gpus:
            for key in family_keys(name, revision):
                members += real_devices(revision.gpus[key], revision) if real_parts else [Device(key)]
    knowing = (revision for revision in readers if isinstance(name, str) and devices_named(name, revision))
    return members or [find_device(name, driver=next(knowing, readers[-1]))]


def real_devices(gpu: Gpu, revision: Revision) -> list[Device]:
    """The GPU's products, with their EU counts where the row's is only a fallback."""
    row = revision.rows.get(gpu.key)
    if row is None or not Rules(**revision.rules).asks_linux_for_eus:
        return [Device(gpu.key)]
    return [Device(gpu.key, None if part.eus == row.eus else part.eus) for part in gpu.parts]
