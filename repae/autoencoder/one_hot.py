"""Products with a batch of one-hot sequences, Y (S, B, N), for H units."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from repae.autoencoder.sites import Sites


class DenseRows:
    """For hardware that multiplies matrices faster than it can look rows up."""

    def __init__(self, sites: Sites, values: Tensor, dtype: torch.dtype) -> None:
        self.sites, self.inputs = sites, sites.inputs(values).to(dtype)

    def log_odds(self, log_profiles: Tensor) -> Tensor:
        """Y log_profiles (S, B, H), but for a term that all units share."""
        # Odds against the background are small, which bfloat16 needs.
        odds = log_profiles - self.sites.mean_logits()[:, None]
        return (self.inputs @ odds.to(self.inputs.dtype)).float()

    def count(self, weights: Tensor) -> Tensor:
        """Yᵀ weights (S, N, H)."""
        return self.inputs.mT @ weights


class SparseRows:
    """The same for S = 1, skipping the 20 in 21 inputs that are zero."""

    def __init__(self, sites: Sites, values: Tensor) -> None:
        _, rows, columns = values.shape
        self.hot = values[0].int() * columns + torch.arange(columns, dtype=torch.int32)
        starts = columns * np.arange(rows + 1, dtype=np.int32)
        parts = np.ones(rows * columns, bool), self.hot.numpy().ravel(), starts
        self.by_input = sparse.csr_array(parts, shape=(rows, sites.width)).tocsc()

    def log_odds(self, log_profiles: Tensor) -> Tensor:
        return functional.embedding_bag(self.hot, log_profiles[0], mode="sum")[None]

    def count(self, weights: Tensor) -> Tensor:
        rows, starts = map(torch.from_numpy, (self.by_input.indices, self.by_input.indptr[:-1]))
        return functional.embedding_bag(rows, weights[0].contiguous(), starts, mode="sum")[None]


def one_hot_rows(sites: Sites, values: Tensor, dtype: torch.dtype) -> DenseRows | SparseRows:
    if values.is_cpu and dtype == torch.float32:
        return SparseRows(sites, values)
    return DenseRows(sites, values, dtype)
