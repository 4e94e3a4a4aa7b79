# `snakemake --profile slurm`. Edit the account and the two partitions; docs/cluster.md has the rest.
__use_yte__: true
__definitions__:
  - from subprocess import getstatusoutput

default-resources:
  # slurm_account: my-project  # without it, Slurm charges your default account
  slurm_partition: cpu

set-resources:
  train_grid: &training
    slurm_partition: gpu
    gpu: 1
  train_final: *training
  train_cohort: *training
  train_ising: *training

# The most that one job may ask for, in MB and minutes. Training goes on from its checkpoint.
resources:
  mem_mb: 120000
  runtime: 1440
set-resource-scopes:
  runtime: local
max-threads: 4

executor: slurm
jobs: 100
local-cores: 2
group-components:
  lattices: 4
scheduler: greedy
keep-going: true
retries: 2
rerun-incomplete: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 5
# Snakemake would wait for ever on sacct where there is no accounting, and squeue forgets jobs.
slurm-status-command: ?"squeue" if getstatusoutput("sacct --jobs 1")[0] else "sacct"
