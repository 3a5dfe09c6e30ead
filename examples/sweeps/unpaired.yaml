# Text with no pairs and no references, so the objective is the critic's score: random search, with two seeds a point.
data: unpaired
config: small
set:
  data.dev_share: 0.2
  unpaired.rounds: 1
space:
  decode.strength: {min: 0.5, max: 3}
  model.width: [32, 64]
search: random
trials: 4
seeds: [1, 2]
time: 10m
