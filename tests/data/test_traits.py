import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from pydantic import ValidationError

from repae.config.tables import Coding
from repae.data.coding_rules import CodingRules
from repae.data.traits import describe_table, frame_traits, read_traits
from repae.errors import UserError


def code(x, covariates=(), **settings):
    """Code column x beside two plain traits."""
    rows = np.arange(len(x))
    frame = pd.DataFrame({"x": x, "a": rows == 0, "b": rows == 1})
    return frame_traits(frame, Coding(min_count=1, **settings).rules(), covariates)


@pytest.mark.parametrize(
    ("x", "settings", "expected"),
    [
        ([1, 2, 9, None, 2], {"positive": 1, "missing": [7, 8, 9]}, [1, 0, 255, 255, 0]),
        (["2", "1.0", "3", "4"], {"positive": [1, 2]}, [1, 1, 0, 0]),
        ([-1, 1, 1, -1], {"positive": 1}, [0, 1, 1, 0]),
        (["F", "m", "f", "M"], {"columns": {"X": {"positive": "F"}}}, [1, 0, 1, 0]),
        (["no", "Yes", "TRUE", "n"], {"positive": 2}, [0, 1, 1, 0]),
        (["no", "yes", "yes", "no"], {"columns": {"x": {"positive": False}}}, [1, 0, 0, 1]),
        ([29.9, 30, 9999, 45], {"threshold": 30, "missing": 9999}, [0, 1, 255, 1]),
        ([-3.5, -1, 2, 0.5], {"threshold": 0}, [0, 0, 1, 1]),
        ([0, 0, 0, 4, 6, -9, -9], {"quantile": 0.5, "missing": -9}, [0, 0, 0, 1, 1, 255, 255]),
        (
            [9, 12, -1, 3],
            {"missing": 9, "columns": {"x": {"threshold": 9, "missing": -1}}},
            [1, 1, 255, 0],
        ),
    ],
)
def test_hand_worked_codings(x, settings, expected):
    assert code(x, **settings).values[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("x", "settings", "shown"),
    [
        ([1, 2, 2, 1], {}, "columns: {x: {positive: LEVEL}}"),
        ([0, 1, 2, 1], {}, "columns: {x: {positive: LEVEL}}"),
        (np.linspace(0, 5, 40), {}, "columns: {x: {threshold: VALUE}}"),
        ([2, 3, 3, 2], {"positive": 1}, "never the positive level 1"),
        (["1", "<0.5", "7", "1"], {"threshold": 3}, "must hold numbers"),
    ],
)
def test_an_unclear_column_is_named_with_its_setting(x, settings, shown):
    with pytest.raises(UserError, match=f"column 'x' .*{re.escape(shown)}"):
        code(x, **settings)


@pytest.mark.parametrize(
    ("x", "settings"),
    [
        ([0, 1, 1, 0, -3], {}),
        (["no", "yes", "yes", "no", "Don't know"], {}),
        ([2, 1, 1, 2, 9], {"positive": 1}),
        ([2, 1, 1, 2, 7], {"positive": 1, "missing": 9}),
        ([20, 35, 35, 21, 9999], {"threshold": 30}),
        ([20, 35, 35, 21, -9], {"threshold": 30}),
    ],
)
def test_a_code_for_no_answer_is_never_0_and_the_advice_works(x, settings):
    with pytest.raises(UserError) as raised:
        code(x, **settings)
    advice = yaml.safe_load(re.search("`(.*?)`", str(raised.value))[1])
    assert code(x, **settings, **advice).values[:, 0].tolist() == [0, 1, 1, 0, 255]


def test_plink_case_and_control(tmp_path):
    path = tmp_path / "pheno.txt"
    path.write_text("FID IID p q\nf 1 1 2\nf 2 2 -9\ng 3 0 1\ng 4 2 2\n")
    with pytest.raises(UserError, match=re.escape("{p: {positive: 2, missing: [0]}}")):
        read_traits(path)
    with pytest.raises(UserError, match="holds 0, which may stand for no answer"):
        read_traits(path, Coding(positive=2).rules())
    traits = read_traits(path, Coding(positive=2, missing=0, min_count=1).rules())
    assert traits.values.tolist() == [[0, 1], [1, 255], [255, 0], [1, 1]]


def test_columns_left_out_are_named(caplog):
    a, b = np.random.default_rng(0).integers(0, 2, (2, 200))
    rows = np.arange(200)
    frame = pd.DataFrame(
        {"barcode": rows * 7 + 500, "a": a, "patient": b, "copy": a, "not_a": 1 - a}
        | {"same": 1, "rare": rows < 9, "void": np.nan, "who": [f"p{row}" for row in rows]}
    )
    traits = frame_traits(frame, Coding(quantile=0.5).rules())
    coding = traits.coding.set_index("column")
    assert traits.names == ["a", "patient"]
    assert coding.index[coding.role == "id"].tolist() == ["barcode", "who"]
    reasons = coding.reason[coding.role == "left out"].str.split(":").str[0].tolist()
    assert reasons == ["duplicate of a", "opposite of a", "constant", "too rare", "empty"]
    assert coding.loc["a", ["ones", "zeros", "missing"]].tolist() == [a.sum(), 200 - a.sum(), 0]
    assert "copy (duplicate of a)" in caplog.text


