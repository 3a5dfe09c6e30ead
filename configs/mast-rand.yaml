# MAST:Rand-2: MAST with neighbours drawn at random.
extends: mast
sos:
  method: random
