"""The files that a fit leaves in its folder."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from repae.checkpoint import Checkpoint
from repae.data.cohort import CohortRows
from repae.files import read_json, read_tsv, write_json, write_tsv
from repae.rbm.compute import Compute
from repae.rbm.fitting import CAUTION, MEMBERS, Fit, fit_rbm
from repae.rbm.machines import Machines
from repae.rbm.recipes import Paper, Tuned

TABLES = {2: "pairs.tsv", 3: "triples.tsv", 4: "quadruples.tsv"}


def recorded_fit(
    cohort: CohortRows,
    recipe: Paper | Tuned,
    seed: int,
    compute: Compute,
    checkpoint: Checkpoint | None = None,
) -> tuple[Fit, dict[str, Any]]:
    """A fit, and the facts about its training that go into training.json."""
    started = time.monotonic()
    fit = fit_rbm(cohort, recipe, seed, compute, checkpoint)
    count, traits, hidden = fit.machines.weights.shape
    return fit, {
        "caution": CAUTION,
        "rows": len(cohort.values),
        "traits": traits,
        "machines": count,
        "hidden": hidden,
        "recipe": type(recipe).__name__.lower(),
        "settings": asdict(recipe),
        "seed": seed,
        "device": "cuda" if compute.cuda else "cpu",
        "seconds": round(time.monotonic() - started, 1),
    }


def write_fit(
    folder: Path, fit: Fit, traits: list[str], terms: list[str], facts: Mapping[str, Any]
) -> None:
    tables = {name: fit.tables.get(order) for order, name in TABLES.items()}
    tables |= {"history.tsv": fit.history, "generated.tsv": fit.generated}
    tables["likelihood.tsv"] = fit.likelihood
    for name, table in tables.items():
        if table is None:  # another recipe may have left one
            (folder / name).unlink(missing_ok=True)
        else:
            write_tsv(folder / name, table)
    if (effects := fit.machines.covariate_weights) is not None:  # so rare a level may be a name
        terms = np.where(np.isnan(effects[0, :, 0]), "withheld", terms).tolist()
    fit.machines.save(folder / "rbm.safetensors", {"traits": traits, "covariate_terms": terms})
    write_json(folder / "training.json", facts)


def read_couplings(folder: Path, order: int) -> pd.DataFrame:
    return read_tsv(folder / TABLES[order], tuple(MEMBERS))


def read_level(folder: Path) -> float:
    """The false-discovery rate that a fit was made for."""
    return read_json(folder / "training.json")["settings"].get("false_discovery_rate", Fit.level)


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
        read_level(folder),
    )
    return fit, info["traits"]
