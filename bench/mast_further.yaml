# Goes on top of small, so that all of MAST's further experiments take under an hour on two cores.
model:
  width: 96
  vocabulary: 2500
train:
  max_steps: 700
  learning_rate: 0.012
  validate_every: 350
mat:
  controller:
    steps: 25
    learning_rate: 0.03
