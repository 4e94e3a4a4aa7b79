import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from repae.config.cohorts import Cohort, Ising, Rbm
from repae.config.schema import parse_config
from repae.errors import UserError
from repae.files import read_json, read_tsv
from repae.rbm.couplings import couplings
from repae.rbm.fitting import member_places
from repae.rbm.recipes import Paper, Tuned, recipe_from_json
from repae.rbm.results import read_fit

STAGES = [{"updates": 600, "rate": 0.5, "gibbs_steps": 1}]
SETTINGS = {
    "tuned": {"generated": 2000},
    "paper": {
        "machines": 2,
        "batch": 50,
        "stages": STAGES,
        "annealing_steps": 30,
        "generated": 500,
    },
}


@pytest.fixture
def step(repae):
    def run(name, *arguments, status=0, **options):
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        code, _, errors = repae("step", name, *flags, *arguments)
        assert code == status, errors
        return errors

    return run


def train(step, rows, recipe, folder):
    machines, settings = folder / "rbm.safetensors", json.dumps(SETTINGS[recipe])
    where = {"device": "cpu", "threads": 1, "checkpoint_seconds": 0}
    step(
        "train_rbm", rows=rows, recipe=recipe, settings=settings, seed=0, machines=machines, **where
    )
    return machines


def prepare(step, folder, **entry):
    cohort, rows = Cohort(name="c", **entry), folder / "rows.safetensors"
    read = {"rules": cohort.rules().to_json(), "covariates": json.dumps(cohort.covariates)}
    step("prepare_cohort", table=cohort.table, rows=rows, coding=folder / "coding.tsv", **read)
    return rows


def test_simulated_cohort_from_table_to_scores(step, tmp_path):
    table, truth = tmp_path / "cohort.csv", tmp_path / "truth"
    settings = {"traits": 9, "rows": 30_000, "pairs": 5, "triples": 1, "missing": 0.01}
    step("simulate_cohort", settings=json.dumps(settings), seed=0, table=table, truth=truth)
    assert pd.read_csv(table).isna().mean(axis=None) == pytest.approx(0.01, rel=0.1)
    rows = prepare(step, tmp_path, table=table)
    machines = [train(step, rows, recipe, tmp_path / recipe) for recipe in SETTINGS]
    step("score_cohort", *machines, rows=rows, truth=truth, recovery=tmp_path / "recovery.tsv")
    scores = read_tsv(tmp_path / "recovery.tsv").set_index(["recipe", "order"])
    assert scores.sets.tolist() == [36, 84, 36, 84]
    assert scores.planted_discovered["tuned", 2] >= 4
    assert scores.error["tuned", 2] < scores.error["paper", 2]
    assert scores.intervals["paper"].sum() == 0

    fit, names = read_fit(tmp_path / "paper")
    assert list(fit.tables) == [2, 3, 4]
    for found in fit.tables.values():
        true = couplings(fit.machines, member_places(found, names)).mean(axis=0)
        np.testing.assert_allclose(found.coupling, true, rtol=1e-4, atol=1e-9)
    generated = read_fit(tmp_path / "tuned")[0].generated
    np.testing.assert_allclose(generated.mean(), pd.read_csv(table).mean(), atol=0.04)
    assert "not a cause" in read_json(tmp_path / "tuned/training.json")["caution"]
    assert not list(tmp_path.rglob("checkpoint*"))


@pytest.mark.parametrize(("recipe", "own_figure"), [("tuned", "network"), ("paper", "machines")])
def test_names_stay_text_and_ids_stay_out(step, tmp_path, caplog, recipe, own_figure):
    random, names = np.random.default_rng(0), ["<script>", "$x_1$", "=1+1", "a;b"]
    values = random.integers(2, size=(600, 1)) ^ (random.random((600, 4)) < 0.2)
    frame = pd.DataFrame(values, columns=names).assign(age=random.integers(20, 80, 600))
    frame.insert(0, "id", [f"person{number}" for number in range(600)])
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    out = tmp_path / "out"
    rows = prepare(step, out, table=tmp_path / "cohort.csv", covariates="age")
    machines = train(step, rows, recipe, out)
    step("plot_cohort", rows=rows, machines=machines, seed=0, split_by="=1+1")
    for name in ("matrix", own_figure):
        texts = " ".join(ElementTree.parse(out / f"figures/{name}.svg").getroot().itertext())
        assert all(trait in texts for trait in names)
    matrix = read_tsv(out / "figures/matrix.tsv", ("a", "b"))
    true = [frame[a].corr(frame[b]) for a, b in zip(matrix.a, matrix.b, strict=True)]
    assert matrix.correlation.tolist() == pytest.approx(true, abs=1e-5)
    assert "\t=1+1" not in (out / "pairs.tsv").read_text()
    assert not any(b"person" in path.read_bytes() for path in out.rglob("*.*"))
    assert "person" not in caplog.text
    assert rows.stat().st_mode & 0o077 == 0
    wrong = step("plot_cohort", rows=rows, machines=machines, seed=0, split_by="a,b", status=2)
    assert "did you mean 'a;b'" in wrong


