"""Write a cohort with planted interactions, and the truth behind it."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from repae.config.cohorts import Simulation
from repae.data.planted import plant, sample_cohort, write_csv


def main(
    settings: Annotated[str, Option(help="The cohort's `simulate` section, as JSON.")],
    seed: Annotated[int, Option()],
    table: Annotated[Path, Option()],
    truth: Annotated[Path, Option()],
) -> None:
    wanted, random = Simulation.model_validate_json(settings), np.random.default_rng(seed)
    model = plant(wanted.traits, wanted.pairs, wanted.triples, random)
    write_csv(table, sample_cohort(model, wanted.rows, wanted.missing, random))
    model.save(truth)
