"""The two ways to train an RBM, as plain data."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    """A stretch of SGD: so many updates at one rate, each with so many Gibbs steps."""

    updates: int
    rate: float
    gibbs_steps: int


@dataclass(frozen=True)
class Paper:
    """An ensemble of dense machines, trained by contrastive divergence.

    The stages are the authors' 3,000, 1,000 and 1,000 epochs of 100,000 rows.
    """

    machines: int = 20
    hidden: int | None = None  # as many as there are traits
    batch: int = 200
    persistent: bool = False
    stages: tuple[Stage, ...] = (
        Stage(1_500_000, 0.01, 1),
        Stage(500_000, 0.001, 5),
        Stage(500_000, 0.0001, 5),
    )
    annealing_steps: int = 1000
    generated: int = 10_000


@dataclass(frozen=True)
class Tuned:
    """One sparse machine that gains a hidden unit for each interaction the data supports."""

    false_discovery_rate: float = 0.05
    triples_per_trait: int = 60
    generated: int = 10_000


def recipe_from_json(name: str, text: str) -> Paper | Tuned:
    """The recipe called `name`, with the settings that `text` gives."""
    settings = json.loads(text)
    if name == "tuned":
        return Tuned(**settings)
    if "stages" in settings:
        settings["stages"] = tuple(Stage(**stage) for stage in settings["stages"])
    return Paper(**settings)
