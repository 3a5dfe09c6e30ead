# The default on the pairs alone: one copy-aware model, trained jointly on every task.
base:
  method: joint
agents:
  enabled: false
mat:
  enabled: false
unpaired:
  method: none
