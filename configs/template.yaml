# ST²'s Template baseline: a sentence's style markers are swapped for those of the most similar sentence in the other style.
extends: crossalign
model:
  kind: template
