"""Taxa as labels."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from repae.data.labels import NO, TAXA, UNKNOWN, YES, Label, Labels
from repae.data.taxids import NO_TAXID
from repae.data.taxonomy import CELLULAR_ORGANISMS, ROOT, Taxonomy
from repae.errors import UserError

MAX_TAXA = 20_000  # the table of states grows with the square

Lineage = tuple[int, ...]  # from the root; empty for a row that has no place in the taxonomy


@dataclass(frozen=True)
class Placement:
    """Where the rows lie in the taxonomy."""

    lineages: list[Lineage]
    row_lineage: np.ndarray  # (rows,) index into `lineages`

    @classmethod
    def of(cls, taxids: np.ndarray, taxonomy: Taxonomy) -> "Placement":
        distinct, row_lineage = np.unique(taxids, return_inverse=True)
        known = taxonomy.lineages(distinct.tolist())
        return cls([tuple(known.get(taxid, ())) for taxid in distinct.tolist()], row_lineage)

    @property
    def taxids(self) -> np.ndarray:
        """Each row's current taxid, or NO_TAXID."""
        return np.array([path[-1] if path else NO_TAXID for path in self.lineages])[
            self.row_lineage
        ]


def no_labels(rows: int, why: str) -> Labels:
    return Labels([], np.zeros(rows, np.int32), np.zeros((1, 0), np.int8), why)


def taxon_labels(
    placement: Placement,
    taxonomy: Taxonomy,
    train_rows: np.ndarray,
    max_depth: int,
    min_sequences: int,
) -> Labels:
    """Taxa down to `max_depth` with `min_sequences` training rows, each before its sub-taxa."""
    in_train = np.bincount(placement.row_lineage[train_rows], minlength=len(placement.lineages))
    sizes: Counter[Lineage] = Counter()
    for lineage, rows in zip(placement.lineages, in_train.tolist(), strict=True):
        for end in range(1, min(_above_domains(lineage) + max_depth, len(lineage)) + 1):
            sizes[lineage[:end]] += rows
    taxa = [taxon for taxon, size in sizes.items() if size >= min_sequences and _depth(taxon)]
    if not taxa:
        return no_labels(
            len(placement.row_lineage),
            f"no taxon has {min_sequences} training sequences; lower `labels: min_sequences`",
        )
    if len(taxa) > MAX_TAXA:
        raise UserError(
            f"{len(taxa):,} taxa would become labels, and the limit is {MAX_TAXA:,}; "
            "raise `labels: min_sequences` or lower `labels: max_depth`"
        )
    # The largest of sister taxa comes first.
    taxa.sort(key=lambda path: [(-sizes[path[: at + 1]], taxid) for at, taxid in enumerate(path)])
    lineage_class, states = _states(placement.lineages, taxa)
    return Labels(_described(taxa, taxonomy), lineage_class[placement.row_lineage], states)


def _above_domains(lineage: Lineage) -> int:
    return sum(taxid in (ROOT, CELLULAR_ORGANISMS) for taxid in lineage[:2])


def _depth(lineage: Lineage) -> int:
    return len(lineage) - _above_domains(lineage)


def _states(lineages: list[Lineage], taxa: list[Lineage]) -> tuple[np.ndarray, np.ndarray]:
    """Each lineage's class, and each class's state for every taxon."""
    column = {taxon: at for at, taxon in enumerate(taxa)}
    below = defaultdict(list)
    for taxon, at in column.items():
        for end in range(len(taxon)):
            below[taxon[:end]].append(at)
    deepest = max(map(len, taxa))

    classes: dict[tuple[tuple[int, ...], Lineage | None], int] = {}
    lineage_class = np.empty(len(lineages), np.int32)
    for at, lineage in enumerate(lineages):
        ancestors = (lineage[:end] for end in range(1, min(len(lineage), deepest) + 1))
        inside = tuple(column[taxon] for taxon in ancestors if taxon in column)
        # A row known only as far as an ancestor of some taxa may or may not belong to them.
        key = inside, lineage if lineage in below else None
        lineage_class[at] = classes.setdefault(key, len(classes))
    states = np.full((len(classes), len(taxa)), NO, np.int8)
    for row, (inside, unresolved) in zip(states, classes, strict=True):
        row[list(inside)] = YES
        if unresolved is not None:
            row[below[unresolved]] = UNKNOWN
    return lineage_class, states


def _described(taxa: list[Lineage], taxonomy: Taxonomy) -> list[Label]:
    names = taxonomy.names(taxon[-1] for taxon in taxa)
    depths = [_depth(taxon) for taxon in taxa]
    sub_labels = Counter(taxon[-2] for taxon, depth in zip(taxa, depths, strict=True) if depth == 3)
    tasks = {parent: names[parent] for parent, count in sub_labels.items() if count >= 2}
    # Every domain has its own "environmental samples".
    uses = Counter(tasks.values())
    tasks = {at: f"{name} ({at})" if uses[name] > 1 else name for at, name in tasks.items()}
    return [
        Label(TAXA, str(taxon[-1]), names[taxon[-1]], depth, tasks.get(taxon[-2], ""))
        for taxon, depth in zip(taxa, depths, strict=True)
    ]
