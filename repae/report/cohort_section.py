"""The page's section on one cohort. It reads summaries only, never a participant's row."""

from pathlib import Path

import pandas as pd

from repae.files import read_json, read_tsv
from repae.rbm.fitting import MEMBERS
from repae.rbm.results import read_couplings, read_level
from repae.report.blocks import (
    MOST_ROWS,
    Column,
    Part,
    Picture,
    Section,
    Table,
    counted,
    interval,
    listed,
)
from repae.report.cohort_findings import (
    cohort_cautions,
    discoveries,
    examples,
    odds_ratio,
    recovered,
)
from repae.report.results import leading_recipe


def cohort_section(folder: Path, source: Path | None, recipes: list[str]) -> Section:
    """`source` is the user's table; without one, the cohort is simulated."""
    lead = leading_recipe(recipes)
    pairs, triples = (read_couplings(folder / lead, order) for order in (2, 3))
    sizes = read_json(folder / lead / "training.json")
    coding = read_tsv(folder / "coding.tsv", ("column", "coding", "reason"))
    covariates = coding.column[coding.role == "covariate"].tolist() if lead == "tuned" else []

    about = f"{counted(sizes['rows'], 'row')} and {counted(sizes['traits'], 'yes/no trait')}"
    about += f", from {source.name}" if source else ", simulated"
    about += f", adjusted for {listed(covariates)}." if covariates else "."
    glance = {"rows": sizes["rows"], "traits": sizes["traits"], "adjusted": ", ".join(covariates)}
    figures = [(f"{sizes['traits']:,}", "traits")]
    if lead == "tuned":
        level = read_level(folder / lead)
        for name, table in (("pairs", pairs), ("triples", triples)):
            glance[name] = (table.q_value < level).sum()
            figures.append((f"{glance[name]:,} of {len(table):,}", f"{name} interact directly"))
        findings = list(discoveries(folder / lead, pairs, triples, level))
    else:
        findings = [f"The largest couplings, untested, are of {examples(pairs)}."]

    parts = _parts(folder / lead, True, pairs, triples)
    if not source:
        recovery = read_tsv(folder / "recovery.tsv")
        findings += recovered(recovery)
        parts.append(Part("Truth", "", [_recovery_table(recovery, folder / "recovery.tsv")]))
    parts.append(Part("Coding", "", [_coding_table(coding, folder / "coding.tsv")]))
    if lead != "paper" and "paper" in recipes:
        paper = folder / "paper"
        parts += _parts(paper, False, read_couplings(paper, 2), read_couplings(paper, 3))
    adjusted = bool(covariates or not source)
    cautions = list(cohort_cautions(coding, pairs, sizes["rows"], recipes, adjusted))
    return Section("cohorts", folder.name, about, figures, findings, cautions, parts, glance)


def _parts(folder: Path, leads: bool, pairs: pd.DataFrame, triples: pd.DataFrame) -> list[Part]:
    suffix, tuned = "" if leads else f" ({folder.name})", folder.name == "tuned"

    def picture(title: str, kind: str, rank: int) -> Picture:
        file = folder / "figures" / f"{kind}.svg"
        return Picture(title, file, f"rbm_{kind}", rank + 4 * (not leads))

    of_pairs: list = [
        *([picture("The network of direct links", "network", 0)] if tuned else []),
        picture("Direct couplings and plain correlations", "matrix", 1),
        _coupling_table(pairs, folder / "pairs.tsv"),
    ]
    of_triples: list = [picture("Couplings by order", "orders", 2)]
    of_triples += [_coupling_table(triples, folder / "triples.tsv")] if len(triples) else []
    checks: list = [
        picture("Does the model reproduce the cohort?", "first_moment", 3),
        *([] if tuned else [picture("Do the machines agree?", "machines", 3)]),
        picture("Couplings during training", "training", 6),
    ]
    intro = (
        "A pair's coupling K is its log odds ratio with all other traits held fixed. At K = 0.7, "
        "having one trait goes with twice the odds of the other; at K = −0.7, with half."
    )
    of_three = "A triple's K is how much the third trait changes the coupling of the other two."
    return [
        Part(f"Pairs{suffix}", intro, of_pairs),
        Part(f"Triples{suffix}", of_three, of_triples),
        Part(f"Checks{suffix}", "", checks),
    ]


def _coupling_table(sets: pd.DataFrame, file: Path) -> Table:
    columns = [Column(key, "Trait") for key in MEMBERS if key in sets]
    columns.append(Column("coupling", "Coupling K", "z.2f"))
    if "c" not in sets:
        sets = sets.assign(odds=sets.coupling.map(odds_ratio))
        columns.append(Column("odds", "Odds ratio", "s"))
    if sets.q_value.isna().all():
        columns.append(Column("spread", "Spread over machines", ".2f"))
        note = "Largest first. The spread is the noise of training, not sampling error."
    else:
        first, level = sets.head(MOST_ROWS), read_level(file.parent)
        sets = sets.assign(interval=pd.Series(map(interval, first.low, first.high)))
        columns += [Column("interval", "95% interval of K"), Column("q_value", "q-value", ".2g")]
        note = (
            f"Best supported first. Of the rows with q < {level}, at most about {100 * level:g}% "
            "are expected to be false. The others' K is shrunk, often to 0: read their interval."
        )
    return Table(file.stem.capitalize(), note, sets, columns, file)


def _recovery_table(recovery: pd.DataFrame, file: Path) -> Table:
    tested = recovery.intervals > 0
    frame = recovery.assign(
        sets=recovery.order.map({2: "pairs", 3: "triples"}),
        coverage=recovery.covered / recovery.intervals,
        found=recovery.planted_discovered.where(tested),
        false=recovery.false_discoveries.where(tested),
    )
    columns = [
        Column("recipe", "Recipe"),
        Column("sets", "Sets"),
        Column("planted", "Planted", ",d"),
        Column("found", "Found", ",.0f"),
        Column("false", "False discoveries", ",.0f"),
        Column("coverage", "Intervals that hold the truth", ".1%"),
        Column("error", "RMS error of K", ".3f"),
    ]
    note = "A planted triple also couples its pairs, by an amount that each recipe defines its way."
    return Table("Against the planted couplings", note, frame, columns, file)


def _coding_table(coding: pd.DataFrame, file: Path) -> Table:
    frame = coding[(coding.role != "id") & (coding.reason != "excluded")]
    is_trait = frame.role == "trait"
    frame = frame.assign(
        present=(frame.ones / (frame.ones + frame.zeros)).where(is_trait),
        absent=(frame.missing / (frame.ones + frame.zeros + frame.missing)).where(is_trait),
    )
    columns = [
        Column("column", "Column"),
        Column("role", "Role"),
        Column("coding", "Read as"),
        Column("present", "Has the trait", ".1%"),
        Column("absent", "Missing", ".1%"),
        *([Column("reason", "Why left out")] if frame.reason.any() else []),
    ]
    note = (
        "Check that 1 means what you think: swapping a trait's 0 and 1 flips its couplings' sign. "
        "“1: yes; 0: no” says that the file's yes was read as 1, and its no as 0."
    )
    return Table("How each column was read", note, frame, columns, file)
