"""Works out which GPU and which Beignet a pasted text is about."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

from attrs import evolve

from device_tables import Device, InputError, Revision, Target, find_revision, revisions
from device_tables.errors import point_out
from device_tables.front_end import labels
from device_tables.names.revisions import DEBIAN, LAST_RELEASE, revisions_named
from device_tables.selection import real_devices
from device_tables.target import target_for

from .pasted import Sighting


def revisions_reporting(version: str) -> list[Revision]:
    """Gives the revisions that may call themselves so.

    Debian's reports 1.3, and its package 1.3.2-N.
    """
    if found := [known for known in revisions() if version in (known.reported_version, known.name)]:
        exact = [known for known in found if known.reported_version == version]
        return exact or found + (revisions_named(DEBIAN) if version == LAST_RELEASE else [])
    release, _, upload = version.partition("-")
    if release == LAST_RELEASE and upload.isdigit():
        return [_debian_upload(int(upload))]
    with suppress(InputError):
        return revisions_named(release)
    return []


def _debian_upload(number: int) -> Revision:
    """Makes Debian's build with only the GPUs that it had by that upload."""
    release, debian = find_revision(LAST_RELEASE), find_revision(DEBIAN)
    changes = [
        change for change in debian.changes if int(change.commit.partition("-")[2]) <= number
    ]
    if len(changes) in (0, len(debian.changes)):
        return debian if changes else release
    return reduce(
        Revision.after,
        changes,
        release.child(f"{LAST_RELEASE}-{number}", backports_ids_of=debian.backports_ids_of),
    )


def real_parts(device: Device, eus: int | None, revision: Revision) -> list[Device]:
    """The device with the EUs that were seen.

    With none seen it is each product, and never a fallback entry.
    """
    if eus is None:
        return (
            [device]
            if device.eus
            else [
                evolve(device, eus=d.eus) for d in real_devices(revision.gpus[device.key], revision)
            ]
        )
    if device.key in revision.rows and eus == revision.rows[device.key].eus:
        return [evolve(device, eus=None, subslices=None)]
    return [evolve(device, eus=eus, subslices=None)]


class Machine(NamedTuple):
    """One GPU that a text names, with the revisions that its driver may be."""

    named: str
    """The words of the text that name the GPU."""
    devices: list[Device]
    """All that it may be; none for a PCI id that no revision knows."""
    eus: int | None
    drivers: list[Revision]
    """All that the text's Beignet may be."""

    @property
    def targets(self) -> list[Target]:
        """Each device that it may be, under each of those revisions that knows it."""
        found = []
        for revision in self.drivers:
            for device in filter(revision.knows, self.devices):
                with suppress(InputError):  # Fewer EUs than subslices is no such part.
                    found.append(target_for(device, revision))
        return found

    @property
    def known_to(self) -> list[Revision]:
        """All the revisions that support it."""
        return [revision for revision in revisions() if any(map(revision.knows, self.devices))]

    @property
    def likeliest(self) -> list[Target]:
        """Each device under one driver that supports it: the last release if it may be, or else
        Debian's build.
        """
        found: dict[Device, Target] = {}
        for device in self.devices:
            alone = self._replace(devices=[device])
            by_name = {
                t.driver: t
                for t in alone.targets or alone._replace(drivers=list(revisions())).targets
            }
            for name in (*by_name, DEBIAN, LAST_RELEASE):
                found |= {device: by_name[name]} if name in by_name else {}
        return list(found.values())

    @property
    def flags(self) -> list[str]:
        """The flags that select all that it may be, in a command that takes several devices."""
        if len(targets := self.likeliest) <= 1:
            return targets[0].flags() if targets else []
        widest = max(targets, key=lambda target: len(target.revision.rows)).flags()
        return [
            *widest[: widest.index("--device")],
            "--device",
            ",".join(str(target.device) for target in targets),
        ]

    def to_dict(self) -> dict[str, Any]:
        """Gives it as JSON has it."""
        return {
            "named": self.named,
            "devices": list(dict.fromkeys(map(str, self.devices))),
            "eus": self.eus,
            "supported_by": list(dict.fromkeys(target.driver for target in self.targets)),
            "known_to": [revision.name for revision in self.known_to],
            "flags": self.flags or None,
        }


