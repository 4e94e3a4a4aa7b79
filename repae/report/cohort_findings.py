"""What an RBM found in one cohort, and what to distrust, in plain words."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from repae.files import read_tsv
from repae.rbm.fitting import MEMBERS
from repae.report.blocks import Caution, counted, listed, written

_LARGEST_EXPONENT = 30
_CORRELATED, _MUCH_MISSING, _RARE = 0.1, 0.1, 50


def examples(pairs: pd.DataFrame) -> str:
    told = []
    for pair in pairs.head(3).itertuples():
        span = "" if pd.isna(pair.low) else f"; {odds_ratio(pair.low)} to {odds_ratio(pair.high)}"
        both = " with ".join(map(_quoted, (pair.a, pair.b)))
        told.append(f"{both} (odds ratio {odds_ratio(pair.coupling)}{span})")
    return listed(told)


def _quoted(name: str) -> str:
    return f"“{name}”" if " " in name else name


def odds_ratio(coupling: float) -> str:
    ratio = np.exp(coupling) if coupling < _LARGEST_EXPONENT else np.inf
    return written(ratio, ",.0f" if ratio >= 10 else ".2f" if ratio >= 0.1 else ".2g")


def discoveries(
    folder: Path, pairs: pd.DataFrame, triples: pd.DataFrame, level: float
) -> Iterator[str]:
    direct, threefold = pairs[pairs.q_value < level], triples[triples.q_value < level]
    yield (
        f"{len(direct):,} of {counted(len(pairs), 'pair')} of traits stay associated when all the "
        f"other traits are held fixed, at a false-discovery rate of {100 * level:g}%."
    )
    if len(direct):
        yield f"The best supported: {examples(direct)}."
    plain = read_tsv(folder / "figures/matrix.tsv", ("a", "b")).merge(pairs, on=["a", "b"])
    correlated = plain[plain.correlation.abs() >= _CORRELATED]
    if indirect := len(correlated) - (correlated.q_value < level).sum():
        yield (
            f"Of {counted(len(correlated), 'pair')} with a plain correlation of {_CORRELATED} or "
            f"more, {indirect:,} cannot be shown to be direct: other traits may account for them."
        )
    if len(threefold):
        members = listed(map(_quoted, threefold.iloc[0][MEMBERS[:3]]))
        yield (
            f"In {counted(len(threefold), 'triple')}, one trait changes how the other two go "
            f"together. The best supported is {members}."
        )
    elif len(triples):
        yield "In no triple is one trait shown to change how the other two go together."


def recovered(recovery: pd.DataFrame) -> Iterator[str]:
    for row in recovery.query("recipe == 'tuned' and planted > 0").itertuples():
        yield (
            f"Of {counted(row.planted, 'planted ' + ('pair' if row.order == 2 else 'triple'))}, "
            f"{row.planted_discovered:,} came out, with {row.false_discoveries:,} false."
        )


def cohort_cautions(
    coding: pd.DataFrame, pairs: pd.DataFrame, rows: int, recipes: list[str], adjusted: bool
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
    in_table = int((traits.ones + traits.zeros + traits.missing).max())
    if rows < in_table:
        yield Caution(
            "Rows left out",
            f"{in_table - rows:,} of the table's {in_table:,} rows lack a covariate or every "
            "trait. The results describe the others, from which these may differ.",
        )
    missing = traits.missing / in_table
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
