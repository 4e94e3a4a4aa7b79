"""Recipes: everything that decides how an autoencoder is built and trained, as plain data."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from repae.data.constants import Kind


class CodeSize(NamedTuple):
    units: int | None
    units_per_input: float
    most_units: int | None

    def resolve(self, inputs: int) -> int:
        scaled = max(1, round(self.units_per_input * inputs))
        return self.units or min(scaled, self.most_units or scaled)


@dataclass(frozen=True)
class Layers:
    """A ReLU autoencoder, whose γ weighs a penalty on the code."""

    deep: bool = False  # layers N, K, H, K, N rather than N, H, N
    penalty: Literal["l1", "log"] = "l1"  # Σ h, or Σ log(1 + h ‖decoder row‖)
    top: int | None = None  # keep only this many units of each row
    from_data: bool = False  # centre the input, and start the output at the data's frequencies


@dataclass(frozen=True)
class Levels:
    """A mixture autoencoder for proteins, whose γ is a temperature (see mixture.py)."""

    share: float  # each level takes this much of the units that are left
    rows_per_unit: int  # no level is finer than this
    dimensions: int  # D, of the space that the encoder reads
    noise: float  # added to each coordinate in training
    neighbours: int
    walk: int  # moves from a row to its target
    most_rows: int  # distinct rows to learn from; finding neighbours is quadratic in this

    def sizes(self, units: int, rows: int) -> list[int]:
        """The units of each level: 554 gives 138, 104, 78, ... 3, 2, 2, 3."""
        sizes = []
        while units >= 4:
            sizes.append(max(2, min(round(units * self.share), rows // self.rows_per_unit)))
            units -= sizes[-1]
        return [*sizes, units]


@dataclass(frozen=True)
class Recipe:
    """N is the input's width, K that of the outer hidden layers and H that of the code."""

    name: str
    gammas: tuple[float, ...]
    form: Layers | Levels
    error: Literal["cross_entropy", "squared"]
    optimiser: Literal["sgd", "adam"]
    learning_rate: float  # η
    batch: int
    replicas: int  # R
    pull_start: float  # λ0
    pull_growth: float  # λ1
    units_per_input: float  # H / N, unless `units` gives H
    hidden_per_input: float = 1.1  # K / N, unless `hidden` gives K
    units: int | None = None
    most_units: int | None = None  # a limit on H, unless `units` gives it
    hidden: int | None = None
    epochs: int | None = None  # if given, it replaces `steps`
    steps: int = 0
    step_bound: float = 0.3  # the longest SGD step, in weight space
    shared_start: bool = False  # replicas start from the same weights, so their units correspond
    choice: Literal["knee", "error", "description_length"] = "knee"  # what picks γ*
    repeats: int = 1  # seeds at the chosen γ
    reweight: bool = False
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    @property
    def code_size(self) -> CodeSize:
        return CodeSize(self.units, self.units_per_input, self.most_units)

    def code_units(self, inputs: int) -> int:
        return self.code_size.resolve(inputs)

    def widths(self, inputs: int) -> list[int]:
        outer, code = self.hidden or round(self.hidden_per_input * inputs), self.code_units(inputs)
        return [inputs, outer, code, outer, inputs] if self.deep else [inputs, code, inputs]

    @property
    def deep(self) -> bool:
        return isinstance(self.form, Layers) and self.form.deep


_PAPER_PROTEIN = Recipe(
    name="paper",
    gammas=(0.002, 0.005, 0.01, 0.02, 0.03, 0.045, 0.06),
    form=Layers(deep=True),
    error="cross_entropy",
    optimiser="sgd",
    learning_rate=5e-4,
    batch=50,
    replicas=5,
    pull_start=8e-3,
    pull_growth=3e-2,
    units_per_input=0.4,
    epochs=300,
)

_PAPER_BINARY = replace(
    _PAPER_PROTEIN,
    gammas=(0.005, 0.01, 0.02, 0.03, 0.045, 0.06, 0.08),
    error="squared",
    learning_rate=2.5e-4,
    pull_start=4e-2,
    units_per_input=400 / 784,
    hidden_per_input=1000 / 784,
    epochs=600,
)

_TUNED_BINARY = Recipe(
    name="tuned",
    gammas=(0.5, 1.0, 2.0, 4.0),
    form=Layers(penalty="log", from_data=True),
    error="cross_entropy",
    optimiser="adam",
    learning_rate=0.01,
    batch=250,
    replicas=3,
    pull_start=10.0,
    pull_growth=0.0,
    units_per_input=400 / 784,
    most_units=512,
    steps=3000,
    shared_start=True,
    choice="description_length",
    repeats=2,
)

LEVELS = Levels(
    share=0.25, rows_per_unit=20, dimensions=128, noise=1.2, neighbours=10, walk=2, most_rows=30_000
)

_TUNED_PROTEIN = Recipe(
    name="tuned",
    gammas=(0.005, 0.01, 0.02),
    form=LEVELS,
    error="cross_entropy",
    optimiser="adam",
    learning_rate=0.03,
    batch=256,
    replicas=12,
    pull_start=0.0,
    pull_growth=0.0,
    units_per_input=0.4,
    steps=160,
    choice="error",
    repeats=2,
)

RECIPES = {
    ("paper", "protein"): _PAPER_PROTEIN,
    ("paper", "binary"): _PAPER_BINARY,
    ("tuned", "protein"): _TUNED_PROTEIN,
    ("tuned", "binary"): _TUNED_BINARY,
}


def recipe_for(name: str, kind: Kind, **changes: Any) -> Recipe:
    """The named recipe for this kind of data, with some settings changed."""
    if "steps" in changes:
        changes.setdefault("epochs", None)
    if "gammas" in changes:
        changes["gammas"] = tuple(sorted(set(changes["gammas"])))
    return replace(RECIPES[name, kind], **changes)
