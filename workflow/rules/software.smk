# Needs: nothing. Makes: the shell that each job runs in.

from snakemake.settings.types import DeploymentMethod

import repae

# Snakemake limits the threads of OpenMP and BLAS, but not numba's.
PREFIX = "set -euo pipefail; export NUMBA_NUM_THREADS=$OMP_NUM_THREADS; "

if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    # The environments hold only libraries. Jobs take, through a link, the repae that read the
    # config, so that rules and steps are of one version even where projects share an environment.
    LINK = Path(".snakemake/linked/repae")
    PYTHON = f'PYTHONPATH={LINK.parent} "$CONDA_PREFIX/bin/python" -P'
    PREFIX += f'repae() ( {PYTHON} -m repae "$@" ); '

    onstart:
        LINK.parent.mkdir(parents=True, exist_ok=True)
        if LINK.resolve() != Path(repae.__path__[0]).resolve():
            LINK.unlink(missing_ok=True)
            LINK.symlink_to(repae.__path__[0])


shell.prefix(PREFIX)
