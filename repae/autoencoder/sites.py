"""How rows of symbols become a network's input, and how its output is judged against them.

`values` is (..., L) uint8 for L columns. Inputs and logits are (..., N): for a binary table N = L,
and for proteins N = 21 L with symbol a of column i at a·L + i, the order that vectorises best.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from repae.data.constants import Kind
from repae.data.rows import ALPHABET, MISSING

_INPUTS_AT_ONCE = 2**21
_CACHED_ROWS = 384  # the shares of all an R-AE's replicas then stay in the cache


def input_width(kind: Kind, columns: int) -> int:
    return columns * len(ALPHABET) if kind == "protein" else columns


def frequencies(values: np.ndarray, kind: Kind) -> np.ndarray:
    """The mean (N,) of the input over observed cells, with half a count added to each symbol."""
    symbols = len(ALPHABET) if kind == "protein" else 2
    counts = np.stack([(values == symbol).sum(0, dtype=np.uint32) for symbol in range(symbols)])
    shares = (counts + 0.5) / (counts + 0.5).sum(0)
    return (shares if kind == "protein" else shares[1]).ravel().astype(np.float32)


class Sites:
    """Protein columns get a softmax each, and binary ones a sigmoid."""

    def __init__(self, kind: Kind, mean: Tensor) -> None:
        self.protein = kind == "protein"
        self.mean = mean
        self.width = len(mean)
        self._symbols = torch.arange(len(ALPHABET), dtype=torch.uint8, device=mean.device)[:, None]

    def _by_symbol(self, logits: Tensor) -> Tensor:
        return logits.unflatten(-1, (len(ALPHABET), -1))

    def inputs(self, values: Tensor) -> Tensor:
        """One-hot residues, or bits with each missing one at its column's mean."""
        if self.protein:
            return (values.unsqueeze(-2) == self._symbols).flatten(-2).float()
        return torch.where(values == MISSING, self.mean, values)

    def batches(self, values: np.ndarray | Tensor, most: int = _INPUTS_AT_ONCE) -> Iterator[Tensor]:
        """Rows of `values`, few enough at a time that their inputs stay small."""
        size = min(most, max(1, _INPUTS_AT_ONCE // self.width))
        for start in range(0, max(len(values), 1), size):
            yield torch.asarray(values[start : start + size], device=self.mean.device, copy=True)

    def apply(self, function: Callable[[Tensor], Tensor], values: np.ndarray | Tensor) -> Tensor:
        """`function` of the inputs of any number of rows."""
        results = (function(self.inputs(batch)) for batch in self.batches(values, _CACHED_ROWS))
        first = next(results)
        whole = first.new_empty(len(values), *first.shape[1:])  # joining would hold them all twice
        for part, result in zip(whole.split(len(first)), chain([first], results), strict=True):
            part.copy_(result)
        return whole

    def mean_logits(self) -> Tensor:
        return self.mean.log() if self.protein else self.mean.logit()

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """Of each residue; for proteins only."""
        return self._by_symbol(logits).log_softmax(-2).flatten(-2)

    def probabilities(self, logits: Tensor) -> Tensor:
        if self.protein:
            return self._by_symbol(logits).softmax(-2, dtype=torch.float32).flatten(-2)
        return logits.float().sigmoid()

    def error(self, logits: Tensor, values: Tensor, form: str) -> Tensor:
        """L_err of each row, summed over its observed columns."""
        target = self.inputs(values)
        if self.protein:
            return -(self.log_probabilities(logits) * target).sum(-1)
        if form == "squared":
            cells = (logits.sigmoid() - target) ** 2
        else:
            cells = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        return (cells * (values != MISSING)).sum(-1)

    def error_slope(self, logits: Tensor, values: Tensor, form: str) -> Tensor:
        """The derivative of `error` by the logits. `values` may broadcast over leading axes."""
        output = self.probabilities(logits)
        if self.protein:
            return output.sub_(self.inputs(values))
        slope = (output - values).mul_(values != MISSING)
        return slope.mul_(output).mul_(2 - 2 * output) if form == "squared" else slope

    def wrong(self, logits: Tensor, values: Tensor) -> Tensor:
        """The number of wrong residues, or wrong bits, in each row."""
        guess = self._by_symbol(logits).max(-2).indices if self.protein else logits > 0
        return ((guess != values) & (values != MISSING)).sum(-1)
