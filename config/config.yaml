# Both papers' studies, on current Pfam, with both recipes. This is work for a GPU.
# Your own config replaces this file; nothing here is merged into it. Keys: config/README.md.

# The 18 families of Negri et al. 2019.
families:
  - PF01978
  - PF09278
  - {accession: PF00444, mark: ribosomal}
  - PF03459
  - {accession: PF00831, mark: ribosomal}
  - {accession: PF00253, mark: ribosomal}
  - PF03793
  - PF10531
  - PF02954
  - PF04545
  - PF00805
  - PF07676
  - PF00356
  - PF03989
  - PF01381
  - PF00196
  - PF00353
  - PF04542

synthetic:
  - {name: d80, features: 80, units: 400, paper: {repeats: 4}}
  - {name: d160, features: 160, units: 400, paper: {repeats: 4}}
  - {name: d240, features: 240, units: 400, paper: {repeats: 4}}
  - {name: d320, features: 320, units: 400, paper: {repeats: 4}}

autoencoder:
  recipes: [tuned, paper]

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
  recipes: [tuned, paper]
