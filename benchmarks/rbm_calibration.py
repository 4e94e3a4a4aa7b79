"""Do `tuned`'s intervals and q-values keep their promises on cohorts with planted interactions?

Each draw plants a new model. Example: python benchmarks/rbm_calibration.py --rows 50000 --jobs 2
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from repae.data.cohort import CohortRows, prevalence
from repae.data.planted import plant, sample_cohort, trait_names
from repae.evaluation.coupling_recovery import calibration, true_couplings
from repae.rbm.fitting import fit_rbm, member_places
from repae.rbm.recipes import Tuned

SCENARIOS = ("complete", "missing", "shuffled", "pairs-only")


def one_draw(rows: int, traits: int, case: tuple[str, int]) -> list[dict]:
    scenario, draw = case
    random = np.random.default_rng([SCENARIOS.index(scenario), draw, rows])
    triples = 0 if scenario == "pairs-only" else round(traits * 0.3)
    truth = plant(traits, round(0.03 * traits * (traits - 1)), triples, random)
    values = sample_cohort(truth, rows, 0.1 * (scenario == "missing"), random)
    if scenario == "shuffled":
        values = random.permuted(values, axis=0)
    names, mean = trait_names(traits), prevalence(values)
    fit = fit_rbm(CohortRows.of(values, names), Tuned(generated=1), draw)
    results = []
    for order, table in fit.tables.items():
        true = true_couplings(truth, table, names, mean) * (scenario != "shuffled")
        large = (np.abs(true) >= 0.5) & (mean[member_places(table, names)].min(axis=1) >= 0.2)
        counts = calibration(table, true)
        counts |= {"large": large.sum(), "large_discovered": (table.q_value[large] < 0.05).sum()}
        results.append({"scenario": scenario, "draw": draw, "order": order, **counts})
    print(pd.DataFrame(results).to_csv(header=False, index=False), end="", file=sys.stderr)
    return results


def summarise(draws: pd.DataFrame) -> pd.DataFrame:
    share = draws.false_discoveries / draws.discoveries.clip(lower=1)
    groups = draws.assign(false_share=share).groupby(["scenario", "order"], sort=False)
    total = groups.sum()
    return pd.DataFrame(
        {
            "draws": groups.size(),
            "covered": total.covered / total.intervals,
            "planted covered": total.planted_covered / total.planted_intervals,
            "no interval": 1 - total.intervals / total.sets,
            "discoveries": total.discoveries,
            "false": total.false_discoveries,
            "mean false share": groups.false_share.mean(),
            "planted found": total.planted_discovered / total.planted,
            "large found": total.large_discovered / total.large,
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=452_264)
    parser.add_argument("--traits", type=int, default=67)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    cases = product(options.scenarios, range(options.draws))
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(one_draw, options.rows, options.traits), cases)
        draws = pd.DataFrame([row for result in results for row in result])
    print(summarise(draws).round(3).to_string())
    found = draws.groupby(["scenario", "draw"], sort=False).discoveries.sum() > 0
    print("\nDraws with any discovery:", found.groupby("scenario", sort=False).sum().to_dict())


if __name__ == "__main__":
    main()
