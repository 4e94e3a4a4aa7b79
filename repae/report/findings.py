"""What an autoencoder found in one data set, and what to distrust, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from repae.data.labels import TAXA
from repae.evaluation.card_rules import FEWEST_TEST_ROWS, RECURS, TRACKS
from repae.report.blocks import Caution, counted, interval, listed
from repae.report.results import BASELINE_NAMES, Results, leading_recipe

Standing = Literal["ahead", "level", "behind"]

_LOW_COVERAGE = 0.8
_MANY = 0.25  # of the units, or of the labels
_ACCURACY_MARGIN = 0.02


def standing(one: pd.Series, other: pd.Series) -> Standing:
    """Two rows of scores are level if their intervals overlap or, without any, if equal."""
    low, high = ("q_low", "q_high") if "q" in one else ("retrieved", "retrieved")
    return "ahead" if one[low] > other[high] else "behind" if one[high] < other[low] else "level"


@dataclass(frozen=True)
class Reading:
    """A data set's results, told through one model that is fixed before any score is seen."""

    results: Results

    @cached_property
    def recipe(self) -> str:
        return leading_recipe(self.results.recipes)

    @cached_property
    def own(self) -> pd.Series:
        return self.results.of_main_model(self.recipe, "scores").iloc[0]

    @property
    def model(self) -> str:
        return f"{self.recipe} {self.own.model.upper()}"

    @property
    def noun(self) -> str:
        return "sequence" if self.results.study == "families" else "row"

    @cached_property
    def rival(self) -> pd.Series | None:
        """The best baseline, if there is a score to compare."""
        measure = self.results.measure
        others = self.results.scores.query("recipe == 'baseline' and model != 'permuted'")
        if pd.isna(self.own[measure]) or others[measure].isna().all():
            return None
        return others.loc[others[measure].idxmax()]

    @cached_property
    def cards(self) -> pd.DataFrame:
        return self.results.table(self.recipe, "cards/units")

    @property
    def distinct(self) -> pd.DataFrame:
        return self.cards[self.cards.same_as.isna()]

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The labels with enough test rows to speak of one by one."""
        labels = self.results.of_main_model(self.recipe, "label_scores")
        labels = labels.reindex(columns=["source", "name", "unit", "test_rows", "test_correlation"])
        return labels[labels.test_rows >= FEWEST_TEST_ROWS].dropna(subset="test_correlation")

    @property
    def tracked(self) -> pd.DataFrame:
        return self.tested[self.tested.test_correlation >= TRACKS]

    def score(self, row: pd.Series) -> str:
        if "q" in row:
            return f"{row.q:z.2f} ({interval(row.q_low, row.q_high)})"
        return f"{row.retrieved:.0%}"

    def findings(self) -> Iterator[str]:
        if self.own.diverged:
            yield "Training diverged, so there is nothing to report."
            return
        if self.results.measure == "retrieved":
            yield (
                f"The {self.model} found {self.own.retrieved:.0%} of the "
                f"{self.results.dataset['features']:,} planted features, each with a unit of its "
                f"own, and uses {counted(int(self.own.active_units), 'unit')} in all."
            )
        else:
            yield from self._features()
        if self.rival is not None:
            yield from self._comparisons(self.rival)

    def _features(self) -> Iterator[str]:
        distinct = self.distinct
        if distinct.empty:
            yield f"None of the model's {self.own.units:,.0f} units picks out a group."
            return
        stable = (distinct.recurrence >= RECURS).sum()
        again = f" Training from another random start found {stable:,} of them too."
        yield (
            f"The model found {counted(len(distinct), 'distinct feature')} with its "
            f"{self.own.units:,.0f} units. Each is a group of {self.noun}s with something in "
            f"common.{again if distinct.recurrence.notna().any() else ''}"
        )
        if len(self.tested):
            tracked = self.tracked
            merit = tracked.test_correlation**4 * tracked.test_rows
            clearest = tracked.loc[merit.sort_values(ascending=False).index].drop_duplicates("unit")
            examples = [
                ("" if label.source == TAXA else f"{label.source}: ")
                + f"{label.name} (unit_{label.unit}, r = {label.test_correlation:.2f})"
                for label in clearest.head(3).itertuples()
            ]
            yield (
                f"It never saw a label, yet {len(tracked):,} of "
                f"{counted(len(self.tested), 'label')} with enough test {self.noun}s are tracked "
                f"by a unit (held-out r ≥ {TRACKS}). The clearest: {listed(examples)}."
                if examples
                else f"No unit tracks any label (held-out r ≥ {TRACKS})."
            )

    def _comparisons(self, rival: pd.Series) -> Iterator[str]:
        verbs = {"ahead": "is ahead of", "level": "is level with", "behind": "falls behind"}
        measure = "Its score Q is" if "q" in rival else "It retrieves"
        yield (
            f"It {verbs[standing(self.own, rival)]} the best simpler method, "
            f"{BASELINE_NAMES[rival.model]}. {measure} {self.score(self.own)}, against "
            f"{self.score(rival)}."
        )
        for recipe in self.results.recipes:
            scores = self.results.table(recipe, "scores").set_index("model")
            if scores[self.results.measure].notna().all():
                single, several = scores.loc["s-ae"], scores.loc["r-ae"]
                effect = {"ahead": "help", "level": "make no clear difference", "behind": "hurt"}
                yield (
                    f"Under the {recipe} recipe, replicas {effect[standing(several, single)]}: "
                    f"{self.score(several)} with them (R-AE), {self.score(single)} without (S-AE)."
                )

    def cautions(self) -> Iterator[Caution]:
        for recipe in self.results.recipes:
            yield from self._of_training(recipe)
        if self.rival is not None:
            yield from self._of_comparison(self.rival)
        if self.results.measure == "q":
            yield from self._of_labels()
            yield from self._of_units()

    def _of_training(self, recipe: str) -> Iterator[Caution]:
        failed = pd.concat(self.results.table(recipe, name) for name in ("grid", "repeats"))
        for model, runs in failed[failed.diverged.astype(bool)].groupby("model"):
            gammas = listed(f"{gamma:g}" for gamma in sorted(set(runs.gamma)))
            yield Caution(
                "Diverged models",
                f"The {recipe} {str(model).upper()} diverged at γ = {gammas}, and is not scored "
                "there. Lower its learning_rate.",
            )
        if not (knee := self.results.knee(recipe))["found"]:
            yield Caution(
                "No knee" if knee["rule"] == "knee" else "Sparsity at the edge of its grid",
                f"The {recipe} recipe uses the sparsity γ = {knee['gamma']:g}, but {knee['note']}. "
                "Try other gammas.",
            )

    def _of_comparison(self, rival: pd.Series) -> Iterator[Caution]:
        name, place = BASELINE_NAMES[rival.model], standing(self.own, rival)
        if place == "behind":
            yield Caution(
                "A simpler method wins",
                f"The baseline “{name}” scores {self.score(rival)}, and the {self.model} only "
                f"{self.score(self.own)}.",
            )
        elif "q" in rival and place == "level":
            yield Caution(
                "No clear lead",
                f"The 95% intervals of the {self.model} and of the baseline “{name}” overlap, so "
                "neither is shown to be the better.",
            )
        if place == "ahead" and rival.units < self.own.units:
            yield Caution(
                "Unequal sizes",
                f"The {self.model} has {self.own.units:,.0f} units and the baseline “{name}” "
                f"{rival.units:,.0f}. More units give each label more to choose from.",
            )
        raw = self.results.scores.query("model == 'raw'").iloc[0]
        if "q" in raw and self.own.centroid_accuracy < raw.centroid_accuracy - _ACCURACY_MARGIN:
            yield Caution(
                "Raw input classifies better",
                f"Sorting test {self.noun}s into sub-groups by the nearest centroid is right for "
                f"{self.own.centroid_accuracy:.0%} in the code, and for "
                f"{raw.centroid_accuracy:.0%} in the raw input.",
            )

    def _of_labels(self) -> Iterator[Caution]:
        dataset = self.results.dataset
        if not dataset["labels"]:
            yield Caution(
                "No labels", f"Nothing checks the units, because {dataset['labels_absent']}."
            )
            return
        if (coverage := dataset["labelled"] / dataset["sequences"]) < _LOW_COVERAGE:
            yield Caution(
                "Low coverage",
                f"Only {coverage:.0%} of the {self.noun}s have a label. Every score describes "
                "those, and the rest may differ.",
            )
        few = dataset["labels"] - len(self.tested)
        if self.own.diverged:
            return
        if pd.isna(self.own.q):
            yield Caution(
                "No score",
                f"No label has test {self.noun}s both with and without it, so there is no Q and "
                "nothing checks the units.",
            )
        elif few > _MANY * dataset["labels"]:
            yield Caution(
                "Thinly tested labels",
                f"{few:,} of {counted(dataset['labels'], 'label')} have fewer than "
                f"{FEWEST_TEST_ROWS} test {self.noun}s, or none to set against them. Their own "
                "correlations are rough at best; those that exist still count in Q.",
            )

    def _of_units(self) -> Iterator[Caution]:
        if self.own.diverged:
            return
        if self.cards.empty:
            yield Caution("No informative unit", "No unit picks out a group. Try smaller gammas.")
        elif self.cards.recurrence.isna().all():
            yield Caution(
                "Stability not measured",
                "Only one seed gave a model, so any unit may be an accident of it. Set repeats: 2.",
            )
        elif (unstable := (self.distinct.recurrence < RECURS).mean()) > _MANY:
            yield Caution(
                "Unstable units",
                f"{unstable:.0%} of the features did not come back under another seed "
                f"(r < {RECURS}). Check a unit's card before building on it.",
            )
