"""The picture of `gensim suggest --plot`."""

import textwrap

from device_tables import GensimError, InputError
from gensim.analysis.suggest import Suggestions
from gensim.sizes import show


def draw(found: Suggestions, title: str, path: str) -> None:
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import PercentFormatter
    except ImportError:
        raise GensimError(
            "--plot needs matplotlib: in gensim's checkout, run pip install '.[plot]'"
        ) from None

    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle(textwrap.fill(title, 95), fontsize="medium")
    panels = figure.subplots(2, sharex=True)
    sizes, best = list(found.best_by_group_size), found.best_by_group_size.values()
    picks = [("driver's pick", found.driver_choice, "tab:red", ":")]
    picks += [("best", candidate, "tab:green", "--") for candidate in found.candidates[:1]]
    for panel, figure_name in zip(panels, ("lane_use", "thread_use"), strict=True):
        for simd, marker in ((8, "o"), (16, "x")):
            if simd in found.driver_choice.worst_by_simd:
                uses = [float(getattr(candidate.worst_by_simd[simd], figure_name)) for candidate in best]
                panel.plot(sizes, uses, marker, markersize=3 if len(sizes) > 100 else 6, label=f"SIMD{simd}")
        for name, pick, colour, style in picks:
            panel.axvline(
                pick.group_size, color=colour, linestyle=style, label=f"{name}, {show(pick.local_size)}"
            )
        panel.set(ylabel=figure_name.replace("_", " "), ylim=(0, 1.05))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(alpha=0.3)
    panels[1].set_xscale("log", base=2)
    panels[1].xaxis.set_major_formatter("{x:g}")
    panels[1].set_xlabel("work-items in a group (the best shape of each size, on the worst device)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
