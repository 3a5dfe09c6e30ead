# A table of pairs: TPE over the agent's settings, with weak trials stopped early.
data: ../rewrite/pairs.csv
config: small
set:
  data.dev_share: 0.3 # pruning needs 50 dev rows
space:
  train.learning_rate: {min: 0.001, max: 0.03, log: true}
  model.width: [32, 64, 128]
  model.dropout: {min: 0, max: 0.4}
search: tpe
trials: 10
prune: true
