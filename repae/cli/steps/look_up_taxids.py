"""Look up the accessions of the rows that state no taxid."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.config.sources import Access
from repae.data.taxids import read_names, stated_taxids, wanted_accessions
from repae.files import write_json, write_tsv
from repae.progress import log
from repae.sources.cache import not_cached, sha256
from repae.sources.look_up import Answer, look_up


def main(
    names: Annotated[Path, Option()],
    url: Annotated[str, Option()],
    access: Annotated[str, Option(help="Access, as JSON.")],
    answers: Annotated[Path, Option()],
    record: Annotated[Path, Option()],
    user_taxids: str = "",
    whole: Annotated[bool, Option("--whole/--partial", help="Must all be answered?")] = True,
) -> None:
    allowed, named = Access.model_validate_json(access), read_names(names)
    # Sorted, so that the requests say nothing of the rows' order.
    accessions = sorted(set(wanted_accessions(named, stated_taxids(named, user_taxids)).dropna()))
    found = look_up(url, allowed, accessions)
    missing = len(accessions) - len(found)
    if missing and whole:
        what = f"{names}: the taxids of {missing} accessions"
        raise not_cached(what, allowed, "give the family `look_up: false` to use species codes")

    write_tsv(
        answers, pd.DataFrame(found, columns=Answer._fields)[["accession", "taxid", "source"]]
    )
    counts = Counter(answer.source for answer in found) + Counter(not_looked_up=missing)
    source = {
        "url": url,
        "releases": sorted({answer.release for answer in found} - {""}),
        "accessions": counts,
        "sha256": sha256(answers),
        "date": max((answer.date for answer in found), default=None),
    }
    write_json(record, source)
    log.info("%s: %d accessions, by source: %s", names, len(accessions), dict(counts))
