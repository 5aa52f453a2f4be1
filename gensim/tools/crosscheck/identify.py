"""Works out which GPUs and revisions a Beignet device may be, from what it reports."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from device_tables import Device, InputError, Revision, Target, find_device, revisions
from device_tables.errors import either, must_be
from device_tables.models import MAX_EUS
from device_tables.names.devices import devices_named
from device_tables.names.spelling import devices_by_name, normalized
from device_tables.target import target_for
from gensim.tools.explain.machines import real_parts, revisions_reporting

from .observations import DeviceReport

_EUS_PER_SUBSLICE = (2, 8)


class Hints(NamedTuple):
    """What the user says of the machine, in place of what would be worked out."""

    revisions: Sequence[Revision] = ()
    device: str | None = None
    subslices: int | None = None


def reported_version(report: DeviceReport) -> str | None:
    """Finds Beignet's version in what the device reports."""
    match = re.match(r"\d+(\.\d+)+", report.driver_version) or re.search(
        r"(?<=beignet )\d+(\.\d+)+", report.version
    )
    return match[0] if match else None


def possible_targets(report: DeviceReport, hints: Hints) -> list[Target]:
    """Gives the targets that the device may be, the likeliest first.

    OpenCL does not show subslices, so each plausible count is a target of its own.
    """
    chosen = list(hints.revisions) or _revisions(report)
    latest = chosen[-1]
    devices = (
        [find_device(hints.device, driver=latest)]
        if hints.device
        # As one of Beignet's own, "HD Graphics Family" is a whole name.
        else devices_by_name(latest).get(normalized(report.name))
        or devices_named(report.name, latest)
    )
    if not devices and not report.name:
        raise InputError(
            f"the device's name is missing from this text of Beignet {latest.reported_version}; "
            "give --device"
        )
    if not devices:
        raise must_be(
            "the device's name", "one that Beignet reports", report.name, "; give --device"
        )
    # A name says which GPU, but not which PCI id, so the id's first revision proves nothing.
    pairs = [
        (evolve(d, since=None), known) for d in devices for known in chosen if d.key in known.rows
    ]
    if not pairs:
        names = either(known.name for known in chosen)
        raise InputError(
            f"Beignet {names} does not know {devices[0].key}; describe this fork with --tables"
        )
    seen = report.compute_units or 0
    pairs.sort(key=lambda pair: abs((pair[0].eus or pair[1].rows[pair[0].key].eus) - seen))
    return list(
        dict.fromkeys(t for pair in pairs for t in _with_counts(*pair, seen, hints.subslices))
    )


def _revisions(report: DeviceReport) -> list[Revision]:
    version = reported_version(report)
    if version is None:
        raise InputError(
            "too little to compare: Beignet's version is not in the text; give it with --driver"
        )
    if not (found := revisions_reporting(version)):
        expected = either(dict.fromkeys(known.reported_version for known in revisions()))
        raise must_be(
            "Beignet's version", expected, version, "; choose one with --driver or --tables"
        )
    return found


def _with_counts(
    device: Device, revision: Revision, eus: int, subslices: int | None
) -> list[Target]:
    plain = target_for(Device(device.key), revision)
    row = plain.row
    if not plain.rules.asks_linux_for_eus:
        return [plain]
    if not 0 < eus <= MAX_EUS:
        eus = real_parts(device, None, revision)[0].eus or row.eus
    counts = [subslices or min(device.subslices or row.subslices or 1, eus)]
    if not subslices and plain.gpu.generation >= 8:
        least, most = _EUS_PER_SUBSLICE
        counts += range(-(-eus // most), min(eus // least, (row.subslices or 0) + 1) + 1)
    return [
        target_for(
            find_device(
                Device(device.key),
                None if eus == row.eus else eus,
                None if n == row.subslices else n,
            ),
            revision,
        )
        for n in counts
    ]
