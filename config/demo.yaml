# Both jobs in miniature, on simulated data: no network, no GPU, a couple of minutes.
outdir: results/demo
device: cpu

# A family that evolved along an invented taxonomy, written as the files that real data comes in.
demo_inputs: {folder: results/demo/inputs}
taxonomy:
  taxdump: results/demo/inputs/taxdump.tar.gz
  speclist: results/demo/inputs/speclist.txt
  online: false

families:
  - name: demo
    alignment: results/demo/inputs/family.sto.gz
    look_up: false
    units: 100
    recipes: [tuned, paper]
    tuned: {replicas: 6}
    # Smaller and far shorter than the paper's, and so with a higher rate and a quicker pull.
    paper:
      gammas: [0.003, 0.01, 0.03, 0.1, 0.2, 0.4]
      hidden: 120
      replicas: 3
      epochs: 50
      learning_rate: 0.004
      pull_start: 0.2
      pull_growth: 0.15

synthetic:
  - name: d20
    features: 20
    columns: 128
    rows: 4000
    feature_rate: 0.1
    units: 32
    tuned: {steps: 800, batch: 100, learning_rate: 0.02, gammas: [0.25, 0.5, 1, 2, 4]}

ising:
  - {name: l4, size: 4, temperatures: [2.6, 3.4], samples: 5000}

cohorts:
  - name: planted
    simulate: {traits: 16, rows: 20000, pairs: 14, triples: 3, missing: 0.01}

rbm:
  recipes: [tuned, paper]
  tuned: {generated: 4000}
  # Far shorter than the talk's schedule, and so at a higher rate.
  paper:
    machines: 3
    batch: 100
    stages: [{updates: 5000, rate: 0.5}, {updates: 1000, rate: 0.05, gibbs_steps: 5}]
    annealing_steps: 100
    generated: 4000
