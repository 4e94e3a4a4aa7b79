"""A simulated cohort whose interactions are known."""

from pathlib import Path

import numpy as np

from repae.data.interactions import Interactions
from repae.data.rows import MISSING
from repae.files import atomic

_COMMON_SHARE = 30 / 67  # of traits, at 50%; the others range from 0.5% to 25%
_PAIR_SIZES, _TRIPLE_SIZES = (0.3, 1.5), (0.5, 1.5)
_MATCHING_SWEEPS, _MATCHING_CHAINS = 100, 2048
_SPACING = 15


def plant(traits: int, pairs: int, triples: int, random: np.random.Generator) -> Interactions:
    """Random couplings of both signs. Two in three triples lie among traits of 20% or more."""
    common = round(traits * _COMMON_SHARE)
    prevalence = np.r_[np.full(common, 0.5), np.geomspace(0.25, 0.005, traits - common)]

    def sizes(count: int, limits: tuple[float, float]) -> np.ndarray:
        return random.uniform(*limits, count) * random.choice([-1, 1], count)

    matrix, upper = np.zeros((traits, traits)), np.triu_indices(traits, 1)
    chosen = random.choice(len(upper[0]), pairs, replace=False)
    matrix[upper[0][chosen], upper[1][chosen]] = sizes(pairs, _PAIR_SIZES)
    members: set[tuple[int, ...]] = set()
    while len(members) < triples:
        among = max((prevalence >= 0.2).sum(), 3) if random.random() < 2 / 3 else traits
        members.add(tuple(sorted(random.choice(among, 3, replace=False))))
    held = np.array(sorted(members), int).reshape(-1, 3)
    wanted = np.log(prevalence / (1 - prevalence))
    centred = Interactions(wanted, matrix + matrix.T, held, sizes(triples, _TRIPLE_SIZES))
    model = centred.shifted(-prevalence)

    # The couplings move the prevalences; nudge the biases until they are back.
    chains = np.asfortranarray(random.random((_MATCHING_CHAINS, traits)) < prevalence, np.float32)
    for _ in range(_MATCHING_SWEEPS):
        model.sweep(chains, random)
        excess = (chains.mean(axis=0) - prevalence) / (prevalence * (1 - prevalence))
        model.bias[:] -= 0.1 * np.clip(excess, -1, 1)
    return model


def sample_cohort(
    model: Interactions, rows: int, missing: float, random: np.random.Generator
) -> np.ndarray:
    """(rows, traits) of 0 and 1, with a share of the cells MISSING at random."""
    values = model.sample(rows, _SPACING, random)
    if missing:
        for column in values.T:
            column[random.random(rows) < missing] = MISSING
    return values


def trait_names(traits: int) -> list[str]:
    return [f"trait_{number:0{len(str(traits))}d}" for number in range(1, traits + 1)]


def write_csv(path: Path, values: np.ndarray) -> None:
    """A table as a user would bring it. Built as bytes: `to_csv` takes seconds a million cells."""
    with atomic(path) as scratch, scratch.open("wb") as stream:
        stream.write(",".join(trait_names(values.shape[1])).encode() + b"\n")
        for part in np.array_split(values, len(values) // 2**16 + 1):
            text = np.full((*part.shape, 2), ord(","), np.uint8)
            text[..., 0], text[:, -1, 1] = np.where(part == MISSING, 0, part + ord("0")), ord("\n")
            stream.write(text[text != 0].tobytes())
