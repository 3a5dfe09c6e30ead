# Goes on top of any preset, and shrinks it to what two cores train in minutes.
model:
  width: 128
  layers: 1
  vocabulary: 5000
  t5:
    size: small
    effort: 0.03
train:
  # Plain SGD learns next to nothing in so few steps.
  optimizer: adamw
  learning_rate: 0.008
  schedule: linear
  warmup: 0.05
  weight_decay: auto
  momentum: 0.9
  max_steps: 1500
  validate_every: auto
  average: 0.1
semi:
  # The pairs keep a fair share of so few steps.
  stretch: 2
sos:
  classifier:
    width: 32
    dropout: 0
    optimizer: adamw
    learning_rate: 0.03
    batch: 48
    steps: 80
mat:
  controller:
    width: 32
    layers: 1
    optimizer: adamw
    learning_rate: 0.01
    steps: 100
meta:
  steps: 200
  batch: 16
