# MAST's Semi: AttS2S, with each batch on one of the paper's three routes.
extends: atts2s
semi:
  pairs: 1
  denoising: 1
  round_trip: 1
