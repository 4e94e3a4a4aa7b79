"""Run the autoencoder studies through the workflow, and rewrite their tables in docs/results.md.

    python benchmarks/compare.py DATA

DATA holds, at any depth, full alignments whose names start with the accessions below,
taxdump.tar.gz and speclist.txt.gz. Finished work under --out is not repeated.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parent.parent
FAMILIES = ["PF12464", "PF00684", "PF00397", "PF00595"]
FEATURES = [80, 160, 240, 320, 1000]
SEEDS = [0, 1, 2]
PRECISIONS = ["float32", "bfloat16"]
STUDIES = ["families", "synthetic"]
SMALL = {"name": "small", "features": 60, "columns": 196, "rows": 18_750, "feature_rate": 0.04}


def configs(data: Path) -> dict[str, dict]:
    def found(pattern: str) -> str:
        return str(max(data.resolve().rglob(pattern), key=lambda path: "pfam" in path.parts))

    families = [{"name": name, "alignment": found(f"{name}*[ao].gz")} for name in FAMILIES]
    taxonomy = {"taxdump": found("taxdump.tar.gz"), "speclist": found("speclist.txt*")}
    shared = {"outdir": ".", "taxonomy": taxonomy | {"online": False}}
    synthetic = [{"name": f"d{size}", "features": size} for size in FEATURES]
    small = SMALL | {"paper": {"learning_rate": 1e-3, "epochs": 200}}
    lean = {"baselines": [], "replicated": "knee"}  # the final models do not need an R-AE grid
    paper = {"baselines": [], "recipes": ["paper"]}
    runs = {
        "paper_family": {"families": families[:1], "autoencoder": lean | paper},
        "paper_synthetic": {"synthetic": [small], "autoencoder": paper},
    }
    for precision in PRECISIONS:
        same = {"precision": precision, "repeats": len(SEEDS)}
        tuned = lean | {"tuned": same}
        both = tuned | {"recipes": ["paper", "tuned"], "paper": same | {"gammas": [0.02]}}
        runs[f"{precision}_family"] = {"families": families[:1], "autoencoder": tuned}
        runs[f"{precision}_synthetic"] = {"synthetic": [small], "autoencoder": both}
    for seed in SEEDS:
        runs[f"families{seed}"] = {"seed": seed, "families": families}
        runs[f"families{seed}"]["autoencoder"] = {"replicated": "knee"}
        runs[f"synthetic{seed}"] = {"seed": seed, "synthetic": synthetic}
        runs[f"synthetic{seed}"]["autoencoder"] = {"baselines": []}
    return {name: shared | config for name, config in runs.items()}


def run_all(runs: dict[str, dict], out: Path, cores: int) -> None:
    """As many workflows at a time as there are cores, each job on one thread."""
    each, running = max(1, round(cores / len(runs))), []
    for name, config in runs.items():
        (out / name).mkdir(parents=True, exist_ok=True)
        (out / name / "config.yaml").write_text(yaml.safe_dump(config))
        folders = [f"{s}/{entry['name']}" for s in STUDIES for entry in config.get(s, [])]
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--keep-going"]
        command += [(out / name / folder / "scores.tsv").resolve() for folder in folders]
        command += ["--cores", str(each), "--max-threads", "1", "--scheduler", "greedy"]
        command += ["--quiet", "rules", "progress", "--configfile", "config.yaml"]
        running.append(subprocess.Popen(command, cwd=out / name))
        if len(running) >= cores:
            running[-cores].wait()
    if any([process.wait() for process in running]):  # noqa: C419 (waits for all)
        sys.exit("a workflow failed")


def read(out: Path, pattern: str) -> pd.DataFrame:
    paths = sorted(out.glob(pattern))
    table = pd.concat(pd.read_csv(path, sep="\t").assign(name=path.parent.name) for path in paths)
    ours = table.recipe + " " + table.model.str.upper()
    return table.assign(model=ours.where(table.recipe != "baseline", table.model))


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "".join("| " + " | ".join(map(str, row)) + " |\n" for row in rows).replace("nan", "")


def family_tables(out: Path) -> dict[str, pd.DataFrame]:
    scores, tables = read(out, "families?/families/*/scores.tsv"), {}
    for column in ("q", "centroid_accuracy", "stability"):
        means = scores.pivot_table(column, "model", "name", sort=False)[FAMILIES]
        means["Mean"] = means.mean(axis=1)
        if column == "q":
            means.loc["*R-AE / raw*"] = means.loc["tuned R-AE"] / means.loc["raw"]
        tables[column] = means.map("{:.3f}".format).reset_index(names="")
    return tables


def synthetic_table(out: Path) -> pd.DataFrame:
    scores = read(out, "synthetic?/synthetic/*/scores.tsv").query("recipe == 'tuned'")
    scores["D"] = scores.name.str[1:].astype(int)
    shown = {"γ*": "gamma", "Retrieved": "retrieved", "D*": "active_units"}
    shown |= {"Grid's best retrieved": "grid_best_retrieved"}
    by_seed = {
        title: (column, lambda seeds: ", ".join(f"{value:.4g}" for value in seeds))
        for title, column in shown.items()
    }
    return scores.groupby(["D", "model"]).agg(**by_seed).reset_index(names=["D", "Model"])


def grid_table(folder: Path, shown: dict[str, tuple[str, str]]) -> pd.DataFrame:
    """A column for each γ of the grid, and one for γ*."""
    grid, final = read(folder, "grid.tsv"), read(folder, "scores.tsv")
    both = pd.concat([grid.astype({"gamma": str}), final.assign(gamma=f"γ* = {final.gamma[0]}")])
    rows = {
        f"{title}, {model.split()[1]}": own.set_index("gamma")[column].map(style.format)
        for title, (column, style) in shown.items()
        for model, own in both.groupby("model", sort=False)
    }
    return pd.DataFrame(rows).T.reset_index(names="γ")


def precision_table(out: Path) -> pd.DataFrame:
    columns = {}
    for title, run in {"Q": "family", "Retrieved": "synthetic"}.items():
        for precision in PRECISIONS:
            seeds = read(out, f"{precision}_{run}/*/*/*/repeats.tsv").groupby("model")[
                title.lower()
            ]
            columns[f"{title}, {precision}"] = seeds.agg(
                lambda s: f"{s.mean():.3f} ± {s.std():.3f}"
            )
    return pd.DataFrame(columns).reset_index(names="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=ROOT / "results" / "compare")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--only", help="run just the studies whose names match, and write nothing")
    parser.add_argument("--tables-only", action="store_true", help="use the results as they are")
    given = parser.parse_args()
    if not given.tables_only:
        runs = {k: run for k, run in configs(given.data).items() if re.match(given.only or "", k)}
        run_all(runs, given.out, given.cores)
    if given.only:
        return

    family = {"Wrong residues": ("error", "{:.1f}"), "Q": ("q", "{:.2f}")}
    family |= {"Accuracy": ("centroid_accuracy", "{:.2f}"), "D*": ("active_units", "{}")}
    tables = family_tables(given.out) | {
        "synthetic": synthetic_table(given.out),
        "precision": precision_table(given.out),
        "paper-family": grid_table(given.out / "paper_family/families/PF12464/paper", family),
        "paper-synthetic": grid_table(
            given.out / "paper_synthetic/synthetic/small/paper",
            {"Retrieved": ("retrieved", "{:.0%}")},
        ),
    }
    page = ROOT / "docs" / "results.md"
    text = page.read_text()
    for name, table in tables.items():
        text = re.sub(rf"(?<=<!-- {name} -->\n)(\|.*\n)*", markdown(table), text, count=1)
    page.write_text(text)


if __name__ == "__main__":
    main()
