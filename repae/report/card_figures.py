"""The map of a data set in code space, and its labels against their units."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from repae.evaluation.code_map import OTHER, UNLABELLED
from repae.report.drawing import Drawn, heat_map, say, short
from repae.report.style import BLUE, new_figure

# Paul Tol's muted palette, which colour-blind readers can tell apart.
_GROUP_COLOURS = "#332288 #cc6677 #44aa99 #ddaa33 #88ccee #882255 #117733 #aa4499 #999933"
_BACKGROUND = {UNLABELLED: "#dddddd", OTHER: "#aaaaaa"}
_MOST_SOURCES = 3
_ROW_INCHES = 0.155


def code_space(points: pd.DataFrame, title: str) -> Drawn:
    """A panel for each source of labels."""
    sources = [*points.groupby("source", sort=False)][:_MOST_SOURCES]
    figure, panels = new_figure(len(sources), 1, width=9, height=5.6)
    for panel, (source, own) in zip(panels, sources, strict=True):
        sizes = own.group.value_counts()
        named = sizes.index.difference(list(_BACKGROUND), sort=False)
        colours = dict(zip(named, _GROUP_COLOURS.split(), strict=False))
        colours |= {name: grey for name, grey in _BACKGROUND.items() if name in sizes}
        width = np.sqrt(np.clip(18_000 / len(own), 6, 30))
        for name in sorted(colours, key=lambda name: name not in _BACKGROUND):
            _dots(panel, own[own.group == name], colours[name] if source else BLUE, width)
        if source:
            keys = [panel.scatter([], [], 40, colour) for colour in colours.values()]
            names = [f"{short(name, 40)} ({sizes[name]:,})" for name in colours]
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "alignment": "left"}
            panel.legend(keys, names, title=short(source, 40), **place)
        panel.set(xticks=[], yticks=[], xlabel="Only closeness counts: the axes have no meaning")
        panel.spines[:].set_visible(False)
        panel.set_title(f"{title}: {len(own):,} distinct training rows", loc="left")
    return Drawn(figure, points)


def _dots(panel: Axes, points: pd.DataFrame, colour: str, width: float) -> None:
    """One path of very short strokes with round ends: in an SVG, far smaller than markers."""
    x, y = (np.add.outer(points[axis].to_numpy(), [0, 0.002, np.nan]).ravel() for axis in "xy")
    panel.plot(x, y, color=colour, linewidth=width, solid_capstyle="round", snap=False)


def labels_by_units(table: pd.DataFrame, title: str) -> Drawn:
    cells = table.filter(like="unit_")
    height = 1.5 + _ROW_INCHES * max(len(table), 6)
    figure, (panel,) = new_figure(1, 1, 4 + _ROW_INCHES * max(cells.shape[1], 12), height)
    figure.suptitle(title, x=0.01, ha="left", size=10)
    if table.empty:
        say(panel, "no label to test")
        return Drawn(figure, table)
    image = heat_map(panel, cells.to_numpy(float), 1)
    panel.set(aspect="auto", xlabel="Unit (boxed: the label's best on the training rows)")
    units = [int(name.removeprefix("unit_")) for name in cells]
    panel.set_xticks(range(len(units)), units, rotation=90, size=7.5)
    several = table.source.nunique() > 1
    for row, label in enumerate(table.itertuples()):
        name = f"{label.source}: {label.name}" if several and label.depth == 1 else label.name
        indent, weight = 4 + 9 * (label.depth - 1), "bold" if label.depth == 1 else "normal"
        look = {"textcoords": "offset points", "va": "center", "size": 8, "weight": weight}
        place = {"xy": (1, row), "xycoords": panel.get_yaxis_transform(), "xytext": (indent, 0)}
        panel.annotate(short(name, 40), **place, **look)
        corner = (units.index(label.unit) - 0.5, row - 0.5)
        panel.add_artist(Rectangle(corner, 1, 1, fill=False, linewidth=0.7, in_layout=False))
    shrink = min(1, 2.5 / height)
    figure.colorbar(image, label="Correlation on the test rows", location="left", shrink=shrink)
    return Drawn(figure, table)
