"""The algorithm written the slow, obvious way: one nn.Linear network at a time, with autograd."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from repae.autoencoder.draws import Draws

PULL_EVERY = 20


def one_hot(values, kind):
    if kind == "binary":
        return values.double()
    return functional.one_hot(values.long(), 21).transpose(1, 2).flatten(1).double()


def input_mean(values, kind):
    if kind == "binary":
        seen = values != 255
        return ((values * seen).sum(0).double() + 0.5) / (seen.sum(0) + 1)
    return (one_hot(values, kind).sum(0) + 0.5) / (len(values) + 10.5)


def reconstruction_error(logits, values, kind, form):
    if kind == "protein":
        return functional.cross_entropy(
            logits.unflatten(1, (21, -1)), values.long(), reduction="sum"
        )
    seen = values != 255
    logits, bits = logits[seen], values[seen].double()
    if form == "squared":
        return ((logits.sigmoid() - bits) ** 2).sum()
    return functional.binary_cross_entropy_with_logits(logits, bits, reduction="sum")


def build(layers):
    network = nn.ModuleList(nn.Linear(len(w) - 1, w.shape[1]) for w in layers).double()
    for linear, layer in zip(network, map(torch.tensor, layers), strict=True):
        linear.weight.data.copy_(layer[:-1].T)
        linear.bias.data.copy_(layer[-1])
    return network


def total_loss(network, inputs, values, kind, recipe, gamma):
    form, middle = recipe.form, len(network) // 2
    code = inputs
    for linear in network[:middle]:
        code = linear(code).relu()
    if form.top:
        code = code * torch.zeros_like(code).scatter(1, code.topk(form.top).indices, 1)
    hidden = code
    for linear in network[middle:-1]:
        hidden = linear(hidden).relu()
    if form.penalty == "log":
        penalty = torch.log1p(code * network[middle].weight.norm(dim=0)).sum()
    else:
        penalty = code.abs().sum()
    return reconstruction_error(network[-1](hidden), values, kind, recipe.error) + gamma * penalty


def take_step(network, optimiser, loss, rate, recipe):
    optimiser.zero_grad()
    loss.backward()
    optimiser.param_groups[0]["lr"] = rate
    if recipe.optimiser == "sgd":
        length = rate * torch.cat([p.grad.flatten() for p in network.parameters()]).norm().item()
        optimiser.param_groups[0]["lr"] = rate * min(1, recipe.step_bound / length)
    optimiser.step()


@torch.no_grad()
def pull_once(networks, centre, pull):
    for i, middle in enumerate(centre):
        replicas = [list(network.parameters())[i] for network in networks]
        gaps = [replica - middle for replica in replicas]
        for replica, gap in zip(replicas, gaps, strict=True):
            replica -= pull * gap
        middle += pull * sum(gaps)


def train_plainly(values, kind, recipe, gamma, seed, replicas, steps):
    """The kept model's layers, each (inputs + 1, outputs). Only the random draws are shared."""
    values = torch.tensor(values)
    rows, mean = len(values), input_mean(values, kind)
    draws = [Draws(seed, replica) for replica in range(replicas)]
    origins = draws[:1] * replicas if recipe.shared_start else draws
    networks = [build(d.layers(recipe.widths(len(mean)))) for d in origins]
    if recipe.form.from_data:
        for network in networks:
            network[-1].bias.data.copy_(mean.log() if kind == "protein" else mean.logit())
    every = zip(*(network.parameters() for network in networks), strict=True)
    centre = [torch.stack(same).mean(0).detach() for same in every]
    optimisers = [
        torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))
        if recipe.optimiser == "adam"
        else torch.optim.SGD(network.parameters())
        for network in networks
    ]
    for step in range(steps):
        index, within = divmod(step, PULL_EVERY)
        rate, strength = recipe.learning_rate, gamma
        if recipe.optimiser == "adam":
            done = (step + 0.5) / steps
            rate *= np.interp(done, [0, 0.05, 0.7, 1], [0, 1, 1, 0])
            strength *= min(1, 5 * done)
        for network, optimiser, draw in zip(networks, optimisers, draws, strict=True):
            batch = values[draw.rows(index, recipe.batch, rows, None)[within]]
            inputs = one_hot(batch, kind)
            inputs = torch.where(inputs == 255, mean, inputs) - mean * recipe.form.from_data
            loss = total_loss(network, inputs, batch, kind, recipe, strength)
            take_step(network, optimiser, loss, rate, recipe)
        if replicas > 1 and within == PULL_EVERY - 1:
            epoch = index * PULL_EVERY * recipe.batch // rows
            pull = recipe.learning_rate * recipe.pull_start * (1 + recipe.pull_growth) ** epoch
            for _ in range(PULL_EVERY):
                pull_once(networks, centre, min(pull, 1 / (replicas + 1)))
    kept = centre if replicas > 1 else [p.detach() for p in networks[0].parameters()]
    layers = [torch.cat([w.T, b[None]]) for w, b in zip(kept[::2], kept[1::2], strict=True)]
    if recipe.form.from_data:
        layers[0][-1] -= mean @ layers[0][:-1]
    return layers
