"""Builds the report of `gensim devices`."""

from collections.abc import Sequence
from typing import Any

from attrs import asdict

from device_tables import Identity, Target
from device_tables.names.spelling import identities_of
from gensim.advice.case_descriptions import describe_drivers
from gensim.launch import SIMD_WIDTHS
from gensim.output.blocks import Block, Report, Table, csv_columns
from gensim.output.wording import counted

_COLUMNS = """driver device codename generation eus threads_per_eu max_work_group_size
max_work_item_size local_mem_bytes scratch_bytes max_curbe_registers subslices kernel_wg_size_fixed
part work_items_in_flight pci_ids products reported_names"""


def devices_report(targets: Sequence[Target], in_full: bool) -> Report:
    """Returns a report of the targets' entries in Beignet's device table.

    If `in_full` is true and only one GPU is selected, its PCI ids and names are listed too.
    """
    names = {target: _identities(target) for target in targets}
    blocks: list[Block] = []
    for driver in dict.fromkeys(target.driver for target in targets):
        rows = [_row(target, names[target]) for target in targets if target.driver == driver]
        blocks += [
            f"The device table of Beignet {describe_drivers([driver])}",
            Table(_HEADERS, rows),
        ]
    blocks.append(
        "'In flight' is the number of work-items that the physical GPU can run at once, at "
        "SIMD8 / SIMD16."
    )
    if in_full and len({target.device for target in targets}) == 1:
        blocks += _details(targets[-1], names[targets[-1]])
    data = [_json_entry(target, names[target]) for target in targets]
    return Report(data, blocks, [*targets[0].to_dict(), *csv_columns(_COLUMNS)])


_HEADERS = [
    "device",
    "gen",
    "EUs",
    "threads\nper EU",
    "sub-\nslices",
    "max work-\ngroup size",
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
    entry = target.row
    numbered_products = [
        name.replace(" Graphics", "")
        for name in _products(identities)
        if not name.endswith("Graphics")
    ]
    in_flight = " / ".join(f"{target.topology.threads * simd:,}" for simd in SIMD_WIDTHS)
    values = [entry.eus, entry.threads_per_eu, entry.subslices, entry.max_work_group_size]
    return [
        target.device,
        f"{target.gpu.generation:g}",
        *values,
        in_flight,
        ", ".join(numbered_products),
    ]


def _format_pci_id(identity: Identity) -> str | None:
    return None if identity.pci_id is None else f"0x{identity.pci_id:04x}"


def _details(target: Target, identities: list[Identity]) -> list[Block]:
    """Returns a description of one GPU's hardware and limits, and a table of its PCI ids."""
    gpu, topology, entry = target.gpu, target.topology, target.row
    ids = [
        [
            _format_pci_id(i),
            i.device.since,
            i.device.eus or gpu.parts[0].eus,
            ", ".join(i.products),
            " | ".join(i.reported_names),
        ]
        for i in identities
    ]
    return [
        f"{gpu.codename}, Gen{gpu.generation:g}. The GPU has {topology.eus} EUs with "
        f"{topology.threads_per_eu} threads each, {counted(topology.subslices, 'subslice')} and "
        f"{topology.barriers_per_subslice} barriers per subslice (source: {gpu.source}). Beignet "
        f"{target.revision.title} reports work-item sizes up to {entry.max_work_item_size}, "
        f"and allows {entry.local_mem_bytes:,} bytes of local memory and "
        f"{entry.scratch_bytes:,} bytes of scratch memory.",
        Table(["PCI id", "supported since", "EUs", "product", "reported name"], ids),
    ]


def _json_entry(target: Target, identities: list[Identity]) -> dict[str, Any]:
    return target.to_dict() | {
        "codename": target.gpu.codename,
        "generation": target.gpu.generation,
        **asdict(target.row),
        "part": asdict(target.topology),
        "work_items_in_flight": {
            f"simd{simd}": target.topology.threads * simd for simd in SIMD_WIDTHS
        },
        "pci_ids": list(filter(None, map(_format_pci_id, identities))),
        "products": _products(identities),
        "reported_names": sorted(
            {name for identity in identities for name in identity.reported_names}
        ),
    }
