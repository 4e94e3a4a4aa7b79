# Name your data below, by taking the "# " off an example and editing it. Then, in this folder:
#
#   repae inspect FILE          what an alignment or a table holds
#   repae run -n                what would be done
#   repae run                   do it, and open results/report.html
#   repae run --profile slurm   the same on a cluster, once slurm/config.yaml is edited
#
# Paths are relative to this folder. The settings in force below are the defaults.

outdir: results
seed: 0
device: auto  # or cpu, cuda

## Protein families: what features are they made of?
## A Pfam accession is downloaded. A file of your own is Stockholm, aligned FASTA, A2M or A3M.
# families:
#   - PF00196
#   - {name: mine, alignment: mine.sto.gz}

## Cohorts: which yes/no traits interact directly? One row for each person.
# cohorts:
#   - {name: plain, table: zero_one.csv}
#   - name: survey
#     table: survey.csv.gz
#     traits: [HYPEV, CHDEV, MIEV]  # left out: every column
#     positive: 1                   # the answer that means yes
#     missing: [7, 8, 9]            # answers that mean "not known"
#     covariates: [AGE_P]           # columns to adjust for

## Any 0/1 matrix, such as genomes by genes, is treated as a family is. `labels` is optional.
# matrices:
#   - {name: pangenome, table: genes.csv, labels: hosts.csv}

## A family's features are scored against NCBI's taxonomy, which is downloaded once.
taxonomy:
  taxdump: latest   # or the path of a taxdump.tar.gz
  speclist: latest  # or the path of UniProt's speclist.txt
  online: true      # false never touches the network

split: distinct  # identical rows stay in one part; `clusters` keeps similar ones together too

## `tuned` takes minutes on a laptop. `paper` repeats the published methods, and wants a GPU.
autoencoder:
  recipes: [tuned]
rbm:
  recipes: [tuned]
