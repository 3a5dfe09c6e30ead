# ST²'s CrossAlign baseline: one cross-aligned autoencoder for each two styles, trained on their text alone.
data:
  max_tokens: 50
model:
  kind: crossalign
  width: 512
  dropout: 0.3
base:
  method: none
mat:
  enabled: false
train:
  learning_rate: 0.001
  weight_decay: 0
  momentum: 0.5
  clip: 5
  batch_tokens: 800
  steps: 8000
  validate_every: 500
  patience: 0
  average: 0
meta:
  steps: 4000
  batch: 64
decode:
  beam: 1
