# Needs: CONFIG, the user's files and the downloads' records. Makes: run.json.

from importlib.metadata import version


rule record_run:
    input:
        files=list(dict.fromkeys(map(str, CONFIG.local_files().values()))),
        records=SOURCE_RECORDS,
    output:
        record=f"{OUT}/run.json",
    log:
        f"{OUT}/logs/record_run.log",
    benchmark:
        f"{OUT}/benchmarks/record_run.tsv"
    priority: CHECKS_FIRST
    localrule: True
    conda:
        ENV
    resources:
        # Asked here, since the job may run in another environment. Not a param, so that an upgrade
        # alone does not claim the results.
        launcher=" ".join(f"--launcher={name}={version(name)}" for name in ("repae", "snakemake")),
    params:
        config=lambda wildcards: CONFIG.model_dump_json(),
        files=lambda wildcards, input: repeated("--file", input.files),
        records=lambda wildcards, input: repeated("--source", input.records),
    shell:
        # Piped, since a config of hundreds of families is too long for an argument.
        "printf %s {params.config:q} | repae step record_run {params.files:q} {params.records:q}"
        " {resources.launcher} --record {output.record:q} 2>&1 | tee {log:q}"


TARGETS += [rules.record_run.output.record]
