"""Lists all that a revision is, as facts that can be compared. `diff` sees nothing else."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import asdict

from device_tables import Device, Revision
from device_tables.capabilities import LISTS
from device_tables.checks import checks
from device_tables.names.spelling import known_pci_ids
from device_tables.opencl import named_status
from device_tables.rules import RULES
from device_tables.target import target_for
from gensim.driver import kernel_work_group_size
from gensim.launch import Kernel

Topic = Literal["behaviour", "device", "row", "limit", "pci-id", "call", "check", "offer", "answer"]
"""In the order in which they are told, those of launches first. docs/forks.md describes them."""


class Fact(NamedTuple):
    """Something about which a revision has a value. It may be of one device or one generation."""

    topic: Topic
    what: str
    device: Device | None = None
    generation: float | None = None


Facts = dict[Fact, int | str]


class Scope(NamedTuple):
    """What the facts are to be about."""

    devices: Sequence[Device]
    generations: Sequence[float]
    kernels: Sequence[Kernel]


def facts_of(revision: Revision, scope: Scope) -> Facts:
    """Gives every fact. One that the revision lacks, such as an extension, is left out."""
    facts: Facts = {
        Fact("behaviour" if rule.affects_launches else "call", rule.subject): rule.wording[
            getattr(revision.rules, name)
        ]
        for name, rule in RULES.items()
    }
    facts[Fact("behaviour", "preferred vector widths")] = ", ".join(
        f"{name} {width}" for name, width in revision.vector_widths.items() if width
    )
    facts[Fact("answer", "CL_DRIVER_VERSION")] = revision.reported_version
    facts[Fact("answer", "CL_DEVICE_MAX_CLOCK_FREQUENCY")] = revision.max_clock_mhz
    for device in filter(revision.knows, scope.devices):
        facts.update(_of_device(revision, device, scope.kernels))
    for pci_id, key in known_pci_ids(revision).items():
        facts |= {Fact("pci-id", pci_id, each): "yes" for each in scope.devices if each.key == key}
    for generation in scope.generations:
        facts.update(_of_generation(revision, generation))
    return facts


def _of_device(
    revision: Revision, device: Device, kernels: Sequence[Kernel]
) -> Iterator[tuple[Fact, int | str]]:
    target = target_for(device, revision)
    yield Fact("device", "known", device), "yes"
    for name, figure in asdict(target.row).items():
        if figure is not None:
            yield Fact("row", name, device), figure
    for kernel in kernels:
        yield Fact("limit", str(kernel), device), kernel_work_group_size(target, kernel)


def _of_generation(revision: Revision, generation: float) -> Iterator[tuple[Fact, int | str]]:
    own = revision.capabilities[generation]
    for name in own.checks:
        check = checks()[name]
        ending = named_status(check.status) if check.status else check.ends
        yield Fact("check", name, generation=generation), ending
    for kind in LISTS:
        for name in getattr(own, kind) if kind != "checks" else ():
            what = f"{kind.replace('_', ' ').removesuffix('s')} {name}"
            yield Fact("offer", what, generation=generation), "yes"
    for query, answer in own.answers.items():
        shown = " ".join(map(str, answer)) if isinstance(answer, tuple) else answer
        yield Fact("answer", query, generation=generation), shown
