# ST²'s DualRL baseline: an attentional model learns from Template's rewrites, and then by dual reinforcement.
extends: vae
model:
  kind: atts2s
unpaired:
  method: dualrl
train:
  batch_tokens: 400
