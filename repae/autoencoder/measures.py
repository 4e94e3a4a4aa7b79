"""How well a model does on some rows. No label is needed, so these may choose γ."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from repae.autoencoder.networks import Network
from repae.autoencoder.sites import Sites


class Fit(NamedTuple):
    """Means over rows."""

    loss: float  # L_err
    error: float  # wrong residues, or wrong bits
    firing: float  # units above zero
    description_length: float  # nats to say which units fire, and then to mend the reconstruction


def blind_error(sites: Sites, batches: Iterable[Tensor]) -> float:
    """The error of always answering with each column's commonest symbol."""
    wrong = [sites.wrong(sites.mean_logits(), values) for values in batches]
    return torch.cat(wrong).double().mean().item()


def measure(network: Network, sites: Sites, batches: Iterable[Tensor], form: str) -> Fit:
    rows, sums, fired = 0, [], []
    for values in batches:
        code, loss, logits = network.reconstruct(sites, values, form)
        rows += len(values)
        sums.append(torch.stack([loss.sum(), sites.wrong(logits, values).sum()]))
        fired.append((code > 0).sum(0))
    mean_loss, mean_wrong = (torch.stack(sums).double().sum(0) / rows).tolist()
    rates = torch.stack(fired).sum(0).double() / rows
    entropy = (torch.special.entr(rates) + torch.special.entr(1 - rates)).sum().item()
    return Fit(mean_loss, mean_wrong, rates.sum().item(), mean_loss + entropy)