def test_three_body_lattice_from_states_to_scores(step, tmp_path):
    study = Ising(name="l", size=4, temperatures=3, samples=[500, 16_000], three_body=0.4)
    for temperature, samples, case in study.cases():
        rows = tmp_path / f"data/{case}.safetensors"
        lattice = {"size": 4, "temperature": temperature, "three_body": 0.4}
        step("simulate_ising", samples=samples, seed=0, rows=rows, **lattice)
        train(step, rows, "tuned", tmp_path / "tuned" / case)
    recovery = tmp_path / "recovery.tsv"
    step("score_ising", "tuned", settings=study.model_dump_json(), threads=1, recovery=recovery)
    scores = read_tsv(recovery).set_index(["samples", "recipe"]).sort_index()
    tuned = scores.loc[16_000, "tuned"]
    assert abs(tuned.bias) < 0.02 and tuned.bond_error < 0.07 and tuned.triple_error < 0.15
    assert tuned.all_pairs_error < scores.all_pairs_error[16_000, "pseudolikelihood"] * 0.7
    assert tuned.bond_error < scores.bond_error[500, "tuned"] / 3
    assert len(read_tsv(tmp_path / "figures/sample_sizes.tsv")) == 2 * 3 * 120


def test_nhis_agrees_with_logistic_regression(step, tmp_path, real_data):
    traits = (real_data / "traits/nhis2017_67_traits.txt").read_text().split()
    table = real_data / "traits/nhis2017_sample_adult.csv.gz"
    rows = prepare(step, tmp_path, table=table, traits=traits, positive=1, missing=[7, 8, 9])
    train(step, rows, "tuned", tmp_path)
    pairs = read_tsv(tmp_path / "pairs.tsv").set_index(["a", "b"])
    for members, known in {
        ("LIVYR", "LIVEV"): 4.73,
        ("EPHEV", "COPDEV"): 3.20,
        ("CHDEV", "MIEV"): 2.92,
        ("AHAYFYR", "SINYR"): 1.74,
        ("LUPPRT", "AWEBUSE"): -0.92,
    }.items():
        pair = pairs.loc[members]
        assert pair.without_triples == pytest.approx(known, rel=0.05)
        assert known - 1 < pair.low < known < pair.high < known + 1


def test_brfss_agrees_with_logistic_regression_given_age(step, tmp_path, real_data):
    table, others = real_data / "traits/brfss_2023.zip", ["STROKE", "DIABETES", "ARTHRITIS", "SEX"]
    ages = {"AGE_CATEGORIES": {"missing": 14, "categorical": True}}
    coding = {"positive": 1, "missing": [7, 9], "columns": ages, "covariates": list(ages)}
    rows = prepare(step, tmp_path, table=table, traits=["HEART_ATTACK", *others], **coding)
    train(step, rows, "tuned", tmp_path)
    pairs = read_tsv(tmp_path / "pairs.tsv").set_index(["a", "b"]).loc["HEART_ATTACK"]

    raw = pd.read_csv(table, usecols=["HEART_ATTACK", *others, *ages])
    cells = raw.value_counts().reset_index()
    cells = cells[(cells[others] < 7).all(axis=1) & (cells.AGE_CATEGORIES < 14)]
    design = np.hstack([cells[others] == 1, pd.get_dummies(cells.AGE_CATEGORIES)])
    oracle = LogisticRegression(C=100, solver="newton-cholesky")
    oracle.fit(design, cells.HEART_ATTACK == 1, cells["count"])
    assert pairs.without_triples[others].tolist() == pytest.approx(oracle.coef_[0, :4], abs=0.03)
    assert (pairs.low > 0).all()


def test_config_defaults_are_the_recipes():
    assert recipe_from_json("paper", Rbm().paper.model_dump_json()) == Paper()
    assert recipe_from_json("tuned", Rbm().tuned.model_dump_json()) == Tuned()
    assert Rbm(recipes=["paper", "paper"]).recipes_of(Ising(name="l")) == ["paper"]
    assert Rbm().recipes_of(Ising(name="l", recipes="paper")) == ["paper"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"cohorts": [{"name": "c"}]}, "give either `table`"),
        ({"cohorts": [{"name": "c", "table": "t.csv", "covariate": "age"}]}, "'covariates'"),
        ({"cohorts": [{"name": "c", "simulate": {"traits": 5}}]}, "only 10 pairs"),
        ({"ising": [{"name": "l", "temperatures": [2, 0]}]}, r"temperatures\[1\]"),
        ({"ising": [{"name": "l", "size": 21}]}, "less than or equal to 20"),
        ({"rbm": {"recipes": ["best"]}}, "'tuned' or 'paper'"),
    ],
)
def test_config_mistakes_are_named(config, message):
    with pytest.raises(UserError, match=message):
        parse_config(config, "config.yaml")
