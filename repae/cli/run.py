"""`repae run`: the packaged workflow, in any folder."""

import os
import sys
from pathlib import Path
from typing import Any

from snakemake.cli import parse_args, parse_config
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import available_cpu_count

from repae.bundle import ROOT, SNAKEFILE
from repae.config import schema
from repae.errors import UserError
from repae.progress import log

_MOST_CORES = 8  # unless asked: a shared machine may have hundreds
# The demo's jobs are too small to gain from threads, and too many to list one by one.
_DEMO = ["--max-threads", "1", "--quiet", "rules"]


def run_workflow(options: list[str], demo: bool) -> None:
    command = [sys.executable, "-m", "snakemake", *snakemake_options(options, demo)]
    sys.stderr.flush()
    os.execv(sys.executable, command)  # so that Ctrl-C and the exit status are Snakemake's own


def snakemake_options(options: list[str], demo: bool) -> list[str]:
    """The user's options, with the Snakefile, and a config and cores where they give none."""
    own = [f"--snakefile={SNAKEFILE}"]
    given = parse_args([*own, *options])[1]  # with what their profile sets
    try:
        overrides = parse_config(given.config)
    except ValueError:
        raise UserError("--config takes key=value pairs; name a file with --configfile") from None
    files = [Path(file) for file in given.configfile or []]
    if demo and files:
        raise UserError("--demo has a config of its own; leave out --demo or --configfile")
    if demo:
        files, own = [ROOT / "config" / "demo.yaml"], [*_DEMO, *own]
    elif not files:
        files = [_default_config(Path(given.directory or ""))]
    if not given.configfile:
        own = ["--configfile", str(files[0].resolve()), *own]

    keys = {key for file in files for key, value in _read(file).items() if value}
    if not keys.union(overrides).intersection(schema.STUDIES):
        _check_empty(files[-1], given.dryrun)
    is_local = given.executor in (None, "local", "dryrun", "touch")
    if is_local and given.cores is None and given.jobs is None:
        own.append(f"--cores={min(available_cpu_count(), _MOST_CORES)}")
    return [*own, *options]


def _default_config(folder: Path) -> Path:
    if not (folder / "config.yaml").is_file():
        raise UserError(
            f"{folder.resolve()}: no config.yaml here; write one with `repae init`, name another "
            "with --configfile, or try `repae run --demo`"
        )
    return folder / "config.yaml"


def _read(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise UserError(f"{file}: no such file; `repae init` writes a config")
    try:
        return load_configfile(file)
    except UnicodeDecodeError:
        raise UserError(f"{file}: not UTF-8 text; save it again as UTF-8") from None
    except WorkflowError as error:
        cause: Any = error
        while cause and not getattr(cause, "problem_mark", None):
            cause = cause.__context__
        place = f"line {cause.problem_mark.line + 1}: " if cause else ""
        raise UserError(
            f"{file}: {place}not YAML of the form `key: value`; indent with spaces, evenly"
        ) from None


def _check_empty(file: Path, dry_run: bool) -> None:
    schema.parse_config(_read(file), str(file))  # a misspelt `families` is the likelier cause
    problem = f"{file}: names no data set; add one under {', '.join(schema.STUDIES)}"
    if not dry_run:
        raise UserError(problem)
    log.warning(problem)
