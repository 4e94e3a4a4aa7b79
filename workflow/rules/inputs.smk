# Needs: CONFIG. Makes: the functions that say where a data set's input files lie.

TAXONOMY_DATABASE = f"{OUT}/taxonomy/taxa.sqlite"


def alignment_file(wildcards):
    return CONFIG.named("families", wildcards.name).alignment


def taxonomy_file(key):
    """The `taxdump` or the `speclist`; [] if there is none."""
    setting = getattr(CONFIG.taxonomy, key)
    return [] if setting == "latest" else Path(setting).expanduser()


def label_sources(wildcards):
    """The optional inputs of `label`; [] for each that the data set lacks."""
    entry = CONFIG.named(wildcards.study, wildcards.name)
    is_family = wildcards.study == "families"
    return {
        "database": TAXONOMY_DATABASE if is_family and taxonomy_file("taxdump") else [],
        "speclist": taxonomy_file("speclist") if is_family else [],
        "user_taxids": entry.taxids or [] if is_family else [],
        "user_labels": entry.labels or [],
    }
