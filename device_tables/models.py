"""Immutable classes for GPU hardware, Beignet's device table, and Beignet's revisions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import evolve, field, frozen

from .capabilities import CAPABILITY_LISTS, GENERATIONS, Capabilities, QueryAnswer
from .errors import must_be, whole_number
from .frozen_mappings import for_pickle, read_only
from .rules import RULES, Rules

MAX_EUS = 256
MAX_SUBSLICES = 64


def _eu_count(eus: Any) -> int | None:
    return None if eus is None else whole_number("eus", eus, 1, MAX_EUS)


def _subslice_count(subslices: Any) -> int | None:
    return None if subslices is None else whole_number("subslices", subslices, 1, MAX_SUBSLICES)


@frozen
class Topology:
    """The hardware layout of a GPU product: its EUs, threads, subslices and barriers."""

    eus: int
    threads_per_eu: int
    subslices: int
    barriers_per_subslice: int

    @property
    def threads(self) -> int:
        """The number of hardware threads in the whole GPU."""
        return self.eus * self.threads_per_eu

    @property
    def subslice_threads(self) -> int:
        """The thread count of one subslice, which limits a work-group with SLM or a barrier."""
        return self.threads // self.subslices


@frozen
class Gpu:
    """The hardware of the GPU products that share one entry in Beignet's device table."""

    key: str
    codename: str
    generation: float
    parts: tuple[Topology, ...]
    """The topology of each product."""
    source: str
    """The documents that these values come from."""

    @property
    def family(self) -> str:
        """The family, such as `hsw`: the text before the first hyphen of the GPU's key."""
        return self.key.partition("-")[0]


@frozen
class Row:
    """One GPU's entry in one revision's device table. A value that the revision lacks is None."""

    eus: int
    threads_per_eu: int
    max_work_group_size: int
    max_work_item_size: int
    local_mem_bytes: int
    scratch_bytes: int
    max_curbe_registers: int
    subslices: int | None = None
    kernel_wg_size_fixed: int | None = None

    @property
    def threads(self) -> int:
        """The number of hardware threads according to the table entry, which may be inaccurate."""
        return self.eus * self.threads_per_eu


@frozen
class Device:
    """A GPU, identified by its entry in Beignet's device table and optionally by its EU count.

    A `Device` is accepted wherever a GPU's name is. `find_device` creates one from a product name
    or a PCI id.

    Args:
        key: The name of the table entry, such as "hsw-gt2".
        eus: The number of EUs that Linux reports, from 1 to 256, or None for the default.
        subslices: The number of subslices that Linux reports, from 1 to 64, or None for the
            default.
        since: The first revision that supports this product's PCI id, or None if the device was
            not selected through a PCI id or a product name. Comparisons ignore it.
        pci_id: The PCI id through which the device was selected, if any. It determines the name
            that Beignet reports. Comparisons ignore it.

    Raises:
        InputError: If `key` is not a string, a count is out of range, or there are more subslices
            than EUs.

    Examples:
        >>> print(Device("chv", eus=12))
        chv (12 EUs)
    """

    key: str
    eus: int | None = field(default=None, converter=_eu_count)
    subslices: int | None = field(default=None, converter=_subslice_count)
    since: str | None = field(default=None, eq=False, repr=False)
    pci_id: int | None = field(default=None, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.key, str):
            raise must_be("a device's key", "text such as 'hsw-gt2'", self.key)
        if self.eus and self.subslices and self.subslices > self.eus:
            raise must_be("subslices", f"at most the number of EUs ({self.eus})", self.subslices)

    @property
    def counts(self) -> dict[str, int]:
        """The `eus` and `subslices` fields as a dict, omitting any that is None."""
        return {
            name: count
            for name, count in (("eus", self.eus), ("subslices", self.subslices))
            if count
        }

    def __str__(self) -> str:
        counts = [
            f"{n} {unit}" for n, unit in ((self.eus, "EUs"), (self.subslices, "subslices")) if n
        ]
        return f"{self.key} ({', '.join(counts)})" if counts else self.key


@frozen
class Identity:
    """A PCI id, with its device, its product names and the names that Beignet reports for it."""

    pci_id: int | None
    device: Device
    products: tuple[str, ...]
    reported_names: tuple[str, ...]
    product_eus: tuple[tuple[str, int], ...] = ()
    """The name and EU count of each product that has this PCI id but a different EU count."""


