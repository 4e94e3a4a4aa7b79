"""The cards' facts, against slow recounts from the input files."""

from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from repae.autoencoder.model import load_models
from repae.data.labels import NO, UNKNOWN, YES, Label, Labels
from repae.data.rows import ALPHABET, MISSING, Rows
from repae.data.split import Split
from repae.evaluation import card_rules, code_map
from repae.evaluation.cards import make_cards
from repae.evaluation.members import contrasts, threshold
from repae.report.results import read_result
from tests.report.study import HOSTILE

NO_LABELS = pd.DataFrame()


@pytest.fixture(scope="module")
def named(study):
    return study.results / "families/named"


@pytest.fixture(scope="module")
def rows(study, named):
    """Each sequence's id, split, text and kind, and a column for each unit."""
    codes = load_models(named / "tuned/r-ae.safetensors")[0].encode(
        Rows.load(named / "data/rows.safetensors").values
    )
    table = read_result(named / "sequences.tsv").assign(
        text=(study.folder / "named.fasta").read_text().splitlines()[1::2],
        kind=pd.read_csv(study.folder / "kinds.csv").iloc[:, 1],
    )
    return table.join(pd.DataFrame(codes))


def cards(folder, name):
    return read_result(folder / f"tuned/cards/{name}.tsv")


def test_logos_and_top_sequences_are_those_of_the_distinct_training_members(named, rows):
    train = rows[rows.split == "train"].drop_duplicates("text")
    letters, top = cards(named, "letters"), cards(named, "top_rows")
    units = cards(named, "units")
    assert len(units) > 10
    for unit in units.head(5).itertuples():
        inside = train[unit.unit] >= unit.threshold * (1 - 1e-5)
        assert inside.sum() == unit.members
        expected = {}
        for place in range(24):
            for symbol in ALPHABET:
                has = train.text.str[place] == symbol
                expected[str(place + 1), symbol.replace("-", "gap")] = (
                    has[inside].mean() - has[~inside].mean()
                )
        drawn = letters[letters.unit == unit.unit].set_index(["column", "symbol"]).difference
        assert drawn.to_dict() == pytest.approx({key: expected[key] for key in drawn.index}, 1e-4)
        assert {key for key, value in expected.items() if abs(value) > 0.1001} <= set(drawn.index)
        listed = rows.set_index("id").loc[top.id[top.unit == unit.unit]]
        assert listed[unit.unit].tolist() == pytest.approx(train[unit.unit].nlargest(5), 1e-4)
        assert set(listed.split) == {"train"}
    assert (letters.reference_position == letters.column.astype(int) + 10).all()
    assert letters.reference_residue.tolist() == [rows.text[0][int(c) - 1] for c in letters.column]


def test_cards_and_the_heat_map_quote_correlations_on_test_rows(named, rows):
    test = rows[rows.split == "test"]

    def held_out(name, unit):
        return pytest.approx(np.corrcoef(test.kind == name, test[unit])[0, 1], abs=1e-4)

    tracked = cards(named, "labels").query("source != 'taxonomy'")
    assert set(tracked.best_unit) == {True, False}
    for label in tracked.itertuples():
        assert label.test_correlation == held_out(label.name, label.unit)
        assert label.test_rows == (test.kind == label.name).sum()
    heat_map = read_result(named / "tuned/figures/heat_map.tsv")
    for name, cells in heat_map.query("source != 'taxonomy'").set_index("name").iterrows():
        for column, value in cells.filter(like="unit_").items():
            assert value == held_out(name, int(column.removeprefix("unit_")))
    # A simulated taxon's name is its path, and in a tree's order a clade's rows stand together.
    paths = heat_map.query("source == 'taxonomy'").name.str.split().str[1].tolist()
    for at, path in enumerate(paths):
        clade = [other for other in paths if other.startswith(path)]
        assert clade[0] == path
        assert paths[at : at + len(clade)] == clade


def test_recurrence_is_that_of_the_same_unit(named):
    scored = read_result(named / "tuned/units.tsv").query("model == 'r-ae'").set_index("unit")
    units = cards(named, "units")
    assert units.recurrence.tolist() == scored.recurrence[units.unit].tolist()


