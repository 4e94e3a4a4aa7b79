"""Draw states of an Ising lattice."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from repae.data.cohort import CohortRows
from repae.data.ising import sample_lattice, site_names


def main(
    size: Annotated[int, Option()],
    temperature: Annotated[float, Option()],
    three_body: Annotated[float, Option()],
    samples: Annotated[int, Option()],
    seed: Annotated[int, Option()],
    rows: Annotated[Path, Option()],
) -> None:
    random = np.random.default_rng([seed, samples, round(temperature * 1e6)])
    states = sample_lattice(size, temperature, three_body, samples, random)
    CohortRows.of(states, site_names(size), source=f"the lattice at T = {temperature}").save(rows)
