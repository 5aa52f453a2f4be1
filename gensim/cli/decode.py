"""gensim decode"""

import sys
from argparse import ArgumentParser, Namespace

from device_tables import InputError
from gensim.hardware import decode
from gensim.hardware.hazards import walker_hazards
from gensim.readers.files import open_text, read_document
from gensim.sizes import counted
from gensim.words import GEN7
from gensim.words.walker import hex_words

from . import options
from .output import Outline, Report
from .walkers import field_table, group_ranges, mask_runs, reserved_lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="the dwords in hexadecimal; or give them on stdin"
    )


def run(args: Namespace) -> Report:
    options.forks_of(args)
    text = " ".join(args.words)
    if text == "-" or (not text and not sys.stdin.isatty()):
        with open_text("-") as file:
            text = read_document(file)
    if not text.strip():
        raise InputError("the words must be a walker's dwords in hexadecimal, not empty")
    walk = decode(text)
    walker, hazards = walk.walker, list(walker_hazards(walk))
    groups = None if walker.indirect_parameters else walk.group_count

    shape = f"{walker.width_max + 1} wide, {walker.height_max + 1} high, {walker.depth_max + 1} deep"
    points = [
        f"Each group: {counted(walker.threads, 'thread')} ({shape}), with {walk.enabled_lanes:,} live lanes "
        f"of {walker.threads * walker.simd:,}. Masks: {mask_runs(walk)}."
    ]
    if groups is None:
        points.append("The dimensions come from registers (indirect parameters): the groups are unknown.")
    else:
        points.append(
            f"{counted(groups, 'group')}, {counted(groups * walk.enabled_lanes, 'live lane')} in all."
        )
        points.append(f"Group ids: {group_ranges(walk)}.")
    if walker.start_x or walker.start_y:
        gen7 = "0 on Ivy Bridge [D], and likewise on Bay Trail and Haswell [I]"
        points.append(
            f"When X or Y wraps it restarts at {gen7 if walk.layout is GEN7 else 'its starting value [I]'}."
        )
    if not walker.height_max and ~walker.bottom_mask & ((1 << walker.simd) - 1):
        points.append("With a height of one, the bottom mask is taken to apply to every thread [I].")
    if walker.predicate:
        points.append("It is predicated: it runs only if the predicate is set.")
    points += reserved_lines(walk) + [f"Hazard {hazard.code}: {hazard.reason}" for hazard in hazards]

    data = {
        "walker": hex_words(walk.words),
        "layout": walk.layout.name,
        "fields": {f.name: value for f, value in zip(walk.layout.fields, walker, strict=True) if f.mask},
        "reserved_bits": {str(n): f"{bits:08x}" for n, bits in walk.layout.reserved_bits(walk.words).items()},
        "simd": walker.simd,
        "threads_per_group": walker.threads,
        "live_lanes_per_group": walk.enabled_lanes,
        "groups": groups,
        "live_lanes": None if groups is None else groups * walk.enabled_lanes,
        "hazards": [hazard._asdict() for hazard in hazards],
    }
    heading = f"GPGPU_WALKER of {walk.layout.name}, SIMD{walker.simd}"
    return Report(data, [Outline(heading, points), field_table([walk])])
