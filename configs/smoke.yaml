# Goes on top of any preset, and runs every stage at toy size, on a sample of the data, in seconds.
data:
  sample: 64
model:
  width: 32
  layers: 1
  t5:
    size: small
    rank: 2
    alpha: 2
train:
  max_steps: 20
  validate_every: 10
sos:
  classifier:
    width: 8
    steps: 5
mat:
  controller:
    width: 8
    layers: 1
    steps: 5
unpaired:
  rounds: 1
meta:
  steps: 3
  batch: 4
judge:
  width: 8
