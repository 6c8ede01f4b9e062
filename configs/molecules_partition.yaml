# The BoUTS paper's experiments on three properties of behaviour in water.
# Run it with `shapelab sweep`, which traces the paper's 20 penalties by default.
# A stand-in for the authors' data, and not their tables: see ../data/README.md. Needs the chem extra.
data:
  path: ../data/molecules.csv
  targets: [logp, log_henry, log_solubility]
  smiles: smiles
  id: inchikey14
  # MolLogP is a fitted model of logP, and qed is derived from it.
  drop: [MolLogP, qed, melting_point, boiling_point]
model: {kind: bouts, penalty: 10}
baselines:
  [dirty_lasso, multiboost, ridge, kernel_ridge, nearest_neighbours, random_forest, neural_network]
stability: {repeats: 100}
tsne: {rows: 3000}
seed: 0
