"""Figures show the scores, and are saved with them."""

import zipfile
from xml.etree import ElementTree

from repae.report import dataset_figures, study_figures
from repae.report.drawing import Drawn, short
from repae.report.results import Results, read_result
from repae.report.style import new_figure
from tests.report.study import CONFIG
from tests.running import snakemake


def test_every_figure_is_a_vector_file_beside_its_data(study):
    figures = list(study.results.rglob("*.svg"))
    assert len(figures) == 4 * 4 + 3 * 2 + 3 + 5 + 4
    for path in figures:
        assert ElementTree.parse(path).getroot().tag.endswith("svg")
        assert path.with_suffix(".tsv").read_text().strip()


def test_bars_are_the_scores_of_the_methods_beside_them(study):
    results = Results(study.results / "families/named")
    panel = dataset_figures.comparison(results).figure.axes[0]
    names = [label.get_text() for label in panel.get_yticklabels()]
    assert names == ["tuned S-AE", "tuned R-AE", "single columns", "chance (shuffled truth)"]
    assert [bar.get_width() for bar in panel.patches] == results.scores.q.tolist()
    assert read_result(results.folder / "figures/comparison.tsv").q.equals(results.scores.q)


def test_the_grid_marks_the_chosen_gamma_and_says_when_it_is_no_knee(study):
    results = Results(study.results / "families/bare")
    panel, gamma = dataset_figures.grid(results).figure.axes[0], results.knee("paper")["gamma"]
    assert panel.get_title("left") == f"bare, paper: γ* = {gamma} (no knee)"
    errors = results.table("paper", "grid").error
    assert panel.lines[0].get_xydata().tolist() == [[0.01, errors[0]], [0.02, errors[1]]]
    assert list(panel.lines[-1].get_xdata()) == [gamma, gamma]


def test_figures_across_data_sets_hold_the_scores_of_each(study):
    figures = study.results / "figures"
    drawn = read_result(figures / "q_by_family.tsv").set_index(["name", "model"])
    assert drawn.index.unique("name").tolist() == ["bare", "named", "genes"]
    scores = Results(study.results / "matrices/genes").scores.set_index("model")
    assert drawn.q["genes"].to_dict() == scores.q.to_dict()
    task = read_result(figures / "clustering.tsv").query("name == 'genes' and model == 'r-ae'")
    accuracies = scores.centroid_accuracy[["r-ae", "raw"]].tolist()
    assert task[["accuracy", "raw_accuracy"]].to_numpy().tolist() == [accuracies]
    assert read_result(figures / "family_sizes.tsv").sequences.tolist() == [500, 150, 600]
    seeds = Results(study.results / "synthetic/d6").table("tuned", "repeats")
    assert read_result(figures / "retrieval.tsv").retrieved.equals(seeds.retrieved)


def test_figures_across_data_sets_without_any_label_say_so(study):
    bare = [Results(study.results / "families/bare")]
    assert study_figures.q_by_family(bare, {}).figure.axes[0].texts[0].get_text() == (
        "nothing to score"
    )
    assert "no label" in study_figures.clustering(bare).figure.axes[0].texts[0].get_text()


def test_a_control_character_does_not_break_a_figure(study, tmp_path):
    figure, (panel,) = new_figure()
    panel.set_title(short("a\x0b&\x00b"))
    Drawn(figure, Results(study.results / "families/bare").scores).save(tmp_path / "f.svg")
    assert "a & b" in [text.text for text in ElementTree.parse(tmp_path / "f.svg").iter()]


def test_snakemake_report_holds_the_page_and_every_figure_with_its_caption(study):
    snakemake(study.folder, CONFIG, "--report", "all.zip")
    with zipfile.ZipFile(study.folder / "all.zip") as archive:
        names, index = archive.namelist(), archive.read("all/report.html").decode()
    assert sum(name.endswith(".svg") for name in names) == len([*study.results.rglob("*.svg")])
    assert sum(name.endswith("/report.html") for name in names) == 2
    assert "How closely each unit follows each label" in index
