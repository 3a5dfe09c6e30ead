# ST²'s VAE baseline: one disentangling VAE for each two styles, trained on their text alone.
extends: crossalign
model:
  kind: vae
  width: 256
  dropout: 0.2
train:
  momentum: 0.9
