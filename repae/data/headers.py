"""What a sequence's header says about where it comes from."""

import re
from collections.abc import Sequence

from repae.data.sequence_files import first_word

ID_RANGE = re.compile(r"/(\d+)-(\d+)$")  # the residues that a row holds, as in NAME/12-80
_ACCESSION = r"[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2}"

# `sp|P69905|HBA_HUMAN`, `HBA_HUMAN/7-106`, `A0A370X5B3_9GAMM`, `P69905.2/7-106`, `UniRef90_P69905`
_ID_ACCESSION = re.compile(rf"(?:sp\||tr\||UniRef\d+_)?({_ACCESSION})(?![^._/|\s-])")
_NUMBERED = re.compile(r"[OPQ][0-9]{5}")
_NOTED_ACCESSION = re.compile(rf" AC=({_ACCESSION})\b")
_SPECIES = re.compile(r"(?:\S*\|)?[A-Z0-9]{1,10}_([A-Z0-9]{3,5})(?![^/|\s])")
_TAXID = re.compile(r"[\s|=](?:OX|(?:NCBI_)?Tax_?ID)[=:](\d{1,9})\b", re.IGNORECASE)


def _found(match: re.Match[str] | None) -> str:
    return match[1] if match else ""


def parse_headers(headers: Sequence[str]) -> dict[str, list[str]]:
    """Columns `id`, `taxid`, `species` and `accession`; empty where a header is silent."""
    parsed = {
        "id": [first_word(header) for header in headers],
        "taxid": [_found(_TAXID.search(header)) for header in headers],
        "species": [_found(_SPECIES.match(header)) for header in headers],
        "accession": [
            _found(_NOTED_ACCESSION.search(header) or _ID_ACCESSION.match(header))
            for header in headers
        ],
    }
    if _are_sample_numbers(parsed, headers):
        parsed["accession"] = [""] * len(headers)
    return parsed


def _are_sample_numbers(parsed: dict[str, list[str]], headers: Sequence[str]) -> bool:
    """Ids such as P00017 are taken for accessions only if something in the file is UniProt's."""
    return all(
        not accession or (header.startswith(accession) and _NUMBERED.fullmatch(accession))
        for accession, header in zip(parsed["accession"], headers, strict=True)
    ) and not any(" AC=" in header for header in headers)
