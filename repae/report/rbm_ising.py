"""Figures of recovered against true Ising couplings."""

import numpy as np
import pandas as pd

from repae.report.drawing import COUPLING, Drawn
from repae.report.style import BLUE, GREEN, GREY, RED, new_figure

_STYLES = {
    "tuned": (RED, "o"),
    "paper": (BLUE, "s"),
    "pseudolikelihood": (GREY, "^"),
    "thresholded pseudolikelihood": (GREEN, "v"),
}


def temperatures(recovery: pd.DataFrame) -> Drawn:
    samples = recovery["samples"].max()
    table = recovery[recovery["samples"] == samples].sort_values("temperature", kind="stable")
    figure, (bonds, per_bond, overall) = new_figure(1, 3, 3.5, 3.4)
    span = np.linspace(table["temperature"].min() - 0.1, table["temperature"].max() + 0.1)
    bonds.plot(span, 4 / span, color="black", linewidth=0.8, label="true, 4/T")
    methods = table.groupby("recipe", sort=False)
    for place, (method, rows) in enumerate(methods):
        aside = (place - (len(methods) - 1) / 2) * np.ptp(span) / 60  # so that bars do not overlap
        colour, marker = _STYLES[str(method)]
        look = {"color": colour, "marker": marker, "markersize": 4, "markerfacecolor": "none"}
        heat, bias, error = rows["temperature"], rows["bias"], rows["bond_error"]
        spread = np.sqrt(np.maximum(error**2 - bias**2, 0)) * 4 / heat
        bonds.errorbar(heat + aside, (1 + bias) * 4 / heat, spread, ls="", label=method, **look)
        per_bond.plot(heat, 100 * error, **look)
        overall.plot(heat, rows["all_pairs_error"], **look)
    bonds.set(title="Bonds: mean ± SD", ylabel=COUPLING)
    per_bond.set(title="Error per bond", ylabel="RMS, % of the true K", yscale="log")
    overall.set(title="Error over all pairs", ylabel="RMS, log odds", yscale="log")
    for panel in (bonds, per_bond, overall):
        panel.set(xlabel="temperature", xlim=span[[0, -1]])
    figure.legend(loc="outside lower center", ncols=5)
    figure.suptitle(f"{samples:,} samples at each temperature")
    return Drawn(figure, table)


def sample_sizes(pairs: pd.DataFrame) -> Drawn:
    """Every pair at one temperature: a row of panels for each size, a column for each method."""
    methods, sizes = pairs["recipe"].unique(), sorted(pairs["samples"].unique())
    figure, panels = new_figure(len(sizes), len(methods), 2.55, 2.2 + 0.8 / len(sizes))
    grid = panels.reshape(len(sizes), len(methods))
    for row, size in zip(grid, sizes, strict=True):
        of_size = pairs[pairs["samples"] == size]
        edges = np.histogram_bin_edges(of_size[["coupling", "true"]], 50)
        for panel, method in zip(row, methods, strict=True):
            rows = of_size[of_size["recipe"] == method]
            bond = rows["true"].abs() > 2 / rows["temperature"]
            for chosen, colour, label in ((~bond, GREY, "other pairs"), (bond, RED, "bonds")):
                counts = np.histogram(rows["coupling"][chosen], edges)[0]
                panel.stairs(counts, edges, fill=True, color=colour, alpha=0.7, label=label)
            panel.axvline(rows["true"][bond].mean(), color="black", lw=0.8, label="true bond")
            panel.set(yscale="log", ylim=(0.5, 2 * len(rows)))
        row[0].set_ylabel(f"pairs, from\n{size:,} samples")
    for top, bottom, method in zip(grid[0], grid[-1], methods, strict=True):
        top.set_title(method)
        bottom.set_xlabel("recovered K (log odds)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(f"Recovered against true couplings at T = {pairs['temperature'].iloc[0]:g}")
    return Drawn(figure, pairs)
