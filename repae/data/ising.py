"""The Ising model on a periodic square lattice, with spins s = 2v − 1.

H = −Σ s s over neighbours − λ Σ ± s s s over each site and its right and lower neighbours, the
sign alternating like a chessboard. So a bond has the coupling 4/T, and a triple ±8λ/T.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from repae.data.interactions import Interactions

_CLUSTER_SPACING = 12  # Swendsen–Wang's autocorrelation time is about 3 at the critical point
_GIBBS_SPACING = 60
_SPINS_AT_ONCE = 2**16


def _neighbours(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sites = np.arange(size * size).reshape(size, size)
    return sites.ravel(), np.roll(sites, -1, axis=1).ravel(), np.roll(sites, -1, axis=0).ravel()


def site_names(size: int) -> list[str]:
    return [f"r{row + 1}c{column + 1}" for row in range(size) for column in range(size)]


def lattice(size: int, temperature: float, three_body: float = 0.0) -> Interactions:
    site, right, below = _neighbours(size)
    pairs = np.zeros((size * size, size * size))
    pairs[site, right] = pairs[site, below] = 4 / temperature
    triples = np.sort(np.stack([site, right, below], axis=1), axis=1)
    strengths = 8 * three_body / temperature * (-1.0) ** (site // size + site % size)
    present = strengths != 0
    in_spins = Interactions(
        np.zeros(len(site)), pairs + pairs.T, triples[present], strengths[present]
    )
    return in_spins.shifted(np.full(len(site), -0.5))


def sample_lattice(
    size: int, temperature: float, three_body: float, count: int, random: np.random.Generator
) -> np.ndarray:
    """(count, size²) states, as 0 and 1."""
    if three_body:
        return lattice(size, temperature, three_body).sample(count, _GIBBS_SPACING, random)
    return _swendsen_wang(size, temperature, count, random)


def _swendsen_wang(
    size: int, temperature: float, count: int, random: np.random.Generator
) -> np.ndarray:
    """Flips whole clusters, so it mixes at any temperature. All chains form one graph."""
    sites = size * size
    chains = min(count, max(_SPINS_AT_ONCE // sites, 1))
    site, right, below = (
        (place + sites * np.arange(chains)[:, None]).ravel().astype(np.int32)
        for place in _neighbours(size)
    )
    tails, heads = np.repeat(site, 2), np.stack([right, below], axis=1).ravel()
    binding = 1 - np.exp(-2 / temperature)
    spins = np.ones(len(site), np.uint8)
    kept = []
    for stretch in range(-4, -(-count // chains)):  # the first four are burn-in
        for _ in range(_CLUSTER_SPACING):
            chance = random.random(len(tails), np.float32) < binding
            bound = np.flatnonzero(chance & (spins.take(tails) == spins.take(heads)))
            graph = coo_array((np.ones(len(bound)), (tails[bound], heads[bound])), (len(site),) * 2)
            clusters, cluster_of = connected_components(graph, directed=False)
            spins = random.integers(2, size=clusters, dtype=np.uint8).take(cluster_of)
        if stretch >= 0:
            kept.append(spins.reshape(chains, sites))
    return np.concatenate(kept)[:count]
