"""The manual's commands, code, configs and links work. What a fence's language asks for:

python     Run, in order and in one namespace for a page. Recipes are cut short.
yaml       Parsed as a config or, if all its keys are Snakemake's options, taken for a profile.
sh         `repae` lines are run, but `repae run` and `snakemake` only as dry runs. `cd` is
           followed. `make` targets and `python FILE.py` must exist. Other lines are skipped.
snakemake  Saved as a Snakefile and dry-run.

A fence without a language counts as sh; other languages, such as `text`, are not checked. Each page
runs in a folder of its own, which holds config/, slurm/ and these generated files:

family.sto.gz, mine.sto.gz   an alignment, with taxdump.tar.gz and speclist.txt
new.fasta                    unaligned sequences of that family, and one from outside it
traits.csv, zero_one.csv     0/1 traits
survey.csv.gz                HYPEV, CHDEV, MIEV, SMKEV, coded 1, 2 and 9; AGE_P
genes.csv, hosts.csv         a 0/1 matrix and its labels
mine.yaml, config.yaml       a config naming family.sto.gz and traits.csv

A path under results/ that a block mentions is filled in too, if it ends in one of those names, in
r-ae.safetensors or s-ae.safetensors (a model of that family or, under matrices/, of genes.csv), or
lies in cohorts/NAME/RECIPE.
"""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from snakemake.cli import get_argument_parser

from repae.autoencoder.recipe import RECIPES
from repae.config.schema import parse_config
from repae.data import family_simulator
from tests.running import ROOT
from tests.stored import make as stored

PAGES = [*ROOT.glob("README.md"), *ROOT.glob("config/*.md"), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
CONFIG = {
    "taxonomy": {"taxdump": "taxdump.tar.gz", "speclist": "speclist.txt", "online": False},
    "families": [{"name": "mine", "alignment": "family.sto.gz"}],
    "cohorts": [{"name": "mine", "table": "traits.csv"}],
}


def blocks(page, *languages):
    found = FENCE.findall(page.read_text())
    named = [("sh" if name in ("", "bash") else name, text) for name, text in found]
    return [(language, textwrap.dedent(text)) for language, text in named if language in languages]


def each_page(*languages):
    pages = [page for page in PAGES if not languages or blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, family = tmp_path_factory.mktemp("files"), stored.simulated_family()
    for name in ("config", "slurm"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("family.sto.gz", "mine.sto.gz"):
        family_simulator.write_stockholm(family, folder / name)
    family_simulator.write_taxdump(family, folder / "taxdump.tar.gz")
    family_simulator.write_speclist(family, folder / "speclist.txt")
    shutil.copy(stored.FOLDER / "protein.input", folder / "new.fasta")
    traits, genes = stored.cohort(), stored.matrix().rename(index="strain{}".format)
    for name in ("traits.csv", "zero_one.csv"):
        traits.to_csv(folder / name, index=False)
    survey = (
        (2 - traits.iloc[:, :4]).fillna(9).set_axis(["HYPEV", "CHDEV", "MIEV", "SMKEV"], axis=1)
    )
    survey["AGE_P"] = np.random.default_rng(0).integers(18, 86, len(survey))
    survey.astype(int).to_csv(folder / "survey.csv.gz", index=False)
    genes.to_csv(folder / "genes.csv", index_label="id")
    genes.gene0.map({0: "cow", 1: "pig"}).rename("host").to_csv(
        folder / "hosts.csv", index_label="id"
    )
    for name in ("mine.yaml", "config.yaml"):
        (folder / name).write_text(yaml.safe_dump(CONFIG))
    return folder


def fill_results(text, files):
    for path in map(Path, re.findall(r"\bresults/[\w./-]+", text)):
        kind = "protein" if "families" in path.parts else "binary"
        model = stored.FOLDER / f"{kind}.{path.parent.name}.{path.name}"
        for source in (model, files / path.name):
            if source.is_file():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, path)
        if fit := re.match(r".*/cohorts/[^/]+/(tuned|paper)", str(path)):
            shutil.copytree(stored.FOLDER / f"cohort.{fit[1]}", fit[0], dirs_exist_ok=True)


def commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        for command in re.sub(r"(^|\s)#.*", "", line).split("&&"):
            words = shlex.split(re.split(r"\s[|>&]", command)[0])
            while words and "=" in words[0]:  # an environment variable
                words.pop(0)
            if words:
                yield Path(words[0]).name, words[1:]


@pytest.fixture(scope="module")
def dry_run():
    """Each takes seconds, so a command that several pages give runs once."""
    done = set()

    def run(*command):
        command = tuple(word for word in command if word != "-n")
        if command not in done:
            ran = subprocess.run([sys.executable, "-m", *command, "-n"], capture_output=True)
            assert ran.returncode == 0, (command, (ran.stdout + ran.stderr).decode())
            done.add(command)

    return run


@each_page("python", "sh", "snakemake")
def test_commands_and_code(page, files, dry_run, repae, tmp_path, monkeypatch):
    def enter(folder):
        monkeypatch.chdir(shutil.copytree(files, folder, dirs_exist_ok=True))

    enter(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for key, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, key, replace(recipe, steps=20, epochs=None, replicas=2))
    names = {}
    for language, text in blocks(page, "python", "sh", "snakemake"):
        fill_results(text, files)
        if language == "python":
            exec(compile(text, f"a block of {page.name}", "exec"), names)
        elif language == "snakemake":
            (snakefile := tmp_path / f"{abs(hash(text))}.smk").write_text(text)
            dry_run("snakemake", "-s", snakefile)
        for program, arguments in commands(text) if language == "sh" else []:
            match [program, *arguments]:
                case ["cd", folder]:
                    assert Path(folder).is_dir() or folder == "repae"  # or else the clone
                    enter(folder)
                case ["snakemake", *_]:
                    dry_run(program, "-s", ROOT / "Snakefile", *arguments)
                case ["repae", "run", *_]:
                    dry_run(program, *arguments)
                case ["repae", *_]:
                    status, _, error = repae(*arguments)
                    assert status == 0, (arguments, error)
                case ["make", target, *_]:
                    assert f"\n{target}:" in (ROOT / "Makefile").read_text()
                case ["python", script, *_] if script.endswith(".py"):
                    assert (ROOT / script).is_file()


@each_page("yaml")
def test_configs(page):
    options = set(re.findall(r"--([\w-]+)", get_argument_parser().format_help()))
    for _, text in blocks(page, "yaml"):
        given = yaml.safe_load(text)
        if not set(given) <= options:
            parse_config(given, page.name)


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page()
def test_links(page):
    broken = []
    for link in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
