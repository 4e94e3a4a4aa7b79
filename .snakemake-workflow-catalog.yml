usage:
  mandatory-flags:
    desc: >-
      The Snakefile imports the repae package, so first install it beside Snakemake with
      `pip install git+URL`, using this repository's address. config/config.yaml holds both papers'
      studies, which is work for a GPU: replace its data sets with your own.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
