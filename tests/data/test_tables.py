"""However a table was saved, it gives the clean file's cells or a message naming the cause."""

import bz2
import csv
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from repae.config.tables import Coding
from repae.data import tables
from repae.data.tables import open_table
from repae.data.traits import read_traits
from repae.errors import UserError

CLEAN = "asthma,diabète,bmi\n1,0,31.5\n0,,22.25\n0,1,30\n1,1,29.9\n0,0,\n"
EXPECTED = [[1, 0, 1], [0, 255, 0], [0, 1, 1], [1, 1, 0], [0, 0, 255]]
RULES = Coding(columns={"bmi": {"threshold": 30}}, min_count=1).rules()
WITH_NA = CLEAN.replace(",,", ",NA,").replace(",\n", ",NA\n")
HEADER, *ROWS = WITH_NA.splitlines()


def lines(header, row):
    return "\n".join([header, *(row(at + 1, text) for at, text in enumerate(ROWS))]) + "\n"


SAVED = {
    "clean": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "excel in europe": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs with decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "padded title": "Our survey,,\nSaved:,2024-01-05,\n,,\n" + CLEAN + ",,\n,,\n",
    "bare title": "Our big survey\n\n" + CLEAN,
    "title with a comma": "Survey, 2017\n" + CLEAN,
    "comments": "## made by hand\n# a, b, c\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": lines(HEADER, lambda _, row: row + ","),
    "decomposed accent": CLEAN.replace("è", "e\u0300"),
    "pandas": ",asthma,diabète,bmi\n0,True,0.0,31.5\n1,False,,22.25\n2,False,1.0,30.0\n"
    "3,True,1.0,29.9\n4,False,0.0,\n",
    "r write.csv": lines('"","asthma","diabète","bmi"', lambda at, row: f'"{at}",{row}'),
    "r write.table": lines('"asthma","diabète","bmi"', lambda at, row: f'"{at}",{row}').replace(
        ",", " "
    ),
    "plink": lines(
        "#FID IID\tasthma  diabète bmi", lambda at, row: f" 0  s{at}\t{row.replace(',', '   ')} "
    ).replace("NA", "-9"),
    "numpy": "# " + WITH_NA.replace("NA", "nan").replace(",", " "),
    "words": "asthma,diabète,bmi\nYes,N,31.5\nno,.,22.25\nNO,y,30\nyes,Y,29.9\nNo,n,#N/A\n",
}


def check(path):
    traits = read_traits(path, RULES)
    assert traits.names == ["asthma", "diabète", "bmi"]
    assert traits.values.tolist() == EXPECTED


def write(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("block", [7, tables.BLOCK])
@pytest.mark.parametrize("style", SAVED)
def test_saved_forms_read_like_the_clean_file(tmp_path, monkeypatch, style, block):
    monkeypatch.setattr(tables, "BLOCK", block)
    check(write(tmp_path, SAVED[style]))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_told_from_the_content(tmp_path, compress):
    check(write(tmp_path, compress(CLEAN.encode())))


def test_a_download_that_the_browser_unpacked(tmp_path):
    check(write(tmp_path, CLEAN, "table.csv.gz"))


@pytest.mark.parametrize(("place", "value"), [(8, 1), (10, 9)], ids=["password", "deflate64"])
def test_a_zip_that_python_cannot_unpack(tmp_path, place, value):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    content = bytearray(path.read_bytes())
    content[content.index(b"PK\1\2") + place] = value
    with pytest.raises(UserError, match="unzip the table"):
        open_table(write(tmp_path, bytes(content), "t.zip"))


def test_zip_from_macos(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
        archive.writestr("__MACOSX/._t.csv", "x")
    check(tmp_path / "t.zip")


def test_parquet_of_any_column_type(tmp_path):
    frame = pd.read_csv(write(tmp_path, CLEAN)).set_axis([5, 9, 2, 40, 7])
    frame["asthma"] = frame["asthma"].astype(bool)
    frame["diabète"] = pd.Categorical(frame["diabète"].map({0: "no", 1: "yes"}), ["no", "yes", "x"])
    frame["bmi"] = frame["bmi"].astype("float32")
    frame["nothing"] = None
    frame.to_parquet(path := tmp_path / "t.parquet.gz", compression="gzip", row_group_size=2)
    check(path)
    check(write(tmp_path, gzip.compress(path.read_bytes()), "outer.parquet.gz"))


@pytest.mark.parametrize("seed", range(8))
def test_cells_match_what_the_csv_module_wrote(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(tables, "BLOCK", 50)
    random = np.random.default_rng(seed)
    cells = random.choice(["", "a b", "x,y", "p;q", 'a"b', "two\nlines", "é", "1"], (150, 3))
    rows = [[f"r{at}", *row] for at, row in enumerate(cells.tolist())]
    with (path := tmp_path / "t").open("w", newline="", encoding="utf-8") as text:
        csv.writer(text, delimiter=",;\t|"[seed % 4]).writerows([["id", "a", "b", "c"], *rows])
    read = [cells.levels.take(cells.codes).to_pylist() for cells in open_table(path).read([3, 0])]
    assert read == [[row[3] for row in rows], [row[0] for row in rows]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,1\n1,0,1\n0,0,0\n", ["V1", "V2", "V3"]),
        ("P77,male,1\nP78,male,0\n", ["V1", "V2", "V3"]),
        ("P77,1,2,-9\n" + "P78,1,2,1\n" * 9, ["V1", "V2", "V3", "V4"]),
        ("0,1,2\n1,0,1\n0,0,0\n", ["0", "1", "2"]),
        (",0,1\n0,0,1\n1,1,0\n", ["V1", "0", "1"]),
        ("eid,31,34\n7,0,1\n8,1,0\n", ["eid", "31", "34"]),
        ("20002,31,34\n1,0,1\n0,1,0\n0,1,1\n", ["20002", "31", "34"]),
        ("x,y\n0,1\n", ["x", "y"]),
    ],
)
def test_a_first_row_of_data_is_not_a_header(tmp_path, text, names):
    assert open_table(write(tmp_path, text)).names == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (HEADER, "no rows"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (b"PAR1 and then nothing", "cut short"),
        (b"\xd0\xcf\x11\xe0", "spreadsheet"),
        (CLEAN + "\nSECRET,1\n", "line 8 has 2 cells, not 3"),
        (CLEAN + "1,0,22,5\n", "line 7 has 4 cells, not 3"),
        (CLEAN.replace("bmi", "bmi,extra"), "4 names"),
        (CLEAN.replace("diabète", "asthma"), "columns 1 and 2 have the same name"),
        (CLEAN.replace("bmi", "bmi2"), "did you mean 'bmi2'"),
        (CLEAN.replace(",", "\t").replace("31.5", "1,234"), "thousands"),
    ],
)
def test_errors_name_the_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause) as raised:
        read_traits(write(tmp_path, content), RULES)
    assert "table.csv" in str(raised.value)
    assert "SECRET" not in str(raised.value)


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(tmp_path):
    path = write(tmp_path, "a,b,note\n" + "0,1,x\n" * 150 + '1,0,"open\n' + "1,0,x\n" * 150)
    with pytest.raises(UserError, match="quote in line 152"):
        list(open_table(path).read([0, 1]))


def test_excel_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    with pytest.raises(UserError, match="save the sheet as CSV"):
        open_table(tmp_path / "t.xlsx")
