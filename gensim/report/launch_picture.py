"""The picture of `gensim dispatch --plot`: the global range, one group's lanes, and any field that overflowed."""

import textwrap
from math import prod
from typing import Any

from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from gensim.advice.dispatching import Dispatch
from gensim.advice.reasons import causes_of_loss, rule_behind, what_happens
from gensim.driver import thread_n
from gensim.shapes import triple
from gensim.simulation import Span
from gensim.wording import counted, joined

from .dispatch import is_misplaced
from .pictures import BLUE, GREY, INK, ORANGE, SKY, VERMILION, save_figure

_STYLES: dict[str, dict[str, Any]] = {
    "ran once": {"facecolor": SKY, "linewidth": 0},
    "never ran": {"facecolor": VERMILION, "linewidth": 0},
    "ran twice or more": {"facecolor": ORANGE, "linewidth": 0},
}
_LANE_COLOURS = {"live": SKY, "masked": GREY, "lost": VERMILION}
_LEAST_SHARE = 0.03
_MOST_STRIPES = 12


def draw_launch(run: Dispatch, path: str) -> None:
    overflow = _overflow(run)
    figure = Figure(figsize=(10, 6.4 if overflow else 5.2), layout="constrained")
    story = joined(what_happens(run), run.verdict != "runs" and rule_behind(run))
    figure.suptitle(
        f"{run.target}, {run.kernel}, {run.launch}\n{textwrap.fill(story, 125)}", fontsize=10, x=0.01, ha="left"
    )
    layout = [["range", "lanes"], ["bits", "lanes"]] if overflow else [["range", "lanes"]]
    panels = figure.subplot_mosaic(layout, width_ratios=[2.2, 1], height_ratios=[3, 1.1] if overflow else [1])  # type: ignore[arg-type]
    _draw_range(panels["range"], run)
    _draw_lanes(panels["lanes"], run)
    if overflow:
        _draw_bits(panels["bits"], *overflow)
    save_figure(figure, path)


def _stripes(span: Span, origin: int) -> list[tuple[float, float]]:
    """Each as its start and length. Too many to see are drawn as fewer, which cover the same share."""
    count = min(span.repeats, _MOST_STRIPES)
    scale = span.repeats / count
    return [(span.start - origin + n * span.stride * scale, span.length * scale) for n in range(count)]


def _draw_range(panel: Any, run: Dispatch) -> None:
    rank, extent, origin = len(run.launch.global_size), triple(run.launch.global_size), run.launch.origin
    items = run.work_items
    regions = {"ran twice or more": items.duplicated_ranges, "never ran": items.dropped_ranges}
    # Of three dimensions the first plane is drawn, across an axis along which the faults do not vary, if there is one.
    varies = [any(r[n].length < extent[n] for found in regions.values() for r in found) for n in range(3)]
    across, down = sorted(sorted(range(3), key=lambda n: (n >= rank, not varies[n]))[:2])
    hidden = 3 - across - down
    regions = {label: tuple(r for r in found if r[hidden].start == origin[hidden]) for label, found in regions.items()}
    width, height = max(extent[across], 1), max(extent[down], 1)
    adjustments = set()

    def box(xs: tuple[float, float], ys: tuple[float, float], **style: Any) -> None:
        (x, wide), (y, high) = _visible(*xs, width), _visible(*ys, height)
        if "facecolor" in style and (wide, high) != (xs[1], ys[1]):
            adjustments.add("thin stripes are drawn thicker")
        panel.add_patch(Rectangle((x, y), wide, high, clip_on=False, **style))

    used = ["ran once" if items.executed else "never ran"]
    box((0, width), (0, height), **_STYLES[used[0]])
    for label, found in regions.items():
        used += [label] if found else []
        for region in found:
            if max(region[across].repeats, region[down].repeats) > _MOST_STRIPES:
                adjustments.add("many stripes are drawn as fewer")
            for xs in _stripes(region[across], origin[across]):
                for ys in _stripes(region[down], origin[down]):
                    box(xs, ys, **_STYLES[label])

    for number, part in enumerate(run.outcome.parts):
        if all(part.groups) and not part.first_group[hidden]:
            xs, ys = ((part.first_group[n] * run.local[n], part.groups[n] * part.local[n]) for n in (across, down))
            box(xs, ys, fill=False, edgecolor=INK, linewidth=0.9)
            _label_part(panel, number, (xs[0] + xs[1] / 2) / width, (ys[0] + ys[1] / 2) / height, run)

    panel.set(xlim=(0, width), ylim=(height, 0), xlabel=f"{'xyz'[across]}{' from the offset' if any(origin) else ''}")
    if rank > 1:
        panel.set_ylabel("xyz"[down])
    else:
        panel.set_yticks([])
    for axis in (panel.xaxis, panel.yaxis)[: min(rank, 2)]:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    plane = rank == 3 and f"the plane {'xyz'[hidden]} = {origin[hidden]}"
    remarks = joined(plane, *sorted(adjustments), by="; ")
    panel.set_title(joined("The global range", remarks and f"({remarks})"), fontsize=10, loc="left")
    _legend(panel, [Patch(label=label, **_STYLES[label]) for label in dict.fromkeys(used)])


