"""The page's section on one cohort. It reads summaries only, never a participant's row."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from repae.files import read_json, read_tsv
from repae.report.blocks import (
    MOST_ROWS,
    Caution,
    Column,
    Part,
    Picture,
    Section,
    Table,
    counted,
    interval,
    listed,
    written,
)

LEVEL = 0.05
_MEMBERS = ("a", "b", "c")
_LARGEST_EXPONENT = 30
_CORRELATED, _MUCH_MISSING, _RARE = 0.1, 0.1, 50


def cohort_section(folder: Path, source: Path | None, recipes: list[str]) -> Section:
    """`source` is the user's table; without one, the cohort is simulated."""
    lead = "tuned" if "tuned" in recipes else "paper"
    pairs, triples = (_couplings(folder / lead, name) for name in ("pairs", "triples"))
    sizes = read_json(folder / lead / "training.json")
    coding = read_tsv(folder / "coding.tsv", ("column", "coding", "reason"))
    covariates = coding.column[coding.role == "covariate"].tolist() if lead == "tuned" else []

    about = f"{counted(sizes['rows'], 'row')} and {counted(sizes['traits'], 'yes/no trait')}"
    about += f", from {source.name}" if source else ", simulated"
    about += f", adjusted for {listed(covariates)}." if covariates else "."
    glance = {"rows": sizes["rows"], "traits": sizes["traits"], "adjusted": ", ".join(covariates)}
    figures = [(f"{sizes['traits']:,}", "traits")]
    if lead == "tuned":
        for name, table in (("pairs", pairs), ("triples", triples)):
            glance[name] = (table.q_value < LEVEL).sum()
            figures.append((f"{glance[name]:,} of {len(table):,}", f"{name} interact directly"))
        findings = list(_discoveries(folder / lead, pairs, triples))
    else:
        findings = [f"The largest couplings, untested, are of {_examples(pairs)}."]

    parts = _parts(folder / lead, True, pairs, triples)
    if not source:
        recovery = read_tsv(folder / "recovery.tsv")
        findings += _recovered(recovery)
        parts.append(Part("Truth", "", [_recovery_table(recovery, folder / "recovery.tsv")]))
    parts.append(Part("Coding", "", [_coding_table(coding, folder / "coding.tsv")]))
    if lead != "paper" and "paper" in recipes:
        paper = folder / "paper"
        parts += _parts(paper, False, _couplings(paper, "pairs"), _couplings(paper, "triples"))
    cautions = list(_cautions(coding, pairs, recipes, bool(covariates or not source)))
    return Section("cohorts", folder.name, about, figures, findings, cautions, parts, glance)


def _couplings(folder: Path, name: str) -> pd.DataFrame:
    return read_tsv(folder / f"{name}.tsv", _MEMBERS)


def _examples(pairs: pd.DataFrame) -> str:
    told = []
    for pair in pairs.head(3).itertuples():
        span = "" if pd.isna(pair.low) else f"; {_odds(pair.low)} to {_odds(pair.high)}"
        both = " with ".join(map(_quoted, (pair.a, pair.b)))
        told.append(f"{both} (odds ratio {_odds(pair.coupling)}{span})")
    return listed(told)


def _quoted(name: str) -> str:
    return f"“{name}”" if " " in name else name


def _odds(coupling: float) -> str:
    ratio = np.exp(coupling) if coupling < _LARGEST_EXPONENT else np.inf
    return written(ratio, ",.0f" if ratio >= 10 else ".2f" if ratio >= 0.1 else ".2g")