@frozen
class Change:
    """The effects of one commit. Every difference between two revisions is a `Change`."""

    commit: str
    summary: str
    rows: Mapping[str, Row] = field(factory=dict, converter=read_only)
    rules: Mapping[str, Any] = field(factory=dict, converter=read_only)
    vector_widths: Mapping[str, int] = field(factory=dict, converter=read_only)
    gpus: Mapping[str, Gpu] = field(factory=dict, converter=read_only)
    identities: tuple[Identity, ...] = ()
    adds: Mapping[str, tuple[str, ...]] = field(factory=dict, converter=read_only)
    """The names that this change adds to each list of `Capabilities`."""
    removes: Mapping[str, tuple[str, ...]] = field(factory=dict, converter=read_only)
    answers: Mapping[str, QueryAnswer] = field(factory=dict, converter=read_only)
    generations: tuple[float, ...] = GENERATIONS
    """The GPU generations to which `adds`, `removes` and `answers` apply."""

    __reduce__ = for_pickle

    @property
    def affects_launches(self) -> bool:
        """Whether this change affects how a work-group is sized or dispatched."""
        return bool(self.rows or self.vector_widths) or any(
            RULES[name].affects_launches for name in self.rules
        )

    def applied_to(self, before: Capabilities) -> Capabilities:
        """Returns one generation's capabilities with this change applied."""
        lists = {
            kind: tuple(
                name
                for name in dict.fromkeys((*getattr(before, kind), *self.adds.get(kind, ())))
                if name not in self.removes.get(kind, ())
            )
            for kind in CAPABILITY_LISTS
            if kind in self.adds or kind in self.removes
        }
        return evolve(before, **lists, answers={**before.answers, **self.answers})


@frozen(eq=False, repr=False)
class Revision:
    """One version of Beignet (a release, commit, package or fork): its parent plus its changes."""

    name: str
    alias: str | None = None
    commit: str | None = None
    date: str | None = None
    reported_version: str = ""
    max_clock_mhz: int = 1000
    file: str | None = None
    """The path of the tables file if this revision is a fork, and otherwise None."""
    parent: Revision | None = None
    changes: tuple[Change, ...] = ()
    rows: Mapping[str, Row] = field(factory=dict, converter=read_only)
    rules: Rules = field(factory=Rules)
    vector_widths: Mapping[str, int] = field(factory=dict, converter=read_only)
    gpus: Mapping[str, Gpu] = field(factory=dict, converter=read_only)
    """Every GPU that a user can name, including GPUs that this revision does not support."""
    added_identities: tuple[Identity, ...] = ()
    backports_ids_of: str | None = None
    """The name of a revision, not an ancestor, whose PCI ids this revision also supports."""
    capabilities: Mapping[float, Capabilities] = field(
        factory=lambda: dict.fromkeys(GENERATIONS, Capabilities()), converter=read_only
    )
    """The revision's features and checks for each GPU generation."""

    __reduce__ = for_pickle

    def __repr__(self) -> str:
        return f"<Revision {self.name}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Keeps Hypothesis and IPython from printing every table of every ancestor."""
        printer.text(repr(self))

    def child(self, name: str, **metadata: Any) -> Revision:
        """Returns a new revision that has this revision as its parent, and no changes yet."""
        overrides: dict[str, Any] = {"alias": None, "commit": None, "date": None, **metadata}
        return evolve(self, name=name, parent=self, changes=(), **overrides)

    def with_change(self, change: Change) -> Revision:
        """Returns a copy of this revision with one more change applied."""
        return evolve(
            self,
            changes=(*self.changes, change),
            rows={**self.rows, **change.rows},
            rules=evolve(self.rules, **change.rules),
            vector_widths={**self.vector_widths, **change.vector_widths},
            gpus={**self.gpus, **change.gpus},
            added_identities=self.added_identities + change.identities,
            capabilities={
                generation: change.applied_to(capabilities)
                if generation in change.generations
                else capabilities
                for generation, capabilities in self.capabilities.items()
            },
        )

    @property
    def lineage(self) -> tuple[Revision, ...]:
        """This revision's ancestors, oldest first, followed by the revision itself."""
        return (*self.parent.lineage, self) if self.parent else (self,)

    @property
    def label(self) -> str:
        """The revision's name followed by its alias, if any, as in "1.4 (master)"."""
        return f"{self.name} ({self.alias})" if self.alias else self.name

    @property
    def title(self) -> str:
        """The revision's name as shown in messages.

        Commit a1ebbf7d is shown with its alias, "patch", because help text and defaults use the
        alias.
        """
        return self.label if self.alias == "patch" else self.name

    @property
    def pci_id_sources(self) -> set[str | None]:
        """The names of the revisions whose PCI ids this revision supports."""
        return {self.backports_ids_of, *(revision.name for revision in self.lineage)}

    def supports(self, device: Device) -> bool:
        """Returns whether this revision has the device's table entry and supports its PCI id."""
        return device.key in self.rows and (
            device.since is None or device.since in self.pci_id_sources
        )
