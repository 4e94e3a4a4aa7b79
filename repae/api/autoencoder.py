"""The autoencoder as a scikit-learn transformer."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from repae.api import reading
from repae.api.reading import File, Sequences, Table
from repae.autoencoder import embedding
from repae.autoencoder.fitting import fit_job, validation_measures
from repae.autoencoder.memory import check_fit
from repae.autoencoder.model import Autoencoder as Model
from repae.autoencoder.model import save_models
from repae.autoencoder.sites import input_width
from repae.config.autoencoders import Trained
from repae.config.plan import RECIPE_JSON, Plan
from repae.config.schema import Config, parse_config
from repae.data.alignments import Alignment
from repae.data.matrices import BinaryMatrix
from repae.data.profile import with_profile
from repae.data.rows import Rows
from repae.data.sequence_files import holds_sequences
from repae.data.split import PARTS, split_rows
from repae.errors import UserError
from repae.evaluation.choice import choose_gamma
from repae.files import user_path
from repae.hardware import choose_device

Data: TypeAlias = Alignment | BinaryMatrix | Sequences | Table


class Autoencoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A sparse code for a protein family, or for a 0/1 matrix.

    `fit` does what the workflow does: it splits the rows, trains a grid, chooses γ* on the
    validation rows and trains the final model. The parameters are the config's: `settings` holds
    what would stand under `autoencoder.RECIPE`, and `random_state` is `seed`.

    Fitted attributes are `gamma_`, `n_units_`, `columns_` and `models_` (one for each seed, the
    main one first). `fit`, but not `load`, also sets `grid_`, `knee_` and `split_`.
    """

    def __init__(
        self,
        recipe: Literal["tuned", "paper"] = "tuned",
        *,
        model: Literal["r-ae", "s-ae"] = "r-ae",
        settings: Mapping[str, Any] | None = None,
        replicated: Literal["grid", "knee"] | None = None,
        split: Literal["distinct", "random", "clusters"] | None = None,
        cluster_identity: float | None = None,
        device: Literal["auto", "cpu", "cuda"] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.model = model
        self.settings = settings
        self.replicated = replicated
        self.split = split
        self.cluster_identity = cluster_identity
        self.device = device
        self.random_state = random_state

    def fit(self, X: Data, y: object = None) -> Self:
        """Train on an alignment or a matrix. `y` is ignored: no label steers training."""
        config, data = self._config(), _training_rows(X)
        study = "families" if data.kind == "protein" else "matrices"
        plan, name = Plan(config.autoencoder, study, Trained(name="data")), self.recipe
        whole, device = plan.recipe(name), choose_device(config.device)
        check_fit(whole, input_width(data.kind, len(data.columns)), device, data.source)
        split = split_rows(data, config.split, config.seed, config.cluster_identity)

        def job(kind: str, shard: int | None = None, **options: Any) -> list[Model]:
            recipe = RECIPE_JSON.validate_json(plan.job_json(name, kind, shard))
            return fit_job(data, split, recipe, config.seed, device, **options).models

        shards = range(len(plan.shards(name, "s-ae")))
        grid = [trained for shard in shards for trained in job("s-ae", shard)]
        measures = pd.DataFrame([validation_measures(each, data, split, whole) for each in grid])
        knee = choose_gamma(measures, whole.choice, data.source)
        if self.model == "r-ae":
            # Rounding depends on which runs share a stack, so γ* keeps its company in the grid.
            holding = (
                n for n, part in enumerate(plan.shards(name, "r-ae")) if knee["gamma"] in part
            )
            grid = [trained for shard in holding for trained in job("r-ae", shard)]
        models = job(self.model, gamma=knee["gamma"], earlier=grid)
        if models[0].diverged:
            raise UserError(f"{data.source}: training diverged; lower `learning_rate`")
        self.grid_, self.knee_ = measures, knee
        self.split_ = pd.Categorical.from_codes(split.part, PARTS)
        return self._holding(models)

    def transform(self, X: Data) -> np.ndarray:
        """The codes (rows, units), in input order; NaN for a sequence from outside the family."""
        return self._embedded(X).codes

    def embed(
        self, X: Data, *, aligned: bool | None = None, all_domains: bool = False
    ) -> pd.DataFrame:
        """The table that `repae embed` writes, indexed by id."""
        codes, matches = self._embedded(X, aligned, all_domains)
        return pd.DataFrame(codes, pd.Index(matches.id), self.get_feature_names_out())

    def matches(
        self, X: Data, *, aligned: bool | None = None, all_domains: bool = False
    ) -> pd.DataFrame:
        """How each row was read: the table that `repae embed --matches` writes, indexed by id."""
        return self._embedded(X, aligned, all_domains).matches.set_index("id")

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(embedding.unit_names(self.models_[0]), object)

    def save(self, path: File) -> None:
        """Write a file like the workflow's r-ae.safetensors, which `repae embed` reads."""
        check_is_fitted(self)
        save_models(user_path(path), self.models_)

    @classmethod
    def load(cls, path: File) -> Self:
        """Open what `save` or the workflow wrote. The file does not hold `settings` or `split`."""
        models = embedding.load_usable(user_path(path))
        about = models[0].about
        kind: Literal["r-ae", "s-ae"] = "r-ae" if about["replicas"] > 1 else "s-ae"
        return cls(about["recipe"], model=kind, random_state=models[0].seed)._holding(models)

    def _holding(self, models: list[Model]) -> Self:
        self.models_, main = models, models[0]
        self.gamma_, self.n_units_, self.columns_ = main.gamma, main.units, main.about["columns"]
        return self

    def _config(self) -> Config:
        """The parameters as a config, which checks them and gives each None its default."""
        if self.model not in ("r-ae", "s-ae") or self.recipe not in ("tuned", "paper"):
            raise UserError("Autoencoder: `recipe` is 'tuned' or 'paper', `model` 'r-ae' or 's-ae'")
        given = {
            "seed": self.random_state,
            "device": self.device,
            "split": self.split,
            "cluster_identity": self.cluster_identity,
            "autoencoder": {"replicated": self.replicated, self.recipe: self.settings},
        }
        return parse_config(given, "Autoencoder")

    def _embedded(
        self, X: Data, aligned: bool | None = None, all_domains: bool = False
    ) -> embedding.Embedded:
        check_is_fitted(self)
        main = self.models_[0]
        source: Any = X
        if main.kind == "protein":
            if isinstance(X, BinaryMatrix):
                raise UserError(f"{X.rows.source}: is a table, but this model reads sequences")
            if isinstance(X, Alignment):
                file, aligned = X.file, aligned is not False
            else:
                file = reading.as_sequences(source)
            batches = list(embedding.embed_sequences(main, file, None, aligned, all_domains))
        else:
            if not isinstance(X, BinaryMatrix):
                source = reading.as_table_of(source, self.columns_)
            batches = list(embedding.embed_table(main, source))
        matches = pd.concat([batch.matches for batch in batches], ignore_index=True)
        codes = np.concatenate([batch.codes for batch in batches])
        if isinstance(source, pd.DataFrame):
            matches["id"] = reading.row_ids(source, matches.id.tolist())
        elif isinstance(source, Mapping | pd.Series) and not all_domains:
            matches["id"] = [str(name) for name, _ in source.items()]
        return embedding.Embedded(codes, matches)


def _training_rows(source: Any) -> Rows:
    if not isinstance(source, Alignment | BinaryMatrix):
        if isinstance(source, str | os.PathLike):
            is_family = holds_sequences(user_path(source))
        else:
            source = list(source) if isinstance(source, Iterator) else source
            is_family = np.ndim(source[:1] if isinstance(source, list) else source) < 2
        source = reading.read_alignment(source) if is_family else reading.read_matrix(source)
    return with_profile(source) if isinstance(source, Alignment) else source.rows
