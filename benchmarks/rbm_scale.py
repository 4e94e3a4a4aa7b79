"""Time and peak memory of `tuned`, from a CSV file to all pairs and triples with intervals.

Example: python benchmarks/rbm_scale.py --rows 100000 --traits 300 --threads 2
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from repae.data.coding_rules import CodingRules


def step(name: str, *arguments: object, **options: object) -> None:
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    command = [sys.executable, "-m", "repae", "step", name, *flags, *map(str, arguments)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"{name} failed")
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{name}: {wall:.0f} s, {cpu:.0f} CPU s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=452_264)
    parser.add_argument("--traits", type=int, default=67)
    parser.add_argument("--missing", type=float, default=0.0)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    planted = {"pairs": 2 * options.traits, "triples": round(0.3 * options.traits)}
    settings = {key: vars(options)[key] for key in ("rows", "traits", "missing")} | planted
    with tempfile.TemporaryDirectory() as folder:
        names = ("table.csv", "truth", "rows", "coding.tsv", "tuned/rbm.safetensors", "scores.tsv")
        table, truth, rows, coding, machines, scores = (Path(folder, name) for name in names)
        step("simulate_cohort", settings=json.dumps(settings), seed=0, table=table, truth=truth)
        step("prepare_cohort", table=table, rules=CodingRules().to_json(), rows=rows, coding=coding)
        where = {"device": "cpu", "threads": options.threads, "checkpoint_seconds": 300}
        step(
            "train_rbm",
            rows=rows,
            recipe="tuned",
            settings="{}",
            seed=0,
            machines=machines,
            **where,
        )
        step("score_cohort", machines, rows=rows, truth=truth, recovery=scores)
        print(scores.read_text())


if __name__ == "__main__":
    main()
