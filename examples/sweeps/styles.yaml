# Pairs for several styles: a grid over SOS and MAT. All the trials share one set of agents. make demo gets the corpus.
data: ../../.cache/bible
config: small
space:
  sos.k: [1, 2]
  sos.alpha: [0, 0.5, 1]
  mat.controller.learning_rate: [0.003, 0.01]
  mat.controller.width: [16, 32]
