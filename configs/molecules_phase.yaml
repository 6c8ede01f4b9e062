# The BoUTS paper's experiments on three properties of phase changes.
# Run it with `shapelab sweep`, which traces the paper's 20 penalties by default.
# A stand-in for the authors' data, and not their tables: see ../data/README.md. Needs the chem extra.
data:
  path: ../data/molecules.csv
  targets: [melting_point, boiling_point, log_henry]
  smiles: smiles
  id: inchikey14
  # MolLogP is a fitted model of logP, and qed is derived from it.
  drop: [MolLogP, qed, logp, log_solubility]
model: {kind: bouts, penalty: 10}
baselines: [dirty_lasso, multiboost, ridge]
stability: {repeats: 100}
tsne: {rows: 3000}
seed: 0
