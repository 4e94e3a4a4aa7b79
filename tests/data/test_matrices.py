import json

import pytest

from repae.config.tables import Matrix
from repae.data.matrices import read_matrix, read_matrix_like
from repae.data.rows import Rows
from repae.errors import UserError
from repae.files import read_tsv

GENES = "genome,core,pat,twin,index\n=g1,1,0,0,1\n007,1,1,1,NA\ng3,1,0,0,0\n"
VALUES = [[1, 0, 0, 1], [1, 1, 1, 255], [1, 0, 0, 0]]


def rules(**settings):
    return Matrix(name="m", table="m.csv", **settings).rules()


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "m.csv").write_text(text)
        return tmp_path / "m.csv"

    return write


def stored(path, **settings):
    return json.loads(json.dumps(read_matrix(path, rules(**settings)).rows.facts["coding"]))


def test_prepare_matrix_keeps_constant_rare_and_equal_columns(repae, table, tmp_path):
    outputs = [f"--{name}={tmp_path / name}" for name in ("rows", "names", "coding")]
    run = repae(
        "step", "prepare_matrix", "--table", table(GENES), "--rules", rules().to_json(), *outputs
    )
    assert run[0] == 0
    rows = Rows.load(tmp_path / "rows")
    assert rows.values.tolist() == VALUES
    assert (rows.kind, rows.columns) == ("binary", ["core", "pat", "twin", "index"])
    assert (rows.facts["sequences"], rows.facts["columns"]) == (3, 4)
    assert read_tsv(tmp_path / "names", ("id",))["id"].tolist() == ["=g1", "007", "g3"]
    assert read_tsv(tmp_path / "coding")["role"].tolist() == ["id", *["trait"] * 4]


@pytest.mark.parametrize(
    ("text", "settings", "ids"),
    [
        ("a,b\n0,1\n1,1\n1,0\n", {}, ["1", "2", "3"]),
        (",taxon,a,b\n0,x,0,1\n1,y,1,1\n2,z,1,0\n", {}, ["x", "y", "z"]),
        ("taxon,a,b,c\nx,0,1,u\ny,1,1,u\nz,1,0,v\n", {"traits": ["a", "b"]}, ["x", "y", "z"]),
        ("a,b,key\n0,1,x\n1,1,x\n1,0,z\n", {"id_column": "key"}, ["x", "x", "z"]),
        ("Gene\tx\ty\tz\na\t0\t1\t1\nb\t1\t1\t0\n", {"transpose": True}, ["x", "y", "z"]),
        ("a,b\n1,5\n2,3\n9,0\n", {"threshold": 2}, ["1", "2", "3"]),
    ],
)
def test_ids_and_values_and_reading_again(table, text, settings, ids):
    path = table(text)
    for matrix in (
        read_matrix(path, rules(**settings)),
        read_matrix_like(path, stored(path, **settings)),
    ):
        assert (matrix.ids, matrix.rows.columns) == (ids, ["a", "b"])
        assert matrix.rows.values.tolist() == [[0, 1], [1, 1], [1, 0]]


def test_a_threshold_holds_for_counts_that_happen_to_be_0_or_1(table):
    matrix = read_matrix(table("a,b\n0,3\n1,0\n1,0\n"), rules(threshold=2))
    assert matrix.rows.values.tolist() == [[0, 1], [0, 0], [0, 0]]


def test_a_new_table_is_matched_by_name_and_cut_where_the_first_was(table):
    coding = stored(table("id,a,b,c\np,1.5,0,1\nq,2.5,1,0\nr,3.5,1,0\n"), quantile=0.5)
    new = read_matrix_like(table("id,C,note,b,a\ns,,x,1,2.5\nt,,x,0,2.6\nu,,y,0,90\n"), coding)
    assert new.ids == ["s", "t", "u"]
    assert new.rows.values.tolist() == [[0, 1, 255], [1, 0, 255], [1, 0, 255]]
    with pytest.raises(UserError, match=r"lacks 1 of the model's columns \(b\)"):
        read_matrix_like(table("id,a,c\ns,1,1\n"), coding)


def test_one_new_row(table):
    coding = stored(table(GENES))
    new = read_matrix_like(table("genome,index,core,pat,twin\nnew,0,1,1,0\n"), coding)
    assert (new.ids, new.rows.values.tolist()) == (["new"], [[1, 1, 0, 0]])


def test_blanks_for_absence_are_refused(table):
    with pytest.raises(UserError, match="write 0 for absence"):
        read_matrix(table("id,a,b\nx,1,\ny,,1\nz,1,1\n"))


def test_ising_states(real_data):
    spins = 2.0 * read_matrix(real_data / "ising/magneto_L8_T1.8.csv.gz").rows.values - 1
    assert spins.shape == (25_000, 64)
    assert abs(spins.mean(axis=1)).mean() == pytest.approx(0.957, abs=5e-4)
