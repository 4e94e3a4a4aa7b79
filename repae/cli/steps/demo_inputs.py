"""Write a simulated family and its taxonomy."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.data import family_simulator


def main(
    seed: Annotated[int, Option()],
    alignment: Annotated[Path, Option()],
    speclist: Annotated[Path, Option()],
    taxdump: Annotated[Path, Option()],
) -> None:
    family = family_simulator.simulate_family(seed=seed)
    family_simulator.write_stockholm(family, alignment)
    family_simulator.write_speclist(family, speclist)
    family_simulator.write_taxdump(family, taxdump)
