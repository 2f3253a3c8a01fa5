#!/usr/bin/env bash
# Makes the `english` preset's table of usage, its model of commas, its weights and its judge.
# Prepared data is kept, and training resumes, so the same command carries on after a stop.
#
# Usage: recipes/english.sh REPOSITORIES TEXT OUTPUT [STAGE...]
#
#   REPOSITORIES  has a clone in OWNER/NAME for each line of docs/english-sources.tsv.
#   TEXT          has more correct sentences, one a line, in *.txt.
#   STAGE         is usage, commas, model_data, model, judge_data, judge, gpu_data or gpu_model. The
#                 default is usage, judge_data and judge.
#
# Training starts from the preset, or from the folder in START, and ends in OUTPUT/packed. Set
# PRECISION=mixed_bfloat16 if the processor has bfloat16. The judge is fitted to the preset, or to
# the folder in MODEL. The stage gpu_model takes the place of model. It needs JAX and no TensorFlow,
# and ends in OUTPUT/gpu/final. If ESSAYS names the folder that english_research.sh takes, it also
# makes a research model in OUTPUT/gpu/research.
set -euo pipefail
root=$(dirname "$0")/..
repositories=$1 text=$2 out=$3
shift 3
mkdir -p "$out"

sources() {
  awk -v role="$1" -v folder="$repositories" '$1 == role { print folder "/" $2 }' \
    "$root/docs/english-sources.tsv" | paste -sd,
}

prepare() {
  [[ -e $out/$1 ]] || tt-prepare --output_dir="$out/$1" --config=english --vocabulary=english "${@:2}"
}

# Biomedical papers are left out, since there are so many of them.
general_files() { find "$text" -name '*.txt' ! -name '*biomed*' | sort; }

# Prints lines FIRST to LAST of the general text, which is shuffled in a fixed order.
general() {
  general_files | xargs cat | awk 'BEGIN { srand(1) } { print rand() "\t" $0 }' | sort -n | cut -f2- |
    sed -n "$1,$2p"
}

general_valid() { general 40001 40300 >"$out/general-valid.txt"; }

usage() {
  python "$root/recipes/english_usage.py" "$(sources train),$(sources history)" \
    "$(general_files | paste -sd,)" "$root/tt_keras/checkers/english/usage.npz"
}

# This stage needs scikit-learn.
commas() {
  python "$root/recipes/english_commas.py" "$(sources train)" "$(general_files | paste -sd,)" \
    "$root/tt_keras/checkers/english/commas.npz"
}

model_data() {
  general 1 40000 >"$out/general.txt"
  general_valid
  local documents=(--corpus=documents --input="$(sources train)" --noisy_copies=1)
  prepare real --corpus=git --input="$(sources train)" --valid="$(sources valid)"
  prepare history --corpus=git --input="$(sources history)" --valid="$(sources valid)"
  prepare writers "${documents[@]}" --noise=writers --max_sentences=3200
  prepare learners "${documents[@]}" --max_sentences=600
  prepare slips --corpus=documents --input="$(sources history)" --noisy_copies=1 --noise=slips \
    --max_sentences=2500
  prepare general --corpus=monolingual --input="$out/general.txt" --valid="$out/general-valid.txt" \
    --noisy_copies=1
}

# It learns mostly from synthetic errors at a steady rate, and then from people's own as that falls.
model() {
  local common=(--config=english_tuned --set=samples=0)
  tt-train "${common[@]}" --init_from="${START:-english}" --model_dir="$out/synthetic" \
    --data_dir="$out/"{general,learners,writers,slips,real} --data_weights=7,2,5,5,1 \
    --max_minutes="${MINUTES:-44}" \
    --set={dropout=0,steps=6000,warmup_steps=2000,cooldown_steps=1,learning_rate_scale=0.4,seed=1}
  tt-train "${common[@]}" --init_from="$out/synthetic" --model_dir="$out/model" --pack_dir="$out/packed" \
    --data_dir="$out/"{real,history,general,writers,slips,learners} --data_weights=9,3,12,7,5,4
}

# The judge learns from what the model has not seen.
judge_data() {
  general_valid
  general 50001 51500 >"$out/judge-general.txt"
  local documents=(--corpus=documents --input="$(sources judge)" --valid="$(sources valid)")
  prepare judge-real --corpus=git --input="$(sources judge)" --valid="$(sources valid)" \
    --test="$(sources test)"
  prepare judge-clean "${documents[@]}" --max_sentences=150
  prepare judge-writers "${documents[@]}" --max_sentences=30 --noisy_copies=1 --noise=writers
  prepare judge-general --corpus=monolingual --input="$out/judge-general.txt" \
    --valid="$out/general-valid.txt" --noisy_copies=1
}

judge() {
  tt-fit-judge --model="${MODEL:-english}" --data_dir="$out/judge-"{real,clean,writers,general} \
    --data_weights=1,1,0.3,1 --output="$out/judge.npz"
}

# It leaves out every sentence that fits the judge or scores the result.
gpu_data() {
  judge_data
  local all
  IFS=, read -ra all <<<"$(sources train),$(sources history),$(sources more)"
  python "$root/recipes/english_mining.py" "$out/mined" "${all[@]}"
  python "$root/recipes/english_corpus.py" "$out/mined" "$(find "$text" -name '*.txt' | sort | paste -sd,)" \
    "$(printf '%s\n' "$out/judge-"{real,clean,writers,general} | paste -sd,)" "$out/corpus"
  [[ -z ${ESSAYS:-} ]] ||
    python "$root/recipes/english_essays.py" "$out/corpus" essays "$ESSAYS"/{{A,B,C}.train,fce-train}.json
}

# The cores make errors while the GPU learns from them, and it ends on more of people's own.
gpu_model() {
  local minutes=${MINUTES:-8}
  python "$root/recipes/english_rows.py" "$out/corpus" "$out/rows" "$minutes" &
  {
    echo "main start $minutes 1e-3 real 0.003"
    echo "final main 0.3 3e-4 real 0.3"
    [[ ! -e $out/corpus/essays.xz ]] || echo "research main 0.3 3e-4 essays 0.7"
  } | KERAS_BACKEND=jax python "$root/recipes/english_fit.py" "$out/rows" "${START:-english}" "$out/gpu"
  wait $!
}

(($#)) || set -- usage judge_data judge
for stage; do "$stage"; done
