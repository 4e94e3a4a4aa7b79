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
    model: Annotated[Path, typer.Argument(help="s-ae.safetensors or r-ae.safetensors.")],
    file: Annotated[Path, typer.Argument(help="Aligned sequences, or a 0/1 matrix.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table of codes to write.")],
    record: Record = None,
) -> None:
    """Write each row's code: its id, then one column for each unit."""
    from repae.cli.embed import embed_file

    embed_file(model, file, output, record)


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
