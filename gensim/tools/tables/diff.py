"""Finds the differences between two revisions of Beignet, and the commits that caused them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from device_tables import Device, Revision, find_revision
from device_tables.selection import Devices, select_devices
from gensim.launch import Kernel, KernelSpec, as_spec

from .revision_values import Fact, Scope, Topic, revision_facts


class Difference(NamedTuple):
    """One difference between two revisions of Beignet, as `diff` returns it.

    Attributes:
        topic: The kind of difference, such as "behaviour" (of launches), "row" (a value in the
            device table) or "limit" (a kernel's maximum work-group size). docs/forks.md lists
            them all.
        device: The GPU to which the difference applies, or None if it is not specific to one GPU.
        what: The name of the rule, value, check or feature that differs.
        before: The value in the first revision, or None if that revision lacks the item.
        after: The value in the second revision, or None if that revision lacks the item.
        commits: The commits that changed the value.
        generations: The GPU generations to which the difference applies, if it applies to only
            some of the compared generations. Otherwise empty.
    """

    topic: Topic
    device: str | None
    what: str
    before: int | str | None
    after: int | str | None
    commits: tuple[str, ...]
    generations: tuple[float, ...] = ()

    def __str__(self) -> str:
        where = f" on {self.device}" if self.device else ""
        return f"{self.what}{where}: changed from {self.before} to {self.after}"

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields as a dictionary for JSON."""
        lists = {"commits": list(self.commits), "generations": list(self.generations)}
        return self._asdict() | lists


def diff(
    before: str | Revision,
    after: str | Revision,
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
) -> list[Difference]:
    """Lists every difference that gensim models between two revisions of Beignet.

    Args:
        before: The first revision, such as "0.9" or "patch", or a fork from `load_tables`.
        after: The revision or fork to compare it with.
        devices: One or more GPUs or families, such as "HD 4600", "hsw" or "all".
        kernel: The kernel whose maximum work-group size is compared. By default, both SIMD widths
            are compared, with and without shared local memory (SLM).

    Returns:
        The differences, sorted by topic. Differences that affect launches come first.

    Raises:
        InputError: If a revision or GPU is unknown, or neither revision supports a named GPU.

    Examples:
        >>> differences = diff("4a60269c", "1.0.0", "hsw-gt2", KernelSpec(simd=8))
        >>> [(d.what, d.before, d.after, d.commits) for d in differences if d.topic == "limit"]
        [('SIMD8, SLM', 560, 512, ('894ad412',))]
    """
    first, second = find_revision(before), find_revision(after)
    chosen = select_devices(devices, [first, second])
    shared = [device for device in chosen if first.supports(device) and second.supports(device)]
    scope = Scope(chosen, _generations(shared or chosen, first, second), as_spec(kernel).variants())
    old, new = revision_facts(first, scope), revision_facts(second, scope)

    commits: dict[Fact, dict[str, None]] = defaultdict(dict)
    for revision in unshared_revisions(first, second):
        for commit, fact in _changed_facts(revision, scope):
            commits[fact][commit] = None

    generations: dict[Difference, list[float]] = defaultdict(list)
    for fact in old | new:
        # If only one revision supports a GPU, report that and skip the GPU's other differences.
        is_comparable = fact.device is None or fact.device in shared or fact.topic == "device"
        if is_comparable and old.get(fact) != new.get(fact):
            device = str(fact.device) if fact.device else None
            values = old.get(fact), new.get(fact)
            difference = Difference(fact.topic, device, fact.what, *values, tuple(commits[fact]))
            generations[difference] += [fact.generation] if fact.generation else []
    differences = [
        difference._replace(
            generations=tuple(affected) if len(affected) < len(scope.generations) else ()
        )
        for difference, affected in generations.items()
    ]
    return sorted(differences, key=lambda difference: get_args(Topic).index(difference.topic))


def unshared_revisions(first: Revision, second: Revision) -> list[Revision]:
    """Returns the revisions that are only in `first`'s history, then those only in `second`'s."""
    shared = set(first.lineage) & set(second.lineage)
    return [revision for revision in (*first.lineage, *second.lineage) if revision not in shared]


def _generations(devices: list[Device], *revisions: Revision) -> list[float]:
    return sorted(
        {
            revision.gpus[device.key].generation
            for device in devices
            for revision in revisions
            if revision.supports(device)
        }
    )


def _changed_facts(revision: Revision, scope: Scope) -> Iterator[tuple[str, Fact]]:
    """Replays a revision's commits on its parent, and yields (commit, fact) for each change."""
    assert revision.parent, "every lineage begins with the same revision"
    state = revision.parent.child(
        revision.name,
        reported_version=revision.reported_version,
        max_clock_mhz=revision.max_clock_mhz,
        backports_ids_of=revision.backports_ids_of,
    )
    # The version and PCI ids are recorded per revision, so cite the revision's commit for them.
    steps = [(revision.commit or revision.name, state)]
    for change in revision.changes:
        steps.append((change.commit, state := state.with_change(change)))
    facts = revision_facts(revision.parent, scope)
    for commit, state in steps:
        earlier, facts = facts, revision_facts(state, scope)
        yield from ((commit, fact) for fact, _ in earlier.items() ^ facts.items())
