"""The data sets that RBMs train on, and how they are trained."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from repae.config.base import SEVERAL, Name, Recipes, Section, UserPath
from repae.config.tables import Coding, Values
from repae.data.constants import MAX_TRAITS
from repae.rbm.recipes import Paper, Tuned

Temperatures = Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=1), *SEVERAL]
SampleSizes = Annotated[list[Annotated[int, Field(ge=50)]], Field(min_length=1), *SEVERAL]


class Simulation(Section):
    """A cohort with planted interactions; by default the size of the talk's UK Biobank table."""

    traits: int = Field(67, ge=3, le=MAX_TRAITS)
    rows: int = Field(452_264, ge=100)
    pairs: int = Field(133, ge=0)
    triples: int = Field(20, ge=0)
    missing: float = Field(0.0, ge=0, lt=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        for order, key in ((2, "pairs"), (3, "triples")):
            if getattr(self, key) > (room := math.comb(self.traits, order)):
                raise ValueError(f"{self.traits} traits have only {room} {key}; plant fewer")
        return self


class Cohort(Coding):
    name: Name
    table: UserPath | None = None
    simulate: Simulation | None = None
    covariates: Values = []
    split_by: str | None = None
    recipes: Recipes | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.table is None) == (self.simulate is None):
            raise ValueError("give either `table`, the cohort's file, or `simulate`")
        return self


class Ising(Section):
    name: Name
    size: int = Field(8, ge=3, le=math.isqrt(MAX_TRAITS))
    temperatures: Temperatures = [2.2]
    samples: SampleSizes = [100_000]
    three_body: float = 0.0
    recipes: Recipes | None = None

    def cases(self) -> list[tuple[float, int, str]]:
        """Each temperature and sample size, with the name that its files go by."""
        return [(t, n, f"T{t}_n{n}") for t in self.temperatures for n in self.samples]


class StageSettings(Section):
    updates: int = Field(ge=1)
    rate: float = Field(gt=0)
    gibbs_steps: int = Field(1, ge=1)


class PaperSettings(Section):
    machines: int = Field(Paper.machines, ge=1)
    hidden: int | None = Field(Paper.hidden, ge=1)
    batch: int = Field(Paper.batch, ge=1)
    persistent: bool = Paper.persistent
    stages: list[StageSettings] = Field(
        default_factory=lambda: [StageSettings(**vars(stage)) for stage in Paper.stages],
        min_length=1,
    )
    annealing_steps: int = Field(Paper.annealing_steps, ge=1)
    generated: int = Field(Paper.generated, ge=1)


class TunedSettings(Section):
    false_discovery_rate: float = Field(Tuned.false_discovery_rate, gt=0, le=0.2)
    triples_per_trait: int = Field(Tuned.triples_per_trait, ge=0, le=200)
    generated: int = Field(Tuned.generated, ge=1)


class Rbm(Section):
    recipes: Recipes = ["tuned"]
    paper: PaperSettings = PaperSettings()
    tuned: TunedSettings = TunedSettings()

    def recipes_of(self, entry: Cohort | Ising) -> list[str]:
        return list(entry.recipes or self.recipes)
