"""Defines `Target`, the driver and GPU on which a launch is simulated."""

from functools import cache
from typing import Any

from attrs import evolve, field, frozen

from .builtin import revisions
from .capabilities import Capabilities
from .errors import InputError, must_be
from .labels import labels
from .models import Device, Gpu, Revision, Row, Topology
from .names.devices import find_device
from .names.revisions import REFERENCE, find_revision
from .rules import Rules


@frozen(cache_hash=True)
class Target:
    """One revision of Beignet on one device. Create it with `target_of` or `target_for`."""

    revision: Revision
    device: Device
    gpu: Gpu = field(eq=False)
    rules: Rules = field(eq=False)
    row: Row = field(eq=False)
    """The values that the driver uses: its table entry, plus any counts that it gets from Linux."""
    topology: Topology = field(eq=False)
    """The GPU's actual hardware, which may differ from the driver's table entry."""

    @property
    def capabilities(self) -> Capabilities:
        """The features and error checks that the revision has on this GPU."""
        return self.revision.capabilities[self.gpu.generation]

    @property
    def driver(self) -> str:
        """The revision's name."""
        return self.revision.name

    @property
    def tables_file(self) -> str | None:
        """The file that the revision was loaded from, if it is a fork."""
        return self.revision.file

    @property
    def eus_of_products(self) -> list[int]:
        """The EU counts of the real products, if the table's fallback count matches none of them.

        The list is empty otherwise, or if the user specified a count, or if the revision does not
        get the count from Linux.
        """
        product_eus = [part.eus for part in self.gpu.parts]
        uses_fallback = self.rules.asks_linux_for_eus and not self.device.eus
        return product_eus if uses_fallback and self.row.eus not in product_eus else []

    def __str__(self) -> str:
        return f"Beignet {self.revision.title} on {self.device}"

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON fields that identify this target."""
        return {"driver": self.driver, "device": self.device.key} | self.device.counts

    def flags(self) -> list[str]:
        """Returns the command-line flags that select this target."""
        options = ({"tables": self.tables_file} if self.tables_file else {}) | self.to_dict()
        return [word for name, value in options.items() for word in (f"--{name}", str(value))]


def target_of(device: str | Device, driver: str | Revision) -> Target:
    """Returns the target for a device and a driver, each given as a name or as an object."""
    if isinstance(device, str) and isinstance(driver, str | Revision):
        return _cached_target(device, driver)
    revision = find_revision(driver)
    return target_for(find_device(device, driver=revision), revision)


@cache
def _cached_target(name: str, driver: str | Revision) -> Target:
    """Returns the target for a device name, and caches the result.

    The cache key is the name, not a `Device`. Comparing two devices ignores their PCI ids, but the
    id decides whether a revision supports the device.
    """
    revision = find_revision(driver)
    return target_for(find_device(name, driver=revision), revision)


def target_for(device: Device, revision: Revision) -> Target:
    """Returns the target for a device and a revision. Raises InputError for an unsupported GPU."""
    if not revision.supports(device):
        raise unsupported_error(revision, device)
    row, gpu = revision.rows[device.key], revision.gpus[device.key]
    if revision.rules.asks_linux_for_eus:
        row = evolve(row, **device.counts)
    topology = evolve(gpu.parts[0], **device.counts)
    for counts in (row, topology):
        if (counts.subslices or 0) > counts.eus:
            hint = "; every subslice has at least one EU, so specify both counts"
            raise must_be(
                f"the number of subslices of {device.key}",
                f"at most the number of EUs ({counts.eus})",
                counts.subslices,
                hint,
            )
    return Target(revision, device, gpu, revision.rules, row, topology)


def unsupported_error(revision: Revision, device: Device) -> InputError:
    """Returns the error for an unsupported device, naming the first revision that supports it."""
    first = next((candidate.name for candidate in revisions() if candidate.supports(device)), None)
    gpu = f"this model of {device}" if device.key in revision.rows else str(device)
    if first is None:
        return InputError(f"Beignet {revision.title} does not support {gpu}. Only a fork does")
    if revision.alias == REFERENCE and labels().takes_flags:
        return InputError(
            f"Beignet {revision.title} predates {gpu}, so it does not support that GPU. Some "
            "functions and commands use this 2014 revision by default. Pass "
            f"driver={first!r} or a later revision (on the command line, --driver {first})"
        )
    return InputError(
        f"Beignet {revision.title} does not support {gpu}. The first revision that does is {first}"
    )
