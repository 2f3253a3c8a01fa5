# Tables 5 and 6, CoNLL-2014: the Tree-Transformer without pre-training.
extends: paper_base
data:
  front_end: english
  max_leaves: 40000
  num_pieces: 10000
training:
  warmup_steps: 16000
  edit_weight: 3
  best_by: f_score
  # No run is this patient, but it ends with the weights that validated best.
  patience: 1000
decoding:
  step_bonus: 0.1
  max_extra_steps: 30
