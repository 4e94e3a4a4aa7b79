"""The memory and time that each step is expected to take, from the size of its input.

The constants are generous guesses, checked against Snakemake's benchmark files from CPU runs.
"""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from repae.autoencoder.footprint import USABLE, count_weights, grid_bytes, run_bytes
from repae.autoencoder.recipe import Recipe
from repae.config.cohorts import PaperSettings
from repae.data.constants import BASELINE_ROWS, SAMPLE_ROWS

_BASE_BYTES, _CUDA_BYTES = 1.5e9, 3e9  # Python with its libraries; CUDA's libraries
_BASE_MINUTES = 15  # imports from a busy shared disk, and compiling kernels
_MARGIN = 3  # on time, for slower nodes
_FLOPS = 2e10  # of one core
_GPU_CORES = 200  # what a GPU is worth in training
_SECONDS_PER_THREAD = 30  # below this much work each, more threads only wait for one another
_SYMBOLS = 21  # inputs for each column of an alignment
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst", ".zip"}


@dataclass(frozen=True)
class Need:
    """Beyond start-up: peak bytes, and seconds on one core."""

    memory: float = 0
    seconds: float = 0
    on_gpu: bool = False

    def megabytes(self, attempt: int) -> int:
        total = _BASE_BYTES + _CUDA_BYTES * self.on_gpu + self.memory
        return math.ceil(total / 1e6) * 2 ** (attempt - 1)

    def minutes(self, attempt: int, threads: int) -> int:
        pace = _GPU_CORES if self.on_gpu else threads
        return math.ceil(_BASE_MINUTES + _MARGIN * self.seconds / pace / 60) * 2 ** (attempt - 1)

    def threads(self, most: int) -> int:
        return max(1, min(most, int(self.seconds / _SECONDS_PER_THREAD)))


class Shape(NamedTuple):
    rows: int = 0
    columns: int = 0
    protein: bool = False

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def inputs(self) -> int:
        return self.columns * _SYMBOLS if self.protein else self.columns


def stored_shape(path: str) -> Shape:
    """From the header of a file of rows; all 0 while the file is yet to be made."""
    try:
        with Path(path).open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, 10**8)))
        kind = json.loads(header["__metadata__"]["repae"])["info"].get("kind")
        rows, columns = header["values"]["shape"]
    except (OSError, ValueError, KeyError):  # damage is for the step to report, in its own job
        return Shape()
    return Shape(rows, columns, kind == "protein")


def text_bytes(path: str) -> float:
    """The file's size once unpacked, roughly; 0 while it is yet to be made."""
    file = Path(path)
    size = file.stat().st_size if file.exists() else 0
    return size * 20 if file.suffix.lower() in _COMPRESSED else size


def reading(size: float) -> Need:
    """An alignment, a table or a taxdump of this many bytes."""
    return Need(8 * size, size / 2e6)


def simulating(rows: int, columns: int) -> Need:
    """Includes reading the table back, for a job that does both."""
    return Need(16 * rows * columns, rows * columns / 2e5)


def splitting(shape: Shape, method: str) -> Need:
    pairs = shape.rows**2 if method == "clusters" else 0
    return Need(8 * shape.cells + 200 * shape.rows, shape.rows / 1e5 + pairs * shape.columns / 2e11)


def labelling(shape: Shape) -> Need:
    return Need(4 * shape.cells + 2000 * shape.rows, shape.rows / 2e4)


def training(shape: Shape, recipe: Recipe, runs: int, replicas: int, on_gpu: bool) -> Need:
    """`runs` models of `replicas` networks each.

    Memory is what `check_fit` demands, which is enough for the recipe's largest job.
    """
    widths = recipe.widths(shape.inputs)
    held = grid_bytes(recipe, widths) * (1 + recipe.repeats / len(recipe.gammas))
    models = (run_bytes(recipe, widths, recipe.replicas) + held) / USABLE
    seen = recipe.epochs * shape.rows if recipe.epochs else recipe.steps * recipe.batch
    flops = 6 * count_weights(widths) * seen * runs * replicas
    return Need(models + _coding_bytes(shape, recipe), flops / _FLOPS, on_gpu)


def _coded_at_once(shape: Shape) -> int:
    """A sample of the rows, and a held-out tenth."""
    return min(shape.rows, SAMPLE_ROWS + shape.rows // 10)


def _coding_bytes(shape: Shape, recipe: Recipe) -> float:
    """The rows, and their codes with working copies."""
    return 8 * shape.cells + 16 * _coded_at_once(shape) * recipe.code_units(shape.inputs)


def scoring(shape: Shape, recipe: Recipe) -> Need:
    widths = recipe.widths(shape.inputs)
    models = 2 * (len(recipe.gammas) + recipe.repeats)
    memory = 8 * models * count_weights(widths) + 2 * _coding_bytes(shape, recipe)
    flops = models * shape.rows * (2 * count_weights(widths) + 2000 * widths[len(widths) // 2])
    return Need(memory, flops / _FLOPS)


def cards(shape: Shape, recipe: Recipe) -> Need:
    """One model's codes of a sample of the rows, and the letters of each unit's members."""
    sample = shape._replace(rows=min(shape.rows, SAMPLE_ROWS))
    weights = count_weights(recipe.widths(shape.inputs))
    memory = 8 * recipe.repeats * weights + 8 * shape.cells + 2 * _coding_bytes(sample, recipe)
    return Need(memory, 8 * sample.rows * weights / _FLOPS)


def baselines(shape: Shape, recipe: Recipe) -> Need:
    """The one-hot rows are a code, PCA holds their covariance, and Ward a sample's distances."""
    dense, distances = shape.rows * shape.inputs, min(shape.rows, BASELINE_ROWS) ** 2 / 2
    memory = (
        16 * _coded_at_once(shape) * shape.inputs
        + 24 * min(shape.inputs**2, dense)
        + 20 * distances
    )
    memory += _coding_bytes(shape, recipe)
    return Need(memory, dense * (5000 + 300 * recipe.code_units(shape.inputs)) / _FLOPS)


def tuned_rbm(shape: Shape, on_gpu: bool) -> Need:
    """Each round scores every triple on every row. Much of the rest is on the CPU in any case."""
    triples = math.comb(shape.columns, 3)
    memory = 16 * shape.cells + 800 * triples + _CUDA_BYTES * on_gpu
    return Need(memory, shape.cells / 1e5 + 150 * shape.rows * triples / _FLOPS)


def paper_rbm(shape: Shape, settings: PaperSettings, on_gpu: bool) -> Need:
    weights = settings.machines * shape.columns * (settings.hidden or shape.columns)
    sweeps = sum(stage.updates * (stage.gibbs_steps + 1) for stage in settings.stages)
    sets = math.comb(shape.columns, 3) + math.comb(min(shape.columns, 70), 4)
    memory = 16 * shape.cells + (200 + 24 * settings.machines) * sets
    return Need(memory, 8 * weights * settings.batch * sweeps / _FLOPS, on_gpu)


def summarising_rbm(shape: Shape) -> Need:
    """Scores and figures, which read the tables of all triples and fit pairwise models."""
    whole = tuned_rbm(shape, on_gpu=False)
    return replace(whole, seconds=200 * shape.cells * shape.columns / _FLOPS)