def _visible(start: float, length: float, whole: int) -> tuple[float, float]:
    """A sliver is widened, and a part that would leave only a sliver makes room for it."""
    least = whole * _LEAST_SHARE
    if length < least:
        return min(start, whole - least), least
    return start, whole - least - start if 0 < whole - start - length < least else length


def _label_part(panel: Any, number: int, x: float, y: float, run: Dispatch) -> None:
    """x and y are the part's centre, as shares of the range. An edge is too thin for a label, which points at it."""
    text = f"walker {number + 1}"
    if is_misplaced(run, number):
        text = f"{text} is meant for here,\nbut starts at group 0"
    inside = min(x, 0.8), min(y, 0.84)
    arrow = {"arrowstyle": "->", "color": INK} if inside != (x, y) else None
    frame = {"facecolor": "white", "edgecolor": "none", "alpha": 0.9, "pad": 2}
    panel.annotate(
        text, (x, 1 - y), (inside[0], 1 - inside[1]), "axes fraction", "axes fraction", arrow,
        ha="center", va="center", fontsize=8, bbox=frame,
    )  # fmt: skip


def _legend(panel: Any, handles: list[Patch]) -> None:
    panel.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=(0, -0.13),
        ncols=3,
        frameon=False,
        fontsize=9,
        borderaxespad=0,
        columnspacing=1,
    )


def _draw_lanes(panel: Any, run: Dispatch) -> None:
    started = [n for n, execution in enumerate(run.executions) if execution.walk.group_count]
    if not started:
        panel.text(0.5, 0.5, "No thread starts.", ha="center")
        panel.set_axis_off()
        return
    misplaced = [n for n in started if is_misplaced(run, n)]
    number = (misplaced or started)[0]
    states = [[lane.state for lane in thread.lanes] for thread in next(run.executions[number].groups()).threads()]
    if misplaced:
        states = [["lost" if state == "live" else state for state in thread] for thread in states]
    order = list(_LANE_COLOURS)
    panel.pcolormesh(
        [[order.index(state) for state in thread] for thread in states],
        cmap=ListedColormap(list(_LANE_COLOURS.values())), vmin=0, vmax=2,
        edgecolors="white" if len(states) <= 32 else "face", linewidth=0.8,
    )  # fmt: skip
    threads, simd = len(states), run.kernel.simd
    panel.vlines(range(1, simd), 0, threads, "white", linewidth=0.8)
    marked = sorted({0, threads - 1, len(run.executions[number].walk.masks) % threads})
    panel.set(ylim=(max(threads, 8), 0), xlabel="lane", ylabel="thread")
    panel.set_yticks([n + 0.5 for n in marked], map(str, marked))
    panel.set_xticks([0.5, simd - 0.5], ["0", str(simd - 1)])
    which = f"A group that walker {number + 1} misses" if misplaced else "One group"
    panel.set_title(f"{which}:\n{counted(threads, 'thread')} of {simd} lanes", fontsize=10, loc="left")
    _legend(panel, [Patch(label=state, facecolor=colour) for state, colour in _LANE_COLOURS.items()])


def _overflow(run: Dispatch) -> tuple[int, int, str] | None:
    """The value that was written, the bits of its field, and what comes of it."""
    causes = causes_of_loss(run) if run.verdict == "wrong" else {}
    if "thread-count" in causes:
        written, started = thread_n(prod(run.local), run.kernel.simd) - 1, len(run.executions[0].walk.masks)
        meaning = f"{written} written into six bits reads as {started - 1}, so {started} of {written + 1} threads start"
        return written, 6, f"The walker's thread count, less one:\n{meaning}"
    if "group-count" in causes:
        written = max(map(sum, (pair for p in run.outcome.parts for pair in zip(p.first_group, p.groups, strict=True))))
        return (written, 32, f"The walker's group count: {written:,} written into 32 bits reads as {written % 2**32:,}")
    return None


def _draw_bits(panel: Any, written: int, width: int, caption: str) -> None:
    bits = f"{written:b}"
    lost = len(bits) - width
    for place, bit in enumerate(bits):
        panel.add_patch(Rectangle((place, 0), 1, 1, facecolor=VERMILION if place < lost else BLUE, edgecolor="white"))
        panel.text(place + 0.5, 0.5, bit, ha="center", va="center", color="white", fontsize=13 if width < 10 else 8)
    panel.text(lost / 2, -0.15, "cut off", ha="center", va="top", fontsize=9)
    panel.text(lost + width / 2, -0.15, f"the field's {width} bits", ha="center", va="top", fontsize=9)
    panel.set(xlim=(0, max(len(bits), 12)), ylim=(-0.7, 1))
    panel.set_title(caption, fontsize=10, loc="left")
    panel.set_axis_off()
