"""What all sections of the config share."""

import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from repae.files import user_path


class UnknownKey(ValueError):
    def __init__(self, key: object, known: Iterable[str]) -> None:
        self.key, names = str(key), sorted(known)
        nearest = difflib.get_close_matches(self.key.lower(), names, n=1, cutoff=0.65)
        advice = f"did you mean '{nearest[0]}'?" if nearest else f"the keys are {', '.join(names)}"
        if ":" in self.key:
            advice = "put a space after the colon"
        elif isinstance(key, int | float):
            advice = "several values go in brackets, as in [7, 8, 9]"
        super().__init__(f"unknown key '{key}'; {advice}")


class Section(BaseModel):
    """A group of settings. An unknown key is an error, and a key left empty takes its default."""

    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise UnknownKey(key, cls.model_fields)
        return {key: value for key, value in given.items() if value is not None}


def _safe_folder_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise ValueError(
            f"{name!r} is not a safe folder name; use up to 100 letters, digits, '.', '_' "
            "and '-', starting with a letter or digit"
        )
    return name


def as_list(given: Any) -> Any:
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    if not several:
        return [given]
    return given.tolist() if hasattr(given, "tolist") else list(given)  # NumPy's and pandas' too


# One value stands for a list of one, and a value given twice counts once.
SEVERAL = BeforeValidator(as_list), AfterValidator(lambda values: list(dict.fromkeys(values)))
Recipes = Annotated[list[Literal["tuned", "paper"]], Field(min_length=1), *SEVERAL]
Name = Annotated[str, AfterValidator(_safe_folder_name)]
UserPath = Annotated[Path, AfterValidator(user_path)]
