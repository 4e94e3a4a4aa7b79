import numpy as np
import pandas as pd
import pytest
import yaml

from repae.config.plan import RECIPE_JSON, Plan
from repae.config.schema import parse_config
from repae.errors import UserError


def parse(text):
    return parse_config(yaml.safe_load(text), "mine.yaml")


def plan(text, study="synthetic"):
    config = parse(text)
    return Plan(config.autoencoder, study, getattr(config, study)[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("familes: []", "mine.yaml: unknown key 'familes'; did you mean 'families'?"),
        ("autoencoder: {paper: {gamas: [1]}}", "autoencoder.paper: unknown key 'gamas'; did you"),
        ("families: [{name: a, alignmnet: x}]", "families[0]: unknown key 'alignmnet'; did you"),
        ("synthetic: [{name: ../up, features: 9}]", "'../up' is not a safe folder name"),
        ("synthetic: [{name: a b, features: 9}]", "'a b' is not a safe folder name"),
        ("synthetic: [{name: a, features: 9}, {name: A, features: 9}]", "'A' is used twice"),
        ("synthetic: [{name: a}]", "synthetic[0].features: this key is required"),
        ("online: false", "'online' does not belong here; it goes under `taxonomy`"),
        ("families: [{name: a, split: random}]", "it goes at the top level"),
        ("positive: 1", "in an entry of `cohorts`"),
        ("labels: hosts.csv", "Another `labels` goes in an entry of `families`"),
        ("families: {name: a}", "families: give a list"),
        ("families: [{name:a}]", "put a space after the colon"),
        ("families:\n- name:a", "put a space after each colon"),
        ("cohorts: [a.csv]", "cohorts[0]: give `key: value` pairs, not 'a.csv'; the keys are"),
        ("cohorts: [{name: a, file: a.csv}]", "unknown key 'file'; the keys are"),
        ("cohorts: [{missing: 3, 4}]", "several values go in brackets"),
        ("cohorts:\n- missing: 3, 4", "cohorts[0].missing: write [3, 4] for several"),
        ("cohorts: [{name: a, missing: [3 4]}]", "write missing: [3, 4]"),
        ("synthetic: [{name: a, features: 1000000}]", "is limited to 4,000,000,000"),
        ("split: cluster", "split: Input should be 'distinct', 'random' or 'clusters'"),
        ("autoencoder: {paper: {gammas: [-1]}}", "autoencoder.paper.gammas[0]: Input should be"),
        ("autoencoder: {recipes: []}", "autoencoder.recipes: List should have at least 1 item"),
        ("outdir: 'a{b}'", "outdir: Snakemake reads braces"),
    ],
)
def test_a_mistake_is_one_line_with_its_place(text, message):
    with pytest.raises(UserError) as raised:
        parse(text)
    assert message in str(raised.value) and "\n" not in str(raised.value)


def test_any_collection_from_python_is_a_list():
    table = pd.DataFrame(columns=["a", "b"])
    for missing in (range(7, 10), {7, 8, 9}, np.arange(7, 10), pd.Series([7, 8, 9])):
        entry = {"name": "a", "table": "-", "missing": missing, "traits": table.columns}
        cohort = parse_config({"cohorts": [entry]}, "").cohorts[0]
        assert (sorted(cohort.missing), cohort.traits) == (["7", "8", "9"], ["a", "b"])


def test_a_tilde_is_read_as_in_a_shell(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    config = parse("cohorts: [{name: a, table: ~/t.csv}, {name: b, table: ~my_data/t.csv}]")
    assert [str(cohort.table) for cohort in config.cohorts] == ["/home/me/t.csv", "~my_data/t.csv"]


def test_a_data_set_overrides_the_shared_settings_which_override_the_recipe():
    recipe = plan("""
        synthetic: [{name: a, features: 1000, paper: {steps: 40}}]
        autoencoder: {paper: {epochs: 9, replicas: 2, gammas: [0.2, 1e-1, 0.2]}}
    """).recipe("paper")
    assert (recipe.epochs, recipe.steps, recipe.replicas) == (None, 40, 2)
    assert (recipe.gammas, recipe.learning_rate) == ((0.1, 0.2), 2.5e-4)
    assert recipe.widths(784) == [784, 1000, 1250, 1000, 784]


@pytest.mark.parametrize("recipes", ["paper", "[paper, paper]"])
def test_a_recipe_needs_no_brackets_and_counts_once(recipes):
    given = f"synthetic: [{{name: a, features: 9}}]\nautoencoder: {{recipes: {recipes}}}"
    assert plan(given).recipes == ["paper"]


def test_the_paper_recipe_has_the_papers_sizes():
    family = plan("families: [{name: a, alignment: a.sto}]", "families").recipe("paper")
    assert family.widths(21 * 50) == [1050, 1155, 420, 1155, 1050]
    small = plan("synthetic: [{name: a, features: 60, columns: 196}]").recipe("paper")
    assert small.widths(196) == [196, 250, 100, 250, 196]


def test_large_grids_are_sharded():
    sharded = plan("synthetic: [{name: a, features: 9}]\nautoencoder: {models_per_job: 15}")
    assert [len(shard) for shard in sharded.shards("paper", "r-ae")] == [3, 3, 1]
    assert [len(shard) for shard in sharded.shards("paper", "s-ae")] == [7]
    last = RECIPE_JSON.validate_json(sharded.job_json("paper", "r-ae", 2))
    assert (last.gammas, last.replicas) == ((0.08,), 5)
