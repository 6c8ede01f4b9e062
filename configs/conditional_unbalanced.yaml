# The BoUTS paper's Appendix H, with clusters of different sizes: the universal feature matters only
# together with a task's own feature.
data:
  simulation: {kind: conditional, balanced: false}
model: {kind: bouts, penalty: 10}
baselines: [dirty_lasso]
recovery:
  repeats: 1000
  penalties: [2.5, 7.5, 10, 20, 50] # The appendix gives none. These are the ones in Tables 3 and 4.
seed: 0
published:
  recovery: {bouts: 0.68, dirty_lasso: 0.24}
