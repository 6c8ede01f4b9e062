# Five properties of small molecules, each as a readable model of at most 25 RDKit descriptors.
# See ../docs/chemistry.md, and ../data/README.md for the credit. Needs the chem extra.
data:
  path: ../data/molecules.csv
  targets: [logp, log_henry, log_solubility, melting_point, boiling_point]
  smiles: smiles
  id: inchikey14
  drop: [MolLogP, qed] # MolLogP is a fitted model of logP, and qed is derived from it
model:
  kind: bouts
  max_universal_features: 12
  max_specific_features: 13
explain:
  kind: lattice
  interactions: 5
seed: 0
