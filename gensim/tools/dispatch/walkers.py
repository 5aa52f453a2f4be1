"""Shows decoded walkers, for `dispatch` and `decode`."""

from collections.abc import Sequence
from itertools import groupby

from gensim.hardware import Walk
from gensim.hardware.boxes import length
from gensim.output.blocks import Table
from gensim.output.wording import INFERRED, counted


def field_table(walks: Sequence[Walk], only_set: bool = False) -> Table:
    """Tabulates the fields, with a column for each walker. They must share a layout."""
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


def reserved_lines(walk: Walk) -> list[str]:
    """Gives a sentence for each dword that has reserved bits set."""
    return [
        f"Dword {dword} has reserved bits set, 0x{bits:08x}; they are taken as ignored "
        f"({INFERRED})."
        for dword, bits in walk.layout.reserved_bits(walk.words).items()
    ]


def group_ranges(walk: Walk) -> str:
    """Writes the ids of a walker's groups as ranges."""

    def text(span: range) -> str:
        return str(span.start) if length(span) == 1 else f"{span.start}..{span[-1]}"

    boxes = [
        ", ".join(f"{axis} {text(span)}" for axis, span in zip("xyz", box, strict=True))
        for box in walk.group_boxes
    ]
    return "; then ".join(boxes) or "none"


def mask_runs(walk: Walk) -> str:
    """Writes the masks of a group's threads, as in "3 x 0xffff, 1 x 0x000f"."""
    runs = [
        f"{len(list(same))} x 0x{mask:0{walk.walker.simd // 4}x}"
        for mask, same in groupby(walk.masks)
    ]
    return ", ".join(runs[:8]) + (
        f", and {counted(len(runs) - 8, 'more run')}" if len(runs) > 8 else ""
    )
