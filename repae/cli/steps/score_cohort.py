"""Compare the couplings of a simulated cohort with those that were planted."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.data.cohort import CohortRows, prevalence
from repae.data.interactions import Interactions
from repae.data.planted import trait_names
from repae.evaluation.coupling_recovery import calibration, true_couplings
from repae.files import write_tsv
from repae.rbm.results import read_couplings, read_level


def main(
    machines: list[Path],
    rows: Annotated[Path, Option()],
    truth: Annotated[Path, Option()],
    recovery: Annotated[Path, Option()],
) -> None:
    cohort, model = CohortRows.load(rows), Interactions.load(truth)
    names = trait_names(len(model.bias))
    # A trait that was left out as too rare is all but always 0.
    mean = pd.Series(prevalence(cohort.values), cohort.names).reindex(names).fillna(0).to_numpy()
    scores = []
    for path in machines:
        for order in (2, 3):
            table = read_couplings(path.parent, order)
            true = true_couplings(model, table, names, mean)
            counts = calibration(table, true, read_level(path.parent))
            scores.append({"recipe": path.parent.name, "order": order, **counts})
    write_tsv(recovery, pd.DataFrame(scores))
