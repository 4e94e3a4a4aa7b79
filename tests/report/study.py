"""A small study of every kind of data set, in which users' names try to be more than text."""

import re
import subprocess
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from repae.data import family_simulator
from repae.data.rows import ALPHABET

HOSTILE = ["<script>", "$x_1$", "=1+1", "a;b", "</script><img/src=x>", "$(touch${IFS}ran)'\"{x}"]
REFERENCE = f"-{HOSTILE[-1]};a/11-34"
SHORT = {"steps": 40, "batch": 64, "replicas": 2}

CONFIG = {
    "device": "cpu",
    "split": "random",
    "taxonomy": {"taxdump": "taxdump.tar.gz", "speclist": "speclist.txt", "online": False},
    "autoencoder": {"baselines": [], "replicated": "knee"},
    "families": [
        {"name": "named", "alignment": "named.fasta", "labels": "kinds.csv", "look_up": False}
        | {"reference": REFERENCE, "units": 24, "tuned": SHORT | {"gammas": [0.02]}},
        {"name": "bare", "alignment": "bare.fasta", "look_up": False, "recipes": ["paper"]}
        | {"units": 8, "paper": SHORT | {"hidden": 16, "gammas": [0.01, 0.02]}},
    ],
    "matrices": [
        {"name": "genes", "table": "genes.csv", "labels": "hosts.csv", "units": 8}
        | {"tuned": SHORT | {"steps": 200, "gammas": [1], "learning_rate": 0.05}}
    ],
    "synthetic": [
        {"name": "d6", "features": 6, "columns": 40, "rows": 500, "feature_rate": 0.3, "units": 8}
        | {"tuned": SHORT | {"gammas": [1]}}
    ],
    "cohorts": [
        {"name": "people", "table": "people.csv", "covariates": ["age;<b>"]}
        | {"columns": {"smokes": {"positive": "often"}}}
    ],
    "ising": [{"name": "l3", "size": 3, "temperatures": [3], "samples": 1000}],
    "rbm": {"tuned": {"generated": 300}},
}


def write_inputs(folder):
    random = np.random.default_rng(0)
    family = family_simulator.simulate_family(500, branching=(2, 2, 2, 1, 1))
    family_simulator.write_speclist(family, folder / "speclist.txt")
    family_simulator.write_taxdump(family, folder / "taxdump.tar.gz")
    texts = ["".join(ALPHABET[at] for at in row) for row in family.values]
    taxa = [family.taxa[at] for at in family.row_taxon]
    texts[0] = texts[0].replace("-", "A")
    ids = [REFERENCE, *(f"{HOSTILE[row % 6]}{row}" for row in range(1, 500))]
    named = zip(ids, taxa, texts, strict=True)
    (folder / "named.fasta").write_text("".join(f">{i} OX={t.taxid}\n{s}\n" for i, t, s in named))
    (folder / "bare.fasta").write_text("".join(f">s{i}\n{s}\n" for i, s in enumerate(texts[:150])))
    kinds = [HOSTILE[taxon.taxid % 6] for taxon in taxa]
    pd.DataFrame({"id": ids, "<i>$k$": kinds}).to_csv(folder / "kinds.csv", index=False)

    # A row has the three genes of its host, and a little noise.
    host = np.arange(600) % 6
    genes = (host[:, None] == np.arange(18) % 6) ^ (random.random((600, 18)) < 0.05)
    rows = pd.Index([f"{HOSTILE[at]}r{row}" for row, at in enumerate(host)], name="id")
    columns = [f"{name}{ending}" for ending in ("", "b", "c") for name in HOSTILE]
    pd.DataFrame(genes.astype(int), rows, columns).to_csv(folder / "genes.csv")
    pd.DataFrame({"host": np.array(HOSTILE)[host]}, rows).to_csv(folder / "hosts.csv")

    # Each trait of an odd place mostly copies the one before it.
    traits = random.random((1500, 6)) < 0.4
    traits[:, 1::2] = traits[:, ::2] ^ (random.random((1500, 3)) < 0.2)
    people = pd.Index([f"PERSON{row}" for row in range(1500)], name="eid")
    cohort = pd.DataFrame(traits.astype(int), people, HOSTILE)
    cohort["smokes"] = ["ask PERSON0", *random.choice(["often", "never"], 1499)]
    cohort.assign(**{"age;<b>": random.normal(50, 9, 1500)}).to_csv(folder / "people.csv")


def _in_order(dry_run):
    needs, makers = {}, {}
    for job in re.split(r"^ *(?:local)?rule \w+:$", dry_run, flags=re.MULTILINE):
        told = dict(re.findall(r"^ *(input|output|Shell command): (.*)$", job, re.MULTILINE))
        if "output" in told:
            needs[told["Shell command"]] = told.get("input", "").split(", ")
            makers |= dict.fromkeys(told["output"].split(", "), told["Shell command"])
    graph = {
        job: [makers[file] for file in files if file in makers] for job, files in needs.items()
    }
    return TopologicalSorter(graph).static_order()


def planned_steps(folder, dry_run):
    """The arguments and stdin that a real shell gives `repae` for each command of a dry run."""
    record = 'repae() { printf \'%s\\0\' "$@" "$(cat)"; }; tee() { cat; }; '
    for command in _in_order(dry_run):
        shell = ["bash", "-c", record + command]
        given = subprocess.run(shell, cwd=folder, input="", capture_output=True, text=True)
        *arguments, stdin, _ = given.stdout.split("\0")
        yield arguments, stdin
