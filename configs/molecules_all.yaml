# The BoUTS paper's experiments on all five properties.
# Run it with `shapelab sweep`, which traces the paper's 20 penalties by default.
# A stand-in for the authors' data, and not their tables: see ../data/README.md. Needs the chem extra.
data:
  path: ../data/molecules.csv
  targets: [logp, log_henry, log_solubility, melting_point, boiling_point]
  smiles: smiles
  id: inchikey14
  drop: [MolLogP, qed] # MolLogP is a fitted model of logP, and qed is derived from it
model: {kind: bouts, penalty: 10}
baselines: [dirty_lasso, multiboost, ridge]
stability: {repeats: 100}
tsne: {rows: 3000}
seed: 0
