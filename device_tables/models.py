"""The tables' values: the silicon, and what each revision of Beignet believes of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import evolve, field, frozen

from .capabilities import GENERATIONS, LISTS, Capabilities, QueryAnswer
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
    """How a real part is built."""

    eus: int
    threads_per_eu: int
    subslices: int
    barriers_per_subslice: int

    @property
    def threads(self) -> int:
        """The hardware threads of the whole GPU."""
        return self.eus * self.threads_per_eu

    @property
    def subslice_threads(self) -> int:
        """Those of one subslice, which a group with SLM or a barrier must fit into."""
        return self.threads // self.subslices


@frozen
class Gpu:
    """The parts that share one row of Beignet's table."""

    key: str
    codename: str
    generation: float
    parts: tuple[Topology, ...]
    source: str

    @property
    def family(self) -> str:
        """The part of its key before the first hyphen, such as `hsw`."""
        return self.key.partition("-")[0]


@frozen
class Row:
    """One revision's figures for one GPU. None marks a figure that the revision does not have."""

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
        """The hardware threads that the driver believes the GPU to have."""
        return self.eus * self.threads_per_eu


@frozen
class Device:
    """A row, with the counts that Linux reports where they differ from it."""

    key: str
    eus: int | None = field(default=None, converter=_eu_count)
    subslices: int | None = field(default=None, converter=_subslice_count)
    since: str | None = field(default=None, eq=False, repr=False)
    """The first revision that knows this part's PCI id, if it was chosen by one."""
    pci_id: int | None = field(default=None, eq=False, repr=False)
    """The id behind the name that it was chosen by, which decides the name that Beignet reports."""

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.key, str):
            raise must_be("a device's key", "text such as 'hsw-gt2'", self.key)
        if self.eus and self.subslices and self.subslices > self.eus:
            raise must_be("subslices", f"at most the {self.eus} EUs", self.subslices)

    @property
    def counts(self) -> dict[str, int]:
        """Those of `eus` and `subslices` that are set."""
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
    """A PCI id, the names that go with it, and the part that it is."""

    pci_id: int | None
    device: Device
    products: tuple[str, ...]
    reported_names: tuple[str, ...]
    product_eus: tuple[tuple[str, int], ...] = ()
    """Products that share the id but have another EU count."""


@frozen
class Change:
    """What one commit did. It is the only way in which one revision differs from another."""

    commit: str
    summary: str
    rows: Mapping[str, Row] = field(factory=dict, converter=read_only)
    rules: Mapping[str, Any] = field(factory=dict, converter=read_only)
    vector_widths: Mapping[str, int] = field(factory=dict, converter=read_only)
    gpus: Mapping[str, Gpu] = field(factory=dict, converter=read_only)
    identities: tuple[Identity, ...] = ()
    adds: Mapping[str, tuple[str, ...]] = field(factory=dict, converter=read_only)
    """The names that it puts into each list of `Capabilities`."""
    removes: Mapping[str, tuple[str, ...]] = field(factory=dict, converter=read_only)
    answers: Mapping[str, QueryAnswer] = field(factory=dict, converter=read_only)
    generations: tuple[float, ...] = GENERATIONS
    """Those for which `adds`, `removes` and `answers` hold."""

    __reduce__ = for_pickle

    @property
    def affects_launches(self) -> bool:
        """Whether it changes how a group is sized or dispatched."""
        return bool(self.rows or self.vector_widths) or any(
            RULES[name].affects_launches for name in self.rules
        )

    def applied_to(self, before: Capabilities) -> Capabilities:
        """Gives one generation's capabilities after this change."""
        lists = {
            kind: tuple(
                name
                for name in dict.fromkeys((*getattr(before, kind), *self.adds.get(kind, ())))
                if name not in self.removes.get(kind, ())
            )
            for kind in LISTS
            if kind in self.adds or kind in self.removes
        }
        return evolve(before, **lists, answers={**before.answers, **self.answers})


@frozen(eq=False, repr=False)
class Revision:
    """A state of Beignet: its parent, plus its changes."""

    name: str
    alias: str | None = None
    commit: str | None = None
    date: str | None = None
    reported_version: str = ""
    max_clock_mhz: int = 1000
    file: str | None = None
    """The tables file of a fork."""
    parent: Revision | None = None
    changes: tuple[Change, ...] = ()
    rows: Mapping[str, Row] = field(factory=dict, converter=read_only)
    rules: Rules = field(factory=Rules)
    vector_widths: Mapping[str, int] = field(factory=dict, converter=read_only)
    gpus: Mapping[str, Gpu] = field(factory=dict, converter=read_only)
    """Every GPU that can be named, whether or not it has a row yet."""
    added_identities: tuple[Identity, ...] = ()
    backports_ids_of: str | None = None
    """A revision outside its lineage whose PCI ids it knows too."""
    capabilities: Mapping[float, Capabilities] = field(
        factory=lambda: dict.fromkeys(GENERATIONS, Capabilities()), converter=read_only
    )
    """By the GPU's generation."""

    __reduce__ = for_pickle

    def __repr__(self) -> str:
        return f"<Revision {self.name}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Keeps Hypothesis and IPython from printing every table of every ancestor."""
        printer.text(repr(self))

    def child(self, name: str, **about: Any) -> Revision:
        """The next revision, as yet without changes."""
        fresh: dict[str, Any] = {"alias": None, "commit": None, "date": None, **about}
        return evolve(self, name=name, parent=self, changes=(), **fresh)

    def after(self, change: Change) -> Revision:
        """Gives this revision with one more change."""
        return evolve(
            self,
            changes=(*self.changes, change),
            rows={**self.rows, **change.rows},
            rules=evolve(self.rules, **change.rules),
            vector_widths={**self.vector_widths, **change.vector_widths},
            gpus={**self.gpus, **change.gpus},
            added_identities=self.added_identities + change.identities,
            capabilities={
                generation: change.applied_to(own) if generation in change.generations else own
                for generation, own in self.capabilities.items()
            },
        )

    @property
    def lineage(self) -> tuple[Revision, ...]:
        """Its ancestors, oldest first, and itself."""
        return (*self.parent.lineage, self) if self.parent else (self,)

    @property
    def label(self) -> str:
        """Its name with any alias, as in "1.4 (master)"."""
        return f"{self.name} ({self.alias})" if self.alias else self.name

    @property
    def title(self) -> str:
        """Its name for a reader. The patch has its alias too, as help and defaults use that."""
        return self.label if self.alias == "patch" else self.name

    @property
    def pci_id_sources(self) -> set[str | None]:
        """The revisions whose PCI ids it knows."""
        return {self.backports_ids_of, *(revision.name for revision in self.lineage)}

    def knows(self, device: Device) -> bool:
        """Whether it has a row for the device, and the PCI id that the device was chosen by."""
        return device.key in self.rows and (
            device.since is None or device.since in self.pci_id_sources
        )
