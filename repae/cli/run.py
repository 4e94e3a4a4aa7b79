"""`repae run`: the packaged workflow, in any folder."""

import os
import sys
from pathlib import Path
from typing import Any

from snakemake import cli
from snakemake.utils import available_cpu_count, update_config

from repae.bundle import ROOT, SNAKEFILE
from repae.config.files import read_config, require_inputs
from repae.config.schema import STUDIES, Config, parse_config
from repae.errors import UserError
from repae.files import read_json
from repae.progress import log
from repae.sources.cache import sha256

_MOST_CORES = 8  # unless asked: a shared machine may have hundreds


def run_workflow(options: list[str], demo: bool) -> None:
    command = [sys.executable, "-m", "snakemake", *snakemake_options(options, demo)]
    sys.stderr.flush()
    os.execv(sys.executable, command)  # so that Ctrl-C and the exit status are Snakemake's own


def snakemake_options(options: list[str], demo: bool) -> list[str]:
    """The user's options, with the Snakefile, and a config and cores where they give none."""
    own = [f"--snakefile={SNAKEFILE}"]
    given = cli.parse_args([*own, *options])[1]  # with what their profile sets
    try:
        overrides = cli.parse_config(given.config)
    except ValueError:
        raise UserError("--config takes key=value pairs; name a file with --configfile") from None
    files = [Path(file) for file in given.configfile or []]
    folder = Path(given.directory or "")
    for target in given.targets:
        if target.endswith((".yaml", ".yml")):
            raise UserError(f"{target}: name a config as in `repae run --configfile {target}`")
    if demo and files:
        raise UserError("--demo has a config of its own; leave out --demo or --configfile")
    if demo:
        files, own = (
            [ROOT / "config" / "demo.yaml"],
            ["--max-threads", "1", *own],
        )  # its jobs are tiny
    elif not files:
        files = [_default_config(folder)]
    if not given.configfile:
        own = ["--configfile", str(files[0].resolve()), *own]

    merged: dict[str, Any] = {}
    for part in (*map(read_config, files), overrides):
        update_config(merged, part)
    config = parse_config(merged, ", ".join(map(str, files)))
    if not any(getattr(config, study) for study in STUDIES):
        problem = f"{files[-1]}: names no data set; add one under {', '.join(STUDIES)}"
        if not given.dryrun:
            raise UserError(problem)
        log.warning(problem)
    if not (given.targets or given.unlock):  # which may need only some of the files
        require_inputs(config, files[-1], folder)
    if not (given.forceall or given.unlock):
        _refuse_unseen_changes(config, folder)

    is_local = given.executor in (None, "local", "dryrun", "touch")
    if is_local and given.cores is None and given.jobs is None:
        own.append(f"--cores={min(available_cpu_count(), _MOST_CORES)}")
    if is_local and given.quiet is None and not (given.dryrun or given.verbose):
        own = ["--quiet", "rules", *own]  # a block for each job would bury what the steps say
    return [*own, *options]


def _refuse_unseen_changes(config: Config, folder: Path) -> None:
    """Snakemake goes by dates, so it misses an input replaced by `mv`, `rsync -a` or `unzip`."""
    record = folder / config.outdir / "run.json"
    if not record.is_file():
        return
    used = {entry["path"]: entry.get("sha256") for entry in read_json(record)["inputs"]}
    for path in config.local_files().values():
        if str(path) in used and (file := folder / path).is_file():
            status = file.stat()
            backdated = status.st_mtime <= record.stat().st_mtime < status.st_ctime
            if backdated and sha256(file) != used[str(path)]:
                raise UserError(
                    f"{file}: differs from the file that {config.outdir} was made from, but is "
                    "dated earlier; `touch` it to redo what depends on it, or add --forceall"
                )


def _default_config(folder: Path) -> Path:
    if not (folder / "config.yaml").is_file():
        raise UserError(
            f"{folder.resolve()}: no config.yaml here; write one with `repae init`, name another "
            "with --configfile, or try `repae run --demo`"
        )
    return folder / "config.yaml"
