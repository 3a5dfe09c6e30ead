# The default recipes on a pretrained T5, with copy-aware agents as partners.
model:
  kind: t5
  dropout: 0
train:
  learning_rate: auto
