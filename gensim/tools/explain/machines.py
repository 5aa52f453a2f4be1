"""Identifies the GPUs in a pasted text, and the revisions of Beignet that match its version."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from attrs import evolve

from device_tables import Device, InputError, Revision, Target, revisions
from device_tables.errors import warn_about_input
from device_tables.labels import labels
from device_tables.names.revisions import DEBIAN, LAST_RELEASE, debian_upload, revisions_named
from device_tables.selection import product_devices
from device_tables.target import target_for

from .pasted import Sighting


def revisions_for_version(version: str) -> list[Revision]:
    """Returns the revisions that a version string can refer to.

    Debian's build reports version 1.3 through OpenCL, but its package version is 1.3.2-N.
    """
    if found := [known for known in revisions() if version in (known.reported_version, known.name)]:
        exact = [known for known in found if known.reported_version == version]
        return exact or found + (revisions_named(DEBIAN) if version == LAST_RELEASE else [])
    release, _, upload = version.partition("-")
    if release == LAST_RELEASE and upload.isdigit():
        return [debian_upload(int(upload))]
    with suppress(InputError):
        return revisions_named(release)
    return []


def devices_with_eus(device: Device, eus: int | None, revision: Revision) -> list[Device]:
    """Returns the device with its EU count set to `eus`.

    If the count is unknown, returns one device for each real product. Beignet's fallback table
    entry is not a real product, so it is not included.
    """
    if eus is None:
        return (
            [device]
            if device.eus
            else [
                evolve(device, eus=d.eus)
                for d in product_devices(revision.gpus[device.key], revision)
            ]
        )
    if device.key in revision.rows and eus == revision.rows[device.key].eus:
        return [evolve(device, eus=None, subslices=None)]
    return [evolve(device, eus=eus, subslices=None)]


class Machine(NamedTuple):
    """A GPU that a text names, and the revisions of Beignet that may be driving it."""

    named: str
    """The part of the text that names the GPU."""
    devices: list[Device]
    """The devices that match the name. Empty for a GPU that no revision supports."""
    eus: int | None
    drivers: list[Revision]
    """The revisions of Beignet that could have printed the text."""

    @property
    def is_named_by_pci_id(self) -> bool:
        """Whether the text identifies the GPU by its PCI id, instead of by a name."""
        return self.named.startswith("0x")

    @property
    def targets(self) -> list[Target]:
        """Every supported combination of a device in `devices` and a revision in `drivers`."""
        found = []
        for revision in self.drivers:
            for device in filter(revision.supports, self.devices):
                with suppress(InputError):  # No product has fewer EUs than subslices.
                    found.append(target_for(device, revision))
        return found

    @property
    def known_to(self) -> list[Revision]:
        """All the revisions that support this GPU, whether or not they match the text."""
        return [revision for revision in revisions() if any(map(revision.supports, self.devices))]

    @property
    def preferred_targets(self) -> list[Target]:
        """One target for each candidate device, with a revision that supports the device.

        Prefers the last release, and then Debian's build. A revision outside `drivers` is used
        only if none of `drivers` supports the device.
        """
        found: dict[Device, Target] = {}
        for device in self.devices:
            single_device = self._replace(devices=[device])
            by_name = {
                target.driver: target
                for target in single_device.targets
                or single_device._replace(drivers=list(revisions())).targets
            }
            for name in (*by_name, DEBIAN, LAST_RELEASE):
                found |= {device: by_name[name]} if name in by_name else {}
        return list(found.values())

    @property
    def flags(self) -> list[str]:
        """The flags that select every candidate device, for commands that take several devices."""
        if len(targets := self.preferred_targets) <= 1:
            return targets[0].flags() if targets else []
        flags_with_most_gpus = max(targets, key=lambda target: len(target.revision.rows)).flags()
        return [
            *flags_with_most_gpus[: flags_with_most_gpus.index("--device")],
            "--device",
            ",".join(str(target.device) for target in targets),
        ]

    def to_dict(self) -> dict[str, Any]:
        """Returns this GPU's entry in the JSON output of `gensim explain`."""
        return {
            "named": self.named,
            "devices": list(dict.fromkeys(map(str, self.devices))),
            "eus": self.eus,
            "supported_by": list(dict.fromkeys(target.driver for target in self.targets)),
            "known_to": [revision.name for revision in self.known_to],
            "flags": self.flags or None,
        }


