"""Identifies the GPUs and revisions that match a Beignet device's reported name and version."""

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
from gensim.tools.explain.machines import devices_with_eus, revisions_for_version

from .observations import DeviceReport

_EUS_PER_SUBSLICE = (2, 8)


class DeviceOverrides(NamedTuple):
    """The revisions, GPU and subslice count that the user specified, which override detection."""

    revisions: Sequence[Revision] = ()
    device: str | None = None
    subslices: int | None = None


def reported_version(report: DeviceReport) -> str | None:
    """Returns Beignet's version from the device's version strings, or None if it is missing."""
    match = re.match(r"\d+(\.\d+)+", report.driver_version) or re.search(
        r"(?<=beignet )\d+(\.\d+)+", report.version
    )
    return match[0] if match else None


def possible_targets(report: DeviceReport, hints: DeviceOverrides) -> list[Target]:
    """Returns the combinations of GPU and revision that match the device, likeliest first.

    OpenCL does not report subslices, so each plausible subslice count is a separate target.
    """
    chosen = list(hints.revisions) or _matching_revisions(report)
    latest = chosen[-1]
    devices = (
        [find_device(hints.device, driver=latest)]
        if hints.device
        # Try Beignet's exact names first: "HD Graphics Family" is a complete name there.
        else devices_by_name(latest).get(normalized(report.name))
        or devices_named(report.name, latest)
    )
    if not devices and not report.name:
        raise InputError(
            f"the text shows Beignet {latest.reported_version} but no device name; specify the GPU "
            "with --device"
        )
    if not devices:
        raise must_be(
            "the device's name",
            "one that Beignet reports",
            report.name,
            "; specify the GPU with --device",
        )
    # A name identifies the GPU but not its PCI id, so ignore the revision that added the id.
    pairs = [
        (evolve(device, since=None), revision)
        for device in devices
        for revision in chosen
        if device.key in revision.rows
    ]
    if not pairs:
        names = either(revision.name for revision in chosen)
        raise InputError(
            f"Beignet {names} does not support {devices[0].key}; if this is a fork, describe it "
            "with --tables"
        )
    reported_eus = report.compute_units or 0
    pairs.sort(key=lambda pair: abs((pair[0].eus or pair[1].rows[pair[0].key].eus) - reported_eus))
    return list(
        dict.fromkeys(
            target
            for pair in pairs
            for target in _targets_by_subslice_count(*pair, reported_eus, hints.subslices)
        )
    )


def _matching_revisions(report: DeviceReport) -> list[Revision]:
    version = reported_version(report)
    if version is None:
        raise InputError(
            "too little to compare: Beignet's version is not in the text; specify it with --driver"
        )
    if not (found := revisions_for_version(version)):
        expected = either(dict.fromkeys(revision.reported_version for revision in revisions()))
        raise must_be(
            "Beignet's version", expected, version, "; choose one with --driver or --tables"
        )
    return found


def _targets_by_subslice_count(
    device: Device, revision: Revision, eus: int, subslices: int | None
) -> list[Target]:
    """Returns a target for each subslice count that is plausible for `eus` execution units."""
    default_target = target_for(Device(device.key), revision)
    row = default_target.row
    if not default_target.rules.asks_linux_for_eus:
        return [default_target]
    if not 0 < eus <= MAX_EUS:
        eus = devices_with_eus(device, None, revision)[0].eus or row.eus
    counts = [subslices or min(device.subslices or row.subslices or 1, eus)]
    if not subslices and default_target.gpu.generation >= 8:
        min_eus, max_eus = _EUS_PER_SUBSLICE
        counts += range(-(-eus // max_eus), min(eus // min_eus, (row.subslices or 0) + 1) + 1)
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
