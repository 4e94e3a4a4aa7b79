"""The `repae` command. Commands import their work when called, so that start-up stays quick."""

import importlib
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from repae.errors import UserError

app = typer.Typer(
    help="Find the features of a protein family, and the direct interactions among traits.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Record = Annotated[
    str | None, typer.Option(help="The record of a Stockholm file: accession, name or number.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("repae", version("repae"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Made if need be.")] = Path(),
) -> None:
    """Write a commented config and a Slurm profile to edit. Nothing is overwritten."""
    from repae.cli.init import init_folder

    init_folder(folder)


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[--demo] [SNAKEMAKE OPTIONS]",
)
def run(
    context: typer.Context,
    demo: Annotated[bool, typer.Option("--demo", help="Run the offline demo.")] = False,
) -> None:
    """Run the workflow on ./config.yaml, or on the file after --configfile.

    Any other option goes to Snakemake, such as -n, --cores 4 or --profile slurm.
    """
    from repae.cli.run import run_workflow

    run_workflow(context.args, demo)


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="An alignment or a table.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    record: Record = None,
) -> None:
    """Say what an alignment or a table holds, before any training."""
    from repae.cli.inspect import inspect_file

    inspect_file(file, as_json, record)


@app.command()
def embed(
    model: Annotated[Path, typer.Argument(help="r-ae.safetensors or s-ae.safetensors.")],
    file: Annotated[Path, typer.Argument(help="Sequences, aligned or not; or a 0/1 table.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table of codes to write.")],
    matches: Annotated[
        Path | None, typer.Option(help="Also write how each row matched the family.")
    ] = None,
    aligned: Annotated[
        bool | None,
        typer.Option(
            "--aligned/--unaligned",
            help="Take rows as written, or realign them all. By default, gaps mean aligned.",
        ),
    ] = None,
    all_domains: Annotated[
        bool, typer.Option("--all-domains", help="A row for each copy of the domain.")
    ] = False,
    record: Record = None,
) -> None:
    """Write each row's id and code. A sequence from outside the family gets empty cells."""
    from repae.cli.embed import embed_file

    embed_file(model, file, output, matches, record, aligned, all_domains)


@app.command(
    hidden=True,
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def step(name: str, context: typer.Context) -> None:
    """Run one rule of the workflow."""
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command()(importlib.import_module(f"repae.cli.steps.{name}").main)
    command(context.args, prog_name=f"repae step {name}")


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("repae").setLevel(logging.INFO)
    try:
        app(arguments, prog_name="repae")
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print("repae: error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
