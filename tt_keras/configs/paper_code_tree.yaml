# Tables 5 and 6, SATE IV: the Tree-Transformer.
extends: paper_base
data:
  align: false
decoding:
  # Label smoothing costs every step 0.1, which would pay the search for cutting a function short.
  step_bonus: 0.1
  max_extra_steps: 200
