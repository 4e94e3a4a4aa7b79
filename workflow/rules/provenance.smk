# Needs: CONFIG, the user's files and the downloads' records. Makes: run.json.

from importlib.metadata import version


def local_files():
    """Every file that the config names."""
    named = [
        getattr(entry, key, None)
        for study in STUDIES
        for entry in getattr(CONFIG, study)
        for key in ("alignment", "table", "taxids", "labels")
    ]
    taxonomy = [file for key, file in TAXONOMY_FILES.items() if not is_downloaded(key)]
    return list(dict.fromkeys(map(str, filter(None, named + taxonomy * bool(CONFIG.families)))))


rule record_run:
    input:
        files=local_files(),
        records=SOURCE_RECORDS,
    output:
        record=f"{OUT}/run.json",
    log:
        f"{OUT}/logs/record_run.log",
    benchmark:
        f"{OUT}/benchmarks/record_run.tsv"
    localrule: True
    conda:
        ENV
    resources:
        snakemake_version=version("snakemake"),
    params:
        config=lambda wildcards: CONFIG.model_dump_json(),
        files=lambda wildcards, input: repeated("--file", input.files),
        records=lambda wildcards, input: repeated("--source", input.records),
    shell:
        # Piped, since a config of hundreds of families is too long for an argument.
        "printf %s {params.config:q} | repae step record_run {params.files:q} {params.records:q}"
        " --snakemake {resources.snakemake_version} --record {output.record:q} 2>&1 | tee {log:q}"


TARGETS += [rules.record_run.output.record]
