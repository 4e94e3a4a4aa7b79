import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from repae.data import redundancy
from repae.data.family_simulator import simulate_family
from repae.data.redundancy import clusters, sequence_weights
from repae.data.rows import Rows
from repae.data.split import Split, _deal, split_rows
from repae.errors import UserError


def protein(values):
    return Rows(values, "protein", [], "family.sto")


def with_group_sizes(sizes):
    group = np.arange(len(sizes)).repeat(sizes)
    return protein(np.stack([group // 19 + 2, group % 19 + 2], 1).astype(np.uint8))


def near_pairs(values, identity):
    """The obvious comparison of every pair."""
    if values.max() > 1:
        return np.array([(values == row).mean(1) >= identity - 1e-9 for row in values])
    both = values.astype(float) @ values.T
    return both >= identity * (values.sum(1) + values.sum(1)[:, None] - both) - 1e-9


def sparse_rows():
    rng = np.random.default_rng(0)
    patterns = rng.random((40, 150)) < 0.08
    return (patterns[rng.integers(40, size=1100)] ^ (rng.random((1100, 150)) < 0.01)).astype("u1")


SAMPLES = {"protein": simulate_family(1100, columns=70).values, "binary": sparse_rows()}


def test_the_rule_keeps_identical_rows_in_one_part(repae, tmp_path):
    values = simulate_family().values
    protein(values).save(tmp_path / "rows")
    parts = []
    for seed in (0, 0, 1):
        options = ["--method", "distinct", "--seed", seed, "--split", tmp_path / "split"]
        assert repae("step", "split", "--rows", tmp_path / "rows", *options)[0] == 0
        split = Split.load(tmp_path / "split")
        assert split.sizes() == {"train": 960, "validation": 120, "test": 120}
        seen = {(row.tobytes(), part) for row, part in zip(values, split.part, strict=True)}
        assert len(seen) == len({row.tobytes() for row in values}) == split.group.max() + 1 < 1200
        parts.append(split.part.tolist())
    assert parts[0] == parts[1] != parts[2]


def test_a_random_split_ignores_groups_but_records_them():
    split = split_rows(with_group_sizes([50, 50]), "random", 0)
    assert split.sizes() == {"train": 80, "validation": 10, "test": 10}
    assert split.group.tolist() == [0] * 50 + [1] * 50


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([500] + [5] * 100, [800, 100, 100]),
        ([970] + [1] * 30, [980, 10, 10]),
        ([998, 1, 1], [998, 1, 1]),
        ([40, 30, 30], [40, 30, 30]),
    ],
)
def test_a_giant_group_empties_no_part(sizes, expected):
    for seed in range(5):
        assert np.bincount(split_rows(with_group_sizes(sizes), "distinct", seed).part).tolist() == (
            expected
        )


@pytest.mark.parametrize(
    ("sizes", "method", "message"),
    [
        ([1] * 9, "random", r"too few sequences \(9\)"),
        ([20, 20], "distinct", r"too few distinct sequences \(2\).*split: random"),
        ([20, 20], "clusters", r"too few clusters of sequences \(2\).*split: distinct"),
    ],
)
def test_too_few_to_split(sizes, method, message):
    with pytest.raises(UserError, match=f"^family.sto: {message}"):
        split_rows(with_group_sizes(sizes), method, 0)


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("identity", [0.7, 0.8])
def test_clusters_and_weights_match_a_comparison_of_every_pair(kind, identity):
    values = SAMPLES[kind]
    near = near_pairs(values, identity)
    count, expected = connected_components(near)
    found = clusters(values, identity)
    assert 10 < count == found.max() + 1 == len(set(zip(found, expected, strict=True))) < 600
    np.testing.assert_allclose(sequence_weights(values, identity), 1 / near.sum(1), rtol=1e-6)


def test_no_near_pair_crosses_the_clusters_split():
    split = split_rows(protein(SAMPLES["protein"]), "clusters", 0)
    one, other = np.nonzero(near_pairs(SAMPLES["protein"], 0.8))
    assert (split.part[one] == split.part[other]).all()
    assert split.sizes() == {"train": 880, "validation": 110, "test": 110}


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_method_for_large_inputs_comes_close(monkeypatch, kind):
    values = SAMPLES[kind]
    exact = sequence_weights(values)
    monkeypatch.setattr(redundancy, "EXACT_ROWS", 0)
    monkeypatch.setattr(redundancy, "SAMPLED_ROWS", 15)
    monkeypatch.setattr(redundancy, "_WINDOW", 4)
    cluster = clusters(values)
    one, other = np.nonzero(np.triu(near_pairs(values, 0.8), 1))
    assert (cluster[one] == cluster[other]).mean() > 0.995
    estimate = sequence_weights(values)
    assert estimate.sum() == pytest.approx(exact.sum(), rel=0.1)
    assert np.corrcoef(estimate, exact)[0, 1] > 0.9 and (estimate != exact).any()


@pytest.mark.parametrize("seed", range(20))
def test_copies_of_one_row_never_fill_a_held_out_part(seed):
    sizes = np.array([25] * 8 + [1] * 100)
    part = _deal(sizes, np.random.default_rng(seed))
    assert not part[:8].any()
    assert np.bincount(part, sizes).tolist() == [240, 30, 30]


def test_groups_that_are_all_large_still_fill_the_parts():
    sizes = np.full(20, 15)
    assert np.bincount(_deal(sizes, np.random.default_rng(0)), sizes).tolist() == [240, 30, 30]
