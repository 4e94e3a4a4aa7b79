# The two papers as published: their data, their split and their recipes. This is work for a GPU.
outdir: results/paper
pfam: "32.0"
taxonomy: {taxdump: "2019-07-01"}
split: random

# `published` is table 1 of Negri et al. 2019; figures/family_sizes.tsv sets it beside what was read.
families:
  - {accession: PF01978.19, published: {sequences: 4531, columns: 68}}
  - {accession: PF09278.11, published: {sequences: 6117, columns: 65}}
  - {accession: PF00444.18, published: {sequences: 6551, columns: 38}, mark: ribosomal}
  - {accession: PF03459.17, published: {sequences: 8823, columns: 64}}
  - {accession: PF00831.23, published: {sequences: 9782, columns: 57}, mark: ribosomal}
  - {accession: PF00253.21, published: {sequences: 10577, columns: 54}, mark: ribosomal}
  - {accession: PF03793.19, published: {sequences: 20495, columns: 63}}
  - {accession: PF10531.9, published: {sequences: 22080, columns: 58}}
  - {accession: PF02954.19, published: {sequences: 35339, columns: 42}}
  - {accession: PF04545.16, published: {sequences: 35976, columns: 50}}
  - {accession: PF00805.22, published: {sequences: 38453, columns: 40}}
  - {accession: PF07676.12, published: {sequences: 48848, columns: 38}}
  - {accession: PF00356.21, published: {sequences: 49284, columns: 46}}
  - {accession: PF03989.13, published: {sequences: 60674, columns: 48}}
  - {accession: PF01381.22, published: {sequences: 72011, columns: 55}}
  - {accession: PF00196.19, published: {sequences: 85219, columns: 57}}
  - {accession: PF00353.19, published: {sequences: 101177, columns: 36}}
  - {accession: PF04542.14, published: {sequences: 110168, columns: 71}}

synthetic:
  - {name: d80, features: 80, units: 400, paper: {repeats: 4}}
  - {name: d160, features: 160, units: 400, paper: {repeats: 4}}
  - {name: d240, features: 240, units: 400, paper: {repeats: 4}}
  - {name: d320, features: 320, units: 400, paper: {repeats: 4}}

autoencoder:
  recipes: [paper]

# The talk's lattices, on which the true couplings are known.
ising:
  - name: l8
    size: 8
    temperatures: [1.8, 2.0, 2.2, 2.4, 2.6, 2.8, 3.0]
    samples: 100000
  - {name: l8-few-samples, size: 8, temperatures: 2.2, samples: [200, 2000, 10000]}
  - {name: l8-three-body, size: 8, temperatures: 3.0, samples: 100000, three_body: 0.4}

# UK Biobank is not public, so a cohort of its size with planted interactions stands in.
cohorts:
  - name: planted
    simulate: {traits: 67, rows: 452264, pairs: 133, triples: 20}

rbm:
  recipes: [paper]
