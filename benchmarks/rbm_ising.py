"""How well a recipe recovers an 8 × 8 Ising lattice, beside pairwise pseudolikelihood.

Example: python benchmarks/rbm_ising.py --recipe paper --temperatures 2.2
"""

import argparse
import time

import numpy as np
import pandas as pd

from repae.data.cohort import CohortRows, prevalence
from repae.data.ising import lattice, sample_lattice, site_names
from repae.evaluation.coupling_recovery import calibration, lattice_recovery, true_couplings
from repae.evaluation.pairwise_peers import peers
from repae.rbm.compute import Compute
from repae.rbm.fitting import fit_rbm
from repae.rbm.recipes import Paper, Tuned

SIZE = 8


def measure(options: argparse.Namespace, temperature: float, samples: int) -> list[dict]:
    compute, names = Compute.on(options.device, options.threads), site_names(SIZE)
    random = np.random.default_rng(options.seed)
    values = sample_lattice(SIZE, temperature, options.three_body, samples, random)
    cohort, mean = CohortRows.of(values, names), prevalence(values)
    truth = lattice(SIZE, temperature, options.three_body)
    recipe = Paper(machines=1) if options.recipe == "paper" else Tuned()
    started = time.perf_counter()
    fit = fit_rbm(cohort, recipe, options.seed, compute)
    extra = {"seconds": time.perf_counter() - started}
    if options.recipe == "tuned":
        counts = calibration(fit.tables[2], true_couplings(truth, fit.tables[2], names, mean))
        extra["bonds_covered"] = counts["planted_covered"] / max(counts["planted_intervals"], 1)
        extra["triples_found"] = (fit.tables[3].q_value < 0.05).sum()
    methods = {peer: {2: table} for peer, table in peers(cohort, truth, compute).items()}
    return [
        {"method": method, "temperature": temperature, "samples": samples}
        | lattice_recovery(tables, names, mean, temperature, options.three_body)
        | (extra if method == options.recipe else {})
        for method, tables in {options.recipe: fit.tables, **methods}.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", choices=["tuned", "paper"], default="tuned")
    heats = [1.8, 2.0, 2.2, 2.4, 2.6, 2.8, 3.0]
    parser.add_argument("--temperatures", type=float, nargs="+", default=heats)
    parser.add_argument("--samples", type=int, nargs="+", default=[100_000])
    parser.add_argument("--three-body", type=float, default=0.0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = [(heat, count) for heat in options.temperatures for count in options.samples]
    table = pd.DataFrame([row for case in cases for row in measure(options, *case)])
    print(table.round(4).to_string(index=False))
    groups = table.groupby(["samples", "method"], sort=False)
    pooled = groups[["bond_error", "all_pairs_error"]].agg(lambda x: np.sqrt((x**2).mean()))
    pooled.insert(0, "mean |bias|", groups.bias.agg(lambda x: x.abs().mean()))
    print("\nPooled over temperatures:", pooled.round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
