"""What the page is made of. All text is plain, and the templates escape it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

MOST_ROWS = 2500  # of a table in the page


class Column(NamedTuple):
    key: str  # a column `KEY_link` holds any addresses that its cells lead to
    title: str
    form: str = ""  # a format for numbers; none for text


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    frame: pd.DataFrame
    columns: list[Column]
    file: Path | None = None  # which holds all of it

    def rows(self, most: int) -> list[list[tuple[str, str]]]:
        """Each cell's text and link. Without a file to turn to, no row is left out."""
        shown = self.frame.head(most) if self.file else self.frame
        return [
            [(written(row[c.key], c.form), row.get(f"{c.key}_link", "")) for c in self.columns]
            for row in shown.to_dict("records")
        ]


@dataclass(frozen=True)
class Picture:
    title: str
    file: Path
    caption: str  # the name of a caption's file
    rank: int = 0  # if not all pictures fit in the page, those of low rank come first


@dataclass(frozen=True)
class CardDeck:
    folder: Path  # the recipe's cards/
    anchor: str
    protein: bool


@dataclass(frozen=True)
class Part:
    title: str
    intro: str
    blocks: list[Table | Picture | CardDeck]


class Caution(NamedTuple):
    kind: str  # the overview lists each kind once
    text: str


@dataclass(frozen=True)
class Section:
    study: str
    name: str
    about: str
    figures: list[tuple[str, str]]  # a number, and what it counts
    findings: list[str]
    cautions: list[Caution]
    parts: list[Part]
    glance: dict[str, Any] = field(default_factory=dict)  # its row in the overview

    @property
    def anchor(self) -> str:
        return f"{self.study}/{self.name}"


def written(value: Any, form: str) -> str:
    if pd.isna(value):
        return ""
    if not form or isinstance(value, str):
        return str(value)
    text = format(value, form) if math.isfinite(value) else "-∞" if value < 0 else "∞"
    return text.replace("-", "−", text.startswith("-"))


def interval(low: float, high: float, form: str = "z.2f") -> str:
    return "" if pd.isna(low) else f"{written(low, form)} to {written(high, form)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
