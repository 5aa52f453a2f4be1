"""Formats decoded GPGPU_WALKER commands for the reports of `dispatch` and `decode`."""

from collections.abc import Sequence
from itertools import groupby

from gensim.hardware import Walk
from gensim.hardware.boxes import length
from gensim.output.blocks import Table
from gensim.output.wording import INFERRED, counted


def field_table(walks: Sequence[Walk], only_set: bool = False) -> Table:
    """Returns a table of walker fields, with one column for each walker.

    The walkers must have the same layout. `only_set` omits most fields that are 0 in every walker.
    """
    rows: list[list[object]] = []
    for field, *values in zip(
        walks[0].layout.fields, *(walk.walker for walk in walks), strict=True
    ):
        if field.mask and (
            any(values) or not only_set or field.name.endswith(("width_max", "simd_size", "_x"))
        ):
            shown = [
                f"0x{value:08x}" if field.name.endswith("_mask") else value for value in values
            ]
            rows.append([field.name, field.dword, field.bits, *shown])
    names = ["value"] if len(walks) == 1 else [f"walker {n}" for n in range(1, len(walks) + 1)]
    return Table(["field", "dword", "bits", *names], rows)


def reserved_bit_notes(walk: Walk) -> list[str]:
    """Returns a sentence for each dword of the walker that has reserved bits set."""
    return [
        f"Dword {dword} has reserved bits set (0x{bits:08x}). The GPU is assumed to ignore them "
        f"({INFERRED})."
        for dword, bits in walk.layout.reserved_bits(walk.words).items()
    ]


def format_group_ids(walk: Walk) -> str:
    """Formats the ids of a walker's work-groups as ranges, such as "x 0..3, y 0, z 0"."""

    def text(span: range) -> str:
        return str(span.start) if length(span) == 1 else f"{span.start}..{span[-1]}"

    boxes = [
        ", ".join(f"{axis} {text(span)}" for axis, span in zip("xyz", box, strict=True))
        for box in walk.group_boxes
    ]
    return "; then ".join(boxes) or "none"


def format_masks(walk: Walk) -> str:
    """Formats the lane masks of a work-group's threads, such as "3 x 0xffff, 1 x 0x000f"."""
    runs = [
        f"{len(list(repeats))} x 0x{mask:0{walk.walker.simd // 4}x}"
        for mask, repeats in groupby(walk.masks)
    ]
    return ", ".join(runs[:8]) + (
        f", and {counted(len(runs) - 8, 'more run')} of equal masks" if len(runs) > 8 else ""
    )
