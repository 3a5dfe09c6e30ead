# MAST:SOS-2: each Semi agent is mixed with the two neighbours that SOS chooses, by algorithm 1.
extends: semi
sos:
  method: sos
  k: 2
  alpha: 0.5
  classifier:
    width: 500
    layers: 1
    dropout: 0.3
    optimizer: sgd
    learning_rate: 1.0
    batch: 32
    steps: 1000
mat:
  enabled: true
  method: paper
  controller:
    width: 500
    layers: 2
    dropout: 0.3
    optimizer: sgd
    learning_rate: 1.0
    batch: 32
    steps: 1000
