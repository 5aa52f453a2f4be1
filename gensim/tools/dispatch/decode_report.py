"""The answer of `gensim decode`."""

from gensim.batch import GEN7
from gensim.batch.walker import hex_dwords
from gensim.hardware import Walk
from gensim.hardware.hazards import walker_hazards
from gensim.output.blocks import Outline, Report, csv_columns
from gensim.output.wording import INFERRED, counted

from .walkers import field_table, group_ranges, mask_runs, reserved_lines

_COLUMNS = """walker layout fields reserved_bits simd threads_per_group live_lanes_per_group
groups live_lanes hazards"""


def decode_report(walk: Walk) -> Report:
    """Reports what a walker would start, and its fields."""
    walker, hazards = walk.walker, list(walker_hazards(walk))
    groups = None if walker.indirect_parameters else walk.group_count

    shape = (
        f"{walker.width_max + 1} wide, {walker.height_max + 1} high, {walker.depth_max + 1} deep"
    )
    points = [
        f"Each group: {counted(walker.threads, 'thread')} ({shape}), with {walk.enabled_lanes:,} "
        f"live lanes of {walker.threads * walker.simd:,}. Masks: {mask_runs(walk)}."
    ]
    if groups is None:
        points.append(
            "The dimensions come from registers (indirect parameters): the groups are unknown."
        )
    else:
        points.append(
            f"{counted(groups, 'group')}, {counted(groups * walk.enabled_lanes, 'live lane')} in "
            "all."
        )
        points.append(f"Group ids: {group_ranges(walk)}.")
    if walker.start_x or walker.start_y:
        gen7 = f"0. That is documented for Ivy Bridge; for Bay Trail and Haswell it is {INFERRED}"
        points.append(
            "When X or Y wraps it restarts at "
            f"{gen7 if walk.layout is GEN7 else f'its starting value ({INFERRED})'}."
        )
    if not walker.height_max and ~walker.bottom_mask & ((1 << walker.simd) - 1):
        points.append(
            f"With a height of one, the bottom mask applies to every thread ({INFERRED})."
        )
    if walker.predicate:
        points.append("It is predicated: it runs only if the predicate is set.")
    points += reserved_lines(walk) + [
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
    heading = f"GPGPU_WALKER of {walk.layout.name}, SIMD{walker.simd}"
    return Report(data, [Outline(heading, points), field_table([walk])], csv_columns(_COLUMNS))
