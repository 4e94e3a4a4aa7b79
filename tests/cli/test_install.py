"""`repae init`, `repae run`, the wheel, and the workflow as a module."""

import hashlib
import os
import re
import subprocess
import sys
import zipfile

import pytest
import yaml
from hatchling.build import build_wheel

from repae import UserError
from repae.bundle import SNAKEFILE
from repae.cli.run import snakemake_options
from repae.config.schema import STUDIES, parse_config
from repae.files import write_json
from tests.running import ROOT, snakemake

STUDY = "synthetic: [{name: d20, features: 20}]\n"


def test_init_overwrites_nothing(repae, tmp_path):
    folder = tmp_path / "my study"
    assert repae("init", folder)[0] == 0
    assert (folder / "slurm/config.yaml").read_text() == (ROOT / "slurm/config.yaml").read_text()
    (folder / "config.yaml").write_text(STUDY)
    assert "kept" in repae("init", folder)[1]
    assert (folder / "config.yaml").read_text() == STUDY
    assert repae("init", folder / "config.yaml")[0] == 2


def test_the_starter_gives_the_defaults_and_its_examples_parse():
    text = (ROOT / "config/starter.yaml").read_text()
    assert parse_config(yaml.safe_load(text), "").model_dump() == parse_config({}, "").model_dump()
    examples = re.sub(r"^# ", "", text[text.index("outdir:") :], flags=re.MULTILINE)
    config = parse_config(yaml.safe_load(examples), "starter")
    assert [len(getattr(config, study)) for study in STUDIES] == [2, 1, 0, 0, 2]


def test_run_adds_only_what_the_user_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("config.yaml", "other.yaml"):
        (tmp_path / name).write_text(STUDY)
    *options, cores = snakemake_options([], demo=False)
    config = ["--configfile", str(tmp_path / "config.yaml")]
    assert options == ["--quiet", "rules", *config, f"--snakefile={SNAKEFILE}"]
    assert re.fullmatch("--cores=[1-8]", cores)
    given = ["--cores", "3", "--configfile", "other.yaml", "--verbose"]
    assert snakemake_options(given, demo=False) == [f"--snakefile={SNAKEFILE}", *given]
    assert str(ROOT / "config/demo.yaml") in snakemake_options([], demo=True)


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        (None, [], "no config.yaml here"),
        (None, ["--configfile", "absent.yaml"], "absent.yaml: no such file"),
        (STUDY, ["--config", "config.yaml"], "name a file with --configfile"),
        ("seed: 1\n", [], "names no data set"),
        ("", [], "config.yaml"),
        ("# café\n", [], "not UTF-8"),
        ("familes: [PF00196]\n", [], "did you mean 'families'"),
        ("seed: 1\nfamilies:\n\t- PF00196\n", [], "line 3: not YAML"),
        ('seed: 1\noutdir: "C:\\Users"\n', [], "line 2: not YAML"),
        (STUDY, ["config.yaml"], "repae run --configfile config.yaml"),
        (STUDY + "seed: 1\n" + STUDY, [], "line 3: `synthetic` is already set on line 1"),
        ("cohorts:\n- columns: {}\n  columns: {}", [], "line 3: `columns` is already set"),
        ("cohorts: [{name: a, table: config.yml}]", [], r"\[0\].table: .* mean config.yaml"),
        (
            "families: [{name: a, alignment: config.yaml}]\ntaxonomy: {taxdump: t.tgz}",
            [],
            "taxonomy.taxdump: there is no /.*/t.tgz",
        ),
    ],
)
def test_run_names_a_mistake(tmp_path, monkeypatch, config, options, message):
    monkeypatch.chdir(tmp_path)
    if config is not None:
        (tmp_path / "config.yaml").write_text(config, "latin-1")
    with pytest.raises(UserError, match=message):
        snakemake_options(options, demo=False)


def test_paths_start_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    (tmp_path / "study/a.csv").touch()
    (tmp_path / "study/config.yaml").write_text("cohorts: [{name: a, table: a.csv}]")
    assert snakemake_options(["--directory", "study"], demo=False)
    with pytest.raises(UserError, match=r"so write study/a\.csv"):
        snakemake_options(["--configfile", "study/config.yaml"], demo=False)


@pytest.mark.parametrize(
    "text",
    [
        "cohorts: [&a {name: a, table: results/a.csv}, {<<: *a, name: b}]",
        '{\n\t"synthetic": [{"name": "a", "features": 9}]\n}',
    ],
)
def test_merges_json_and_files_yet_to_be_made_are_no_mistakes(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text(text)
    assert snakemake_options([], demo=False)


def test_an_input_replaced_by_an_older_file_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("cohorts: [{name: a, table: a.csv}]")
    inputs = [{"path": "a.csv", "sha256": hashlib.sha256(b"first").hexdigest()}]
    write_json(record := tmp_path / "results/run.json", {"inputs": inputs})
    os.utime(record, (2e8, 2e8))

    def run_with(text, date, *options):
        (tmp_path / "a.csv").write_text(text)
        os.utime("a.csv", (date, date))
        return snakemake_options(list(options), demo=False)

    with pytest.raises(UserError, match=r"a\.csv: differs .* `touch` it"):
        run_with("other", 1e8)
    assert run_with("first", 1e8) and run_with("other", 3e8) and run_with("other", 1e8, "-F")


def test_a_refusal_is_repeated_after_snakemakes_own_complaint(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" + "1,2\n2,1\n" * 20)
    run = snakemake(tmp_path, {"cohorts": [{"name": "a", "table": "a.csv"}]}, check=False)
    last_words = run.stdout.partition("Exiting because a job execution failed")[2]
    assert re.search("repae: error: a.csv: .*`positive: 1`.* every column", last_words)


def python(folder, *arguments, **environment):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")} | environment
    command = [sys.executable, *arguments]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout + run.stderr


def test_the_wheel_carries_all_that_runs_need(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    sources = (path.relative_to(ROOT) for path in (ROOT / "repae").rglob("*"))
    assert not [p for p in sources if "__pycache__" not in p.parts and not (site / p).exists()]
    (empty := tmp_path / "empty").mkdir()
    assert "wrote config.yaml" in python(empty, "-m", "repae", "init", PYTHONPATH=str(site))
    planned = python(empty, "-m", "repae", "run", "--demo", "-n", PYTHONPATH=str(site))
    assert str(site / "repae/_bundle/config/demo.yaml") in planned
    assert all(rule in planned for rule in ("train_final", "train_cohort", "page"))


def test_a_module_as_the_catalog_deploys_it(tmp_path):
    """Snakedeploy names the module after the repository, which is also the package's name."""
    (tmp_path / "mine.yaml").write_text(STUDY)
    (tmp_path / "Snakefile").write_text(
        f'configfile: "mine.yaml"\nmodule repae:\n    snakefile: "{SNAKEFILE}"\n'
        "    config: config\nuse rule * from repae\n"
    )
    planned = python(tmp_path, "-m", "snakemake", "-n")
    assert "results/report.html" in planned and "results/synthetic/d20/scores.tsv" in planned
    assert "results/families" not in planned
