"""Figures of a fit's couplings."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from scipy.cluster.hierarchy import leaves_list, linkage

from repae.rbm.fitting import CAUTION, MEMBERS, Fit, coupling_matrix, member_places
from repae.report.drawing import COUPLING, Drawn, colour_limit, heat_map, say, short
from repae.report.style import BLUE, GREY, RED, new_figure

_SIDE_BY_SIDE, _NAMED_TRAITS = 30, 100
_BAR: dict = {"shrink": 0.5, "aspect": 30, "pad": 0.01, "extend": "both"}
_EDGES = 150
_LISTED_TRIPLES = 15
_ORDER_NAMES = {2: "pairs", 3: "triples", 4: "quadruples"}


def arrange(correlation: np.ndarray, names: list[str]) -> list[str]:
    """The traits in an order that puts related ones together."""
    distances = 1 - np.abs(np.nan_to_num(correlation))[np.triu_indices(len(names), 1)]
    tree = linkage(np.maximum(distances, 0), "average", optimal_ordering=True)
    return [names[place] for place in leaves_list(tree)]


def beside_correlation(
    fit: Fit, correlation: np.ndarray, names: list[str], arranged: list[str]
) -> Drawn:
    places, pairs = pd.Index(names).get_indexer(arranged), fit.tables[2]
    plain = correlation[np.ix_(places, places)]
    np.fill_diagonal(plain, 0)
    if len(names) <= _SIDE_BY_SIDE:
        figure, panels = new_figure(1, 2, 5, 5.6)
    else:
        side = min(3 + 0.1 * len(names), 10)
        figure, panels = new_figure(2, 1, side, side + 0.7)
    shown = [
        (coupling_matrix(pairs, arranged), "Direct: given all other traits", COUPLING),
        (plain, "Plain correlation", "Pearson's r"),
    ]
    for panel, (matrix, title, unit) in zip(panels, shown, strict=True):
        image = heat_map(panel, matrix, colour_limit(matrix))
        figure.colorbar(image, label=unit, location="bottom", **_BAR)
        panel.set_title(title)
        if len(names) <= _NAMED_TRAITS:
            size, labels = min(8, 540 / len(names)), [short(name) for name in arranged]
            panel.set_xticks(range(len(names)), labels, rotation=90, size=size)
            panel.set_yticks(range(len(names)), labels, size=size)
            panel.tick_params(length=0)
    figure.supxlabel(CAUTION, size=8, color=GREY)
    values = correlation[tuple(member_places(pairs, names).T)]
    return Drawn(figure, pairs[["a", "b", "coupling"]].assign(correlation=values))


def training(fit: Fit, names: list[str]) -> Drawn:
    steps = {step: coupling_matrix(pairs, names) for step, pairs in fit.history.groupby("step")}
    last, rows = max(steps), -(-len(steps) // 5)
    columns = -(-len(steps) // rows)
    figure, panels = new_figure(rows, columns, 2, 2.1)
    for panel, (step, matrix) in zip(panels, steps.items(), strict=False):
        image = heat_map(panel, matrix, colour_limit(steps[last]))
        in_rounds = "final machine" if step == last else f"round {step}"
        panel.set_title(in_rounds if fit.likelihood is None else f"{step:,} updates")
    for panel in panels[len(steps) :]:
        panel.set_axis_off()
    figure.colorbar(image, ax=panels, label=COUPLING, shrink=0.8, extend="both")
    figure.suptitle("Each panel is the matrix of all pairs of traits")
    return Drawn(figure, fit.history)


def orders(fit: Fit, true_triples: np.ndarray | None = None) -> Drawn:
    """A histogram for each order, and the leading triples. `true_triples` marks planted ones."""
    present = [order for order in _ORDER_NAMES if len(fit.tables.get(order, ()))]
    figure = Figure(figsize=(9.6, 6.4), layout="constrained")
    above, below = figure.subfigures(2, 1, squeeze=False, height_ratios=(3, 4))[:, 0]
    panels, histograms = above.subplots(1, len(present), squeeze=False)[0], []
    for panel, order in zip(panels, present, strict=True):
        panel.set_title(_ORDER_NAMES[order].capitalize())
        values = fit.tables[order]["coupling"].to_numpy()
        reach = 1.02 * np.abs(values).max() or 1
        counts, edges = np.histogram(values, 61, (-reach, reach))
        panel.stairs(counts, edges, fill=True, color=GREY)
        if order == 3 and true_triples is not None and true_triples.any():
            planted = np.histogram(values[true_triples], edges)[0]
            panel.stairs(planted, edges, fill=True, color=RED, label="in the true model")
            panel.legend()
        panel.set(xlabel=COUPLING, ylabel="how many", yscale="log")
        panel.locator_params("x", nbins=6)
        panel.set_ylim(0.6, max(2 * counts.max(), 10))
        centres = (edges[1:] + edges[:-1]) / 2
        histograms.append(pd.DataFrame({"order": order, "coupling": centres, "sets": counts}))
    _leading_triples(below.subplots(), fit.tables[3].head(_LISTED_TRIPLES), fit.level)
    return Drawn(figure, pd.concat(histograms))


def _leading_triples(panel: Axes, top: pd.DataFrame, level: float) -> None:
    if top.empty:
        say(panel, "too few traits for a triple")
        return
    heights = -np.arange(len(top))
    reach = 1.5 * top["coupling"].abs().max() + 1
    panel.hlines(heights, top["low"].clip(-reach), top["high"].clip(upper=reach), color=GREY)
    weak = (top["q_value"] >= level).to_numpy()
    panel.scatter(
        top["coupling"], heights, 14, np.where(weak, "white", RED), edgecolors=RED, zorder=3
    )
    panel.axvline(0, color="black", linewidth=0.6)
    labels = [" × ".join(map(short, members)) for members in top[MEMBERS[:3]].to_numpy()]
    panel.set_yticks(heights, labels, size=8)
    panel.grid(axis="y", alpha=0.3)
    panel.locator_params("x", nbins=5)
    tested = top["q_value"].notna().any()
    title = f"Leading triples (filled: q < {level})" if tested else "Strongest triples"
    panel.set(title=title, xlabel=COUPLING + (", 95% interval" if tested else ""))


def network(pairs: pd.DataFrame, arranged: list[str], level: float = Fit.level) -> Drawn:
    """The significant pairs as chords of a circle, on which no name hides another."""
    significant = pairs[pairs["q_value"] < level]
    edges = significant.loc[significant["coupling"].abs().nlargest(_EDGES).index]
    linked = {*edges["a"], *edges["b"]}
    nodes = [name for name in arranged if name in linked]
    side = float(np.clip(4.5 + 0.07 * len(nodes), 5, 10))
    figure, (panel,) = new_figure(1, 1, side, side + 0.4)
    angles = np.linspace(0, 2 * np.pi, len(nodes), endpoint=False)
    points = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    strongest = edges["coupling"].abs().max()
    for ends, coupling in zip(points[member_places(edges, nodes)], edges["coupling"], strict=True):
        bend = ends.mean(axis=0) * max(0.8 - np.linalg.norm(ends[0] - ends[1]) / 3, 0)
        chord = Path([ends[0], bend, ends[1]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        colour, width = RED if coupling > 0 else BLUE, 0.3 + 3.5 * abs(coupling) / strongest
        panel.add_patch(PathPatch(chord, fill=False, color=colour, linewidth=width, alpha=0.7))
    panel.scatter(*points.T, 12, "black", zorder=3)
    for name, (x, y), angle in zip(nodes, 1.03 * points, np.degrees(angles), strict=True):
        turn, end = (angle, "left") if x >= 0 else (angle + 180, "right")
        panel.text(
            x, y, short(name), rotation=turn, rotation_mode="anchor", ha=end, va="center", size=8
        )
    edge = 1.1 + 0.21 / side * max((len(short(name)) for name in nodes), default=0)
    panel.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
    panel.set_axis_off()
    some = f"The {len(edges)} strongest of " if len(edges) < len(significant) else ""
    panel.set_title(f"{some}{len(significant):,} pairs with q < {level}")
    if len(edges):
        keys = [Line2D([], [], color=colour, linewidth=2) for colour in (RED, BLUE)]
        title = f"thickest: |K| = {strongest:.2g}"
        panel.legend(keys, ["together", "apart"], loc="upper left", title=title)
    figure.supxlabel(CAUTION, size=8, color=GREY)
    return Drawn(figure, edges)
