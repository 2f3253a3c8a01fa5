# The first stage of the `english` preset: `english_pretrained` with adapters, small enough to ship.
extends: english_pretrained
model:
  pretrained: distilbert/distilroberta-base@fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b
  adapted_layers: 4
  d_model: 128
  d_ff: 256
data:
  max_leaves: 4000
training:
  steps: 4500
  batch_tokens: 1200
  batch_groups: 2
  learning_rate_scale: 0.4
  warmup_steps: 200
  cooldown_steps: 2200
  checkpoint_every: 500
decoding:
  min_confidence: 0.5
  vote: true
  passes: 3
  respell: true
  judge: shipped
  language_model: HuggingFaceTB/SmolLM2-135M@93efa2f097d58c2a74874c7e644dbc9b0cee75a2
