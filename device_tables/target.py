"""A revision on a device: everything that a launch's fate depends on, besides the launch."""

from functools import cache
from typing import Any

from attrs import evolve, field, frozen

from .builtin import revisions
from .capabilities import Capabilities
from .errors import InputError, must_be
from .front_end import labels
from .models import Device, Gpu, Revision, Row, Topology
from .names.devices import find_device
from .names.revisions import REFERENCE, find_revision
from .rules import Rules


@frozen(cache_hash=True)
class Target:
    """One revision of Beignet on one device. `target_of` and `target_for` make them."""

    revision: Revision
    device: Device
    gpu: Gpu = field(eq=False)
    rules: Rules = field(eq=False)
    row: Row = field(eq=False)
    """What the driver believes, after asking Linux if it does."""
    topology: Topology = field(eq=False)
    """What is there."""

    @property
    def capabilities(self) -> Capabilities:
        """What the revision offers a program on this GPU, and which checks it makes."""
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
        """The real EU counts, where the row is a fallback that matches no product; else none."""
        real = [part.eus for part in self.gpu.parts]
        is_guess = self.rules.asks_linux_for_eus and not self.device.eus
        return real if is_guess and self.row.eus not in real else []

    def __str__(self) -> str:
        return f"Beignet {self.revision.title} on {self.device}"

    def to_dict(self) -> dict[str, Any]:
        """Gives the keys that name it in JSON."""
        return {"driver": self.driver, "device": self.device.key} | self.device.counts

    def flags(self) -> list[str]:
        """The command-line flags that select it."""
        chosen = ({"tables": self.tables_file} if self.tables_file else {}) | self.to_dict()
        return [word for name, value in chosen.items() for word in (f"--{name}", str(value))]


def target_of(device: str | Device, driver: str | Revision) -> Target:
    """The target that a user's two names stand for."""
    if isinstance(device, str) and isinstance(driver, str | Revision):
        return _target_named(device, driver)
    revision = find_revision(driver)
    return target_for(find_device(device, driver=revision), revision)


@cache
def _target_named(name: str, driver: str | Revision) -> Target:
    """Devices are not remembered so, as equal ones may have PCI ids that differ in support."""
    revision = find_revision(driver)
    return target_for(find_device(name, driver=revision), revision)


def target_for(device: Device, revision: Revision) -> Target:
    """Pairs a device with a revision, or raises InputError if that does not know it."""
    if not revision.knows(device):
        raise unsupported_error(revision, device)
    row, gpu = revision.rows[device.key], revision.gpus[device.key]
    if revision.rules.asks_linux_for_eus:
        row = evolve(row, **device.counts)
    topology = evolve(gpu.parts[0], **device.counts)
    for counts in (row, topology):
        if (counts.subslices or 0) > counts.eus:
            hint = "; a subslice has at least one EU, so give both counts"
            raise must_be(
                f"the subslices of {device.key}",
                f"at most its {counts.eus} EUs",
                counts.subslices,
                hint,
            )
    return Target(revision, device, gpu, revision.rules, row, topology)


def unsupported_error(revision: Revision, device: Device) -> InputError:
    """Makes the error for a revision that lacks a device, with the first that has it."""
    first = next((known.name for known in revisions() if known.knows(device)), None)
    gpu = f"this model of {device}" if device.key in revision.rows else str(device)
    if first is None:
        return InputError(f"Beignet {revision.title} does not support {gpu}. Only a fork does")
    if revision.alias == REFERENCE and labels().takes_flags:
        return InputError(
            f"Beignet {revision.title} predates {gpu}. That 2014 commit is the default for "
            f"max_wg_size and for studying the driver. Pass driver={first!r} or a later revision "
            f"(on the command line, --driver {first})"
        )
    return InputError(
        f"Beignet {revision.title} does not support {gpu}. The first revision that does is {first}"
    )
