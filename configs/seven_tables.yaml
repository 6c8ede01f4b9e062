# The BoUTS paper's seven chemistry tasks, from its authors' descriptors: shapelab sweep seven_tables
# Credit: the authors of the BoUTS paper; their deposit is https://doi.org/10.7302/f33q-0741.
#
# NOT RUN ON THE AUTHORS' FILES, and the deposit's own layout is unconfirmed. This follows a later
# repository of the first author: a CSV file per task, with an index column, one target, the
# descriptors and, for small molecules, `smiles`. The file names are guesses. Copy this config and
# adjust them. If the index column has a name, list it under `drop`, or it becomes a feature.
data:
  tasks:
    molecule_logp: {path: ../downloads/molecule_logp.csv, target: logp}
    molecule_henry: {path: ../downloads/molecule_henry.csv, target: henry}
    molecule_boiling: {path: ../downloads/molecule_boiling.csv, target: boiling}
    molecule_melting: {path: ../downloads/molecule_melting.csv, target: melting}
    nanoparticle_logp: {path: ../downloads/nanoparticle_logp.csv, target: logp}
    nanoparticle_zeta: {path: ../downloads/nanoparticle_zeta.csv, target: zeta_potential}
    protein_solubility: {path: ../downloads/protein_solubility.csv, target: solubility}
  # Only the small molecules have this column, so a nanoparticle that is in both of its files can
  # fall on different sides of a split in the two tasks.
  id: smiles
model: {kind: bouts, penalty: 10}
baselines: [dirty_lasso, multiboost]
stability: {repeats: 100}
seed: 0
