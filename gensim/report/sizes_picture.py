"""The picture of `gensim suggest --plot`."""

import textwrap

from gensim.analysis.suggest import TIE, Suggestions
from gensim.wording import percent, show

from .pictures import BLUE, INK, SKY, VERMILION, save_figure
from .suggest import title_of


def draw_sizes(found: Suggestions, path: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    best = list(found.best_by_group_size.values())
    widths = list(found.driver_choice.worst_by_simd)
    figures = {
        name: {simd: [float(getattr(c.worst_by_simd[simd], name.replace(" ", "_"))) for c in best] for simd in widths}
        for name in ("lane use", "thread use")
    }
    values = {name: [use for uses in by_simd.values() for use in uses] or [0] for name, by_simd in figures.items()}
    # A figure that hardly changes gets a sentence, and not a panel.
    flat = [name for name, uses in values.items() if max(uses) - min(uses) <= TIE][-1:]
    sentences = [f"{name.capitalize()} is about {percent(max(values[name]))} at every size." for name in flat]

    figure = Figure(figsize=(9, 4.2 if flat else 6), layout="constrained")
    figure.suptitle("\n".join([textwrap.fill(title_of(found), 95), *sentences]), fontsize="medium")
    shown = [name for name in figures if name not in flat]
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    picks = [(f"the driver's pick, {show(found.driver_choice.local_size)}", found.driver_choice, VERMILION, ":")]
    for first in found.candidates[:1]:
        tie = f" (one of {found.tied_for_best:,} that tie)" if found.tied_for_best > 1 else ""
        picks.append((f"suggested, {show(first.local_size)}{tie}", first, INK, "--"))
    for panel, name in zip(panels, shown, strict=True):
        for simd, uses in figures[name].items():
            marker, colour = ("o", SKY) if simd == 8 else ("x", BLUE)
            size = 3 if len(best) > 100 else 6
            panel.plot(list(found.best_by_group_size), uses, marker, color=colour, markersize=size, label=f"SIMD{simd}")
        for label, pick, colour, style in picks:
            panel.axvline(pick.group_size, color=colour, linestyle=style, label=label)
        panel.set(ylabel=name, ylim=(0, 1.05))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(alpha=0.3)
    panels[-1].set_xscale("log", base=2)
    panels[-1].xaxis.set_major_formatter("{x:g}")
    panels[-1].set_xlabel("work-items in a group (each size's least padded shape, on the GPU that it suits least)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize="small")
    save_figure(figure, path)
