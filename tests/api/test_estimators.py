import pickle

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from repae import RBM, Autoencoder, UserError, read_alignment, read_cohort, read_matrix
from repae.config.plan import Plan
from repae.config.schema import parse_config
from repae.data.coding_rules import CodingRules
from repae.data.family_simulator import simulate_family, write_stockholm
from repae.data.rows import ALPHABET
from repae.files import read_tsv
from tests.stored.make import FOLDER as STORED
from tests.stored.make import cohort, matrix

QUICK = {"units": 12, "steps": 40, "replicas": 2, "gammas": [0.01, 0.02], "repeats": 1}
FAMILY = simulate_family(rows=150, columns=24, seed=3)
ROWS = ["".join(ALPHABET[symbol] for symbol in row) for row in FAMILY.values]


@pytest.fixture
def step(repae):
    def run(name, /, **options):
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        status, _, error = repae("step", name, *flags)
        assert status == 0, error

    return run


def test_fit_trains_the_model_that_the_rules_train(step, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stockholm(FAMILY, tmp_path / "family.sto")
    family = {"name": "mine", "alignment": "family.sto"}
    config = parse_config({"families": [family], "autoencoder": {"tuned": QUICK}}, "config")
    plan = Plan(config.autoencoder, "families", config.families[0])
    data = {"rows": "rows", "split": "split", "seed": 7}
    step("prepare", alignment="family.sto", rows="rows", names="names.tsv")
    step("split", method=config.split, **data)
    for model in ("s-ae", "r-ae"):
        recipe = plan.job_json("tuned", model, 0)
        step("train", recipe=recipe, models=model, record=f"{model}.json", **data)
    step("knee", record="s-ae.json", rule=plan.recipe("tuned").choice, name="mine", knee="knee")
    final = {"recipe": plan.job_json("tuned", "r-ae"), "knee": "knee", "grid": "r-ae"}
    step("train", models="final", record="final.json", **final, **data)

    fitted = Autoencoder(settings=QUICK, random_state=7).fit("family.sto")
    fitted.save("python")
    assert (tmp_path / "python").read_bytes() == (tmp_path / "final").read_bytes()
    assert list(fitted.grid_.gamma) == QUICK["gammas"] and fitted.n_units_ == 12
    assert len(fitted.split_) == 150 and set(fitted.split_) == {"train", "validation", "test"}


def test_rbm_fit_gives_the_tables_that_the_rules_give(step, tmp_path):
    table = cohort().assign(age=np.random.default_rng(0).normal(50, 10, 3000).round())
    table.to_csv(tmp_path / "traits.csv", index=False)
    rows = tmp_path / "rows"
    read = {"table": tmp_path / "traits.csv", "coding": tmp_path / "coding"}
    step("prepare_cohort", rows=rows, rules=CodingRules().to_json(), covariates='["age"]', **read)
    where = {"device": "cpu", "threads": 1, "checkpoint_seconds": 300, "seed": 0}
    machines, settings = tmp_path / "rules" / "rbm.safetensors", '{"generated": 20}'
    step("train_rbm", rows=rows, recipe="tuned", settings=settings, machines=machines, **where)

    fitted = RBM(settings={"generated": 20}, device="cpu")
    fitted.fit(read_cohort(table, covariates=["age"])).save(tmp_path / "python")
    for name in ("pairs.tsv", "triples.tsv"):
        pd.testing.assert_frame_equal(*(read_tsv(tmp_path / f / name) for f in ("python", "rules")))
    opened = RBM.load(machines)
    pd.testing.assert_frame_equal(opened.couplings_, fitted.couplings_, rtol=1e-5)
    np.testing.assert_array_equal(opened.transform(table), fitted.transform(table))
    assert clone(opened).get_params()["settings"]["generated"] == 20


def test_rbm_codes_are_the_hidden_units_probabilities():
    opened = RBM.load(STORED / "cohort.paper")
    weights, bias = opened.fit_.machines.weights[0], opened.fit_.machines.hidden_bias[0, 0]
    codes = opened.transform([[0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0], [1, np.nan, 0, 0, 0, 0]])
    fields = np.array([bias, bias + weights[0] + weights[2]])
    np.testing.assert_allclose(codes[:2], 1 / (1 + np.exp(-fields)), rtol=1e-5)
    assert np.isnan(codes[2]).all()


def test_a_pipeline_is_cross_validated():
    labels = [FAMILY.taxa[taxon].name.split()[1][0] for taxon in FAMILY.row_taxon]  # the domain
    pipeline = make_pipeline(Autoencoder(model="s-ae"), LogisticRegression())
    pipeline.set_params(autoencoder__settings=QUICK | {"gammas": [0.01]})
    assert cross_val_score(pipeline, ROWS, labels, cv=2, error_score="raise").min() > 0.9


def test_a_matrix_as_frame_array_or_list():
    table = matrix().rename(index="strain{}".format)
    estimator = Autoencoder(model="s-ae", settings=QUICK | {"gammas": [1.0]})
    codes = clone(estimator).set_output(transform="pandas").fit_transform(table)
    assert codes.index.equals(table.index) and codes.columns[0] == "unit_0"
    assert codes.std().max() > 0.01
    np.testing.assert_array_equal(estimator.fit_transform(table.to_numpy().tolist()), codes)
    np.testing.assert_array_equal(estimator.transform(table.to_numpy(bool)), codes)
    again = pickle.loads(pickle.dumps(estimator))  # as joblib passes it between processes
    np.testing.assert_array_equal(again.transform(table.to_numpy()), codes)
    with pytest.raises(UserError, match="has 23 columns, but the model takes 24"):
        estimator.transform(table.to_numpy()[:, 1:])


def test_sequences_as_list_mapping_or_series():
    opened = Autoencoder.load(STORED / "protein.tuned.r-ae.safetensors")
    expected, words = opened.embed(STORED / "protein.input"), (STORED / "protein.input").read_text()
    named = dict(record.split() for record in words.split(">")[1:])
    records = [SeqRecord(Seq(text), name) for name, text in named.items()]
    for source in (named, pd.Series(named), records, dict(zip(named, records, strict=True))):
        pd.testing.assert_frame_equal(opened.embed(source), expected)
    np.testing.assert_array_equal(opened.transform(list(named.values())), expected)
    assert opened.matches(named).status["s7"] == "not in family"
    for wrong in (read_matrix(matrix()), matrix(), [1, 0]):
        with pytest.raises(UserError, match="sequences"):
            opened.transform(wrong)


@pytest.mark.parametrize("kind", [Autoencoder, RBM])
def test_parameters_are_kept_as_given_and_checked_by_fit(kind):
    estimator = kind("paper", settings={"bach": 5}, random_state=3)
    assert clone(estimator).get_params() == estimator.get_params()
    assert estimator.get_params()["settings"] == {"bach": 5}
    with pytest.raises(NotFittedError):
        estimator.transform(matrix())
    with pytest.raises(UserError, match="did you mean 'batch'"):
        estimator.fit(matrix())
    with pytest.raises(UserError, match="'tuned' or 'paper'"):
        estimator.set_params(recipe="best").fit(matrix())


def test_readers_take_the_configs_settings():
    assert read_alignment(["MK-E", "MK-D", "MRVE"], max_gap_fraction=0.5).rows.columns == list(
        "124"
    )
    answers = pd.DataFrame({"a": [1, 2, 9], "b": [2, 2, 1]}, index=["x", "y", "z"])
    read = read_matrix(answers, positive=1, missing=9)
    assert read.ids == ["x", "y", "z"] and read.rows.values.tolist() == [[1, 0], [0, 0], [255, 1]]
    with pytest.raises(UserError, match="did you mean 'positive'"):
        read_cohort(answers, postive=1)


def test_ids_outlast_filtering_and_keep_their_spaces():
    table = matrix().assign(id=lambda rows: "s" + rows.index.astype(str))
    opened = Autoencoder.load(STORED / "binary.tuned.r-ae.safetensors")
    assert list(opened.embed(table.iloc[[5, 3]]).index) == ["s5", "s3"]
    assert read_matrix(table[3:]).ids[:2] == ["s3", "s4"]
    assert list(opened.embed(matrix().iloc[[5, 3]]).index) == ["5", "3"]

    opened = Autoencoder.load(STORED / "protein.tuned.r-ae.safetensors")
    named = {"Homo sapiens": "ACDEF", "Homo erectus": "ACDEFG", " ": "ACD"}
    assert list(opened.embed(named).index) == list(named)
    assert list(opened.embed(named, all_domains=True).index[:2]) == ["Homo_sapiens", "Homo_erectus"]


def test_a_saved_rbm_says_nothing_of_a_level_that_few_rows_have(tmp_path):
    site = ["home of PERSON0", *["few"] * 4, *["enough"] * 5, *["most"] * 2990]
    read = read_cohort(cohort().assign(site=site), covariates=["site"])
    path = tmp_path / "rbm.safetensors"
    RBM(settings={"generated": 20}, device="cpu").fit(read).save(path)
    opened = RBM.load(path)
    assert opened.covariate_terms_ == ["site=enough", "withheld", "withheld"]
    assert np.isnan(opened.fit_.machines.covariate_weights[0]).sum(axis=1).tolist() == [0, 6, 6]
    assert opened.pairs_.coupling.notna().all()
