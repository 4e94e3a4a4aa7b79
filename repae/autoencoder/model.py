"""A trained autoencoder: encoding with it, and storing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from repae.autoencoder.recipe import Kind
from repae.autoencoder.sites import Sites
from repae.storage import Format

_FORMAT = Format("autoencoder", 1)
_CELLS_AT_ONCE = 2**21  # inputs held in memory while encoding


def keep_top_(code: Tensor, top: int | None) -> Tensor:
    """Silence, in place, all but the `top` largest units of each row."""
    if top is None or top >= code.shape[-1]:
        return code
    return code.mul_(code >= code.topk(top, sorted=False).values.amin(-1, keepdim=True))


@dataclass(frozen=True)
class Network:
    """One block. Each layer is (inputs + 1, outputs), with the biases in its last row."""

    layers: list[Tensor]
    top: int | None = None

    @property
    def units(self) -> int:
        return len(self.layers[len(self.layers) // 2]) - 1

    def encode(self, inputs: Tensor) -> Tensor:
        for layer in self.layers[: len(self.layers) // 2]:
            inputs = torch.addmm(layer[-1], inputs, layer[:-1]).relu_()
        return keep_top_(inputs, self.top)

    def decode(self, code: Tensor) -> Tensor:
        """The logits of the reconstruction."""
        *hidden, last = self.layers[len(self.layers) // 2 :]
        for layer in hidden:
            code = torch.addmm(layer[-1], code, layer[:-1]).relu_()
        return torch.addmm(last[-1], code, last[:-1])


@dataclass(frozen=True)
class Autoencoder:
    """An S-AE, or the centre of an R-AE."""

    kind: Kind
    mean: Tensor  # (N,) of the training inputs
    blocks: list[Network]
    gamma: float
    seed: int
    diverged: bool = False
    about: dict[str, Any] = field(default_factory=dict)  # recipe, columns, how input is read

    @property
    def units(self) -> int:
        return sum(block.units for block in self.blocks)

    @property
    def sites(self) -> Sites:
        return Sites(self.kind, self.mean)

    def batches(self, values: np.ndarray) -> Iterator[Tensor]:
        size = max(1, _CELLS_AT_ONCE // len(self.mean))
        for start in range(0, max(len(values), 1), size):
            yield torch.tensor(values[start : start + size])

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The code (rows, H) of `values` (rows, L)."""
        inputs = map(self.sites.inputs, self.batches(values))
        codes = [torch.cat([block.encode(rows) for block in self.blocks], 1) for rows in inputs]
        return torch.cat(codes).numpy()


def save_models(path: Path, models: Sequence[Autoencoder]) -> None:
    """Store models of one data set: a grid, or the seeds of a final model, the main one first."""
    arrays, described = {}, []
    for m, model in enumerate(models):
        arrays[f"{m}.mean"] = model.mean.numpy()
        for b, block in enumerate(model.blocks):
            arrays |= {f"{m}.{b}.{i}": layer.numpy() for i, layer in enumerate(block.layers)}
        blocks = [vars(block) | {"layers": len(block.layers)} for block in model.blocks]
        plain = {key: value for key, value in vars(model).items() if key != "mean"}
        described.append(plain | {"blocks": blocks})
    _FORMAT.save(path, arrays, {"models": described})


def load_models(path: Path) -> list[Autoencoder]:
    arrays, info = _FORMAT.load(path)
    tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
    models = []
    for m, model in enumerate(info["models"]):
        blocks = [
            Network(**block | {"layers": [tensors[f"{m}.{b}.{i}"] for i in range(block["layers"])]})
            for b, block in enumerate(model["blocks"])
        ]
        models.append(Autoencoder(**model | {"mean": tensors[f"{m}.mean"], "blocks": blocks}))
    return models
