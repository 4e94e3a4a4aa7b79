"""Pydantic's account of a mistake in a config, put in a user's words."""

from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from repae.config.base import Section, UnknownKey

_SHAPES = {
    "list_type": "give a list, with `- ` before each entry",
    "dict_type": "give `key: value` pairs",
    "model_type": "give `key: value` pairs",
}


def describe(error: ValidationError, root: type[Section]) -> str:
    """The first mistake, after its place."""
    first = error.errors()[0]
    place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
    problem = first["msg"].removeprefix("Value error, ")
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKey) and (homes := list(_homes(root, cause.key))):
        problem = f"'{cause.key}' does not belong here; it goes {' or '.join(homes)}"
    elif first["type"] == "missing":
        problem = "this key is required"
    elif first["type"] != "value_error":
        problem = f"{_SHAPES.get(first['type'], problem)}, not {first['input']!r}"
        if first["type"] == "model_type":
            problem += _expected(root, first["loc"])
    return ": ".join(filter(None, [place.lstrip("."), problem]))


def _expected(root: type[Section], place: tuple[int | str, ...]) -> str:
    """What a top-level section, or an entry of one, may hold."""
    key, *deeper = place
    section = _section_in(root.model_fields[str(key)].annotation)
    if not section or any(isinstance(at, str) for at in deeper):
        return ""
    others = [home for home in _homes(root, str(key)) if home != "at the top level"]
    elsewhere = f". Another `{key}` goes {' or '.join(others)}" if others else ""
    return f"; the keys are {', '.join(sorted(section.model_fields))}{elsewhere}"


def _section_in(annotation: Any) -> type[Section] | None:
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, Section):
            return kind
    return None


def _homes(root: type[Section], key: str) -> Iterator[str]:
    """The places that take this key."""
    if key in root.model_fields:
        yield "at the top level"
    for name, field in root.model_fields.items():
        if not (section := _section_in(field.annotation)):
            continue
        if get_origin(field.annotation) is list:
            if key in section.model_fields:
                yield f"in an entry of `{name}`"
            continue
        if key in section.model_fields:
            yield f"under `{name}`"
        for inner, inner_field in section.model_fields.items():
            if key in getattr(_section_in(inner_field.annotation), "model_fields", ()):
                yield f"under `{name}.{inner}`"
