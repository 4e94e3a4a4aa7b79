"""The centre of replicas that train apart: H units that stand for all R × H of theirs.

Replicas find many of the same groups of rows, and each finds some that the others miss. Greedy
facility location picks units until every unit has a close stand-in, and each pick is then averaged
with its partner in every replica that found it too.
"""

import heapq

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

_UNRELATED = 0.3  # correlations below this count as 0, which keeps their matrix sparse
_SAME = 0.7  # a partner's weight grows from 0 at this correlation
_FEWEST_ROWS = 20  # a unit that covers fewer counts for less
_UNITS_AT_ONCE = 512


def _likeness(shares: Tensor, dtype: torch.dtype) -> sparse.csr_array:
    standard = functional.normalize(shares - shares.mean(1, keepdim=True)).to(dtype)
    parts = (
        functional.threshold((part @ standard.T).float(), _UNRELATED, 0).cpu().numpy()
        for part in standard.split(_UNITS_AT_ONCE)
    )
    return sparse.vstack([sparse.csr_array(part) for part in parts], "csr")


def cover(likeness: sparse.csr_array, worth: np.ndarray, count: int) -> list[int]:
    """Greedily pick `count` rows to raise Σ_j worth_j max_picked likeness_ij."""
    covered = np.zeros(len(worth))
    # Gains only fall, so a stale gain is a bound, and few need working out again.
    bounds = [(-gain, unit) for unit, gain in enumerate((likeness @ worth).tolist())]
    heapq.heapify(bounds)
    picked: list[int] = []
    while len(picked) < count:
        unit = heapq.heappop(bounds)[1]
        row = slice(*likeness.indptr[unit : unit + 2])
        others = likeness.indices[row]
        gains = (likeness.data[row] - covered[others]).clip(min=0)
        fresh = (-float(gains @ worth[others]), unit)
        if bounds and fresh > bounds[0]:
            heapq.heappush(bounds, fresh)
        else:
            picked.append(unit)
            covered[others] += gains
    return picked


def consensus(shares: Tensor, replicas: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """From `shares` (R H, rows), each pick's partners (H, R) and their weights; broadest first."""
    likeness, units = _likeness(shares, dtype), len(shares) // replicas
    rows = shares.sum(1).nan_to_num().cpu().numpy()
    worth = rows**0.25 * (rows / _FEWEST_ROWS).clip(max=1)
    picked = sorted(cover(likeness, worth, units), key=lambda unit: -rows[unit])
    best = torch.from_numpy(likeness[picked].toarray()).view(units, replicas, units).max(2)
    partners = best.indices + units * torch.arange(replicas)
    weights = functional.normalize((best.values - _SAME).relu(), p=1)
    return partners.to(shares.device), weights.to(shares.device)
