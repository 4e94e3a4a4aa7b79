"""Figures that check machines: against the data, and against each other."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from repae.rbm.couplings import all_sets, couplings
from repae.rbm.machines import Machines
from repae.report.drawing import COUPLING, Drawn, say, short
from repae.report.style import BLUE, GREY, RED, new_figure

_LISTED = 20


def first_moment(moments: pd.DataFrame, trait: str) -> Drawn:
    figure, panels = new_figure(1, 3, 3.4, 3.0)
    by_state = moments.pivot(index="traits_present", columns=["state", "source"], values="share")
    occupied = by_state.index[by_state.sum(axis=1) > 0]
    by_state = by_state.loc[occupied.min() : occupied.max()]
    edges = np.append(by_state.index, by_state.index[-1] + 1) - 0.5
    groups = {
        "All rows": by_state[0] + by_state[1],
        f"{short(trait)} = 0": by_state[0],
        f"{short(trait)} = 1": by_state[1],
    }
    for panel, (title, shares) in zip(panels, groups.items(), strict=True):
        panel.stairs(shares["real"], edges, fill=True, color=GREY, alpha=0.4, label="real")
        panel.stairs(shares["generated"], edges, color=RED, linewidth=1.3, label="generated")
        panel.set(title=title, xlabel="traits present in a row")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panels[0].set_ylabel("share of all rows")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return Drawn(figure, moments.assign(split_by=trait))


def ensemble(machines: Machines, likelihood: pd.DataFrame, names: list[str]) -> Drawn:
    """Biases, the strongest couplings and KL divergence, machine by machine."""
    figure, (left, middle, right) = new_figure(1, 3, 3.5, 4.6)
    biases, pairs = machines.visible_bias[:, 0], all_sets(len(names), 2)
    each = couplings(machines, pairs)
    tables = []
    shown = [
        (left, "visible bias", "Largest biases", biases, all_sets(len(names), 1)),
        (middle, COUPLING, "Strongest couplings", each, pairs),
    ]
    for panel, quantity, title, values, sets in shown:
        top = np.argsort(-np.abs(values.mean(axis=0)))[:_LISTED]
        heights = -np.arange(len(top))
        labels = [" × ".join(short(names[trait]) for trait in members) for members in sets[top]]
        panel.plot(values[:, top].T, heights, ".", color=BLUE, alpha=0.5, markersize=4)
        panel.axvline(0, color="black", linewidth=0.6)
        panel.set_yticks(heights, labels, size=7)
        panel.set(title=title, xlabel=quantity)
        panel.locator_params("x", nbins=4)
        panel.grid(axis="y", alpha=0.3)
        wide = pd.DataFrame(values[:, top].T).assign(quantity=quantity, of=labels)
        tables.append(wide.melt(["quantity", "of"], var_name="machine"))
    kl = likelihood.pivot(index="updates", columns="machine", values="kl")
    right.set(title="KL from the data", xlabel="updates", ylabel="nats")
    if kl.notna().any(axis=None):
        right.plot(kl.index, kl, color=BLUE, alpha=0.5, linewidth=0.8)
        right.set_xscale("log")
    else:
        say(right, "needs rows without\nmissing cells")
    figure.suptitle(f"{len(machines)} machines: their spread is from training, not from sampling")
    steps = likelihood.rename(columns={"kl": "value", "updates": "of"}).assign(quantity="kl")
    return Drawn(figure, pd.concat([*tables, steps[tables[0].columns]]))
