"""The figures of one data set, with a row of panels for each recipe. Each comes with its data."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from repae.report.drawing import Drawn, say
from repae.report.results import MEASURE_TITLES, MODEL_COLOURS, Results, method_names
from repae.report.style import GREY, new_figure

# The S-AE's marks show round the R-AE's where the two agree.
_MARKS: dict[str, dict] = {
    "s-ae": {"marker": "s", "markersize": 6, "mfc": "none"},
    "r-ae": {"marker": "."},
}


def grid(results: Results) -> Drawn:
    """Error, score and D* against γ (the paper's figures 2A and S3)."""
    figure, panels = new_figure(len(results.recipes), 3, width=3.6)
    tables = [results.table(recipe, "grid") for recipe in results.recipes]
    cells = "residues" if results.study == "families" else "bits"
    titles = MEASURE_TITLES | {
        "error": f"Wrong {cells} per validation row",
        "description_length": "Nats to describe a validation row",
        "active_units": "Active units, D*",
    }
    for recipe, table, row in zip(results.recipes, tables, panels.reshape(-1, 3), strict=True):
        knee, final = results.knee(recipe), results.table(recipe, "scores")
        columns = [
            "error" if knee["rule"] == "knee" else knee["rule"],
            results.measure,
            "active_units",
        ]
        for panel, column in zip(row, columns, strict=True):
            panel.set(xlabel="Sparsity γ", ylabel=titles[column])
            if table[column].isna().all():
                say(panel, "nothing to score")
                continue
            _against_gamma(panel, table, final, column)
            panel.axvline(knee["gamma"], color=GREY, linestyle="--", linewidth=1)
            if knee["rule"] != "knee" and 0 < table.gamma.min() < table.gamma.max():
                panel.set_xscale("log")
                panel.set_xticks(table.gamma.unique(), [f"{g:g}" for g in table.gamma.unique()])
                panel.minorticks_off()
        if knee["fit"]:
            _joined_lines(row[0], knee["fit"], table.gamma.min())
        doubt = (
            "" if knee["found"] else " (no knee)" if knee["rule"] == "knee" else " (grid's edge)"
        )
        row[0].set_title(f"{results.name}, {recipe}: γ* = {knee['gamma']:g}{doubt}", loc="left")
        row[0].legend()
    return Drawn(figure, pd.concat(tables))


def _against_gamma(panel: Axes, table: pd.DataFrame, final: pd.DataFrame, column: str) -> None:
    for model, colour in MODEL_COLOURS.items():
        line, star = table[table.model == model], final[final.model == model]
        panel.plot(line.gamma, line[column], color=colour, label=model.upper(), **_MARKS[model])
        panel.plot(star.gamma, star[column], "*", color=colour, markersize=12, markeredgecolor="w")
        if column == "q":
            panel.fill_between(line.gamma, line.q_low, line.q_high, color=colour, alpha=0.1, lw=0)
    if column == "retrieved":
        panel.set_ylim(-0.03, 1.05)
    elif column == "active_units":
        panel.set_ylim(table.units.max() * np.array([-0.03, 1.05]))
        panel.yaxis.set_major_locator(MaxNLocator(6, integer=True))


def _joined_lines(panel: Axes, fit: dict[str, Any], first_gamma: float) -> None:
    past = np.array([first_gamma, fit["gamma"], fit["last_gamma"]]) - fit["gamma"]
    errors = fit["b"] + past * np.where(past < 0, fit["a1"], fit["a2"])
    panel.plot(past + fit["gamma"], errors, "k:", linewidth=1.5, label="Fitted knee")


def activity(results: Results) -> Drawn:
    """Mean activation by rank (the paper's figure S2)."""
    figure, panels = new_figure(1, len(results.recipes))
    tables = [results.table(recipe, "units") for recipe in results.recipes]
    for recipe, table, panel in zip(results.recipes, tables, panels, strict=True):
        panel.set(xlabel="Unit, by rank", ylabel="Mean activation")
        panel.set_title(f"{results.name}, {recipe}", loc="left")
        if table.empty or not table["mean"].any():
            say(panel, "no unit fires")
            continue
        for model, units in table.groupby("model", sort=False):
            means = np.sort(units["mean"][units["mean"] > 0])[::-1]
            label = f"{model.upper()}: {units.active.sum()} of {len(units)} active"
            panel.semilogy(
                np.arange(len(means)) + 1, means, color=MODEL_COLOURS[model], label=label
            )
        panel.set_xlim(0, table.unit.max() + 2)
        panel.legend()
    return Drawn(figure, pd.concat(tables))


def curves(results: Results) -> Drawn:
    """The final models' loss in training (the paper's figure S1), and the replicas' spread."""
    figure, panels = new_figure(len(results.recipes), 3, width=3.6)
    titles = {
        "train_loss": "Loss per training row",
        "validation_loss": "Loss per validation row",
        "distance": "Distance from replica to centre",
    }
    tables = []
    for recipe, row in zip(results.recipes, panels.reshape(-1, 3), strict=True):
        table = results.table(recipe, "curves")
        table = table[np.isclose(table.gamma, results.knee(recipe)["gamma"])]
        tables.append(table)
        drawn = dict(titles)
        if results.study == "families" and recipe == "tuned":
            del drawn["distance"]  # its replicas train apart
            row[2].remove()
        for (model, seed), run in table.groupby(["model", "seed"], sort=False):
            label = model.upper() if seed == table.seed.min() else None
            for panel, column in zip(row, drawn, strict=False):
                if column != "distance" or model == "r-ae":
                    panel.plot(run.step, run[column], color=MODEL_COLOURS[model], lw=1, label=label)
        for panel, (column, title) in zip(row, drawn.items(), strict=False):
            spans_decades = column != "distance" and table[column].max() > 10 * table[column].min()
            panel.set(xlabel="Step", ylabel=title, yscale="log" if spans_decades else "linear")
            panel.locator_params(axis="x", nbins=4)
        row[0].set_title(f"{results.name}, {recipe}, at γ*", loc="left")
        row[0].legend()
    return Drawn(figure, pd.concat(tables))


def comparison(results: Results) -> Drawn:
    """The final models beside the baselines."""
    scores = results.scores
    titles = {results.measure: MEASURE_TITLES[results.measure]}
    if results.measure == "q":
        titles["centroid_accuracy"] = "Clustering accuracy"
    figure, panels = new_figure(1, len(titles), width=5, height=1.1 + 0.24 * len(scores))
    places, colours = range(len(scores)), scores.model.map(MODEL_COLOURS).fillna("#bbbbbb")
    for panel, (column, title) in zip(panels, titles.items(), strict=True):
        panel.set_xlabel(title)
        if scores[column].isna().all():
            say(panel, "nothing to score")
            continue
        panel.barh(places, scores[column], color=colours)
        ends = scores.q_high if column == "q" else scores[column]
        for place, value, end in zip(places, scores[column], ends.fillna(0), strict=True):
            text = "not scored" if np.isnan(value) else f"{value:z.2f}"
            panel.text(max(end, 0) + 0.015, place, text, va="center", size=8)
        panel.set(yticks=[], ylim=(len(scores) - 0.4, -0.6), xticks=np.linspace(0, 1, 6))
        panel.set_xlim(min(0, scores.get(f"{column}_low", ends).min()), 1.1)
        if column == "q":
            panel.hlines(places, scores.q_low, scores.q_high, color="k", linewidth=1)
        if column == "centroid_accuracy":
            chance = scores.majority_rate.dropna().iloc[0]
            panel.axvline(chance, color="k", linestyle=":", linewidth=1)
            panel.set_xlabel(f"{title} (dotted: always guessing the commonest)")
    panels[0].set_yticks(places, method_names(scores))
    panels[0].set_title(results.name, loc="left")
    return Drawn(figure, scores)
