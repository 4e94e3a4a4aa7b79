"""The NCBI taxonomy through ete3: built once, then only read."""

import contextlib
import io
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from repae.errors import UserError

ROOT, CELLULAR_ORGANISMS = 1, 131567

_DUMP_FILES = ("nodes.dmp", "names.dmp", "merged.dmp")
_TAXIDS_A_QUERY = 20_000


def build_database(taxdump: Path, database: Path) -> None:
    """Build ete3's database from NCBI's taxdump, a tar or zip archive."""
    from ete3.ncbi_taxonomy.ncbiquery import update_db

    database.parent.mkdir(parents=True, exist_ok=True)
    # ete3 writes, and then deletes, files with fixed names in the working directory.
    with tempfile.TemporaryDirectory(prefix=".build-", dir=database.parent.resolve()) as private:
        _repack(taxdump, Path(private, "taxdump.tar"))
        chatter = io.StringIO()
        try:
            with (
                contextlib.chdir(private),
                contextlib.redirect_stdout(chatter),
                contextlib.redirect_stderr(chatter),
            ):
                update_db("taxa.sqlite", "taxdump.tar")
        except (LookupError, ValueError, UnboundLocalError) as error:
            raise UserError(
                f"{taxdump}: its files do not form a complete NCBI taxonomy ({error!r}); "
                "download it again"
            ) from error
        Path(private, "taxa.sqlite").replace(database)


def _repack(taxdump: Path, plain: Path) -> None:
    """ete3 reads only tar, and only files at its top level."""
    missing = set(_DUMP_FILES)
    with tarfile.open(plain, "w") as packed:
        try:
            for name, size, content in _members(taxdump):
                member = tarfile.TarInfo(Path(name).name)
                if member.name in missing:
                    member.size = size
                    packed.addfile(member, content)
                    missing.remove(member.name)
        except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error) as error:
            raise UserError(
                f"{taxdump}: truncated, or not a taxdump in .tar.gz or .zip form; download it again"
            ) from error
    if missing:
        raise UserError(f"{taxdump}: lacks {', '.join(sorted(missing))}; give NCBI's whole taxdump")


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                with zipped.open(entry) as content:
                    yield entry.filename, entry.file_size, content
    else:
        with tarfile.open(archive) as tarred:
            for member in tarred:
                if member.isfile():
                    yield member.name, member.size, tarred.extractfile(member)


class Taxonomy:
    """A built database. It is never updated, and nothing is downloaded."""

    def __init__(self, database: Path) -> None:
        from ete3.ncbi_taxonomy.ncbiquery import NCBITaxa, is_taxadb_up_to_date

        # Without its file, ete3 would download one.
        if not database.is_file() or not is_taxadb_up_to_date(str(database)):
            raise UserError(f"{database}: not a taxonomy database; delete it and run again")
        self._ncbi = NCBITaxa(str(database), update=False)

    def lineages(self, taxids: Iterable[int]) -> dict[int, list[int]]:
        """The path from the root for each known taxid; a merged id's ends at its successor."""
        merged = dict(self._ncbi.db.execute("SELECT taxid_old, taxid_new FROM merged"))
        current = {taxid: merged.get(taxid, taxid) for taxid in taxids}
        wanted = list(set(current.values()))
        found: dict[int, list[int]] = {}
        for start in range(0, len(wanted), _TAXIDS_A_QUERY):
            found |= self._ncbi.get_lineage_translator(wanted[start : start + _TAXIDS_A_QUERY])
        return {taxid: found[now] for taxid, now in current.items() if now in found}

    def names(self, taxids: Iterable[int]) -> dict[int, str]:
        return self._ncbi.get_taxid_translator(list(taxids), try_synonyms=False)
