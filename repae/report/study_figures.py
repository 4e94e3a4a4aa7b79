"""Figures across data sets. Each comes with its data."""

from itertools import cycle

import numpy as np
import pandas as pd

from repae.report.drawing import Drawn, say
from repae.report.results import BASELINE_NAMES, MEASURE_TITLES, MODEL_COLOURS, Results
from repae.report.style import COLOURS, GREY, new_figure

_MOST_NAMES = 60  # past this many data sets, their names would overlap


def _recipes(scored: pd.DataFrame) -> list[str]:
    """A row of panels for each recipe that has a score, or one empty row."""
    return sorted(set(scored.recipe) - {"baseline"}, reverse=True) or [""]


def family_sizes(studied: list[Results], notes: dict[str, dict]) -> pd.DataFrame:
    """Each data set's size, beside the published one where the config gives it."""
    rows = []
    for results in studied:
        published = notes.get(results.name, {}).get("published", {})
        row = {"name": results.name}
        for key in ("sequences", "columns"):
            row |= {key: results.dataset[key], f"published_{key}": published.get(key)}
        rows.append(row)
    return pd.DataFrame(rows).convert_dtypes()


def q_by_family(studied: list[Results], notes: dict[str, dict]) -> Drawn:
    """Q in order of size, and the R-AE's gain (the paper's figure 3)."""
    studied = sorted(studied, key=lambda results: results.dataset["sequences"])
    table = pd.concat(
        results.scores[["recipe", "model", "q", "q_low", "q_high"]].assign(
            name=results.name,
            sequences=results.dataset["sequences"],
            mark=notes.get(results.name, {}).get("mark"),
            position=position,
        )
        for position, results in enumerate(studied)
    )
    recipes, raw = _recipes(table.dropna(subset="q")), table[table.model == "raw"]
    simpler = table[(table.recipe == "baseline") & (table.model != "permuted")]
    best = simpler.groupby("position").q.max()
    height = 1.4 + 0.26 * min(len(studied), _MOST_NAMES)
    figure, panels = new_figure(len(recipes), 2, width=4.8, height=max(height, 2.4))
    names = [f"{results.name} ({results.dataset['sequences']:,})" for results in studied]
    for recipe, (left, right) in zip(recipes, panels.reshape(-1, 2), strict=True):
        own = table[table.recipe == recipe]
        if own.empty:
            for panel in (left, right):
                say(panel, "nothing to score")
            continue
        for shift, (model, colour) in zip((-0.12, 0.12), MODEL_COLOURS.items(), strict=True):
            rows = own[own.model == model]
            left.hlines(rows.position + shift, rows.q_low, rows.q_high, color=colour, linewidth=1)
            left.plot(rows.q, rows.position + shift, "o", color=colour, ms=5, label=model.upper())
        for colour, (mark, rows) in zip(
            cycle(COLOURS[2:]), own[own.model == "r-ae"].groupby("mark")
        ):
            left.plot(
                rows.q, rows.position + 0.12, "o", ms=12, mfc="none", color=colour, label=mark
            )
        left.plot(raw.q, raw.position, "x", color=GREY, label=BASELINE_NAMES["raw"])
        left.plot(best, best.index, "k|", ms=10, label="best simpler method")
        left.set(xlabel=MEASURE_TITLES["q"], title=recipe, ylabel="Data set (rows)")
        q = own.pivot(index="position", columns="model", values="q")
        gain = q["r-ae"] - q["s-ae"]
        right.barh(
            gain.index, gain, 0.6, color=np.where(gain > 0, *[*MODEL_COLOURS.values()][::-1])
        )
        right.axvline(0, color="k", linewidth=0.8)
        right.set(xlabel="Q of the R-AE minus Q of the S-AE", yticks=[])
        right.locator_params(axis="x", nbins=5)
        for panel in (left, right):
            panel.set_ylim(len(studied) - 0.4, -0.6)
        left.set_yticks(*((range(len(names)), names) if len(names) <= _MOST_NAMES else ([],)))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return Drawn(figure, table.drop(columns="position"))


def clustering(studied: list[Results]) -> Drawn:
    """Clustering accuracy in the code against the raw input (the paper's figure 4)."""
    tables = []
    for results in studied:
        raw = results.table("baseline", "clustering").query("model == 'raw'")
        for recipe in results.recipes:
            tasks = results.table(recipe, "clustering")
            if len(tasks):
                on_raw = tasks.task.map(raw.set_index("task").accuracy)
                tables.append(tasks.assign(name=results.name, raw_accuracy=on_raw))
    table = pd.concat(tables) if tables else pd.DataFrame(columns=["recipe"])
    recipes = _recipes(table)
    figure, panels = new_figure(len(recipes), 3, width=3.6)
    for recipe, row in zip(recipes, panels.reshape(-1, 3), strict=True):
        titles = ["Accuracy in the code", "R-AE minus S-AE", "R-AE minus raw input"]
        for panel, title in zip(row, titles, strict=True):
            panel.set(xlabel="Accuracy on the raw input", ylabel=title)
        row[0].set_title(recipe, loc="left")
        own = table[table.recipe == recipe]
        if own.empty:
            for panel in row:
                say(panel, "no label has two sub-labels")
            continue
        wide = own.pivot(index=["name", "task", "raw_accuracy"], columns="model", values="accuracy")
        wide = wide.reindex(columns=list(MODEL_COLOURS)).reset_index()
        for (model, colour), marker in zip(MODEL_COLOURS.items(), "so", strict=True):
            row[0].plot(
                wide.raw_accuracy, wide[model], marker, color=colour, alpha=0.7, label=model.upper()
            )
        row[0].axline((1, 1), slope=1, color=GREY, linewidth=0.8)
        row[0].legend()
        for panel, other in zip(row[1:], ["s-ae", "raw_accuracy"], strict=True):
            gain = wide["r-ae"] - wide[other]
            panel.plot(wide.raw_accuracy, gain, "o", color=MODEL_COLOURS["r-ae"], alpha=0.7)
            panel.axhline(0, color=GREY, linewidth=0.8)
    return Drawn(figure, table)


def retrieval(studied: list[Results]) -> Drawn:
    """Retrieval and D* against the dictionary's size, for each seed (the paper's figure 2B)."""
    table = pd.concat(
        results.table(recipe, "repeats").assign(
            name=results.name, features=results.dataset["features"]
        )
        for results in studied
        for recipe in results.recipes
    )
    recipes = _recipes(table)
    figure, panels = new_figure(len(recipes), 2)
    titles = {"retrieved": MEASURE_TITLES["retrieved"], "active_units": "Active units, D*"}
    for recipe, row in zip(recipes, panels.reshape(-1, 2), strict=True):
        own = table[table.recipe == recipe]
        for panel, (column, title) in zip(row, titles.items(), strict=True):
            for (model, colour), marker in zip(MODEL_COLOURS.items(), "sx", strict=True):
                runs = own[own.model == model]
                look = {"color": colour, "mfc": "none", "label": model.upper()}
                panel.plot(runs.features, runs[column], marker, **look)
                panel.plot(runs.groupby("features")[column].mean(), color=colour, linewidth=1)
            panel.set(xlabel="Planted features, D", ylabel=title, xticks=own.features.unique())
        row[0].set_ylim(-0.03, 1.05)
        row[0].set_title(f"{recipe}, at γ*", loc="left")
        row[0].legend()
        row[1].axline((own.features.min(),) * 2, slope=1, color=GREY, linewidth=0.8, label="D* = D")
        row[1].set_ylim(0, 1.1 * own[["features", "active_units"]].max(axis=None))
        row[1].legend()
    return Drawn(figure, table)
