"""The one reader of users' tables: delimited text or Parquet, compressed or not.

Tables may describe people, so no message here quotes a cell, nor an error that might.
"""

import csv
import difflib
import io
import re
import unicodedata
import zipfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING

import pyarrow as pa
import pyarrow.csv
from xopen import xopen

from repae.data.cells import Cells, Piece, narrow
from repae.data.compressed import is_damage, open_nameless, require_file
from repae.data.table_layout import WHITESPACE, find_layout, split, squeeze
from repae.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

BLOCK = 2**24  # characters of text, or cells of Parquet, parsed at a time
_HEAD_LINES = 100
_PARQUET = b"PAR1"
_SPREADSHEET = "this is a spreadsheet; save the sheet as CSV UTF-8"


class Table(ABC):
    """A table whose header has been read. Columns without a name are V1, V2 and so on, as in R."""

    decimal_comma = False
    has_header = True

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self.source = source
        self.names = [_tidy(name) or f"V{at + 1}" for at, name in enumerate(names)]
        self.unnamed = {at for at, name in enumerate(names) if not _tidy(name)}
        self._places: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            self._places.setdefault(name.casefold(), []).append(at)

    def matches(self, name: str) -> list[int]:
        """The columns with this name; letter case matters only where it tells two apart."""
        name = _tidy(name)
        places = self._places.get(name.casefold(), [])
        return [at for at in places if self.names[at] == name] or places

    def find(self, name: str, setting: str) -> int:
        """The place of the column that the user named under `setting`."""
        places = self.matches(name)
        if not places:
            nearest = difflib.get_close_matches(name.casefold(), self._places, n=1)
            advice = "`repae inspect` lists the columns"
            if nearest:
                advice = f"did you mean '{self.names[self._places[nearest[0]][0]]}'?"
            raise UserError(f"{self.source}: no column '{name}', named under {setting}; {advice}")
        if len(places) > 1:
            raise self._repeated(name)
        return places[0]

    def read(self, places: Sequence[int]) -> Iterator[Cells]:
        """These columns, in this order, from one pass over the file."""
        for name, count in Counter(self.names[at] for at in places).items():
            if count > 1:
                raise self._repeated(name)
        pieces: dict[int, list[Piece]] = {at: [] for at in places}
        for batch in self._batches(places):
            for at, piece in zip(places, batch, strict=True):
                pieces[at].append(piece)
        for at in places:
            if not any(len(codes) for _, codes in pieces[at]):
                raise UserError(f"{self.source}: the table has a header but no rows")
            yield Cells.join(self.names[at], pieces.pop(at), self.decimal_comma)

    def _repeated(self, name: str) -> UserError:
        numbers = " and ".join(str(at + 1) for at in self.matches(name)[:2])
        return UserError(f"{self.source}: columns {numbers} have the same name; rename one")

    @abstractmethod
    def _batches(self, places: Sequence[int]) -> Iterator[list[Piece]]: ...


def open_table(path: Path, header: bool | None = None) -> Table:
    with _open(path) as stream:
        magic = stream.read(4)
    if magic == _PARQUET:
        return _ParquetTable(path)
    if magic == b"\xd0\xcf\x11\xe0":
        raise UserError(f"{path}: {_SPREADSHEET}")
    return _TextTable(path, header)


class FrameTable(Table):
    """A DataFrame in memory, without its index."""

    def __init__(self, frame: "pd.DataFrame") -> None:
        super().__init__("DataFrame", [str(name) for name in frame.columns])
        self.frame = frame

    def _batches(self, places: Sequence[int]) -> Iterator[list[Piece]]:
        def piece(at: int) -> Piece:
            codes, levels = self.frame.iloc[:, at].factorize(use_na_sentinel=False)
            text = levels.astype("string").fillna("")
            return pa.array(text.tolist(), pa.string()), narrow(codes, len(levels))

        yield [piece(at) for at in places]