def test_a_matrix_card_leads_with_the_planted_columns(study):
    folder = study.results / "matrices/genes"
    letters, units = cards(folder, "letters"), cards(folder, "units").head(6)
    assert set(units.label) == set(HOSTILE)
    for unit in units.itertuples():
        leading = letters.column[letters.unit == unit.unit].head(3)
        assert set(leading) == {unit.label + ending for ending in ("", "b", "c")}


def test_the_map_keeps_each_host_together(study):
    points = read_result(study.results / "matrices/genes/tuned/figures/map.tsv")
    places = (points.x + 1j * points.y).to_numpy()
    nearest = np.abs(places - places[:, None]).argsort(1)[:, 1]
    hosts = points.id.str.replace(r"r\d+$", "", regex=True).to_numpy()
    assert (hosts == hosts[nearest]).mean() > 0.9
    assert points.group.tolist() == hosts.tolist()
    drawn = ElementTree.parse(study.results / "matrices/genes/tuned/figures/map.svg")
    strokes = [path for path in drawn.iterfind(".//{*}path") if "round" in path.get("style", "")]
    assert sorted(path.get("d").count("M") for path in strokes) == sorted(Counter(hosts).values())


def test_threshold_is_the_cut_that_leaves_the_least_variance():
    random = np.random.default_rng(0)
    for _ in range(20):
        values = np.maximum(random.normal(size=40), 0).round(1)

        def left(cut, values=values):
            return sum(
                len(part) * part.var() for part in (values[values < cut], values[values >= cut])
            )

        assert left(threshold(values)) == pytest.approx(min(map(left, np.unique(values)[1:])))
    assert threshold(np.ones(5)) == np.inf


def test_a_missing_cell_counts_for_nothing():
    values = np.array([[1], [MISSING], [0], [0], [1], [MISSING]], np.uint8)
    found = contrasts(np.array([[True, True, False, False, False, False]]), values, "binary")
    assert found[["in_members", "in_others"]].to_numpy().tolist() == [[1, pytest.approx(1 / 3)]]


def planted(count):
    values = np.random.default_rng(0).integers(2, size=(count, 30), dtype=np.uint8)
    part = np.where(np.arange(count) % 10, 0, 2).astype(np.uint8)
    labels = Labels([], np.zeros(count, np.int32), np.zeros((1, 0), np.int8), "none")
    return Rows(values, "binary", list(map(str, range(30))), "x"), Split(part, part), labels


def test_silent_tiny_and_vague_units_get_no_card_and_copies_are_marked():
    def encode(values):
        tiny, vague = values[:, :8].all(1), values[:, 10:].sum(1) % 2
        units = [0 * tiny, tiny, vague, values[:, 0] | values[:, 1], values[:, 2], 7 * values[:, 2]]
        return np.stack(units, 1).astype(np.float32)

    units = make_cards(encode, *planted(1000), NO_LABELS, 0).units
    assert units.unit.tolist() == [3, 4, 5]
    assert units.same_as.fillna(-1).tolist() == [-1, -1, 4]


def test_work_is_bounded_however_many_rows_there_are(monkeypatch):
    monkeypatch.setattr(card_rules, "SAMPLE_ROWS", 500)
    monkeypatch.setattr(code_map, "MOST_POINTS", 100)
    encoded = []

    def encode(values):
        encoded.append(len(values))
        return values[:, :3].astype(np.float32)

    assert len(make_cards(encode, *planted(50_000), NO_LABELS, 0).map) == 100
    assert encoded == [500]


def test_map_colours_name_what_is_left_of_a_divided_taxon():
    taxa = [("Bacteria", 1), ("Bacillota", 2), ("Archaea", 1)]
    states = [[YES, YES, NO], [YES, NO, NO], [NO, NO, YES], [NO, NO, NO], [UNKNOWN] * 3]
    labels = Labels(
        [Label("taxonomy", name, name, depth, "") for name, depth in taxa],
        np.arange(5),
        np.array(states, np.int8),
    )
    groups = code_map.colour_groups(labels, "taxonomy", np.arange(5))
    assert list(groups) == ["Bacillota", "other Bacteria", "Archaea", "Other", "Unlabelled"]


def test_a_map_of_one_distinct_row():
    assert code_map.layout(np.ones((1, 4), np.float32), 0).tolist() == [[0, 0]]
