# Needs: every other result, and run.json. Makes: unit cards, maps, and report.html.


include: "report_paths.smk"


report: "../report/workflow.rst"


rule number_reference:
    input:
        alignment=alignment_file,
    output:
        numbering=NUMBERING,
    log:
        f"{OUT}/logs/families/{{name}}/number_reference.log",
    benchmark:
        f"{OUT}/benchmarks/families/{{name}}/number_reference.tsv"
    priority: CHECKS_FIRST
    conda:
        ENV
    resources:
        **asking(reading),
    params:
        reference=lambda w: f"--reference={family(w).reference}",
        reading=lambda w: family(w).reading_json(),
    shell:
        "repae step number_reference --alignment {input.alignment:q} {params.reference:q}"
        " --reading {params.reading:q} --numbering {output.numbering:q} 2>&1 | tee {log:q}"


rule cards:
    input:
        rows=f"{DATASET}/data/rows.safetensors",
        names=f"{DATASET}/data/names.tsv",
        split=f"{DATASET}/data/split.safetensors",
        labels=f"{DATASET}/data/labels.safetensors",
        models=[f"{RECIPE}/{model}.safetensors" for model in MODELS],
        details=multiext(f"{RECIPE}/", "units.tsv", "label_scores.tsv"),
        scores=f"{RECIPE}/scores.tsv",
        numbering=numbering_file,
    output:
        [f"{RECIPE}/cards/{table}.tsv" for table in CARD_TABLES],
        [
            report(
                f"{RECIPE}/figures/{kind}.svg",
                caption=f"../report/{kind}.rst",
                category="{name}",
                subcategory="{recipe}",
            )
            for kind in CARD_FIGURES
        ],
    log:
        f"{OUT}/logs/{{study}}/{{name}}/{{recipe}}/cards.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/{{recipe}}/cards.tsv"
    conda:
        ENV
    resources:
        **asking(making_cards),
    params:
        seed=CONFIG.seed,
        folder=subpath(input.scores, parent=True),
    shell:
        "repae step cards --rows {input.rows:q} --names {input.names:q} --split {input.split:q}"
        " --labels {input.labels:q} --numbering={input.numbering:q} --seed {params.seed}"
        " --folder {params.folder:q} 2>&1 | tee {log:q}"


rule page:
    input:
        results=list(TARGETS),
        cards=card_files(),
        record=f"{OUT}/run.json",
        captions=caption_files(),
    output:
        page=report(f"{OUT}/report.html", caption="../report/page.rst", category="Start here"),
    log:
        f"{OUT}/logs/page.log",
    benchmark:
        f"{OUT}/benchmarks/page.tsv"
    conda:
        ENV
    resources:
        **asking(paging),
    shell:
        "repae step page --record {input.record:q} --page {output.page:q} -- {input.captions:q}"
        " 2>&1 | tee {log:q}"


TARGETS += [rules.page.output.page]