def _discoveries(folder: Path, pairs: pd.DataFrame, triples: pd.DataFrame) -> Iterator[str]:
    direct, threefold = pairs[pairs.q_value < LEVEL], triples[triples.q_value < LEVEL]
    yield (
        f"{len(direct):,} of {counted(len(pairs), 'pair')} of traits stay associated when all the "
        f"other traits are held fixed, at a false-discovery rate of {LEVEL:.0%}."
    )
    if len(direct):
        yield f"The best supported: {_examples(direct)}."
    plain = read_tsv(folder / "figures/matrix.tsv", _MEMBERS).merge(pairs, on=["a", "b"])
    correlated = plain[plain.correlation.abs() >= _CORRELATED]
    if indirect := len(correlated) - (correlated.q_value < LEVEL).sum():
        yield (
            f"Of {counted(len(correlated), 'pair')} with a plain correlation of {_CORRELATED} or "
            f"more, {indirect:,} cannot be shown to be direct: other traits may account for them."
        )
    if len(threefold):
        members = listed(map(_quoted, threefold.iloc[0][list(_MEMBERS)]))
        yield (
            f"In {counted(len(threefold), 'triple')}, one trait changes how the other two go "
            f"together. The best supported is {members}."
        )
    elif len(triples):
        yield "In no triple is one trait shown to change how the other two go together."


def _recovered(recovery: pd.DataFrame) -> Iterator[str]:
    for row in recovery.query("recipe == 'tuned' and planted > 0").itertuples():
        yield (
            f"Of {counted(row.planted, 'planted ' + ('pair' if row.order == 2 else 'triple'))}, "
            f"{row.planted_discovered:,} came out, with {row.false_discoveries:,} false."
        )


def _cautions(
    coding: pd.DataFrame, pairs: pd.DataFrame, recipes: list[str], adjusted: bool
) -> Iterator[Caution]:
    yield Caution(
        "Association is not cause",
        "A coupling is an association conditional on the other traits, not a cause. A common cause "
        "that is not in the table still shows as one, and so can a common consequence that is.",
    )
    if not adjusted:
        yield Caution(
            "No covariates",
            "Nothing outside the traits is adjusted for, so age or recruitment centre, say, can "
            "pass for couplings. The tuned recipe adjusts for the columns listed under covariates.",
        )
    if "paper" in recipes:
        yield Caution(
            "Couplings without intervals",
            "The paper recipe gives no intervals or tests, ignores covariates, and holds every "
            "other trait at 0. Its couplings cannot be told from noise.",
        )
    traits = coding[coding.role == "trait"]
    missing = traits.missing / (traits.ones + traits.zeros + traits.missing)
    flagged = {
        ("Missing answers", f"Missing in over {_MUCH_MISSING:.0%} of rows"): (
            traits.column[missing > _MUCH_MISSING],
            "Results hold only if the reason for a gap lies in the row's observed columns.",
        ),
        ("Rare traits", f"Fewer than {_RARE} rows differ from the rest"): (
            traits.column[np.minimum(traits.ones, traits.zeros) < _RARE],
            "A coupling of 0 with a wide interval means “not known”.",
        ),
        ("Columns left out", "Not analysed"): (
            coding.column[(coding.role == "left out") & (coding.reason != "excluded")],
            "The table under Coding says why.",
        ),
    }
    for (kind, what), (names, advice) in flagged.items():
        if len(names):
            more = [f"{len(names) - 5:,} more"] if len(names) > 5 else []
            yield Caution(
                kind, f"{what}: {listed([*map(_quoted, names.head(5)), *more])}. {advice}"
            )
    if unbounded := int((np.isinf(pairs.low) | np.isinf(pairs.high)).sum()):
        yield Caution(
            "Unbounded couplings",
            f"For {counted(unbounded, 'pair')} the data gives no bound on one side, as when two "
            "traits never occur together or one question hangs on another. Ignore their size.",
        )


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
    columns = [Column(key, "Trait") for key in _MEMBERS if key in sets]
    columns.append(Column("coupling", "Coupling K", "z.2f"))
    if "c" not in sets:
        sets = sets.assign(odds=sets.coupling.map(_odds))
        columns.append(Column("odds", "Odds ratio", "s"))
    if sets.q_value.isna().all():
        columns.append(Column("spread", "Spread over machines", ".2f"))
        note = "Largest first. The spread is the noise of training, not sampling error."
    else:
        first = sets.head(MOST_ROWS)
        sets = sets.assign(interval=pd.Series(map(interval, first.low, first.high)))
        columns += [Column("interval", "95% interval of K"), Column("q_value", "q-value", ".2g")]
        note = (
            f"Best supported first. Of the rows with q < {LEVEL}, at most about {LEVEL:.0%} are "
            "expected to be false. The others' K is shrunk, often to 0: read their interval."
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
