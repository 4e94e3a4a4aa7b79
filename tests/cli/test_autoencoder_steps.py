"""Each rule of the autoencoder studies, called as the workflow calls it."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from repae.autoencoder.model import load_models
from repae.cli.main import main
from repae.config.plan import RECIPE_JSON, Plan
from repae.config.schema import parse_config
from repae.data.labels import Labels
from repae.data.rows import Rows
from repae.data.split import Split
from repae.data.synthetic import load_coefficients
from repae.evaluation import baselines
from repae.files import read_json, write_json

CONFIG = parse_config(
    {
        "families": [{"name": "family", "alignment": "family.sto.gz", "units": 80}],
        "synthetic": [
            {"name": "d20", "features": 20, "columns": 100, "rows": 1500, "feature_rate": 0.1}
            | {"bit_rate": 0.2, "units": 30, "tuned": {"steps": 400, "gammas": [0.25, 1, 500]}}
        ],
        "autoencoder": {"tuned": {"steps": 60, "batch": 64, "replicas": 2, "learning_rate": 0.03}},
    },
    "test",
)
MODELS = ("s-ae", "r-ae")


def step(step_name, /, **options):
    arguments = [
        f"--{key.replace('_', '-')}={value}"
        for key, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    with pytest.raises(SystemExit) as stopped:
        main(["step", step_name, *arguments])
    return stopped.value.code


def table(path):
    return pd.read_csv(path, sep="\t")


def data_of(folder):
    return {"rows": folder / "rows", "split": folder / "split", "seed": 0}


def train_all(folder, plan):
    """The grids, γ* and the final models, into folder/tuned."""
    out = folder / "tuned"
    for model in MODELS:
        made = {"models": out / f"{model}.grid", "record": out / f"{model}.grid.json"}
        assert not step("train", **data_of(folder), recipe=plan.job_json("tuned", model, 0), **made)
    rule = plan.recipe("tuned").choice
    assert not step(
        "knee", record=out / "s-ae.grid.json", rule=rule, name="x", knee=out / "knee.json"
    )
    for model in MODELS:
        given = {"recipe": plan.job_json("tuned", model), "grid": out / f"{model}.grid"}
        made = {"models": out / f"{model}.final", "record": out / f"{model}.final.json"}
        assert not step("train", **data_of(folder), knee=out / "knee.json", **given, **made)


def score_all(folder, plan, methods):
    out, judged = folder / "tuned", data_of(folder) | {"truth": folder / "truth"}
    jobs = {
        stage + ending: [out / f"{model}.{stage}{suffix}" for model in MODELS]
        for stage in ("grid", "final")
        for ending, suffix in (("", ""), ("_record", ".json"))
    }
    assert not step("score", **judged, **jobs, folder=out)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "_TOP_STEPS", 60)
        sizes = plan.sizes_json()
        assert not step(
            "baselines", **judged, sizes=sizes, method=methods, folder=folder / "baseline"
        )
    parts = [out / "scores.tsv", folder / "baseline" / "scores.tsv"]
    assert not step("collect_scores", part=parts, scores=folder / "scores.tsv")


FAMILY = Plan(CONFIG.autoencoder, "families", CONFIG.families[0])
SYNTHETIC = Plan(CONFIG.autoencoder, "synthetic", CONFIG.synthetic[0])


def label(folder, **sources):
    made = {key: folder / f"{key}.tsv" for key in ("table", "sequences")}
    given = {key: folder / key for key in ("rows", "names", "split")}
    assert not step(
        "label",
        **given,
        **sources,
        **made,
        labels=folder / "truth",
        dataset=folder / "dataset.json",
    )


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps") / "families" / "family"
    inputs = {
        "alignment": folder / "a.sto.gz",
        "speclist": folder / "s",
        "taxdump": folder / "t.tar.gz",
    }
    assert not step("demo_inputs", seed=0, **inputs)
    assert not step("build_taxonomy", taxdump=inputs["taxdump"], database=folder / "taxa")
    assert not step(
        "prepare", alignment=inputs["alignment"], rows=folder / "rows", names=folder / "names"
    )
    assert not step("split", **data_of(folder), method="distinct")
    label(folder, database=folder / "taxa", speclist=inputs["speclist"])
    train_all(folder, FAMILY)
    score_all(folder, FAMILY, CONFIG.autoencoder.baselines)
    return folder


@pytest.fixture(scope="module")
def synthetic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps") / "synthetic" / "d20"
    made = {
        "rows": folder / "rows",
        "planted": folder / "truth",
        "dataset": folder / "dataset.json",
    }
    settings = CONFIG.synthetic[0].composite_json()
    assert not step("simulate_composite", settings=settings, name="d20", seed=0, **made)
    assert not step("split", **data_of(folder), method="random")
    train_all(folder, SYNTHETIC)
    score_all(folder, SYNTHETIC, ["nmf"])
    return folder


def copy_of(folder, to, *names):
    for name in names:
        (to / name).parent.mkdir(parents=True, exist_ok=True)
        (to / name).write_bytes((folder / name).read_bytes())
    return to


def test_simulate_composite(synthetic):
    rows, planted = Rows.load(synthetic / "rows"), load_coefficients(synthetic / "truth")
    assert (rows.values.shape, planted.shape, planted.sum(1).min()) == ((1500, 100), (1500, 20), 3)
    assert read_json(synthetic / "dataset.json")["features_per_row"] == planted.sum(1).mean()


def test_train_grid_measures_each_gamma_on_the_validation_rows(synthetic):
    record = read_json(synthetic / "tuned" / "r-ae.grid.json")
    models = load_models(synthetic / "tuned" / "r-ae.grid")
    assert [model.gamma for model in models] == [0.25, 1, 500]
    assert record["model_steps"] == 3 * 2 * 400
    rows = Rows.load(synthetic / "rows").values[Split.load(synthetic / "split").rows("validation")]
    for model, measured in zip(models, record["models"], strict=True):
        decoder = model.network.layers[1].numpy()
        guess = model.encode(rows) @ decoder[:-1] + decoder[-1] > 0
        assert measured["error"] == pytest.approx((guess != rows).sum(1).mean())
    assert record["models"][0]["error"] < 0.5 < 10 < record["models"][2]["error"]


def test_knee_reads_every_shard_and_fits_the_bend(tmp_path):
    gammas = [0.002, 0.005, 0.01, 0.02, 0.03, 0.045]
    rows = [
        {"gamma": g, "error": 7 + 150 * max(g - 0.014, 0), "diverged": False, "blind_error": 30}
        for g in gammas
    ]
    write_json(tmp_path / "0", {"models": rows[3:]})
    write_json(tmp_path / "1", {"models": rows[:3]})
    shards = [tmp_path / "0", tmp_path / "1"]
    assert not step("knee", record=shards, rule="knee", name="x", knee=tmp_path / "knee.json")
    knee = read_json(tmp_path / "knee.json")
    assert (knee["gamma"], knee["found"], knee["fit"]["a2"]) == (0.014, True, pytest.approx(150))


def test_train_final_reuses_the_grids_model_and_adds_a_seed(family):
    gamma = read_json(family / "tuned" / "knee.json")["gamma"]
    first, second = load_models(family / "tuned" / "r-ae.final")
    (from_grid,) = (m for m in load_models(family / "tuned" / "r-ae.grid") if m.gamma == gamma)
    assert [(m.gamma, m.seed) for m in (first, second)] == [(gamma, 0), (gamma, 1)]
    assert first.network.layers[1].equal(from_grid.network.layers[1])
    assert read_json(family / "tuned" / "r-ae.final.json")["model_steps"] == 2 * 60


def test_score_gives_the_q_of_the_stored_model(family):
    labels, split = Labels.load(family / "truth"), Split.load(family / "split")
    codes = load_models(family / "tuned" / "r-ae.final")[0].encode(
        Rows.load(family / "rows").values
    )
    expected = []
    for state in labels.states[labels.row_class].T:
        train, test = ((split.part == part) & (state >= 0) for part in (0, 2))
        with np.errstate(invalid="ignore"):
            unit = np.nanargmax(np.corrcoef(state[train], codes[train].T)[0, 1:])
            if state[test].std():
                expected.append(np.nan_to_num(np.corrcoef(state[test], codes[test, unit])[0, 1]))
    scores = table(family / "tuned" / "scores.tsv").set_index("model").loc["r-ae"]
    assert scores.q == pytest.approx(np.mean(expected), abs=1e-5)
    assert scores.labels_scored == len(expected) and 0.5 < scores.stability < 1
    grid = table(family / "tuned" / "grid.tsv")
    assert len(grid) == 6 and scores.grid_best_q == grid[grid.model == "r-ae"].q.max()
    assert read_json(family / "tuned" / "training.json")["model_steps"] == (3 + 1) * (1 + 2) * 60


def test_score_finds_the_planted_features_at_the_chosen_gamma(synthetic):
    scores = table(synthetic / "scores.tsv").set_index("model")
    assert scores.retrieved[["s-ae", "r-ae", "permuted"]].tolist() == [1, 1, 0]
    assert 20 <= scores.active_units["r-ae"] <= 22
    assert table(synthetic / "tuned" / "grid.tsv").query("gamma == 500").retrieved.max() == 0


def test_baselines_have_no_more_units_and_a_floor(family):
    scores = table(family / "baseline" / "scores.tsv").set_index("model")
    assert list(scores.index) == ["raw", "pca", "nmf", "k-means", "clades", "topk", "permuted"]
    assert scores.units.drop(["raw", "permuted"]).max() == 80 and scores.units["raw"] == 21 * 24
    assert abs(scores.q["permuted"]) < 0.05 < 0.3 < scores.q.drop("permuted").min()


def test_collect_scores_leads_with_the_documented_columns(family, synthetic):
    scores = table(family / "scores.tsv")
    expected = "recipe model gamma q q_low q_high centroid_accuracy active_units"
    assert list(scores.columns[:8]) == expected.split()
    assert scores.recipe.value_counts().to_dict() == {"tuned": 2, "baseline": 7}
    assert scores.q[:2].tolist() == table(family / "tuned" / "scores.tsv").q.tolist()
    expected = "recipe model gamma retrieved active_units"
    assert list(table(synthetic / "scores.tsv").columns[:5]) == expected.split()


def test_plot_dataset(family):
    assert not step("plot_dataset", folder=family)
    gamma = read_json(family / "tuned" / "knee.json")["gamma"]
    assert f"γ* = {gamma:g}" in (family / "figures" / "grid.svg").read_text()
    assert table(family / "figures" / "grid.tsv").q.equals(table(family / "tuned" / "grid.tsv").q)
    assert set(table(family / "figures" / "curves.tsv").gamma) == {gamma}
    assert len(table(family / "figures" / "activity.tsv")) == 2 * 80


def test_plot_families(family, tmp_path):
    notes = {"family": {"mark": "$ribo_1$", "published": {"sequences": 7, "columns": 3}}}
    made = {"q": tmp_path / "q.svg", "clustering": tmp_path / "c.svg", "sizes": tmp_path / "n.tsv"}
    assert not step("plot_families", folder=family, notes=json.dumps(notes), **made)
    assert table(tmp_path / "n.tsv").iloc[0].tolist() == ["family", 1200, 7, 24, 3]
    assert "$ribo_1$" in made["q"].read_text()
    scores = table(family / "scores.tsv").set_index("model")
    assert table(tmp_path / "q.tsv").q.tolist() == scores.q.tolist()
    drawn = table(tmp_path / "c.tsv").query("model == 'r-ae'")
    assert drawn.raw_accuracy.mean() == pytest.approx(scores.centroid_accuracy["raw"], abs=1e-5)


def test_plot_synthetic(synthetic, tmp_path):
    assert not step("plot_synthetic", folder=synthetic, retrieval=tmp_path / "r.svg")
    drawn = table(tmp_path / "r.tsv")
    assert drawn.seed.tolist() == [0, 1, 0, 1] and set(drawn.features) == {20}
    assert drawn.retrieved.equals(table(synthetic / "tuned" / "repeats.tsv").retrieved)


def test_other_test_rows_change_neither_weights_nor_gamma(family, tmp_path):
    rows, test = Rows.load(family / "rows"), Split.load(family / "split").rows("test")
    values = rows.values.copy()
    values[test] = 0
    replace(rows, values=values).save(copy_of(family, tmp_path, "split") / "rows")
    train_all(tmp_path, FAMILY)
    for name in ("knee.json", "s-ae.final", "r-ae.final"):
        assert (tmp_path / "tuned" / name).read_bytes() == (family / "tuned" / name).read_bytes()


def test_without_labels_the_scores_say_why_and_figures_are_drawn(family, tmp_path):
    trained = [path.relative_to(family) for path in (family / "tuned").iterdir()]
    copy_of(family, tmp_path, "rows", "names", "split", *trained)
    label(tmp_path)
    score_all(tmp_path, FAMILY, ["pca"])
    scores = table(tmp_path / "scores.tsv")
    assert scores.q.isna().all() and scores.note.str.contains("no taxonomy").all()
    assert scores.active_units[:2].equals(
        table(family / "scores.tsv").active_units[:2].astype(float)
    )
    assert not step("plot_dataset", folder=tmp_path)
    made = {key: tmp_path / f"{key}.svg" for key in ("q", "clustering", "sizes")}
    assert not step("plot_families", folder=tmp_path, **made)


def test_a_diverged_model_is_reported_and_never_scored(synthetic, tmp_path):
    trained = [path.relative_to(synthetic) for path in (synthetic / "tuned").iterdir()]
    out = copy_of(synthetic, tmp_path, "rows", "split", "truth", "dataset.json", *trained) / "tuned"
    wild = replace(SYNTHETIC.recipe("tuned"), learning_rate=1e30, steps=20)
    given = {"recipe": RECIPE_JSON.dump_json(wild).decode(), "knee": out / "knee.json"}
    made = {"models": out / "r-ae.final", "record": out / "r-ae.final.json"}
    assert not step("train", **data_of(tmp_path), **given, **made)
    score_all(tmp_path, SYNTHETIC, [])
    scores = table(tmp_path / "scores.tsv").set_index("model")
    assert scores.note["r-ae"] == "training diverged" and np.isnan(scores.retrieved["r-ae"])
    assert scores.retrieved["s-ae"] == 1
    assert not step("plot_dataset", folder=tmp_path)


def test_reweighting_draws_redundant_rows_less(tmp_path):
    values = np.r_[
        np.tile(np.uint8([1, 1, 0, 0]), (950, 1)), np.tile(np.uint8([0, 0, 1, 1]), (50, 1))
    ]
    Rows(values, "binary", list("abcd"), "x").save(tmp_path / "rows")
    Split(np.r_[np.zeros(999, int), 1], np.arange(1000)).save(tmp_path / "split")
    rare_row_loss = {}
    for reweight in (False, True):
        # With its one unit silenced, the model can only learn how often each bit is drawn.
        changes = {"gammas": (1e3,), "units": 1, "replicas": 1, "learning_rate": 0.1}
        recipe = RECIPE_JSON.dump_json(
            replace(SYNTHETIC.recipe("tuned"), reweight=reweight, **changes)
        )
        made = {"models": tmp_path / "models", "record": tmp_path / "record"}
        assert not step("train", **data_of(tmp_path), recipe=recipe.decode(), **made)
        rare_row_loss[reweight] = read_json(tmp_path / "record")["models"][0]["loss"]
    assert rare_row_loss == pytest.approx({False: 4 * np.log(20), True: 4 * np.log(2)}, rel=0.1)


def test_too_wide_an_alignment_stops_the_first_training_job(tmp_path, capsys):
    Rows(np.zeros((30, 30_000), np.uint8), "protein", ["1"] * 30_000, "wide.fasta").save(
        tmp_path / "rows"
    )
    Split(np.arange(30) % 3, np.arange(30)).save(tmp_path / "split")
    recipe = Plan(
        CONFIG.autoencoder, "families", CONFIG.families[0].model_copy(update={"units": None})
    )
    made = {"models": tmp_path / "models", "record": tmp_path / "record"}
    assert (
        step("train", **data_of(tmp_path), recipe=recipe.job_json("paper", "s-ae", 0), **made) == 2
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert "wide.fasta: too wide" in line and " GB " in line and "`max_gap_fraction`" in line
