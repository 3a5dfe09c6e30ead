# ST²'s DeleteRetrieve baseline: a sentence's content and retrieved markers are encoded, and decoded together.
extends: vae
model:
  kind: deleteretrieve
  width: 512
