# Needs: the user's config. Makes: CONFIG, and the names that every rule file uses.

import os
import sys
from pathlib import Path

from repae.config.files import read_config
from repae.config.schema import STUDIES, parse_config
from repae.errors import UserError

# Snakemake merges a `configfile:` into the user's, so load the shipped one only in its absence.
if not workflow.overwrite_configfiles and not any(study in config for study in STUDIES):

    configfile: "config/config.yaml"


try:
    for file in workflow.overwrite_configfiles:
        read_config(Path(file))  # Snakemake lets a repeated key pass
    CONFIG = parse_config(config, ", ".join(map(str, workflow.configfiles)) or "config")
except UserError as error:
    print("repae: error:", error, file=sys.stderr, flush=True)
    os._exit(2)  # Snakemake would wrap an exception in a traceback

OUT = str(CONFIG.outdir if CONFIG.outdir.parts else Path.cwd())  # Snakemake warns of "./"
ENV = "../../envs/cpu.yaml"
CHECKS_FIRST = 100  # the priority of rules that can refuse a user's input: before training

# Rules call the `repae` installed beside this Snakemake, even if its environment is not activated.
os.environ.update(PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))

# Each rule file adds the results it stands for.
TARGETS = []


wildcard_constraints:
    name="[^/]+",
    recipe="paper|tuned",
