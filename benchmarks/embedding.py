"""Time `repae embed`, and set each code beside that of the same sequence without its gaps.

python benchmarks/embedding.py MODEL ALIGNMENT [--rows N ...] [--outsiders ALIGNMENT ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import repae
from repae.data.sequence_files import open_sequences

NO_GAPS = str.maketrans("", "", "-.~")


def sample(alignment: Path, most: int | None = None) -> list[str]:
    texts = [text for _, text in open_sequences(alignment).rows()]
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))[:most]]


def stripped(texts: list[str]) -> list[str]:
    return [text.translate(NO_GAPS).upper() for text in texts]


def measure(model: Path, texts: list[str], rows: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        file, codes = Path(scratch, "new.fasta"), Path(scratch, "codes.tsv")
        with file.open("w") as out:
            out.writelines(f">{n}\n{text}\n" for n, text in enumerate(islice(cycle(texts), rows)))
        started = time.monotonic()
        job = subprocess.Popen([sys.executable, "-m", "repae", "embed", model, file, "-o", codes])
        _, status, usage = os.wait4(job.pid, 0)
        seconds = time.monotonic() - started
    if status:
        sys.exit("repae embed failed")
    cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    return f"{seconds:6.1f} s {cpu:6.1f} CPU s {memory:5.2f} GB"


def compare(model: Path, members: list[str], outsiders: list[str]) -> None:
    fitted = repae.Autoencoder.load(model)
    aligned, realigned = (
        codes / np.linalg.norm(codes, axis=1, keepdims=True)
        for codes in (
            fitted.embed(members, aligned=True).to_numpy(),
            fitted.transform(stripped(members)),
        )
    )
    own, other = (aligned * realigned).sum(1), (aligned * np.roll(realigned, 1, 0)).sum(1)
    print(
        f"cosine with its aligned form: median {np.nanmedian(own):.3f}, 5th percentile "
        f"{np.nanquantile(own, 0.05):.3f}; with another member: median {np.nanmedian(other):.3f}"
    )
    print(f"members flagged: {np.isnan(realigned[:, 0]).sum():,} of {len(members):,}")
    if outsiders:
        flagged = np.isnan(fitted.transform(stripped(outsiders))[:, 0])
        print(f"outsiders flagged: {flagged.sum():,} of {len(outsiders):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("alignment", type=Path)
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="sizes to time")
    parser.add_argument("--outsiders", type=Path, nargs="*", default=[], help="other families")
    given = parser.parse_args()
    # Timed first: a child's peak memory starts from its parent's, which torch would swell.
    texts = sample(given.alignment)
    for rows in given.rows:
        for form, each in (("aligned", texts), ("unaligned", stripped(texts))):
            print(f"{rows:>9,} {form:10}{measure(given.model, each, rows)}", flush=True)
    outsiders = [text for file in given.outsiders for text in sample(file, 800)]
    compare(given.model, texts[:3000], outsiders)


if __name__ == "__main__":
    main()
