"""The workflow's settings. Imports nothing heavy, since every Snakemake start loads it."""
