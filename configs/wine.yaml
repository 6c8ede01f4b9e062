# Wine Quality, red and white as two tasks, as in the BoUTS paper's Appendix B.
# Credit: ../data/README.md
data:
  tasks:
    red: {path: ../data/wine_red.csv, target: quality}
    white: {path: ../data/wine_white.csv, target: quality}
model:
  kind: bouts
  penalty: 10
baselines: [dirty_lasso] # matched to the same number of universal features
evaluation: {split: [0.7, 0.2, 0.1]}
seed: 0
