"""The first thing a reader sees: the findings across data sets."""

from collections import Counter
from pathlib import Path

import pandas as pd

from repae.report.blocks import Column, Part, Picture, Section, Table, listed

STUDY_TITLES = {
    "families": "Protein families",
    "matrices": "Matrices",
    "cohorts": "Cohorts",
    "synthetic": "Synthetic data",
    "ising": "Ising lattices",
}

_RIVAL = Column("rival", "Best simpler method")
_LABELLED = [
    Column("rows", "Rows", ",.0f"),
    Column("coverage", "Labelled", ".0%"),
    Column("features", "Distinct features", ",.0f"),
    Column("score", "Q", "z.2f"),
    Column("interval", "95% interval"),
    _RIVAL,
    Column("rival_score", "Its Q", "z.2f"),
    Column("standing", "Model is"),
]
_GLANCE = {
    "families": _LABELLED,
    "matrices": _LABELLED,
    "cohorts": [
        Column("rows", "Rows", ",.0f"),
        Column("traits", "Traits", ",.0f"),
        Column("adjusted", "Adjusted for"),
        Column("pairs", "Direct pairs", ",.0f"),
        Column("triples", "Direct triples", ",.0f"),
    ],
    "synthetic": [
        Column("features", "Planted", ",.0f"),
        Column("active", "Active units", ",.0f"),
        Column("score", "Retrieved", ".0%"),
        _RIVAL,
        Column("rival_score", "It retrieves", ".0%"),
        Column("standing", "Model is"),
    ],
    "ising": [
        Column("rows", "Samples", ",.0f"),
        Column("bond_error", "Error per bond", ".1%"),
        Column("score", "Error, all pairs", ".3f"),
        _RIVAL,
        Column("rival_score", "Its error", ".3f"),
    ],
}


def glance(study: str, sections: list[Section]) -> Table:
    """A row for each data set of a study."""
    columns = [Column("name", "Name"), *_GLANCE[study], Column("cautions", "Cautions", "d")]
    frame = pd.DataFrame(
        s.glance | {"name": s.name, "name_link": f"#{s.anchor}", "cautions": len(s.cautions)}
        for s in sections
    )
    return Table("", "", frame, [column for column in columns if column.key in frame])


def tally(sections: list[Section]) -> str:
    """How the model stands against the best baseline, over the data sets of a study."""
    counts = Counter(section.glance.get("standing") for section in sections)
    words = {"ahead": "ahead of it in", "level": "level with it in", "behind": "behind it in"}
    told = [f"{phrase} {counts[place]:,}" for place, phrase in words.items() if counts[place]]
    if not told:
        return ""
    unscored = f" {counts[None]:,} could not be scored." if counts[None] else ""
    return (
        f"Each of the {len(sections):,} has a model of its own. Set against the best simpler "
        f"method, the model is {listed(told)}.{unscored}"
    )


def cautions_by_kind(sections: list[Section]) -> dict[str, list[tuple[Section, str]]]:
    """Each kind of caution, with the sections that it applies to and its wording in each."""
    kinds: dict[str, dict[str, tuple[Section, str]]] = {}
    for section in sections:
        for kind, text in section.cautions:
            kinds.setdefault(kind, {}).setdefault(section.anchor, (section, text))
    return {kind: list(found.values()) for kind, found in kinds.items()}


def across(outdir: Path, sections: list[Section]) -> list[Part]:
    """The figures that compare data sets, where two or more have a score."""
    scored = Counter(section.study for section in sections if "standing" in section.glance)
    titles: dict[str, str] = {}
    if scored["families"] + scored["matrices"] > 1:
        titles |= {"q_by_family": "Q across data sets", "clustering": "Clustering accuracy"}
    if scored["synthetic"] > 1:
        titles["retrieval"] = "Retrieval of planted features"
    pictures = [
        Picture(title, outdir / "figures" / f"{kind}.svg", kind, -1)
        for kind, title in titles.items()
    ]
    return [Part("Across data sets", "", [*pictures])] if pictures else []
