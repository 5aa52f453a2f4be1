"""Flattens a revision of Beignet into named values ("facts"). `diff` compares only these."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import asdict

from device_tables import Device, Revision
from device_tables.capabilities import CAPABILITY_LISTS
from device_tables.checks import checks
from device_tables.names.spelling import known_pci_ids
from device_tables.opencl import format_error_code
from device_tables.rules import RULES
from device_tables.target import target_for
from gensim.driver import kernel_work_group_size
from gensim.launch import Kernel

Topic = Literal["behaviour", "device", "row", "limit", "pci-id", "call", "check", "offer", "answer"]
"""The kinds of difference, in report order with launches first. docs/forks.md describes them."""


class Fact(NamedTuple):
    """The key of one value that `diff` compares, optionally for one GPU or one generation."""

    topic: Topic
    what: str
    device: Device | None = None
    generation: float | None = None


Facts = dict[Fact, int | str]


class Scope(NamedTuple):
    """The GPUs, generations and kernels for which two revisions are compared."""

    devices: Sequence[Device]
    generations: Sequence[float]
    kernels: Sequence[Kernel]


def revision_facts(revision: Revision, scope: Scope) -> Facts:
    """Returns a revision's comparable values, omitting any that it lacks, such as an extension."""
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
    for device in filter(revision.supports, scope.devices):
        facts.update(_device_facts(revision, device, scope.kernels))
    for pci_id, key in known_pci_ids(revision).items():
        facts |= {Fact("pci-id", pci_id, gpu): "yes" for gpu in scope.devices if gpu.key == key}
    for generation in scope.generations:
        facts.update(_generation_facts(revision, generation))
    return facts


def _device_facts(
    revision: Revision, device: Device, kernels: Sequence[Kernel]
) -> Iterator[tuple[Fact, int | str]]:
    target = target_for(device, revision)
    yield Fact("device", "known", device), "yes"
    for name, value in asdict(target.row).items():
        if value is not None:
            yield Fact("row", name, device), value
    for kernel in kernels:
        yield Fact("limit", str(kernel), device), kernel_work_group_size(target, kernel)


def _generation_facts(revision: Revision, generation: float) -> Iterator[tuple[Fact, int | str]]:
    capabilities = revision.capabilities[generation]
    for name in capabilities.checks:
        check = checks()[name]
        result = format_error_code(check.status) if check.status else check.ends
        yield Fact("check", name, generation=generation), result
    for kind in CAPABILITY_LISTS:
        for name in getattr(capabilities, kind) if kind != "checks" else ():
            label = f"{kind.replace('_', ' ').removesuffix('s')} {name}"
            yield Fact("offer", label, generation=generation), "yes"
    for query, answer in capabilities.answers.items():
        shown = " ".join(map(str, answer)) if isinstance(answer, tuple) else answer
        yield Fact("answer", query, generation=generation), shown
