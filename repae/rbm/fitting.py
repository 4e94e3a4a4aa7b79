"""From a cohort to machines and tables of couplings, under either recipe."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from repae.checkpoint import Checkpoint
from repae.data.cohort import CohortRows, prevalence
from repae.data.constants import SMALLEST_GROUP
from repae.data.rows import MISSING
from repae.progress import log
from repae.rbm.compute import Compute
from repae.rbm.couplings import all_sets, averaged_couplings, couplings
from repae.rbm.machines import Machines
from repae.rbm.recipes import Paper, Tuned

MEMBERS = ["a", "b", "c", "d"]
CAUTION = "A coupling is an association conditional on the other traits, not a cause."
AVERAGED, AT_ZERO = "log odds, row-averaged", "log odds, others at 0"

_GIBBS_STEPS, _GIBBS_SWEEPS = 1000, 200
_AVERAGED_ROWS = 128
_QUADRUPLE_TRAITS = 70  # nearly a million sets


@dataclass(frozen=True)
class Fit:
    machines: Machines
    tables: dict[int, pd.DataFrame]  # by order, the best supported or strongest sets first
    history: pd.DataFrame  # step, a, b, coupling
    generated: pd.DataFrame  # rows drawn from the machines, by chains that start from noise
    likelihood: pd.DataFrame | None = None
    level: float = Tuned.false_discovery_rate  # a set with a smaller q-value is a discovery


def fit_rbm(
    cohort: CohortRows,
    recipe: Paper | Tuned,
    seed: int = 0,
    compute: Compute | None = None,
    checkpoint: Checkpoint | None = None,
) -> Fit:
    if isinstance(recipe, Paper):
        return _fit_paper(cohort, recipe, seed, compute or Compute(), checkpoint)
    return _fit_tuned(cohort, recipe, seed, compute or Compute(), checkpoint)


def _fit_tuned(
    cohort: CohortRows, recipe: Tuned, seed: int, compute: Compute, checkpoint: Checkpoint | None
) -> Fit:
    # Each recipe loads only its own libraries: SciPy's solvers here, numba below.
    from repae.rbm.growth import grow_machine
    from repae.rbm.wiring import wire

    grown = grow_machine(cohort.values, cohort.terms, recipe, seed, compute, checkpoint)
    tables = {}
    for order, verdict in grown.verdicts.items():
        coupling = grown.couplings[order]
        absent = np.isinf(verdict.low) & np.isinf(verdict.high)
        columns = {
            "coupling": coupling,
            # Stretching an interval to reach the shrunk coupling can only add to its coverage.
            "low": np.where(absent, np.nan, np.minimum(verdict.low, coupling)),
            "high": np.where(absent, np.nan, np.maximum(verdict.high, coupling)),
            "q_value": verdict.q_value,
            "p_value": verdict.p_value,
        }
        if order == 2:
            bounded = np.isfinite(verdict.low) & np.isfinite(verdict.high)
            columns["without_triples"] = np.where(bounded, grown.without_triples, np.nan)
        sets = all_sets(len(cohort.names), order)
        tables[order] = _table(cohort.names, sets, columns, verdict.statistic, AVERAGED)

    random = np.random.default_rng(seed)
    terms = cohort.terms[random.integers(len(cohort.terms), size=recipe.generated)]
    offsets = np.asfortranarray(terms @ grown.covariate_weights, np.float32)
    rows = np.asfortranarray(random.random(offsets.shape) < prevalence(cohort.values), np.float32)
    for _ in range(_GIBBS_SWEEPS):
        grown.model.sweep(rows, random, offsets)
    # The signs of the effects of a level that one person has would spell out that person's row.
    too_few = cohort.terms.sum(axis=0)[:, None] < SMALLEST_GROUP
    return Fit(
        wire(grown.model, np.where(too_few, np.nan, grown.covariate_weights)),
        tables,
        _history(cohort.names, dict(enumerate(grown.history, 1))),
        pd.DataFrame(rows.astype(np.uint8), columns=cohort.names),
        level=recipe.false_discovery_rate,
    )


def _fit_paper(
    cohort: CohortRows, recipe: Paper, seed: int, compute: Compute, checkpoint: Checkpoint | None
) -> Fit:
    from repae.rbm.contrastive import train_stack
    from repae.rbm.likelihood import base_bias, generate, likelihoods

    if cohort.term_names:
        log.warning("the paper recipe does not adjust for covariates; the tuned recipe does")
    values, traits = cohort.values, len(cohort.names)
    history = train_stack(values, recipe, seed, compute, checkpoint)
    machines = history[max(history)]
    log.info("finding couplings and likelihoods")
    base = base_bias(values)
    generated = generate(machines, base, recipe.generated, _GIBBS_STEPS, seed)

    busiest = np.argsort(-np.abs(machines.weights).sum(axis=(0, 2)))[:_QUADRUPLE_TRAITS]
    quadruples = np.sort(busiest)[all_sets(len(busiest), 4)]
    shares = [machines[share] for share in compute.shares(len(machines))]
    pairs, tables = all_sets(traits, 2), {}
    for sets in (pairs, all_sets(traits, 3), quadruples):
        each = np.vstack(list(compute.map(partial(couplings, sets=sets), shares)))
        mean = each.mean(axis=0)
        columns = {
            "coupling": mean,
            # The spread over random starts is not sampling error, so it makes no interval.
            **dict.fromkeys(["low", "high", "q_value"], np.full(len(sets), np.nan)),
            "spread": each.std(axis=0),
        }
        if sets is pairs:
            rows = values[np.random.default_rng(seed).integers(len(values), size=_AVERAGED_ROWS)]
            rows = np.where(rows == MISSING, base > 0, rows)
            columns["row_averaged"] = averaged_couplings(machines, pairs, rows).mean(axis=0)
            columns["talk_h"] = mean / 8
        tables[sets.shape[1]] = _table(cohort.names, sets, columns, np.abs(mean), AT_ZERO)
    means = {step: couplings(stack, pairs).mean(axis=0) for step, stack in history.items()}
    return Fit(
        machines,
        tables,
        _history(cohort.names, means),
        pd.DataFrame(generated, columns=cohort.names),
        likelihoods(history, values, recipe.annealing_steps, seed),
    )


def member_names(names: list[str], sets: np.ndarray) -> dict[str, pd.Categorical]:
    columns = zip(MEMBERS, sets.T, strict=False)
    return {member: pd.Categorical.from_codes(codes, names) for member, codes in columns}


def _table(
    names: list[str],
    sets: np.ndarray,
    columns: dict[str, np.ndarray],
    merit: np.ndarray,
    convention: str,
) -> pd.DataFrame:
    named = pd.Categorical.from_codes(np.zeros(len(sets), np.int8), [convention])
    table = pd.DataFrame({**member_names(names, sets), **columns, "convention": named})
    return table.take(np.argsort(-merit, kind="stable")).reset_index(drop=True)


def _history(names: list[str], steps: dict[int, np.ndarray]) -> pd.DataFrame:
    pairs = member_names(names, all_sets(len(names), 2))
    tables = [pd.DataFrame({"step": step, **pairs, "coupling": k}) for step, k in steps.items()]
    return pd.concat(tables, ignore_index=True)


def member_places(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    """The sets of a table of couplings, as positions in `names`: (sets, order)."""
    index = pd.Index(names)
    return np.stack([index.get_indexer(table[member]) for member in MEMBERS if member in table], 1)


def coupling_matrix(pairs: pd.DataFrame, names: list[str]) -> np.ndarray:
    matrix = np.zeros((len(names), len(names)))
    matrix[tuple(member_places(pairs, names).T)] = pairs["coupling"]
    return matrix + matrix.T
