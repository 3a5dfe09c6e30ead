# ST²-CrossAlign: meta-learned over all the pairs of styles, then fine-tuned on each.
extends: crossalign
base:
  method: maml
