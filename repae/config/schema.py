"""The whole config."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from repae.config.autoencoders import Autoencoders
from repae.config.base import Section, UserPath
from repae.config.cohorts import Cohort, Ising, Rbm
from repae.config.datasets import Family, LabelLimits
from repae.config.demo import DemoInputs
from repae.config.mistakes import describe
from repae.config.sources import LATEST, NONE, Downloads, PfamRelease, Taxonomy
from repae.config.synthetic import Synthetic
from repae.config.tables import Matrix
from repae.data.constants import IDENTITY
from repae.errors import UserError
from repae.files import user_path

AUTOENCODER_STUDIES = ("families", "matrices", "synthetic")
STUDIES = (*AUTOENCODER_STUDIES, "ising", "cohorts")


class Config(Section):
    outdir: UserPath = Path("results")
    seed: int = Field(0, ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    checkpoint_seconds: int = Field(300, ge=0)
    pfam: PfamRelease = LATEST
    taxonomy: Taxonomy = Taxonomy()
    downloads: Downloads = Field(default_factory=Downloads)
    families: list[Family] = []
    matrices: list[Matrix] = []
    synthetic: list[Synthetic] = []
    ising: list[Ising] = []
    cohorts: list[Cohort] = []
    demo_inputs: DemoInputs | None = None
    split: Literal["distinct", "random", "clusters"] = "distinct"
    cluster_identity: float = Field(IDENTITY, gt=0, le=1)
    labels: LabelLimits = LabelLimits()
    autoencoder: Autoencoders = Autoencoders()
    rbm: Rbm = Rbm()

    @field_validator("outdir")
    @classmethod
    def _no_braces(cls, outdir: Path) -> Path:
        if {"{", "}"} & set(str(outdir)):
            raise ValueError("Snakemake reads braces in a path as wildcards; choose another folder")
        return outdir

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for study in STUDIES:
            seen = set()
            for entry in getattr(self, study):
                # Folder names ignore case on macOS and Windows.
                if entry.name.lower() in seen:
                    raise ValueError(f"{study}: the name '{entry.name}' is used twice")
                seen.add(entry.name.lower())
        return self

    def named(self, study: str, name: str) -> Any:
        """The entry of `families`, `cohorts` and so on that has this name."""
        return self._entries[study, name]

    def local_files(self) -> dict[str, Path]:
        """The input files that are named by path, each under its place in the config."""
        files = {
            f"{study}[{at}].{key}": path
            for study in STUDIES
            for at, entry in enumerate(getattr(self, study))
            for key in ("alignment", "table", "taxids", "labels")
            if (path := getattr(entry, key, None))
        }
        for key in ("taxdump", "speclist") if self.families else ():
            setting = getattr(self.taxonomy, key)
            if setting != NONE and self.downloads.urls.taxonomy_file(key, setting) is None:
                files[f"taxonomy.{key}"] = user_path(setting)
        return files

    @cached_property
    def _entries(self) -> dict[tuple[str, str], Any]:
        return {(study, entry.name): entry for study in STUDIES for entry in getattr(self, study)}


def parse_config(given: Mapping[str, Any], source: str) -> Config:
    """Validate a merged config; `source` names its files in the message if it is wrong."""
    try:
        return Config.model_validate(dict(given))
    except ValidationError as error:
        raise UserError(": ".join(filter(None, [source, describe(error, Config)]))) from None
