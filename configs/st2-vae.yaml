# ST²-VAE: meta-learned over all the pairs of styles, then fine-tuned on each.
extends: vae
base:
  method: maml
