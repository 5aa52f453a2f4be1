"""The answer of `gensim devices`."""

from collections.abc import Sequence
from typing import Any

from attrs import asdict

from device_tables import Identity, Target
from device_tables.names.spelling import identities_of
from gensim.advice.where import driver_runs
from gensim.launch import SIMD_WIDTHS
from gensim.output.blocks import Block, Report, Table, csv_columns
from gensim.output.wording import counted

_COLUMNS = """driver device codename generation eus threads_per_eu max_work_group_size
max_work_item_size local_mem_bytes scratch_bytes max_curbe_registers subslices kernel_wg_size_fixed
part work_items_in_flight pci_ids products reported_names"""


def devices_report(targets: Sequence[Target], in_full: bool) -> Report:
    """Lists the targets' table entries. `in_full` adds a single GPU's PCI ids and names."""
    names = {target: _identities(target) for target in targets}
    blocks: list[Block] = []
    for driver in dict.fromkeys(target.driver for target in targets):
        rows = [_row(target, names[target]) for target in targets if target.driver == driver]
        blocks += [f"The device table of Beignet {driver_runs([driver])}", Table(_HEADERS, rows)]
    blocks.append("In flight is how many work-items the real GPU holds at once, at SIMD8 / SIMD16.")
    if in_full and len({target.device for target in targets}) == 1:
        blocks += _details(targets[-1], names[targets[-1]])
    data = [_entry(target, names[target]) for target in targets]
    return Report(data, blocks, [*targets[0].to_dict(), *csv_columns(_COLUMNS)])


_HEADERS = [
    "device",
    "gen",
    "EUs",
    "threads\nper EU",
    "sub-\nslices",
    "max\ngroup",
    "in flight",
    "products",
]


def _identities(target: Target) -> list[Identity]:
    return [
        identity
        for identity in identities_of(target.revision)
        if identity.device.key == target.device.key
    ]


def _products(identities: list[Identity]) -> list[str]:
    return sorted({product for identity in identities for product in identity.products})


def _row(target: Target, identities: list[Identity]) -> list[object]:
    row = target.row
    numbered = [
        name.replace(" Graphics", "")
        for name in _products(identities)
        if not name.endswith("Graphics")
    ]
    in_flight = " / ".join(f"{target.topology.threads * simd:,}" for simd in SIMD_WIDTHS)
    figures = [row.eus, row.threads_per_eu, row.subslices, row.max_work_group_size]
    return [target.device, f"{target.gpu.generation:g}", *figures, in_flight, ", ".join(numbered)]


def _pci(identity: Identity) -> str | None:
    return None if identity.pci_id is None else f"0x{identity.pci_id:04x}"


def _details(target: Target, identities: list[Identity]) -> list[Block]:
    gpu, part, row = target.gpu, target.topology, target.row
    ids = [
        [
            _pci(i),
            i.device.since,
            i.device.eus or gpu.parts[0].eus,
            ", ".join(i.products),
            " | ".join(i.reported_names),
        ]
        for i in identities
    ]
    return [
        f"{gpu.codename}, Gen{gpu.generation:g}. The part has {part.eus} EUs of "
        f"{part.threads_per_eu} threads, {counted(part.subslices, 'subslice')} and "
        f"{part.barriers_per_subslice} barriers a subslice (source: {gpu.source}). Beignet "
        f"{target.revision.title} reports work-item sizes up to {row.max_work_item_size}, "
        f"and allows {row.local_mem_bytes:,} bytes of local memory and {row.scratch_bytes:,} of "
        "scratch.",
        Table(["PCI id", "known since", "EUs", "product", "reported name"], ids),
    ]


def _entry(target: Target, identities: list[Identity]) -> dict[str, Any]:
    return target.to_dict() | {
        "codename": target.gpu.codename,
        "generation": target.gpu.generation,
        **asdict(target.row),
        "part": asdict(target.topology),
        "work_items_in_flight": {
            f"simd{simd}": target.topology.threads * simd for simd in SIMD_WIDTHS
        },
        "pci_ids": list(filter(None, map(_pci, identities))),
        "products": _products(identities),
        "reported_names": sorted(
            {name for identity in identities for name in identity.reported_names}
        ),
    }
