"""From the config to the training jobs of one data set."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from repae.autoencoder.recipe import CodeSize, Recipe, recipe_for
from repae.config.autoencoders import Autoencoders, Trained

RECIPE_JSON = TypeAdapter(Recipe)
SIZES_JSON = TypeAdapter(list[CodeSize])


@dataclass(frozen=True)
class Plan:
    shared: Autoencoders
    study: str
    entry: Trained

    @property
    def recipes(self) -> list[str]:
        return list(self.entry.recipes or self.shared.recipes)

    def recipe(self, name: str) -> Recipe:
        changes: dict[str, Any] = {}
        units = {"units": self.entry.code_units()}
        for given in (vars(getattr(self.shared, name)), units, vars(getattr(self.entry, name))):
            if given.get("steps"):
                changes.pop("epochs", None)
            changes |= {key: value for key, value in given.items() if value is not None}
        return recipe_for(name, "protein" if self.study == "families" else "binary", **changes)

    def shards(self, name: str, model: str) -> list[tuple[float, ...]]:
        """The values of γ that each job of the model's grid trains."""
        recipe = self.recipe(name)
        if model == "r-ae" and self.shared.replicated == "knee":
            return []
        size = max(1, self.shared.models_per_job // (recipe.replicas if model == "r-ae" else 1))
        return [recipe.gammas[i : i + size] for i in range(0, len(recipe.gammas), size)]

    def job_json(self, name: str, model: str, shard: int | None = None) -> str:
        """The recipe of a grid job, or of the final one.

        What the job does not use is blanked, so that changing it does not train the models again.
        """
        recipe = self.recipe(name)
        if model == "s-ae":
            recipe = replace(recipe, replicas=1, pull_start=0.0, pull_growth=0.0)
        if shard is None:
            recipe = replace(recipe, gammas=())
        else:
            recipe = replace(recipe, gammas=self.shards(name, model)[shard], repeats=1)
        return RECIPE_JSON.dump_json(recipe).decode()

    def sizes_json(self) -> str:
        """Each recipe's code size; the baselines get the smallest."""
        sizes = {self.recipe(name).code_size for name in self.recipes}
        return SIZES_JSON.dump_json(sorted(sizes, key=repr)).decode()
