"""Draw the figures of one recipe on one cohort."""

import difflib
from pathlib import Path
from typing import Annotated

from typer import Option

from repae.data.cohort import CohortRows
from repae.errors import UserError
from repae.evaluation.cohort_summaries import correlations, first_moments, most_telling_trait
from repae.rbm.results import read_fit
from repae.report import rbm_couplings, rbm_machines


def main(
    rows: Annotated[Path, Option()],
    machines: Annotated[Path, Option(help="rbm.safetensors; figures/ goes beside it.")],
    seed: Annotated[int, Option()],
    split_by: Annotated[str, Option(help="A trait; by default the most telling.")] = "",
) -> None:
    values, (fit, names) = CohortRows.load(rows).values, read_fit(machines.parent)
    if split_by and split_by not in names:
        nearest = difflib.get_close_matches(split_by, names, n=1, cutoff=0)[0]
        raise UserError(
            f"split_by: '{split_by}' is not among the traits; did you mean '{nearest}'?"
        )
    trait = names.index(split_by) if split_by else most_telling_trait(values)
    correlation = correlations(values)
    arranged = rbm_couplings.arrange(correlation, names)
    moments = first_moments(values, fit.generated.to_numpy(), trait, seed)
    figures = {
        "matrix": rbm_couplings.beside_correlation(fit, correlation, names, arranged),
        "training": rbm_couplings.training(fit, arranged),
        "orders": rbm_couplings.orders(fit),
        "first_moment": rbm_machines.first_moment(moments, names[trait]),
    }
    if fit.likelihood is None:
        figures["network"] = rbm_couplings.network(fit.tables[2], arranged, fit.level)
    else:
        figures["machines"] = rbm_machines.ensemble(fit.machines, fit.likelihood, names)
    for name, drawn in figures.items():
        drawn.save(machines.parent / "figures" / f"{name}.svg")
