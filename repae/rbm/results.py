"""The files that a fit leaves in its folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from repae.data.cohort import CohortRows
from repae.files import read_tsv, write_json, write_tsv
from repae.rbm.fitting import CAUTION, MEMBERS, Fit
from repae.rbm.machines import Machines

TABLES = {2: "pairs.tsv", 3: "triples.tsv", 4: "quadruples.tsv"}


def write_fit(folder: Path, fit: Fit, cohort: CohortRows, facts: Mapping[str, Any]) -> None:
    """`facts` about the training go into training.json."""
    for order, table in fit.tables.items():
        write_tsv(folder / TABLES[order], table)
    write_tsv(folder / "history.tsv", fit.history)
    write_tsv(folder / "generated.tsv", fit.generated)
    if fit.likelihood is not None:
        write_tsv(folder / "likelihood.tsv", fit.likelihood)
    names = {"traits": cohort.names, "covariate_terms": cohort.term_names}
    fit.machines.save(folder / "rbm.safetensors", names)
    count, traits, hidden = fit.machines.weights.shape
    sizes = {"rows": len(cohort.values), "traits": traits, "machines": count, "hidden": hidden}
    write_json(folder / "training.json", {"caution": CAUTION, **sizes, **facts})


def read_couplings(folder: Path, order: int) -> pd.DataFrame:
    return read_tsv(folder / TABLES[order], tuple(MEMBERS))


def read_fit(folder: Path) -> tuple[Fit, list[str]]:
    """A fit, and the names of its traits."""
    machines, info = Machines.load(folder / "rbm.safetensors")
    orders = [order for order, name in TABLES.items() if (folder / name).exists()]
    likelihood = folder / "likelihood.tsv"
    fit = Fit(
        machines,
        {order: read_couplings(folder, order) for order in orders},
        read_tsv(folder / "history.tsv", tuple(MEMBERS)),
        read_tsv(folder / "generated.tsv").set_axis(info["traits"], axis=1),
        read_tsv(likelihood) if likelihood.exists() else None,
    )
    return fit, info["traits"]
