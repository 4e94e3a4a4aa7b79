"""A protein family evolving along an invented taxonomy, in the files of Pfam, UniProt and NCBI."""

import io
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xopen import xopen

from repae.data.rows import ALPHABET, GAP
from repae.data.taxonomy import CELLULAR_ORGANISMS, ROOT
from repae.files import atomic

RANKS = ("domain", "phylum", "class", "order", "species")
BRANCHING = (2, 2, 3, 2, 4)

_BRANCH_CHANGE = (0.3, 0.25, 0.2, 0.1, 0.05)  # the share of sites redrawn on the way to each rank
_ROW_CHANGE, _DUPLICATES, _FRAGMENTS, _VIRTUAL_CODES, _INSERTED = 0.1, 0.08, 0.1, 0.1, 0.03
_FIRST_TAXID, _MERGED_TAXID, _UNKNOWN_TAXID = 900_000_001, 899_999_999, 899_999_998
_LETTERS = np.frombuffer(ALPHABET.encode(), np.uint8)
_WRITTEN_AT_ONCE = 4096


@dataclass(frozen=True)
class Taxon:
    taxid: int
    parent: int
    rank: str
    name: str
    code: str  # UniProt's species code, which for a clade starts with 9


@dataclass(frozen=True)
class SimulatedFamily:
    values: np.ndarray  # (rows, match columns) indices into ALPHABET
    row_taxon: np.ndarray  # (rows,) index into `taxa`: as much as the row's name tells
    taxa: list[Taxon]
    listed_as: dict[int, int]  # the two species that the speclist gives a merged or unknown taxid
    insert_columns: int
    seed: int


