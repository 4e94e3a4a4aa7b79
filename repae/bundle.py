"""Where the workflow and its configs are: inside an installed package, or in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
SNAKEFILE = ROOT / "workflow" / "Snakefile"
