# A small regression: miles per gallon, from the Auto MPG table. Credit: ../data/README.md
data:
  path: ../data/auto_mpg.csv
  target: mpg
  drop: [name]
model:
  kind: lattice
  shapes:
    weight: convex decreasing
    horsepower: decreasing
    displacement: decreasing
  categories:
    origin: unordered # 1, 2 and 3 name regions
  interactions: 2 # the best two pairs, found in each fit's own rows
baselines: [linear_svm, monotone_lightgbm]
evaluation: {folds: 5}
seed: 0
