# MAST's AttS2S baseline, at the paper's size: one attentional model for each task, trained on its pairs.
data:
  max_tokens: 50
model:
  kind: atts2s
  width: 500
  layers: 2
  dropout: 0.3
base:
  method: none
agents:
  enabled: true
semi:
  back_translation: 0
mat:
  enabled: false
unpaired:
  method: none
train:
  optimizer: sgd
  learning_rate: 1.0
  schedule: constant
  warmup: 0
  weight_decay: 0
  momentum: 0
  clip: 1
  batch_sentences: 32
  steps: 15000
  validate_every: 500
  patience: 10
  average: 0
decode:
  beam: 1