def machines_in(
    sightings: Sequence[Sighting], drivers: list[Revision], reader: Revision
) -> list[Machine]:
    """Gives a machine for each GPU. Of a GPU's many names, the most exact speaks for all."""
    exactness = ["pci-id", "reported-name", "product", "family"]
    named = [(s.mention, s.eus) for s in sightings if s.mention]
    unnamed_eus = next((s.eus for s in sightings if not s.mention), None)
    chosen: list[tuple[str, list[Device], int | None]] = []
    for mention, eus in sorted(
        named, key=lambda seen: (exactness.index(seen[0].kind), len(seen[0].devices))
    ):
        keys = {device.key for device in mention.devices}
        for n, (text, devices, known_eus) in enumerate(chosen):
            if text == mention.text or keys & {device.key for device in devices}:
                chosen[n] = text, devices, known_eus or eus
                break
        else:
            # A name says which GPU it is but not which PCI id, so the id's first revision proves
            # nothing.
            devices = [
                evolve(d, since=None) if mention.kind == "reported-name" else d
                for d in mention.devices
            ]
            # Cherryview's products share an id and a name, and differ in EUs.
            if mention.kind != "product":
                devices = [
                    Device(d.key) if len(reader.gpus[d.key].parts) > 1 else d for d in devices
                ]
            chosen.append((mention.text, devices, eus))

    machines = []
    for text, devices, eus in chosen:
        eus = eus or (unnamed_eus if len(chosen) == 1 else None)
        machines.append(Machine(text, _parts_with(eus, devices, reader), eus, drivers))
    return machines


def chosen_machine(
    chosen: Sequence[list[Device]],
    sightings: Sequence[Sighting],
    drivers: list[Revision],
    reader: Revision,
) -> Machine:
    """Returns the user's GPUs in place of the text's. `chosen` has the devices for each name.

    An EU count belongs to the GPU that the text names. If it names none, the count belongs to
    the user's GPU, provided that they name only one or that a product has this count.
    """
    in_text = machines_in(sightings, drivers, reader)
    eus_by_key = {device.key: machine.eus for machine in in_text for device in machine.devices}
    unnamed_eus = None if in_text else next((seen.eus for seen in sightings), None)
    parts, counts = [], set()
    for devices in chosen:
        if same_gpu := [device for device in devices if eus_by_key.get(device.key)]:
            eus = eus_by_key[same_gpu[0].key]
        elif len(chosen) == 1 or _products_with(unnamed_eus, devices, reader):
            eus, same_gpu = unnamed_eus, devices
        else:
            eus = None
        if any(device.eus for device in devices):  # The name has its own count.
            eus = None
        if eus and unnamed_eus and not _products_with(eus, devices, reader):
            point_out(
                f"The text's count of {eus} EUs was applied to {devices[0].key}, although no "
                "known product has that count. If the text is from another GPU, remove that line."
            )
        parts += _parts_with(eus, same_gpu if eus else devices, reader)
        counts.add(eus)
    eus = counts.pop() if len(counts) == 1 else None
    return Machine(labels().to_name_gpu, parts, eus, drivers)


def _products_with(eus: int | None, devices: list[Device], reader: Revision) -> list[Device]:
    """Returns the devices that are sold with this number of EUs."""
    return [
        device
        for device in devices
        if eus and eus in (device.eus, *(part.eus for part in reader.gpus[device.key].parts))
    ]


def _parts_with(eus: int | None, devices: list[Device], reader: Revision) -> list[Device]:
    """Applies an EU count to the devices that are sold with it, or to all if none is."""
    return [
        part
        for device in _products_with(eus, devices, reader) or devices
        for part in real_parts(
            device, eus, reader if device.key in reader.rows else revisions_named(DEBIAN)[0]
        )
    ]
