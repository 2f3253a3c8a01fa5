# What the user docs of commit dbb30ab show. Never edit it to make a test pass.

# Each command with its flags, and the choices of those that have any.
commands:
  tt-benchmark:
    suite model data_dir inputs repeats split=valid|test analyzer=gcc|clang-tidy|cppcheck|auto
    repairs set documents against
  tt-correct:
    model beam_size min_confidence set server analyzer=gcc|clang-tidy|cppcheck|auto|none include
    define compile_commands baseline encoding rules ignore_rules comments dialect=american|british
    words trust format=diff|text|json|sarif|html color=auto|always|never in_place check strict
    no_cache warnings analyzer_timeout exclude since verify verify_timeout candidates project
    tokenized interactive update_baseline prose lenient
  tt-decode:
    model beam_size min_confidence set server input n_best format=text|json
  tt-english-experiment:
    train monolingual valid test output_dir set alphas full_size table=2|4
  tt-evaluate:
    model beam_size min_confidence set server data_dir split=train|valid|test gold hypothesis source
    metric=exact_match|m2|gleu k intervals by=cwe|kind|type beta max_unchanged_words
    ignore_whitespace_casing format=text|json
  tt-experiment:
    input output_dir results_dir runs set split=valid|test full_size
  tt-export:
    model export_dir beam_size max_nodes max_bytes min_confidence set
  tt-fit-judge:
    model beam_size min_confidence set server data_dir data_weights output
  tt-fuse:
    model language_model output_dir gold alphas
  tt-lsp:
    model min_confidence set analyzer=gcc|clang-tidy|cppcheck|auto|none include define
    compile_commands baseline encoding rules ignore_rules comments dialect=american|british words
    trust
  tt-parse:
    input model tokenized penn parser train text
  tt-prepare:
    corpus=trees|parallel|source|juliet|git|projects|students|warned|fixes|m2|bea|aesw|monolingual|documents|penn
    input valid test output_dir config set vocabulary datasets grow_vocabulary shard tokenized
    noisy_copies noise=learners|writers|slips max_sentences grep max_commits
  tt-serve:
    model beam_size min_confidence set server host port max_request_bytes threads poll_seconds
  tt-train:
    config data_dir data_weights init_from max_minutes num_gpus num_cpu_replicas model_dir set
    pack_dir

configs:
  c c_real c_warnings english english_pretrained english_small english_tuned paper_aesw_transformer
  paper_aesw_tree paper_auto paper_base paper_code_lstm paper_code_lstm_cpu paper_code_transformer
  paper_code_transformer_cpu paper_code_tree paper_code_tree_cpu paper_conll paper_conll_auto
  paper_conll_auto_ens paper_conll_cpu paper_conll_mon paper_conll_mon_ens paper_mon
  paper_mon_transformer python small sql toy transduction

presets: c c_warnings english

# The keys of a config, with their defaults.
settings:
  model: {
    num_layers: 6, num_decoder_layers: 0, d_model: 512, d_ff: 2048, num_heads: 8, dropout: 0.3,
    attention_dropout: 0.1, ff_dropout: 0.3, source_word_dropout: 0.2, target_word_dropout: 0.1,
    norm_first: false, copy_actions: false, tree_heads: false, architecture: tree_transformer,
    fused: false, pretrained: "", pretrained_layers: 0, pretrained_width: 768, adapted_layers: 0,
    adapter_rank: 64, namesakes: false, locator: false, update_rank: 0}
  data: {
    front_end: none, max_leaves: 50000, min_count: 2, max_nodes: 1000, align: true, num_pieces: 0,
    project_edits: false, inflections: false, grammar: "", suffixes: "", unit_types: "",
    token_types: "", block_types: "", clause_types: ""}
  training: {
    steps: 100000, max_minutes: 0.0, clock: wall, batch_tokens: 20000, batch_groups: 1,
    accumulation_steps: 1, precision: float32, learning_rate_scale: 1.0, warmup_steps: 4000,
    cooldown_steps: 0, clip_norm: 0.0, label_smoothing: 0.1, edit_weight: 1.0, decision_weight: 1.0,
    checkpoint_every: 1000, best_by: loss, patience: 0, average_last: 1, init_share: 0.0,
    log_every: 50, samples: 4, calibration_examples: 0, cache_gigabytes: 4.0, needs_init: false,
    seed: 0}
  decoding: {
    beam_size: 6, correction: true, absolute_confidence: false, min_confidence: 0.5,
    calibration_slope: 1.0, calibration_offset: 0.0, passes: 1, lm_weight: 0.0, step_bonus: 0.0,
    max_steps_per_node: 2.0, max_extra_steps: 100, max_bytes: 100000, vote: false, respell: false,
    pool_twins: false, evidence: false, judge: "", language_model: ""}
