"""The taxids of UniProt accessions: from UniProtKB, and from UniParc for those it has dropped."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import requests

from repae.sources.client import Client, Garbled, expecting

UNIPROT_BATCH = 500  # one page; the limit is 1,000, but servers often refuse URLs over 8 kB
UNIPARC_BATCH = 50  # a query may hold 50 ORs
_PAGE = "size=500"


@dataclass(frozen=True)
class Archived:
    """A sequence in UniParc."""

    upi: str
    accessions: list[str]  # with a version, if the entry no longer has this sequence
    taxids: set[int]  # of every record, in any database, that has had this sequence


def active_taxids(client: Client, base: str, accessions: Sequence[str]) -> dict[str, int]:
    """UniProtKB leaves out deleted entries, and may answer for a merged one under another name."""
    query = f"accessions={','.join(accessions)}&fields=accession,organism_id&format=tsv&{_PAGE}"
    found = dict(client.pages(f"{base}/uniprotkb/accessions?{query}", _read_table))
    return {accession: found[accession] for accession in accessions if accession in found}


def archived_taxids(client: Client, base: str, accessions: Sequence[str]) -> dict[str, int]:
    """One search for all; then one request for each whose sequence occurs in several organisms."""
    terms = "%20OR%20".join(f"uniprotkb:{accession}" for accession in accessions)
    query = f"query={terms}&fields=upi,accession,organism_id&format=json&{_PAGE}"
    url = f"{base}/uniparc/search?{query}"
    versions = defaultdict(list)
    for sequence in client.pages(url, lambda reply: _read_search(reply, accessions)):
        for listed in sequence.accessions:
            accession, _, version = listed.partition(".")
            versions[accession].append((float(version or "inf"), sequence))
    found = {}
    for accession in accessions:
        for _, sequence in sorted(versions[accession], key=lambda pair: -pair[0]):
            if taxid := _own_taxid(client, base, accession, sequence):
                found[accession] = taxid
                break
    return found


def _own_taxid(client: Client, base: str, accession: str, sequence: Archived) -> int | None:
    if len(sequence.taxids) == 1:
        return min(sequence.taxids)

    def read(reply: requests.Response) -> list[int]:
        with expecting("a list of UniParc cross-references"):
            return [
                int(reference["organism"]["taxonId"])
                for reference in reply.json()["results"]
                if reference["id"] == accession and "taxonId" in reference.get("organism", {})
            ]

    url = f"{base}/uniparc/{sequence.upi}/databases?id={accession}&format=json&{_PAGE}"
    return next(iter(client.pages(url, read)), None)


def _read_table(reply: requests.Response) -> list[tuple[str, int]]:
    text = reply.text
    # Without its last line end, the last taxid may have lost digits.
    if not re.fullmatch(r"(Entry\t.*\n([\w-]+(\t.*)?\n)*)?", text):
        raise Garbled("the reply is not a whole table of accessions and taxids")
    return [(name, int(taxid)) for name, taxid in re.findall(r"\n([\w-]+)\t(\d+)", text)]


def _read_search(reply: requests.Response, asked: Sequence[str]) -> list[Archived]:
    with expecting("a list of UniParc sequences"):
        found = [
            Archived(
                re.findall(r"\AUPI[0-9A-F]{10}\Z", result["uniParcId"])[0],
                [
                    listed
                    for listed in result.get("uniProtKBAccessions", [])
                    if re.sub(r"\.\d+$", "", listed) in asked
                ],
                {int(organism["taxonId"]) for organism in result.get("organisms", [])},
            )
            for result in reply.json()["results"]
        ]
    # Were the field renamed, every deleted entry would quietly lose its taxid.
    if found and not any("uniProtKBAccessions" in result for result in reply.json()["results"]):
        raise Garbled("the reply lists no UniProtKB accessions")
    return found
