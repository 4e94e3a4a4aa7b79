"""What figures share: a figure with its data, heat maps, and names that fit."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from repae.files import atomic, write_tsv
from repae.report.style import BLUE, GREY, RED, plain_log_ticks

COUPLING = "coupling K (log odds)"

_SIGNED = LinearSegmentedColormap.from_list("signed", [BLUE, "white", RED], 255).with_extremes(
    bad=GREY
)
_LONGEST_NAME = 24


@dataclass(frozen=True)
class Drawn:
    """A figure and the numbers that it shows."""

    figure: Figure
    data: pd.DataFrame

    def save(self, path: Path) -> None:
        """Write `path`, an SVG, and the numbers beside it as a TSV."""
        plain_log_ticks(self.figure)
        write_tsv(path.with_suffix(".tsv"), self.data)
        with atomic(path) as scratch:
            self.figure.savefig(scratch, metadata={"Date": None})


def say(panel: Axes, text: str) -> None:
    """Stand in for a plot that has no data."""
    panel.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=panel.transAxes)
    panel.set(xticks=[], yticks=[])


def short(name: str, longest: int = _LONGEST_NAME) -> str:
    """Long names lose their middle: both ends tell survey items apart.

    Control characters go too, since an SVG that holds one does not open.
    """
    name, half = "".join(c if c.isprintable() else " " for c in name), longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"


def colour_limit(matrix: np.ndarray) -> float:
    """Large enough for nearly all, but not so large that a few extremes wash out the rest."""
    sizes = np.abs(np.nan_to_num(matrix))
    return float(np.quantile(sizes[sizes > 0], 0.98)) if sizes.any() else 1.0


def heat_map(panel: Axes, matrix: np.ndarray, limit: float) -> AxesImage:
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set(visible=True, color=GREY)
    return panel.imshow(matrix, cmap=_SIGNED, vmin=-limit, vmax=limit, interpolation="none")
