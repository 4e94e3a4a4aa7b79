"""Compare each recipe's couplings, and the peers', with the lattice's, and draw them."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.config.cohorts import Ising
from repae.data.cohort import CohortRows, prevalence
from repae.data.ising import lattice
from repae.evaluation.coupling_recovery import lattice_recovery, true_couplings
from repae.evaluation.pairwise_peers import peers
from repae.files import write_tsv
from repae.rbm.compute import Compute
from repae.rbm.results import read_fit
from repae.report import rbm_couplings, rbm_ising


def main(
    recipes: list[str],
    settings: Annotated[str, Option(help="The `ising` entry, as JSON.")],
    threads: Annotated[int, Option()],
    recovery: Annotated[Path, Option(help="recovery.tsv, in the study's folder.")],
) -> None:
    study, folder = Ising.model_validate_json(settings), recovery.parent
    shown = min(study.temperatures), max(study.samples)
    scores, pairs = [], []
    for temperature, samples, case in study.cases():
        cohort = CohortRows.load(folder / "data" / f"{case}.safetensors")
        names, mean = cohort.names, prevalence(cohort.values)
        truth = lattice(study.size, temperature, study.three_body)
        fits = {recipe: read_fit(folder / recipe / case)[0] for recipe in recipes}
        methods = {recipe: fit.tables for recipe, fit in fits.items()}
        methods |= {
            peer: {2: table} for peer, table in peers(cohort, truth, Compute(threads)).items()
        }
        for method, tables in methods.items():
            place = {"recipe": method, "temperature": temperature, "samples": samples}
            scores.append(
                place | lattice_recovery(tables, names, mean, temperature, study.three_body)
            )
            if temperature == shown[0]:
                true = true_couplings(truth, tables[2], names, mean)
                pairs.append(tables[2][["a", "b", "coupling"]].assign(true=true, **place))
        if (temperature, samples) == shown:
            fit = fits.get("paper") or fits["tuned"]  # the talk's figures are of its own recipe
            planted = true_couplings(truth, fit.tables[3], names, mean) != 0
            rbm_couplings.training(fit, names).save(folder / "figures/training.svg")
            rbm_couplings.orders(fit, planted).save(folder / "figures/orders.svg")
    table = pd.DataFrame(scores)
    write_tsv(recovery, table)
    rbm_ising.temperatures(table).save(folder / "figures/temperatures.svg")
    rbm_ising.sample_sizes(pd.concat(pairs)).save(folder / "figures/sample_sizes.svg")
