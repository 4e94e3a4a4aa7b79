#!/usr/bin/env bash
# Snakemake runs this in a new environment. It links in the repae that read the config, be that a
# clone or an installed package, so that the rules and their steps are always of one version.
set -euo pipefail

python=$CONDA_PREFIX/bin/python
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
ln -s "$REPAE_PACKAGE" "$packages/repae"
mkdir "$packages/repae.dist-info"
printf 'Name: repae\nVersion: %s\n' "$REPAE_VERSION" >"$packages/repae.dist-info/METADATA"
printf '#!/usr/bin/env bash\nexec %q -P -m repae "$@"\n' "$python" >"$CONDA_PREFIX/bin/repae"
chmod +x "$CONDA_PREFIX/bin/repae"
