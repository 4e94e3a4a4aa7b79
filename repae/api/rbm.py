"""The restricted Boltzmann machine as a scikit-learn estimator."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from repae.api import reading
from repae.api.reading import File, Table
from repae.config.schema import parse_config
from repae.data.coding_rules import CodingRules
from repae.data.cohort import CohortRows
from repae.data.matrices import pick_columns, read_matrix_like
from repae.data.rows import MISSING
from repae.data.traits import Traits
from repae.errors import UserError
from repae.files import read_json, user_path
from repae.rbm.compute import Compute
from repae.rbm.fitting import Fit, coupling_matrix
from repae.rbm.machines import Machines
from repae.rbm.recipes import recipe_from_json
from repae.rbm.results import read_fit, recorded_fit, write_fit


class RBM(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The direct interactions among a cohort's yes/no traits.

    The parameters are the config's: `settings` holds what would stand under `rbm.RECIPE`,
    `random_state` is `seed` and `n_jobs` the job's threads (-1 for all).

    Fitted attributes are `pairs_` and `triples_` (the workflow's tables), `couplings_` (the pairs
    as a symmetric matrix), `traits_`, `covariate_terms_`, `training_` and `fit_`. None holds a row.
    """

    def __init__(
        self,
        recipe: Literal["tuned", "paper"] = "tuned",
        *,
        settings: Mapping[str, Any] | None = None,
        device: Literal["auto", "cpu", "cuda"] | None = None,
        n_jobs: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.settings = settings
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Traits | Table, y: object = None) -> Self:
        """Train on a 0/1 table, or on what `read_cohort` made of any other. `y` is ignored."""
        if self.recipe not in ("tuned", "paper"):
            raise UserError("RBM: `recipe` is 'tuned' or 'paper'")
        given = {"seed": self.random_state, "device": self.device}
        config = parse_config(given | {"rbm": {self.recipe: self.settings}}, "RBM")
        recipe = recipe_from_json(self.recipe, getattr(config.rbm, self.recipe).model_dump_json())
        traits = X if isinstance(X, Traits) else reading.read_cohort(X)
        cohort = CohortRows.of(traits.values, traits.names, traits.covariates)
        compute = Compute.on(config.device, self.n_jobs if self.n_jobs > 0 else os.cpu_count() or 1)
        fit, facts = recorded_fit(cohort, recipe, config.seed, compute)
        return self._holding(fit, cohort.names, cohort.term_names, facts)

    def transform(self, X: Traits | Table) -> np.ndarray:
        """p(h = 1 | v) of the first machine (rows, hidden); NaN if a unit reads a missing trait."""
        check_is_fitted(self)
        if isinstance(X, Traits):
            values = pick_columns(X.values, X.names, self.traits_, "cohort")
        else:
            plain = {"columns": self.traits_, "rules": asdict(CodingRules())}
            values = read_matrix_like(reading.as_table_of(X, self.traits_), plain).rows.values
        weights, bias = self.fit_.machines.weights[0], self.fit_.machines.hidden_bias[0]
        unknown = (values == MISSING).astype(np.float32) @ (weights != 0) > 0
        return np.where(unknown, np.nan, expit((values == 1) @ weights + bias))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"unit_{n}" for n in range(self.fit_.machines.weights.shape[2])], object)

    def save(self, folder: File) -> None:
        """Write a folder like the workflow's cohorts/NAME/RECIPE, without its figures."""
        check_is_fitted(self)
        write_fit(_folder(folder), self.fit_, self.traits_, self.covariate_terms_, self.training_)

    @classmethod
    def load(cls, folder: File) -> Self:
        """Open what `save` or the workflow wrote: the folder, or the rbm.safetensors in it."""
        path = _folder(folder)
        fit, traits = read_fit(path)
        terms = Machines.load(path / "rbm.safetensors")[1]["covariate_terms"]
        facts = read_json(path / "training.json")
        loaded = cls(facts["recipe"], settings=facts["settings"], random_state=facts.get("seed"))
        return loaded._holding(fit, traits, terms, facts)

    def _holding(
        self, fit: Fit, traits: list[str], terms: list[str], facts: dict[str, Any]
    ) -> Self:
        self.fit_, self.traits_, self.covariate_terms_, self.training_ = fit, traits, terms, facts
        self.pairs_, self.triples_ = (_with_text(fit.tables[order]) for order in (2, 3))
        self.couplings_ = pd.DataFrame(coupling_matrix(self.pairs_, traits), traits, traits)
        return self


def _folder(given: File) -> Path:
    path = user_path(given)
    return path.parent if path.name == "rbm.safetensors" else path


def _with_text(table: pd.DataFrame) -> pd.DataFrame:
    """Names as plain text, whether the table was just made or read from a file."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))
