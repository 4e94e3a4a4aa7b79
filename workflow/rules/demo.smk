# Needs: `demo_inputs: folder`. Makes: a simulated alignment, speclist and taxdump in that folder.

if CONFIG.demo_inputs:

    rule demo_inputs:
        output:
            alignment=CONFIG.demo_inputs.folder / "family.sto.gz",
            speclist=CONFIG.demo_inputs.folder / "speclist.txt",
            taxdump=CONFIG.demo_inputs.folder / "taxdump.tar.gz",
        log:
            f"{OUT}/logs/demo/demo_inputs.log",
        benchmark:
            f"{OUT}/benchmarks/demo/demo_inputs.tsv"
        localrule: True
        conda:
            ENV
        params:
            seed=CONFIG.seed,
        shell:
            "repae step demo_inputs --seed {params.seed} --alignment {output.alignment:q}"
            " --speclist {output.speclist:q} --taxdump {output.taxdump:q} 2>&1 | tee {log:q}"
