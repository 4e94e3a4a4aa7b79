# Needs: the network or the cache. Makes: Pfam's alignments, the taxdump, the speclist, and the
# taxids of each family's accessions, each with a record of its source.
#
# The rules are local, as compute nodes often have no network. Addresses, the cache and the other
# families of a release are resources, not params, so that changing them fetches nothing again.

import re


rule download_alignment:
    output:
        alignment=ALIGNMENT,
        record=source_record(ALIGNMENT),
    log:
        f"{OUT}/logs/families/{{name}}/download_alignment.log",
    benchmark:
        f"{OUT}/benchmarks/families/{{name}}/download_alignment.tsv"
    wildcard_constraints:
        # Another family's `alignment:` may be a file that an earlier run downloaded.
        name="|".join(re.escape(entry.name) for entry in PFAM_FAMILIES) or "(?!)",
    localrule: True
    conda:
        ENV
    resources:
        downloads=1,
        access=ACCESS,
        url=URLS.interpro if CONFIG.pfam == LATEST else URLS.pfam,
        together=lambda wildcards: TOGETHER[family(wildcards).alignment_type],
    params:
        accession=lambda wildcards: family(wildcards).accession,
        kind=lambda wildcards: family(wildcards).alignment_type,
        release=CONFIG.pfam,
    shell:
        "repae step download_alignment --accession {params.accession} --kind {params.kind}"
        " --release {params.release} --together={resources.together} --url {resources.url:q}"
        " --access {resources.access:q} --alignment {output.alignment:q}"
        " --record {output.record:q} 2>&1 | tee {log:q}"


if is_downloaded("taxdump"):

    rule download_taxdump:
        output:
            taxdump=TAXONOMY_FILES["taxdump"],
            record=source_record(TAXONOMY_FILES["taxdump"]),
        log:
            f"{OUT}/logs/taxonomy/download_taxdump.log",
        benchmark:
            f"{OUT}/benchmarks/taxonomy/download_taxdump.tsv"
        localrule: True
        conda:
            ENV
        resources:
            downloads=1,
            access=ACCESS,
            url=taxonomy_url("taxdump"),
        shell:
            "repae step download_taxdump --url {resources.url:q} --access {resources.access:q}"
            " --taxdump {output.taxdump:q} --record {output.record:q} 2>&1 | tee {log:q}"


if is_downloaded("speclist"):

    rule download_speclist:
        output:
            speclist=TAXONOMY_FILES["speclist"],
            record=source_record(TAXONOMY_FILES["speclist"]),
        log:
            f"{OUT}/logs/taxonomy/download_speclist.log",
        benchmark:
            f"{OUT}/benchmarks/taxonomy/download_speclist.tsv"
        localrule: True
        conda:
            ENV
        resources:
            downloads=1,
            access=ACCESS,
            url=taxonomy_url("speclist"),
        shell:
            "repae step download_speclist --url {resources.url:q} --access {resources.access:q}"
            " --speclist {output.speclist:q} --record {output.record:q} 2>&1 | tee {log:q}"


rule look_up_taxids:
    input:
        names=f"{FAMILY}/data/names.tsv",
        user_taxids=lambda wildcards: family(wildcards).taxids or [],
    output:
        answers=LOOKED_UP,
        record=source_record(LOOKED_UP),
    log:
        f"{OUT}/logs/families/{{name}}/look_up_taxids.log",
    benchmark:
        f"{OUT}/benchmarks/families/{{name}}/look_up_taxids.tsv"
    localrule: True
    conda:
        ENV
    resources:
        downloads=1,
        access=ACCESS,
        url=URLS.uniprot,
    params:
        # A param, so that going online completes a local family's answers.
        need=lambda w: "--whole" if CONFIG.taxonomy.online or family(w).accession else "--partial",
    shell:
        "repae step look_up_taxids --names {input.names:q} --user-taxids={input.user_taxids:q}"
        " {params.need} --url {resources.url:q} --access {resources.access:q}"
        " --answers {output.answers:q} --record {output.record:q} 2>&1 | tee {log:q}"
