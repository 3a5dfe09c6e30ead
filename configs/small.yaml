# Goes on top of any preset, and shrinks it to what two cores train in minutes.
model:
  width: 128
  layers: 1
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