def find_machines(
    sightings: Sequence[Sighting], drivers: list[Revision], name_source: Revision
) -> list[Machine]:
    """Returns a `Machine` for each distinct GPU, using its most precise name in the text."""
    kinds_by_precision = ["pci-id", "reported-name", "product", "family"]
    named = [(sighting.mention, sighting.eus) for sighting in sightings if sighting.mention]
    unnamed_eus = next((sighting.eus for sighting in sightings if not sighting.mention), None)
    chosen: list[tuple[str, list[Device], int | None]] = []
    for mention, eus in sorted(
        named,
        key=lambda sighting: (kinds_by_precision.index(sighting[0].kind), len(sighting[0].devices)),
    ):
        keys = {device.key for device in mention.devices}
        for n, (text, devices, known_eus) in enumerate(chosen):
            # Another name of an unsupported GPU probably refers to the same one.
            is_same_unsupported = not (keys or devices or mention.kind == "pci-id")
            if text == mention.text or is_same_unsupported or keys & {d.key for d in devices}:
                chosen[n] = text, devices, known_eus or eus
                break
        else:
            # A reported name identifies the GPU but not its PCI id, so ignore the revision that
            # added the id (`since`).
            devices = [
                evolve(d, since=None) if mention.kind == "reported-name" else d
                for d in mention.devices
            ]
            # Cherryview's products share an id and a name, and differ in EUs.
            if mention.kind != "product":
                devices = [
                    Device(d.key) if len(name_source.gpus[d.key].parts) > 1 else d for d in devices
                ]
            chosen.append((mention.text, devices, eus))

    machines = []
    for text, devices, eus in chosen:
        eus = eus or (unnamed_eus if len(chosen) == 1 else None)
        machines.append(Machine(text, _apply_eu_count(eus, devices, name_source), eus, drivers))
    return machines


def chosen_machine(
    chosen: Sequence[list[Device]],
    sightings: Sequence[Sighting],
    drivers: list[Revision],
    name_source: Revision,
) -> Machine:
    """Returns a `Machine` for the GPUs that the user specified, instead of those in the text.

    `chosen` lists the matching devices for each name that the user specified. An EU count in the
    text applies to the GPU that the text names. If the text names no GPU, the count applies to
    the user's GPU, provided that the user specified only one GPU or that a product has this count.
    """
    in_text = find_machines(sightings, drivers, name_source)
    eus_by_key = {device.key: machine.eus for machine in in_text for device in machine.devices}
    unnamed_eus = None if in_text else next((sighting.eus for sighting in sightings), None)
    parts, counts = [], set()
    for devices in chosen:
        if same_gpu := [device for device in devices if eus_by_key.get(device.key)]:
            eus = eus_by_key[same_gpu[0].key]
        elif len(chosen) == 1 or _products_with(unnamed_eus, devices, name_source):
            eus, same_gpu = unnamed_eus, devices
        else:
            eus = None
        if any(device.eus for device in devices):  # The user's name implies an EU count.
            eus = None
        if eus and unnamed_eus and not _products_with(eus, devices, name_source):
            warn_about_input(
                f"The text reports {eus} EUs, so gensim simulated {devices[0].key} with that "
                "count, although no known product has that count. If the count is from another "
                "GPU, remove its line from the text."
            )
        parts += _apply_eu_count(eus, same_gpu if eus else devices, name_source)
        counts.add(eus)
    eus = counts.pop() if len(counts) == 1 else None
    return Machine(labels().to_name_gpu, parts, eus, drivers)


def _products_with(eus: int | None, devices: list[Device], name_source: Revision) -> list[Device]:
    """Returns the devices that are sold with this number of EUs."""
    return [
        device
        for device in devices
        if eus and eus in (device.eus, *(part.eus for part in name_source.gpus[device.key].parts))
    ]


def _apply_eu_count(eus: int | None, devices: list[Device], name_source: Revision) -> list[Device]:
    """Applies an EU count to the devices sold with that count, or to all devices if none is."""
    return [
        part
        for device in _products_with(eus, devices, name_source) or devices
        for part in devices_with_eus(
            device,
            eus,
            name_source if device.key in name_source.rows else revisions_named(DEBIAN)[0],
        )
    ]
