# MAST's MulT baseline: one AttS2S for all tasks, which share everything but their output layers.
extends: atts2s
model:
  outputs: separate
base:
  method: joint
agents:
  enabled: false
