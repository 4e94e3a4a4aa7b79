"""Draw a synthetic data set, and keep its planted features apart for scoring."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.config.synthetic import Composite
from repae.data.rows import Rows
from repae.data.synthetic import save_coefficients, simulate_composite
from repae.files import write_json


def main(
    settings: Annotated[str, Option(help="Composite, as JSON.")],
    name: Annotated[str, Option()],
    seed: Annotated[int, Option()],
    rows: Annotated[Path, Option()],
    planted: Annotated[Path, Option()],
    dataset: Annotated[Path, Option()],
) -> None:
    wanted = Composite.model_validate_json(settings).model_dump()
    values, coefficients = simulate_composite(**wanted, seed=seed)
    columns = [str(column + 1) for column in range(values.shape[1])]
    facts = {"sequences": len(values), **wanted, "features_per_row": coefficients.sum(1).mean()}
    Rows(values, "binary", columns, f"synthetic data set {name}", facts).save(rows)
    save_coefficients(planted, coefficients)
    write_json(dataset, facts)
