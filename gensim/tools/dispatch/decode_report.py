"""Builds the report of `gensim decode`."""

from gensim.batch import GEN7
from gensim.batch.walker import hex_dwords
from gensim.hardware import Walk
from gensim.hardware.hazards import walker_hazards
from gensim.output.blocks import Outline, Report, csv_columns
from gensim.output.wording import INFERRED, counted

from .walkers import field_table, format_group_ids, format_masks, reserved_bit_notes

_COLUMNS = """walker layout fields reserved_bits simd threads_per_group live_lanes_per_group
groups live_lanes hazards"""


def decode_report(walk: Walk) -> Report:
    """Returns a report of a GPGPU_WALKER command's fields and the threads that it starts."""
    walker, hazards = walk.walker, list(walker_hazards(walk))
    groups = None if walker.indirect_parameters else walk.group_count

    shape = (
        f"{walker.width_max + 1} wide, {walker.height_max + 1} high, {walker.depth_max + 1} deep"
    )
    points = [
        f"Each work-group has {counted(walker.threads, 'thread')} ({shape}), and "
        f"{walk.enabled_lanes:,} of its {walker.threads * walker.simd:,} lanes are live. "
        f"Lane masks: {format_masks(walk)}."
    ]
    if groups is None:
        points.append(
            "The dimensions come from registers (indirect parameters), so the number of "
            "work-groups is unknown."
        )
    else:
        points.append(
            f"The walker starts {counted(groups, 'work-group')}, with "
            f"{counted(groups * walk.enabled_lanes, 'live lane')} in total."
        )
        points.append(f"Work-group ids: {format_group_ids(walk)}.")
    if walker.start_x or walker.start_y:
        gen7_restart = (
            f"0. That is documented for Ivy Bridge; for Bay Trail and Haswell it is {INFERRED}"
        )
        points.append(
            "When the work-group id wraps in X or Y, it restarts at "
            f"{gen7_restart if walk.layout is GEN7 else f'its starting value ({INFERRED})'}."
        )
    if not walker.height_max and ~walker.bottom_mask & ((1 << walker.simd) - 1):
        points.append(
            f"The work-group is one thread high, so the bottom mask applies to every thread "
            f"({INFERRED})."
        )
    if walker.predicate:
        points.append("The command is conditional: it runs only if the GPU's predicate bit is set.")
    points += reserved_bit_notes(walk) + [
        f"Hazard {hazard.code}: {hazard.reason}" for hazard in hazards
    ]

    data = {
        "walker": hex_dwords(walk.words),
        "layout": walk.layout.name,
        "fields": {
            f.name: value for f, value in zip(walk.layout.fields, walker, strict=True) if f.mask
        },
        "reserved_bits": {
            str(n): f"{bits:08x}" for n, bits in walk.layout.reserved_bits(walk.words).items()
        },
        "simd": walker.simd,
        "threads_per_group": walker.threads,
        "live_lanes_per_group": walk.enabled_lanes,
        "groups": groups,
        "live_lanes": None if groups is None else groups * walk.enabled_lanes,
        "hazards": [hazard._asdict() for hazard in hazards],
    }
    heading = f"GPGPU_WALKER for {walk.layout.name}, SIMD{walker.simd}"
    return Report(data, [Outline(heading, points), field_table([walk])], csv_columns(_COLUMNS))