def test_only_a_row_without_any_trait_is_lost():
    frame = pd.DataFrame({"a": [1, None, None, 0], "b": [0, 1, None, 0], "age": [5, 6, 7.5, 8]})
    traits = frame_traits(frame, Coding(min_count=1).rules(), ["age"])
    assert traits.values.tolist() == [[1, 0], [255, 1], [0, 0]]
    assert traits.covariates["age"].tolist() == [5, 6, 8]


def test_covariates():
    ages = code([40, -9, 62.5, None], ["x"], missing=-9).covariates["x"]
    np.testing.assert_array_equal(ages, [40, np.nan, 62.5, np.nan])
    centres = code(["Leeds", " leeds", "York", "NA"], ["x"]).covariates["x"]
    assert centres.cat.codes.tolist() == [0, 0, 1, -1]
    coded = code(["11", "11.0", "2", "2"], ["x"], columns={"x": {"categorical": True}})
    assert coded.covariates["x"].tolist() == ["11", "11", "2", "2"]
    with pytest.raises(UserError, match="amid its values"):
        code([5, 7, 9, 40], ["x"], missing=[7, 8, 9])
    with pytest.raises(UserError, match="must hold numbers"):
        code(["40", "85+", "50", "50"], ["x"])
    with pytest.raises(UserError, match=r"101 groups.* at most 100"):
        code([f"centre {row % 101}" for row in range(1010)], ["x"])


def test_doubtful_input_is_warned_of(caplog):
    frame = pd.DataFrame({"eid": [5, 5, 6, 8], "job": [1, 7, 10, 2], "b": [1, 1, 2, 2]})
    frame_traits(frame, Coding(positive=1, missing=7, min_count=1).rules())
    assert "'job' has missing codes amid" in caplog.text
    assert "1 ids in column 'eid' repeat" in caplog.text


@pytest.mark.parametrize(
    ("settings", "covariates"),
    [
        ({}, []),
        ({"positive": 1}, []),
        ({"threshold": 1}, []),
        ({"traits": ["a", "eid"]}, []),
        ({"traits": ["a", "b"]}, ["who"]),
        ({"traits": ["a", "b"]}, ["stray"]),
        ({"traits": ["a", "b"]}, []),
    ],
)
def test_no_id_or_single_cell_is_ever_shown(tmp_path, caplog, settings, covariates):
    rows = np.arange(60)
    frame = pd.DataFrame({"eid": 7654000 + rows, "who": [f"secret{row}" for row in rows]})
    frame = frame.assign(a=rows % 2, b=rows // 30, stray=["secret", 7654001, *rows[2:] % 2])
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    try:
        said = read_traits(path, Coding(**settings).rules(), covariates).coding.to_csv()
    except UserError as error:
        said = str(error)
    said += caplog.text + json.dumps(describe_table(path))
    assert not re.search("secret|76540", said.replace(str(path), ""))


def test_describing_does_not_stop_at_an_unclear_column(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "id,a,b\n" + "".join(f"p{n},{n % 2},{n % 2 + 1}\n" for n in range(30))
    )
    described = describe_table(path)
    assert (described["rows"], described["columns"], described["ambiguous"]) == (30, 3, 1)
    assert [column["role"] for column in described["coding"]] == ["id", "trait", "ambiguous"]


def test_settings():
    assert Coding().rules() == CodingRules()
    for wrong in ({"positive": 1, "threshold": 2}, {"positive": 1, "missing": 1}, {"quantile": 50}):
        with pytest.raises(ValidationError):
            Coding(**wrong)


def test_nhis_agrees_with_pandas(real_data):
    path = real_data / "traits/nhis2017_sample_adult.csv.gz"
    names = (real_data / "traits/nhis2017_67_traits.txt").read_text().split()
    rules = Coding(traits=names, positive=1, missing=[7, 8, 9]).rules()
    traits = read_traits(path, rules, ["AGE_P"])
    raw = pd.read_csv(path, usecols=[*names, "AGE_P"])
    np.testing.assert_array_equal(
        traits.values, np.select([raw[names] == 1, raw[names] == 2], [1, 0], 255)
    )
    np.testing.assert_array_equal(traits.covariates["AGE_P"], raw["AGE_P"])
    assert (traits.values != 255).all(axis=1).sum() == 23_894


def test_brfss(real_data):
    rules = Coding(positive=1, missing=[7, 9]).rules()
    traits = read_traits(real_data / "traits/brfss_2023.zip", rules)
    assert traits.values.shape == (433_323, 18)
    assert traits.coding.set_index("column").reason["YEAR"] == "empty"
