"""report.html: one file, which opens offline and stays small enough to send by mail."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from repae.evaluation import card_rules
from repae.report import overview
from repae.report.blocks import MOST_ROWS, CardDeck, Picture, Section, Table
from repae.report.card_data import compact, deck_data
from repae.report.provenance import input_table

# What does not fit is left to the files beside the page, and the page says so.
PICTURE_BYTES, CARD_BYTES, TABLE_ROWS = 8_000_000, 4_000_000, 9000


def render_page(
    outdir: Path,
    run: dict[str, Any],
    sections: list[Section],
    trained: Table,
    captions: Mapping[str, str],
) -> str:
    """`run` is what run.json holds, and `trained` the table of autoencoders."""
    studies = {
        study: own
        for study in overview.STUDY_TITLES
        if (own := [section for section in sections if section.study == study])
    }
    across = overview.across(outdir, sections)
    parts = [*across, *(part for section in sections for part in section.parts)]
    blocks = [block for part in parts for block in part.blocks]
    decks = [block for block in blocks if isinstance(block, CardDeck)]

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("repae.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_function"] = compact
    environment.filters["relative"] = lambda path: path.relative_to(outdir).as_posix()
    environment.globals |= {
        "captions": captions,
        "embedded": _embedded([block for block in blocks if isinstance(block, Picture)]),
        "most_rows": _fair_share([len(b.frame) for b in blocks if isinstance(b, Table)]),
        "decks": {deck: deck_data(deck, CARD_BYTES // len(decks)) for deck in decks},
        "rules": {name: value for name, value in vars(card_rules).items() if name.isupper()},
    }
    return environment.get_template("page.html").render(
        run=run,
        config=run["config"],
        studies=studies,
        sections=[section for own in studies.values() for section in own],
        across=across,
        overview=overview,
        trained=trained,
        inputs=input_table(run),
    )


def _embedded(pictures: list[Picture]) -> dict[Picture, str]:
    """The address of each picture that fits. As images, SVGs share no ids or styles."""
    addresses, room = {}, PICTURE_BYTES
    for picture in sorted(pictures, key=lambda picture: picture.rank):
        encoded = base64.b64encode(_shrunk(picture.file.read_bytes()))
        if len(encoded) <= room:
            addresses[picture] = f"data:image/svg+xml;base64,{encoded.decode()}"
            room -= len(encoded)
    return addresses


def _shrunk(svg: bytes) -> bytes:
    """Without indentation, and with paths drawn to a hundredth of a point."""
    svg = re.sub(rb"\s*\n\s*", b" ", svg)
    return re.sub(rb'<path d="[^"]*', lambda path: re.sub(rb"(\.\d\d)\d+", rb"\1", path[0]), svg)


def _fair_share(lengths: list[int]) -> int:
    """The largest limit on a table's rows that keeps all tables within TABLE_ROWS."""
    limits = range(MOST_ROWS, 0, -10)
    return next((n for n in limits if sum(min(n, rows) for rows in lengths) <= TABLE_ROWS), 10)
