"""The pull between R replicas and their centre (the second half of the paper's algorithm 1)."""

import torch
from torch import Tensor

from repae.autoencoder.lanes import has_triton

_BLOCK = 1024


def pull_shares(pull: float, replicas: int, steps: int) -> tuple[float, float]:
    """What `steps` pulls close of the gaps from replica to mean, and from mean to centre.

    One pull is w_r -= p (w_r - w*) and w* += p Σ_r (w_r - w*), for all replicas at once. Past
    p = 1 / (R + 1) the centre would overshoot, so p stops there.
    """
    pull = min(pull, 1 / (replicas + 1))
    return 1 - (1 - pull) ** steps, 1 - (1 - (replicas + 1) * pull) ** steps


def pull_(replicas: Tensor, centre: Tensor, shares: Tensor, copy: Tensor | None = None) -> None:
    """Move `replicas` (runs, R, ...) and `centre` (runs, 1, ...) together by `pull_shares`.

    `copy`, if given, receives the moved replicas too.
    """
    runs, count, size = *replicas.shape[:2], centre[0].numel()
    if has_triton(replicas.device) and replicas.is_contiguous() and centre.is_contiguous():
        from repae.autoencoder.gpu_kernels import pull

        pull[-(-size // _BLOCK), runs](replicas, centre, copy, shares, size, count, _BLOCK)
        return
    mean = replicas.mean(1, keepdim=True)
    shift = (mean - centre).mul_(shares[1] / (count + 1))
    replicas.lerp_(mean, shares[0]).sub_(shift)
    centre.add_(shift, alpha=count)
    if copy is not None:
        copy.view_as(replicas).copy_(replicas)


def distance(replicas: list[Tensor], centres: list[Tensor]) -> Tensor:
    """The mean Euclidean distance (runs,) from a replica to its centre, over all layers."""
    pairs = zip(replicas, centres, strict=True)
    squares = torch.stack([(layer - centre).square_().sum((2, 3)) for layer, centre in pairs])
    return squares.sum(0).sqrt().mean(1)