class _TextTable(Table):
    def __init__(self, path: Path, header: bool | None) -> None:
        self.path = path
        with self._text() as text:
            head = list(islice(text, _HEAD_LINES))
            if any("\0" in line for line in head):
                raise UnicodeError
            self.layout = find_layout(head, header, str(path))
        super().__init__(str(path), self.layout.names)
        self.has_header = self.layout.has_header
        self.decimal_comma = self.layout.separator == ";"

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with _open(self.path) as stream:
            try:
                yield io.TextIOWrapper(stream, encoding="utf-8-sig")
            except UnicodeError:
                raise UserError(f"{self.path}: not UTF-8 text; save it as CSV UTF-8") from None
            except csv.Error:
                raise UserError(f"{self.path}: a quote is never closed, or no table") from None

    def _batches(self, places: Sequence[int]) -> Iterator[list[Piece]]:
        with self._text() as text:
            above = sum(1 for _ in islice(text, self.layout.skip))
            while block := _whole_rows(text):
                rows = self._without_padding(block)
                if rows.strip():
                    try:
                        columns = self._parse(rows, places)
                    except pa.ArrowInvalid:
                        raise self._ragged(block, above) from None
                    if '"' in rows and len(columns[0]) < rows.count("\n") - 1:
                        self._check_quotes(block, above)
                    yield [_piece(column.chunk(0)) for column in columns]
                above += block.count("\n")

    def _without_padding(self, block: str) -> str:
        separator = self.layout.separator
        if separator == WHITESPACE:
            block = squeeze(block)
        elif f'{separator} "' in block:
            block = block.replace(f'{separator} "', f'{separator}"')
        return re.sub(f'\n[ \t"{separator}]*(?=\n)', "", f"\n{block}\n")

    def _parse(self, rows: str, places: Sequence[int]) -> list[pa.ChunkedArray]:
        data = rows.encode()
        wanted = [str(at) for at in places]
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=[str(at) for at in range(len(self.names))],
                block_size=len(data) + 1,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=self.layout.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.dictionary(pa.int32(), pa.string())),
            ),
        ).columns

    def _check_quotes(self, block: str, above: int) -> None:
        """Arrow lets a stray quote take the rows after it for one cell."""
        reader = csv.reader(io.StringIO(block), delimiter=self.layout.separator, strict=True)
        whole = 0
        try:
            for _ in reader:
                whole = reader.line_num
        except csv.Error:
            line = above + whole + 1
            raise UserError(f"{self.path}: a quote in line {line} is never closed") from None

    def _ragged(self, block: str, above: int) -> UserError:
        self._check_quotes(block, above)
        lines, width = io.StringIO(block).readlines(), len(self.names)
        for start in range(0, len(lines), _HEAD_LINES):
            for at, cells in split(lines[start : start + _HEAD_LINES], self.layout.separator):
                if len(cells) != width:
                    return UserError(
                        f"{self.path}: line {above + start + at + 1} has {len(cells)} cells, not "
                        f"{width}; write NA for a missing cell, quote cells that hold the "
                        "separator, and remove any notes among the rows"
                    )
        return UserError(f"{self.path}: not a table after line {above}; export it again")


class _ParquetTable(Table):
    def __init__(self, path: Path) -> None:
        from pyarrow.parquet import ParquetFile

        self.path = path
        with _open(path) as stream:
            # Parquet is read from its end, which an outer compression does not allow.
            source = path if _magic(path) == _PARQUET else pa.BufferReader(stream.read())
            self.file = ParquetFile(source)
        super().__init__(str(path), self.file.schema_arrow.names)

    def _batches(self, places: Sequence[int]) -> Iterator[list[Piece]]:
        schema = self.file.schema_arrow
        fields = [schema.field(at) for at in places]
        for field in fields:
            if pa.types.is_nested(field.type):
                raise UserError(f"{self.path}: column '{field.name}' is nested; exclude it")
        names = [field.name for field in fields]
        with _damage_reported(self.path):
            for batch in self.file.iter_batches(max(BLOCK // len(names), 1024), columns=names):
                yield [_piece(_encoded(batch[name])) for name in names]


def _encoded(column: pa.Array) -> pa.DictionaryArray:
    if pa.types.is_dictionary(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.string())  # sheds categories that no row has
    return column.dictionary_encode(null_encoding="encode")


def _piece(column: pa.DictionaryArray) -> Piece:
    levels = column.dictionary
    if levels.type != pa.string() or levels.null_count:
        levels = levels.cast(pa.string()).fill_null("")
    return levels, narrow(column.indices.to_numpy(), len(levels))


def _whole_rows(text: IO[str]) -> str:
    """The next block of lines. It ends outside quotes, since a quoted cell may span lines."""
    parts = [text.read(BLOCK) + text.readline()]
    quotes = parts[0].count('"')
    while quotes % 2 and (line := text.readline()):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _magic(path: Path) -> bytes:
    with path.open("rb") as raw:
        return raw.read(4)


@contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (is_damage(error) or isinstance(error, zipfile.BadZipFile | pa.ArrowException)):
            raise
        raise UserError(f"{path}: damaged or cut short; copy or export it again") from None


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed."""
    require_file(path)
    magic = _magic(path)
    with _damage_reported(path):
        if magic != b"PK\x03\x04":
            with open_nameless(path) as raw, xopen(raw, "rb", threads=0) as stream:
                yield raw if magic == _PARQUET else stream
            return
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
            if {"[Content_Types].xml", "mimetype"}.intersection(names):
                raise UserError(f"{path}: {_SPREADSHEET}")
            if len(names) != 1:
                raise UserError(f"{path}: the archive holds {len(names)} files; unzip the table")
            try:
                member = archive.open(names[0])
            except RuntimeError:  # a password, or a method such as Windows' Deflate64
                raise UserError(f"{path}: cannot be unpacked here; unzip the table") from None
            with member:
                yield member
