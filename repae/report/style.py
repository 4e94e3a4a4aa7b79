"""The look of every figure."""

import warnings

import matplotlib.rcsetup
import matplotlib.ticker
import numpy as np
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, GREY = "#cc79a7", "#56b4e9", "#777777"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY)

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a name such as $x_1$ stays text
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
        "figure.constrained_layout.hspace": 0.06,
        "figure.constrained_layout.wspace": 0.05,
        "legend.frameon": False,
        "path.simplify": False,  # which would drop the dots of a map
        "svg.fonttype": "none",
        "svg.hashsalt": "repae",
        "savefig.dpi": 130,
    }
)
# Text stays text in the SVG, so the reader's own fonts draw it.
warnings.filterwarnings("ignore", "Glyph .* missing from font")


def new_figure(
    rows: int = 1, columns: int = 1, width: float = 4.2, height: float = 3.2
) -> tuple[Figure, np.ndarray]:
    """A figure and its flat array of panels, each `width` by `height` inches."""
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def plain_log_ticks(figure: Figure) -> None:
    """Log axes label their ticks with mathtext, which is off."""
    for panel in figure.axes:
        for axis in (panel.xaxis, panel.yaxis):
            if isinstance(axis.get_major_formatter(), matplotlib.ticker.LogFormatter):
                low, high = sorted(axis.get_view_interval())
                if axis.get_scale() == "log" and high < 100 * low:
                    subs = (1, 1.5, 2, 3, 5, 7) if high < 10 * low else (1, 2, 5)
                    axis.set_major_locator(matplotlib.ticker.LogLocator(subs=subs))
                axis.set_major_formatter("{x:,g}")
                axis.set_minor_formatter(matplotlib.ticker.NullFormatter())
