"""What differs between two revisions, and the commits behind it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from device_tables import Device, Revision, find_revision
from device_tables.selection import Devices, select_devices
from gensim.launch import Kernel, KernelSpec, as_spec

from .facts import Fact, Scope, Topic, facts_of


class Difference(NamedTuple):
    """A fact with its value under each of two revisions, or None under one that lacks it."""

    topic: Topic
    device: str | None
    what: str
    before: int | str | None
    after: int | str | None
    commits: tuple[str, ...]
    generations: tuple[float, ...] = ()
    """Those for which it holds, unless it holds for all that were compared."""

    def __str__(self) -> str:
        where = f" on {self.device}" if self.device else ""
        return f"{self.what}{where}: {self.before}, then {self.after}"

    def to_dict(self) -> dict[str, Any]:
        """Gives its fields as JSON has them."""
        lists = {"commits": list(self.commits), "generations": list(self.generations)}
        return self._asdict() | lists


def diff(
    before: str | Revision,
    after: str | Revision,
    devices: Devices = "all",
    kernel: Kernel | KernelSpec | None = None,
) -> list[Difference]:
    """Gives every difference between two revisions on these devices, those of launches first."""
    first, second = find_revision(before), find_revision(after)
    chosen = select_devices(devices, [first, second])
    shared = [device for device in chosen if first.knows(device) and second.knows(device)]
    scope = Scope(chosen, _generations(shared or chosen, first, second), as_spec(kernel).variants())
    old, new = facts_of(first, scope), facts_of(second, scope)

    commits: dict[Fact, dict[str, None]] = defaultdict(dict)
    for revision in unshared_revisions(first, second):
        for commit, fact in _moved_facts(revision, scope):
            commits[fact][commit] = None

    generations: dict[Difference, list[float]] = defaultdict(list)
    for fact in old | new:
        # Of a GPU that only one of them knows, that is all there is to say.
        is_comparable = fact.device is None or fact.device in shared or fact.topic == "device"
        if is_comparable and old.get(fact) != new.get(fact):
            device = str(fact.device) if fact.device else None
            values = old.get(fact), new.get(fact)
            difference = Difference(fact.topic, device, fact.what, *values, tuple(commits[fact]))
            generations[difference] += [fact.generation] if fact.generation else []
    differences = [
        each._replace(generations=tuple(own) if len(own) < len(scope.generations) else ())
        for each, own in generations.items()
    ]
    return sorted(differences, key=lambda each: get_args(Topic).index(each.topic))


def unshared_revisions(first: Revision, second: Revision) -> list[Revision]:
    """Gives the revisions that are in the lineage of only one of the two, the first's first."""
    shared = set(first.lineage) & set(second.lineage)
    return [each for each in (*first.lineage, *second.lineage) if each not in shared]


def _generations(devices: list[Device], *ends: Revision) -> list[float]:
    return sorted(
        {end.gpus[each.key].generation for each in devices for end in ends if end.knows(each)}
    )


def _moved_facts(revision: Revision, scope: Scope) -> Iterator[tuple[str, Fact]]:
    """Replays a revision's changes on its parent, and gives each commit with the facts it moves."""
    assert revision.parent, "every lineage begins with the same revision"
    state = revision.parent.child(
        revision.name,
        reported_version=revision.reported_version,
        max_clock_mhz=revision.max_clock_mhz,
        backports_ids_of=revision.backports_ids_of,
    )
    # The version and the PCI ids are known by revision alone.
    steps = [(revision.commit or revision.name, state)]
    for change in revision.changes:
        steps.append((change.commit, state := state.after(change)))
    facts = facts_of(revision.parent, scope)
    for commit, state in steps:
        earlier, facts = facts, facts_of(state, scope)
        yield from ((commit, fact) for fact, _ in earlier.items() ^ facts.items())
