"""Write report.html from the results beside run.json."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.config.plan import Plan
from repae.config.schema import AUTOENCODER_STUDIES, parse_config
from repae.files import atomic, read_json
from repae.progress import log
from repae.report.cohort_section import cohort_section
from repae.report.dataset_section import dataset_section
from repae.report.ising_section import ising_section
from repae.report.page import render_page
from repae.report.provenance import autoencoder_table
from repae.report.results import Results


def main(
    captions: list[Path],
    record: Annotated[Path, Option(help="run.json, which names the data sets.")],
    page: Annotated[Path, Option()],
) -> None:
    run, outdir = read_json(record), record.parent
    config = parse_config(run["config"], str(record))
    sections, trained = [], []
    for study in AUTOENCODER_STUDIES:
        for entry in getattr(config, study):
            results = Results(outdir / study / entry.name)
            plan = Plan(config.autoencoder, study, entry)
            sections.append(dataset_section(results))
            trained += [(results, plan.recipe(name)) for name in plan.recipes]
    for cohort in config.cohorts:
        recipes = config.rbm.recipes_of(cohort)
        sections.append(cohort_section(outdir / "cohorts" / cohort.name, cohort.table, recipes))
    for ising in config.ising:
        recipes = config.rbm.recipes_of(ising)
        sections.append(ising_section(outdir / "ising" / ising.name, ising.size, recipes))

    said = {path.stem: path.read_text("utf-8") for path in captions}
    text = render_page(outdir, run, sections, autoencoder_table(trained), said)
    with atomic(page) as scratch:
        scratch.write_text(text, "utf-8")
    log.info("Open %s in a browser.", page)
