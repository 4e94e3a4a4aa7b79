"""Train a recipe's machines on a cohort or on Ising states, and write their couplings."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.checkpoint import Checkpoint
from repae.data.cohort import CohortRows
from repae.progress import log
from repae.rbm.compute import Compute
from repae.rbm.fitting import CAUTION
from repae.rbm.recipes import recipe_from_json
from repae.rbm.results import recorded_fit, write_fit


def main(
    rows: Annotated[Path, Option()],
    recipe: Annotated[str, Option()],
    settings: Annotated[str, Option(help="The recipe's settings, as JSON.")],
    seed: Annotated[int, Option()],
    device: Annotated[str, Option()],
    threads: Annotated[int, Option()],
    checkpoint_seconds: Annotated[float, Option()],
    machines: Annotated[Path, Option(help="rbm.safetensors; the tables go beside it.")],
) -> None:
    folder = machines.parent
    compute, chosen = Compute.on(device, threads), recipe_from_json(recipe, settings)
    cohort = CohortRows.load(rows)
    checkpoint = Checkpoint(folder / "checkpoint.npz", checkpoint_seconds)
    fit, facts = recorded_fit(cohort, chosen, seed, compute, checkpoint)
    write_fit(folder, fit, cohort.names, cohort.term_names, facts)
    checkpoint.discard()
    log.info("%s: couplings written. %s", folder, CAUTION)
