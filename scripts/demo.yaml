# The default recipe, cut down so that every stage has run within a few minutes on two cores.
model:
  width: 128
semi:
  lines: 5000
train:
  max_steps: 1200
  validate_every: 300
