"""report.html, read as a browser would parse it."""

import base64
import json
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from repae.autoencoder.model import Autoencoder, load_models, save_models
from repae.config.schema import STUDIES
from repae.files import read_json, read_tsv, write_json, write_tsv
from repae.report import page as page_module
from repae.report.findings import standing
from tests.report.study import HOSTILE, REFERENCE


class Page(HTMLParser):
    """Every tag, the words of each article, and each deck's cards."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.words, self.decks, self.article = [], {}, {}, None
        self.feed(html)
        self.text = {key: " ".join(" ".join(parts).split()) for key, parts in self.words.items()}

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "article":
            self.article = dict(attributes)["id"]

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.words.setdefault(self.article, []).append(data)
        elif self.tags[-1][1].get("type") == "application/json":
            deck = json.loads(data)
            self.decks[deck["anchor"]] = deck

    def values(self, attribute):
        return [given[attribute] for _, given in self.tags if attribute in given]


@pytest.fixture(scope="module")
def page(study):
    return Page(study.page)


def configure(copy, **changes):
    run = read_json(copy.results / "run.json")
    write_json(copy.results / "run.json", run | {"config": run["config"] | changes})


def svg_texts(source):
    return {text.text for text in ElementTree.fromstring(source).iterfind(".//{*}text")}


def test_findings_quote_the_scores(study, page):
    scores = read_tsv(study.results / "families/named/scores.tsv").set_index("model")
    own, raw = scores.loc["r-ae"], scores.loc["raw"]
    said = (
        f"the best simpler method, single columns. Its score Q is {own.q:.2f} "
        f"({own.q_low:.2f} to {own.q_high:.2f}), against {raw.q:.2f}"
    )
    assert said in page.text["findings"]
    units = read_tsv(study.results / "families/named/tuned/cards/units.tsv")
    assert (
        f"found {units.same_as.isna().sum()} distinct features with its 24" in page.text["findings"]
    )
    hosts = read_tsv(study.results / "matrices/genes/labels.tsv")
    tested = (hosts.test >= 5).sum()
    assert f"{tested} of {tested} labels with enough test rows are tracked" in page.text["findings"]
    assert "3 of 21 pairs of traits stay associated" in page.text["cohorts/people"]
    tuned = read_tsv(study.results / "ising/l3/recovery.tsv").set_index("recipe").loc["tuned"]
    assert f"error of {tuned.bond_error:.1%} by the tuned recipe" in page.text["ising/l3"]


@pytest.mark.parametrize(
    ("low", "high", "place"), [(0.61, 0.7, "ahead"), (0.6, 0.7, "level"), (0.3, 0.49, "behind")]
)
def test_a_lead_needs_intervals_that_do_not_overlap(low, high, place):
    other = pd.Series({"q": 0.55, "q_low": 0.5, "q_high": 0.6})
    assert (
        standing(pd.Series({"q": (low + high) / 2, "q_low": low, "q_high": high}), other) == place
    )


def test_cautions_lead_the_page_and_name_their_data_set(page):
    for kind in ("No labels", "No knee"):
        assert f"{kind} bare :" in page.text["findings"]
        assert kind in page.text["families/bare"]
        assert kind not in page.text["families/named"]
    assert "Low coverage" not in page.text["findings"]
    assert "No covariates" not in page.text["cohorts/people"]


def test_low_coverage_and_a_better_baseline_are_told(copy):
    folder = copy.results / "families/named"
    write_json(folder / "dataset.json", read_json(folder / "dataset.json") | {"labelled": 200})
    scores = read_tsv(folder / "scores.tsv")
    scores.loc[scores.model == "raw", ["q", "q_low", "q_high"]] = 0.999
    write_tsv(folder / "scores.tsv", scores)
    copy.run("page")
    findings = Page(copy.page).text["findings"]
    assert "Low coverage named : Only 40% of the sequences have a label" in findings
    assert "A simpler method wins named : The baseline “single columns” scores 1.00" in findings


def test_a_table_label_has_its_column_and_an_absent_q_is_told(copy, page):
    column = read_tsv(copy.results / "matrices/genes/labels.tsv").source[0]
    assert f"The clearest: {column}: " in page.text["matrices/genes"]
    assert "No score" not in page.text["findings"]
    for folder in ("genes", "genes/tuned"):
        path = copy.results / "matrices" / folder / "scores.tsv"
        write_tsv(path, read_tsv(path).assign(q=np.nan, q_low=np.nan, q_high=np.nan))
    copy.run("page")
    assert "No score genes : No label has test rows" in Page(copy.page).text["findings"]


def test_a_cohort_is_told_at_its_own_rate_and_with_the_rows_left_out(copy, page):
    assert "Rows left out" not in page.text["cohorts/people"]
    folder = copy.results / "cohorts/people/tuned"
    facts = read_json(folder / "training.json")
    facts["settings"]["false_discovery_rate"] = 0.005
    write_json(folder / "training.json", facts | {"rows": 900})
    pairs = read_tsv(folder / "pairs.tsv", ("a", "b"))
    pairs.loc[2, "q_value"] = 0.02
    write_tsv(folder / "pairs.tsv", pairs)
    copy.run("plot_cohort", "page")
    said = Page(copy.page).text["cohorts/people"]
    assert "2 of 21 pairs of traits stay" in said and "false-discovery rate of 0.5%." in said
    assert "600 of the table's 1,500 rows lack a covariate" in said
    titles = svg_texts((folder / "figures/orders.svg").read_bytes())
    assert "Leading triples (filled: q < 0.005)" in titles


def test_the_page_needs_nothing_else_and_its_links_lead_somewhere(study, page):
    assert all(source.startswith("data:image/svg+xml;") for source in page.values("src"))
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    for link in set(page.values("href")) - {"data:,"}:
        if link.startswith("#"):
            assert re.sub(r"/unit_\d+$", "", link[1:]) in ids
        else:
            assert (study.results / link).is_file()


def test_names_stay_text_in_the_page(page):
    tags = [tag for tag, _ in page.tags]
    assert tags.count("script") == len(page.decks) + 1
    assert "i" not in [tag for tag, _ in page.tags[: page.tags.index(("article", {"id": "terms"}))]]
    for article in ("families/named", "matrices/genes", "cohorts/people"):
        assert all(f" {name} " in page.text[article] for name in HOSTILE)
    assert "adjusted for age;<b>." in page.text["cohorts/people"]
    assert set(HOSTILE) <= set(page.decks["matrices/genes/tuned"]["columns"]["column"])
    assert page.decks["families/named/tuned"]["columns"]["reference_id"][0] == REFERENCE


@pytest.mark.parametrize(
    "figure",
    ["families/named/tuned/figures/heat_map", "cohorts/people/tuned/figures/network"],
)
def test_names_stay_text_in_plots(study, page, figure):
    texts = svg_texts((study.results / f"{figure}.svg").read_bytes())
    for name in HOSTILE[:4]:
        assert {name, f"<i>$k$: {name}"} & texts
    embedded = [base64.b64decode(source.partition(",")[2]) for source in page.values("src")]
    assert texts in list(map(svg_texts, embedded))


def test_names_stay_text_in_commands_and_tables(study):
    assert any(f"--reference={REFERENCE}" in arguments for arguments, _ in study.steps)
    assert not (study.folder / "ran").exists()
    quoted = 0
    for path in study.results.rglob("*.tsv"):
        cells = pd.read_csv(path, sep="\t", header=None, dtype=str).stack().dropna()
        assert not cells.str.match(r"[=+@]|-(?!\d|inf$)").any(), path
        quoted += cells.eq("'=1+1").any()
    assert quoted > 5


def test_no_participant_is_in_the_page_or_the_files_it_links_to(study, page):
    assert "PERSON7," in (study.folder / "people.csv").read_text()
    linked = [link for link in page.values("href") if link.startswith(("cohorts", "run.json"))]
    texts = [study.page, *((study.results / link).read_text() for link in linked)]
    assert len(linked) > 10
    assert not any("PERSON" in text for text in texts)
    assert "0: never, 1 rare value" in page.text["cohorts/people"]
    assert "data row" not in study.page


@pytest.mark.parametrize("only", STUDIES)
def test_a_config_of_one_study(copy, only):
    configure(copy, **{study: [] for study in STUDIES if study != only})
    copy.run("page")
    articles = set(Page(copy.page).text) - {None, "findings", "terms", "methods"}
    assert {article.partition("/")[0] for article in articles} == {only}


def diverge(folder, model):
    path, record = folder / f"{model}.safetensors", folder / f"data/{model}.final.json"
    save_models(path, [replace(each, diverged=True) for each in load_models(path)])
    told = read_json(record)
    write_json(record, told | {"models": [each | {"diverged": True} for each in told["models"]]})


@pytest.mark.parametrize(
    ("name", "models", "said"),
    [
        ("families/named", ["r-ae"], "Q, tuned S-AE"),
        ("families/named", ["s-ae", "r-ae"], "Training diverged, so there is nothing to report."),
        ("synthetic/d6", ["s-ae", "r-ae"], "Training diverged, so there is nothing to report."),
    ],
)
def test_a_diverged_model_is_told_and_never_described(copy, name, models, said):
    for model in models:
        diverge(copy.results / name / "tuned", model)
    copy.run("score", "collect_scores", "cards", "plot_dataset", of=name)
    copy.run("plot_families" if name.startswith("families") else "plot_synthetic", "page")
    page = Page(copy.page)
    assert said in page.text[name]
    assert "The tuned R-AE diverged at γ = " in page.text[name]
    assert "Diverged models" in page.text["findings"]
    assert (f"{name}/tuned" in page.decks) == (len(models) == 1)


def test_a_model_whose_units_are_all_silent_has_no_card(copy, monkeypatch):
    monkeypatch.setattr(Autoencoder, "encode", lambda self, rows: np.zeros((len(rows), self.units)))
    copy.run("score", "collect_scores", "cards", of="matrices/genes")
    copy.run("page")
    assert read_tsv(copy.results / "matrices/genes/tuned/cards/units.tsv").empty
    page = Page(copy.page)
    assert "None of the model's 8 units picks out a group." in page.text["findings"]
    assert "No informative unit genes :" in page.text["findings"]


def test_many_families_get_a_table_and_share_the_room(copy, monkeypatch):
    named = read_json(copy.results / "run.json")["config"]["families"][0]
    names = [f"f{number}" for number in range(5)]
    for name in names:
        shutil.copytree(copy.results / "families/named", copy.results / "families" / name)
    alone = {study: [] for study in STUDIES}
    configure(copy, **alone | {"families": [named | {"name": name} for name in names]})
    monkeypatch.setattr(page_module, "PICTURE_BYTES", 400_000)
    monkeypatch.setattr(page_module, "CARD_BYTES", 50_000)
    copy.run("page")
    page = Page(copy.page)
    assert 350_000 < sum(map(len, page.values("src"))) < 402_000
    assert all(f" {name} 500 100% " in page.text["findings"] for name in names)
    for name in names:
        cards = len(page.decks[f"families/{name}/tuned"]["cards"])
        assert f"it holds the first {cards} of " in page.text[f"families/{name}"]
        assert "this figure is only in the results folder" in page.text[f"families/{name}"]
