# MAST's STTBT baseline: each sentence goes through French, and a decoder for each style, guided by a classifier, brings it back.
extends: vae
model:
  kind: sttbt
  width: 500
  layers: 2
  dropout: 0.3
