"""What the RBM figures share."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from repae.report.style import BLUE, GREY, RED, save_figure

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
        save_figure(self.figure, path, self.data)


def short(name: str, longest: int = _LONGEST_NAME) -> str:
    """Long names lose their middle: both ends tell survey items apart."""
    half = longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"


def colour_limit(matrix: np.ndarray) -> float:
    """Large enough for nearly all, but not so large that a few extremes wash out the rest."""
    sizes = np.abs(np.nan_to_num(matrix))
    return float(np.quantile(sizes[sizes > 0], 0.98)) if sizes.any() else 1.0


def heat_map(panel: Axes, matrix: np.ndarray, limit: float) -> AxesImage:
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set(visible=True, color=GREY)
    return panel.imshow(matrix, cmap=_SIGNED, vmin=-limit, vmax=limit, interpolation="none")
