"""The page's section on one family, matrix or synthetic data set."""

from pathlib import Path
from typing import Any

import pandas as pd

from repae.report.blocks import (
    CardDeck,
    Column,
    Part,
    Picture,
    Section,
    Table,
    counted,
    interval,
    written,
)
from repae.report.findings import Reading, standing
from repae.report.results import BASELINE_NAMES, Results, method_names


def dataset_section(results: Results) -> Section:
    reading, dataset = Reading(results), results.dataset
    glance = _glance(reading)
    about = f"{counted(dataset['sequences'], reading.noun)} of {dataset['columns']:,} columns"
    parts = [_comparison(results), _training(results)]
    if results.measure == "q":
        about += f", from {Path(dataset['source']).name}."
        if dataset["labels"]:
            about += f" {glance['coverage']:.0%} can be placed among {dataset['labels']:,} labels."
        figures = [(f"{len(reading.distinct):,}", "distinct features")]
        if len(reading.tested):
            tracked = f"{len(reading.tracked):,} of {len(reading.tested):,}"
            figures += [(tracked, "testable labels tracked")]
        others = [recipe for recipe in results.recipes if recipe != reading.recipe]
        parts = [
            *_units(reading, reading.recipe),
            *parts,
            *(part for recipe in others for part in _units(reading, recipe)),
        ]
    else:
        about += f", each a blend of a few of {dataset['features']:,} planted features."
        figures = [(written(reading.own.active_units, ",.0f") or "no", "active units")]
    if reading.rival is not None:
        form, what = ("z.2f", "Q") if results.measure == "q" else (".0%", "retrieved")
        figures += [
            (written(glance["score"], form), f"{what}, {reading.model}"),
            (written(glance["rival_score"], form), f"{what}, best simpler method"),
        ]
    findings, cautions = list(reading.findings()), list(reading.cautions())
    return Section(results.study, results.name, about, figures, findings, cautions, parts, glance)


def _glance(reading: Reading) -> dict[str, Any]:
    dataset, own, measure = reading.results.dataset, reading.own, reading.results.measure
    glance = {"rows": dataset["sequences"], "score": own[measure], "active": own.active_units}
    if measure == "q":
        glance["coverage"] = dataset["labelled"] / dataset["sequences"]
        glance |= {"features": len(reading.distinct), "interval": interval(own.q_low, own.q_high)}
    else:
        glance["features"] = dataset["features"]
    if (rival := reading.rival) is not None:
        glance |= {"rival": BASELINE_NAMES[rival.model], "rival_score": rival[measure]}
        glance["standing"] = standing(own, rival)
    return glance


def _units(reading: Reading, recipe: str) -> list[Part]:
    """The map, the cards and the labels of one recipe's model."""
    results, leads, noun = reading.results, recipe == reading.recipe, reading.noun
    if results.of_main_model(recipe, "scores").diverged.all():
        return []
    folder, rank = results.folder / recipe, 0 if leads else 4
    suffix = "" if leads else f" ({recipe})"
    anchor, protein = f"{results.study}/{results.name}/{recipe}", results.study == "families"
    model = f"{recipe} {results.main_model(recipe).upper()}"
    picture = Picture(f"The {noun}s in code space", folder / "figures/map.svg", "map", rank)
    parts = [
        Part(f"Map{suffix}", "", [picture]),
        Part(
            f"Units{suffix}",
            f"Each card is one informative unit of the {model}. Its members are the {noun}s that "
            "switch it on. Units that are some label's best come first, then the rest by size.",
            [CardDeck(folder / "cards", anchor, protein)],
        ),
    ]
    labels = results.of_main_model(recipe, "label_scores")
    if len(labels):
        heat_map = Picture("Labels by units", folder / "figures/heat_map.svg", "heat_map", rank + 1)
        table = _label_table(labels, anchor, folder / "label_scores.tsv")
        parts.append(Part(f"Labels{suffix}", "", [heat_map, table]))
    return parts


def _label_table(labels: pd.DataFrame, anchor: str, file: Path) -> Table:
    units = "unit_" + labels.unit.astype(str)
    frame = labels.assign(unit=units, unit_link=f"#{anchor}/" + units)
    columns = [
        Column("name", "Label"),
        *([Column("source", "From")] if labels.source.nunique() > 1 else []),
        Column("depth", "Depth", "d"),
        Column("unit", "Best unit"),
        Column("train_rows", "Training rows", ",d"),
        Column("train_correlation", "Training r", "z.2f"),
        Column("test_rows", "Test rows", ",d"),
        Column("test_correlation", "Held-out r", "z.2f"),
    ]
    note = (
        "The unit is chosen on training rows. Quote the held-out r; Q is the mean of that column."
    )
    frame = frame.sort_values("train_rows", ascending=False, kind="stable")
    return Table("Each label's best unit", note, frame, columns, file)


def _comparison(results: Results) -> Part:
    scores = results.scores.assign(method=method_names(results.scores))
    if results.measure == "q":
        scores["interval"] = list(map(interval, scores.q_low, scores.q_high))
        measures = [
            Column("q", "Q", "z.3f"),
            Column("interval", "95% interval"),
            Column("centroid_accuracy", "Clustering accuracy", ".1%"),
            Column("balanced_accuracy", "Balanced accuracy", ".1%"),
        ]
        note = (
            "Q is the mean, over labels, of the held-out correlation between a label and its best "
            "unit: 1 is perfect and 0 is chance. Clustering accuracy is how often the nearest "
            "centroid names a test row's sub-group; the balanced one weighs sub-groups equally."
        )
    else:
        measures = [Column("retrieved", "Retrieved", ".0%")]
        note = "A feature is retrieved if a unit of its own follows it closely on the test rows."
    columns = [
        Column("method", "Method"),
        *measures,
        Column("active_units", "Active units", ",.0f"),
        Column("units", "All units", ",.0f"),
        Column("gamma", "Sparsity γ", "g"),
        Column("note", "Note"),
    ]
    scores = scores.replace({"note": {"": None}}).dropna(axis=1, how="all")
    columns = [column for column in columns if column.key in scores]
    table = Table("All scores", note, scores, columns, results.folder / "scores.tsv")
    if results.measure not in scores:
        return Part("Comparison", "There is nothing to score the methods against.", [])
    picture = Picture("Against simpler methods", _figure(results, "comparison"), "comparison", 2)
    return Part("Comparison", "", [picture, table])


def _training(results: Results) -> Part:
    titles = {"grid": "Choosing the sparsity", "activity": "Busy and quiet units"}
    titles["curves"] = "Learning curves"
    pictures = [
        Picture(title, _figure(results, kind), kind, 3 if kind == "grid" else 6)
        for kind, title in titles.items()
    ]
    return Part("Training", "", [*pictures])


def _figure(results: Results, kind: str) -> Path:
    return results.folder / "figures" / f"{kind}.svg"
