# Needs: CONFIG. Makes: the names and functions that say where a data set's input files come from.

from repae.config.sources import LATEST, NONE
from repae.files import user_path

URLS = CONFIG.downloads.urls
ACCESS = CONFIG.downloads.access_json(CONFIG.taxonomy.online)
FAMILY = f"{OUT}/families/{{name}}"
ALIGNMENT = f"{FAMILY}/alignment.sto.gz"
LOOKED_UP = f"{FAMILY}/data/uniprot.tsv"
TAXONOMY_DATABASE = f"{OUT}/taxonomy/taxa.sqlite"
PFAM_FAMILIES = [entry for entry in CONFIG.families if entry.accession]


def family(wildcards):
    return CONFIG.named("families", wildcards.name)


def family_file(pattern, entry):
    return pattern.replace("{name}", entry.name)


def source_record(download):
    """Where a download's address, checksum, release and date are written."""
    return f"{download}.source.json"


def within_reach(url, download):
    """Offline, local families do without what neither this run nor the cache holds."""
    return (
        CONFIG.taxonomy.online or CONFIG.downloads.cached(url).exists() or Path(download).exists()
    )


def taxonomy_url(key):
    return URLS.taxonomy_file(key, getattr(CONFIG.taxonomy, key))


def taxonomy_file(key):
    """The `taxdump` or the `speclist`; [] if there is none."""
    setting, url = getattr(CONFIG.taxonomy, key), taxonomy_url(key)
    if url is None:
        return [] if setting == NONE else user_path(setting)
    download = f"{OUT}/taxonomy/{'speclist.txt' if key == 'speclist' else Path(url).name}"
    return download if setting != LATEST or PFAM_FAMILIES or within_reach(url, download) else []


def is_downloaded(key):
    return bool(taxonomy_url(key) and TAXONOMY_FILES[key])


def alignment_file(wildcards):
    return family(wildcards).alignment or family_file(ALIGNMENT, wildcards)


def looked_up_file(entry):
    """UniProt's answers for a family's accessions; [] if they are not sought."""
    answers = family_file(LOOKED_UP, entry)
    wanted = entry.look_up and TAXONOMY_FILES["taxdump"]
    return answers if wanted and (entry.accession or within_reach(URLS.uniprot, answers)) else []


def label_sources(wildcards):
    """The optional inputs of `label`; [] for each that the data set lacks."""
    entry = CONFIG.named(wildcards.study, wildcards.name)
    is_family = wildcards.study == "families"
    return {
        "database": TAXONOMY_DATABASE if is_family and TAXONOMY_FILES["taxdump"] else [],
        "speclist": TAXONOMY_FILES["speclist"] if is_family else [],
        "looked_up": looked_up_file(entry) if is_family else [],
        "user_taxids": entry.taxids or [] if is_family else [],
        "user_labels": entry.labels or [],
    }


def streamed_together(alignment_type):
    """The families to take from one pass over a pinned release's file."""
    wanted = [e.accession for e in PFAM_FAMILIES if e.alignment_type == alignment_type]
    return ",".join(wanted) if CONFIG.pfam != LATEST else ""


TAXONOMY_FILES = {key: taxonomy_file(key) for key in ("taxdump", "speclist")}
if CONFIG.taxonomy.taxdump == NONE and is_downloaded("speclist"):
    TAXONOMY_FILES["speclist"] = []
TOGETHER = {kind: streamed_together(kind) for kind in ("full", "seed")}

# The provenance of everything that this run downloads.
SOURCE_RECORDS = [
    source_record(download)
    for download in [
        *(family_file(ALIGNMENT, entry) for entry in PFAM_FAMILIES),
        *filter(None, map(looked_up_file, CONFIG.families)),
        *(TAXONOMY_FILES[key] for key in TAXONOMY_FILES if CONFIG.families and is_downloaded(key)),
    ]
]
