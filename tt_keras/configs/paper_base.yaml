# The paper's model with the default rows of its Tables 5 and 6.
model:
  num_layers: 6
  d_model: 512
  d_ff: 2048
  num_heads: 8
  dropout: 0.3
  attention_dropout: 0.1
  ff_dropout: 0.3
  source_word_dropout: 0.2
  target_word_dropout: 0.1
training:
  steps: 100000
  batch_tokens: 20000
  batch_groups: 4
  warmup_steps: 4000
  label_smoothing: 0.1
decoding:
  beam_size: 6
