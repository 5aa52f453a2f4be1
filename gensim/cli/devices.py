"""gensim devices"""

from argparse import ArgumentParser, Namespace
from typing import Any

from attrs import asdict

from device_tables import Identity, Revision, revisions
from device_tables.names import identities_of
from gensim.driver import REFERENCE, Target, select_targets
from gensim.launch import SIMD_WIDTHS
from gensim.sizes import counted

from . import options
from .output import Block, Report, Table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="*", metavar="NAME", help="a device to show in full, with its names")
    options.add_driver(parser, REFERENCE)
    options.add_device(parser)


def run(args: Namespace) -> Report:
    if args.name:
        args.device = [*(args.device or ()), " ".join(args.name)]
    chosen, notes = options.revisions_of(args), []
    if args.device and not (args.driver or args.tables):
        # Someone who looks a GPU up wants to see it, even if the default revision is too old for it.
        devices = [target.device for target in select_targets(options.devices_of(args), "all")]
        if not any(map(chosen[0].knows, devices)):
            chosen = [next(known for known in revisions() if all(map(known.knows, devices)))]
            notes.append(f"Beignet {REFERENCE} does not know it; {chosen[0].name} is the first that does.")
    targets = select_targets(options.devices_of(args), chosen, eus=args.eus, subslices=args.subslices)
    by_name = {revision.name: revision for revision in chosen}
    names = {target: _identities(target, by_name[target.driver]) for target in targets}

    blocks: list[Block] = []
    for driver in dict.fromkeys(target.driver for target in targets):
        rows = [_row(target, names[target]) for target in targets if target.driver == driver]
        blocks += [f"The rows of Beignet {driver}", Table(_HEADERS, rows)]
    blocks.append("In flight: the work-items that the real part holds at once, at SIMD8 / SIMD16.")
    if args.device and len({target.device for target in targets}) == 1:
        blocks += _details(targets[-1], names[targets[-1]])
    if not args.device and (later := len(revisions()[-1].rows.keys() - {t.device.key for t in targets})):
        notes.append(f"Later revisions know {later} more GPUs: add --driver {revisions()[-1].name}.")
    return Report([_entry(target, names[target]) for target in targets], blocks, notes=notes)


_HEADERS = ["device", "gen", "EUs", "threads\nper EU", "sub-\nslices", "max\ngroup", "in flight", "products"]


def _identities(target: Target, revision: Revision) -> list[Identity]:
    return [identity for identity in identities_of(revision) if identity.device.key == target.device.key]


def _products(identities: list[Identity]) -> list[str]:
    return sorted({product for identity in identities for product in identity.products})


def _row(target: Target, identities: list[Identity]) -> list[object]:
    row = target.row
    numbered = [
        name.replace(" Graphics", "") for name in _products(identities) if not name.endswith("Graphics")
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
        f"{gpu.codename}, Gen{gpu.generation:g}. The part has {part.eus} EUs of {part.threads_per_eu} "
        f"threads, {counted(part.subslices, 'subslice')} and {part.barriers_per_subslice} barriers "
        f"a subslice (source: {gpu.source}). "
        f"Beignet {target.driver} reports work-item sizes up to {row.max_work_item_size}, and allows "
        f"{row.local_mem_bytes:,} bytes of local memory and {row.scratch_bytes:,} of scratch.",
        Table(["PCI id", "known since", "EUs", "product", "reported name"], ids),
    ]


def _entry(target: Target, identities: list[Identity]) -> dict[str, Any]:
    return target.to_dict() | {
        "codename": target.gpu.codename,
        "generation": target.gpu.generation,
        **asdict(target.row),
        "part": asdict(target.topology),
        "work_items_in_flight": {f"simd{simd}": target.topology.threads * simd for simd in SIMD_WIDTHS},
        "pci_ids": list(filter(None, map(_pci, identities))),
        "products": _products(identities),
        "reported_names": sorted({name for identity in identities for name in identity.reported_names}),
    }