def simulate_family(
    rows: int = 1200,
    columns: int = 24,
    insert_columns: int = 16,
    seed: int = 0,
    branching: tuple[int, int, int, int, int] = BRANCHING,
) -> SimulatedFamily:
    """`branching` is the number of children at each of RANKS."""
    rng = np.random.default_rng(seed)
    taxa: list[Taxon] = []
    parents = [Taxon(CELLULAR_ORGANISMS, ROOT, "", "", "")]
    sequences = rng.integers(GAP, size=(1, columns), dtype=np.uint8)
    for rank, children, change in zip(RANKS, branching, _BRANCH_CHANGE, strict=True):
        first = len(taxa)
        for parent in parents:
            taxa += [_child(parent, rank, child, len(taxa) + child) for child in range(children)]
        parents = taxa[first:]
        sequences = _mutated(sequences.repeat(children, 0), change, rng)

    abundance = rng.gamma(2.0, size=len(parents))
    species = rng.choice(len(parents), rows, p=abundance / abundance.sum())
    species[:2] = np.arange(2)[:rows]  # the two that are listed under other taxids
    values = _mutated(sequences[species], _ROW_CHANGE, rng)
    cut = rng.integers(columns // 4 + 1, size=rows) * (rng.random(rows) < _FRAGMENTS)
    values[np.arange(columns) < cut[:, None]] = GAP
    copies = 2 + np.flatnonzero(rng.random(max(rows - 2, 0)) < _DUPLICATES)
    originals = rng.integers(rows, size=len(copies))
    values[copies], species[copies] = values[originals], species[originals]

    row_taxon = first + species
    parent_of = np.array([taxon.parent - _FIRST_TAXID for taxon in taxa])
    vague = 2 + np.flatnonzero(rng.random(max(rows - 2, 0)) < _VIRTUAL_CODES)
    for _ in RANKS[1:]:
        row_taxon[vague] = parent_of[row_taxon[vague]]
        vague = vague[rng.random(len(vague)) < 0.5]
    listed_as = {parents[0].taxid: _MERGED_TAXID, parents[1].taxid: _UNKNOWN_TAXID}
    return SimulatedFamily(values, row_taxon, taxa, listed_as, insert_columns, seed)


def _child(parent: Taxon, rank: str, child: int, index: int) -> Taxon:
    path = f"{parent.name.split()[-1]}.{child + 1}" if parent.name else str(child + 1)
    code = ("S" if rank == "species" else "9") + np.base_repr(index, 36).zfill(4)
    return Taxon(_FIRST_TAXID + index, parent.taxid, rank, f"{rank.title()} {path}", code)


def _mutated(sequences: np.ndarray, change: float, rng: np.random.Generator) -> np.ndarray:
    redrawn = rng.random(sequences.shape, np.float32) < change
    return np.where(redrawn, rng.integers(GAP, size=sequences.shape, dtype=np.uint8), sequences)


def _written_rows(family: SimulatedFamily) -> Iterator[np.ndarray]:
    """Batches of rows as letters, with lower case and '.' in insert columns."""
    rng = np.random.default_rng([family.seed, 1])
    rows, columns = family.values.shape
    width = columns + family.insert_columns
    matches = np.sort(rng.choice(width, columns, replace=False))
    for start in range(0, rows, _WRITTEN_AT_ONCE):
        values = family.values[start : start + _WRITTEN_AT_ONCE]
        letters = np.full((len(values), width), ord("."), np.uint8)
        inserted = rng.integers(letters.size, size=int(_INSERTED * letters.size))
        letters.flat[inserted] = rng.choice(_LETTERS[:GAP], len(inserted)) + ord("a") - ord("A")
        letters[:, matches] = _LETTERS[values]
        yield letters


def write_stockholm(family: SimulatedFamily, path: Path) -> None:
    """A full Pfam alignment. The suffix sets compression."""
    lengths = np.concatenate([(batch >= ord("A")).sum(1) for batch in _written_rows(family)])
    names = [
        f"SIM{row:07d}_{family.taxa[taxon].code}/1-{lengths[row]}"
        for row, taxon in enumerate(family.row_taxon.tolist())
    ]
    texts = (row.tobytes().decode() for batch in _written_rows(family) for row in batch)
    with atomic(path) as scratch, xopen(scratch, "wt", threads=0, compresslevel=1) as out:
        out.write(f"# STOCKHOLM 1.0\n#=GF ID   Simulated\n#=GF SQ   {len(names)}\n")
        out.writelines(f"#=GS {name}  AC {name.split('_')[0]}.1\n" for name in names)
        out.writelines(f"{name}  {text}\n" for name, text in zip(names, texts, strict=True))
        out.write("//\n")


def write_speclist(family: SimulatedFamily, path: Path) -> None:
    lines = ["Species codes of an invented taxonomy\n\nCode    Taxon    N=Official name\n"]
    for taxon in family.taxa:
        taxid = family.listed_as.get(taxon.taxid, taxon.taxid)
        lines.append(f"{taxon.code} B {taxid}: N={taxon.name}\n")
    with atomic(path) as scratch:
        scratch.write_text("".join(lines))


def write_taxdump(family: SimulatedFamily, path: Path) -> None:
    """NCBI's taxdump.tar.gz."""
    top = [
        Taxon(ROOT, ROOT, "no rank", "root", ""),
        Taxon(CELLULAR_ORGANISMS, ROOT, "cellular root", "cellular organisms", ""),
    ]
    tables: dict[str, list[tuple[object, ...]]] = {
        "nodes.dmp": [(taxon.taxid, taxon.parent, taxon.rank) for taxon in top + family.taxa],
        "names.dmp": [(t.taxid, t.name, "", "scientific name") for t in top + family.taxa],
        "merged.dmp": [(old, new) for new, old in family.listed_as.items() if old == _MERGED_TAXID],
    }
    with (
        atomic(path) as scratch,
        xopen(scratch, "wb", threads=0, format="gz") as out,
        tarfile.open(fileobj=out, mode="w|") as archive,
    ):
        for name, table in tables.items():
            content = "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in table).encode()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
