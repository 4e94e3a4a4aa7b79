"""Telling a text table's separator, header and first row from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from repae.data.cells import BLANKS, NUMBER
from repae.errors import UserError

WHITESPACE = " "
_SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)  # of two that fit equally well, the first wins
_PLINK_HEADER = re.compile(r"#?(FID\s+)?IID\s")
_COMMENT = re.compile(r"#(#|\s|$)")
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|eid|fid|iid)|unnamed: \d+|__index_level_\d+__|\.\.\.1|index|row\.?names?|seqn"
    r"|(sample|subject|participant|patient|person|individual|record|genome|strain|isolate"
    r"|sequence|seq)([\W_]?(id|name|no|number))?|name|accession",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]  # "" for a column without one
    skip: int  # the lines above the first row
    has_header: bool


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def squeeze(text: str) -> str:
    """Leave one space between the cells of whitespace-separated lines, and none around them."""
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def split(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The rows that hold anything, each with the number of lines above it."""
    text = map(squeeze, lines) if separator == WHITESPACE else lines
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows, above = [], 0
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            rows.append((above, cells))
        above = reader.line_num
    return rows


def find_layout(lines: list[str], header: bool | None, source: str) -> Layout:
    separator = _separator(lines)
    numbered = split(lines, separator)
    rows = [cells for _, cells in numbered]
    if not (table := [row for row in rows if not _is_comment(row, separator)]):
        raise UserError(f"{source}: the table is empty")
    width = _usual_width(table)[0]
    top = _top_row(rows, width, separator)
    first, body = rows[top], [row for row in rows[top + 1 :] if len(row) == width]

    if header or (header is None and not _is_data(first, body)):
        if top + 1 == len(rows):
            raise UserError(f"{source}: the table has a header but no rows")
        return Layout(separator, _names(first, body, width, source), numbered[top + 1][0], True)

    skip = numbered[top][0]
    if top and header is None:
        above = rows[top - 1]
        names = [name for name in (above[0].lstrip("# "), *above[1:]) if name]
        if _is_comment(above, separator):
            if len(names) == width:  # as numpy.savetxt writes a header
                return Layout(separator, names, skip, True)
        elif len(names) > 1:
            raise UserError(
                f"{source}: line {numbered[top - 1][0] + 1} has {len(names)} names, but the rows "
                f"have {width} cells; give each column one name, quoted if it holds the separator"
            )
    return Layout(separator, [""] * width, skip, False)


def _is_comment(row: list[str], separator: str) -> bool:
    return bool(_COMMENT.match(row[0])) and (
        row[0] != "#" or separator == WHITESPACE or not row[1:]
    )


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    return max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(1, 0))


def _separator(lines: list[str]) -> str:
    lines = [line for line in lines if not _COMMENT.match(line)]

    def fit(separator: str) -> float:
        if not any(separator in line for line in lines):
            return 0
        try:
            width, rows = _usual_width([cells for _, cells in split(lines, separator)])
        except csv.Error:  # a wide line, read as one cell
            return 0
        if separator != WHITESPACE:
            # One more, lest the words of a title tip the balance towards spaces.
            return (rows + 1) * (width > 1)
        # PLINK lets tabs and spaces mix.
        return (rows + 1.5 * any(map(_PLINK_HEADER.match, lines))) * (width > 1)

    return max(_SEPARATORS, key=fit)


def _top_row(rows: list[list[str]], width: int, separator: str) -> int:
    """The first row that is no title. Spreadsheets pad titles to the table's width."""
    used = max(sum(map(bool, row)) for row in rows if len(row) == width)
    for at, row in enumerate(rows):
        filled = 1 + sum(map(bool, row[1:]))
        if _is_comment(row, separator) or len(row) < width - 1 or any(row[width:]):
            continue
        if len(row) == width and _mostly_values(row):
            return at
        doubtful = filled < used or separator == WHITESPACE
        if 2 * filled > used and not (doubtful and _opens_with_names(rows[at + 1 :], width)):
            return at
    return 0


def _opens_with_names(rows: list[list[str]], width: int) -> bool:
    """Whether a row of distinct words stands above rows of values."""
    if len(rows) < 2 or len(set(rows[0])) != width or any(map(_is_value, rows[0][1:])):
        return False
    return is_id_name(rows[0][0]) or all(map(_mostly_values, rows[1:]))


def _is_value(cell: str) -> bool:
    word = cell.lower().replace(",", ".")
    return word in BLANKS or word in ("yes", "no", "true", "false") or bool(re.match(NUMBER, word))


def _mostly_values(row: list[str]) -> bool:
    cells = [cell for cell in row[1:] or row if cell]
    return 2 * sum(map(_is_value, cells)) > len(cells)


def _is_data(first: list[str], body: list[list[str]]) -> bool:
    """Whether the top row is like those below. Taken for a header, it would end up in reports."""
    if is_id_name(first[0].lstrip("#")) and not re.search(r"\d$", first[0]):
        return False
    start = min(1, len(first) - 1)  # the first column may hold ids
    cells = first[start:]
    below = list(zip(*(row[start:] for row in body if row != first), strict=True))
    if len(set(first)) == len(first) > 2:
        # Numbers can be names: 0, 1, 2 from pandas, or codes above a few recurring answers.
        answers = set().union(*below)
        new = sum(cell not in answers for cell in cells)
        numbers = first if first[0] == "0" else cells
        if numbers == [str(number) for number in range(len(numbers))] and (new or not first[0]):
            return False
        if len(answers) < min(6, len(body)) and 2 * new > len(cells):
            return False
    recurring = {cell for cell, column in zip(cells, below, strict=False) if cell in column}
    alike = [_is_value(cell) or cell in recurring for cell in cells if cell]
    return 2 * sum(alike) >= len(alike)


def _names(header: list[str], body: list[list[str]], width: int, source: str) -> list[str]:
    names = [header[0].removeprefix("#"), *header[1:width]]
    if len(names) == width:
        return names
    if len(names) == width - 1:
        if not any(row[-1] for row in body):  # each row ends with a separator
            return [*names, ""]
        if len({row[0] for row in body}) == len(body) and not is_id_name(names[0]):
            return ["", *names]  # R leaves its row names without a header
    raise UserError(
        f"{source}: the header has {len(names)} names, but the rows have {width} cells; "
        "give each column a name, and quote cells that hold the separator"
    )
