#!/usr/bin/env bash
# Makes the `english` preset's table of usage, its model of commas, its weights and its judge.
# Prepared data is kept, and training resumes, so the same command carries on after a stop.
#
# Usage: recipes/english.sh REPOSITORIES TEXT OUTPUT [STAGE...]
#
#   REPOSITORIES  has a clone in OWNER/NAME for each line of docs/english-sources.tsv.
#   TEXT          has more correct sentences, one a line, in *.txt.
#   STAGE         is usage, commas, judge_data, corpus, model_data, model, gpu_model or judge. The
#                 default is all from judge_data to model, and then judge.
#
# A round of training starts from the preset, or from the folder in START, takes MINUTES, and ends
# in OUTPUT/ROUND/packed. ROUND is a number, which also seeds its SENTENCES with synthetic errors.
# The judge is fitted to that model, or to the one in MODEL. The stage gpu_model takes the place of
# model_data and model. It needs JAX and no TensorFlow, and ends in OUTPUT/gpu/final. If ESSAYS
# names the folder that english_research.sh takes, it also makes a research model in
# OUTPUT/gpu/research.
set -euo pipefail
root=$(dirname "$0")/..
repositories=$1 text=$2 out=$3
round=${ROUND:-1}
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

usage() {
  python "$root/recipes/english_usage.py" "$(sources train),$(sources history)" \
    "$(general_files | paste -sd,)" "$root/tt_keras/checkers/english/usage.npz"
}

# This stage needs scikit-learn.
commas() {
  python "$root/recipes/english_commas.py" "$(sources train)" "$(general_files | paste -sd,)" \
    "$root/tt_keras/checkers/english/commas.npz"
}

# The judge learns from what the model has not seen.
judge_data() {
  general 40001 40300 >"$out/general-valid.txt"
  general 50001 51500 >"$out/judge-general.txt"
  local documents=(--corpus=documents --input="$(sources judge)" --valid="$(sources valid)")
  prepare judge-real --corpus=git --input="$(sources judge)" --valid="$(sources valid)" \
    --test="$(sources test)"
  prepare judge-clean "${documents[@]}" --max_sentences=150
  prepare judge-writers "${documents[@]}" --max_sentences=30 --noisy_copies=1 --noise=writers
  prepare judge-general --corpus=monolingual --input="$out/judge-general.txt" \
    --valid="$out/general-valid.txt" --noisy_copies=1
}

# It leaves out every sentence that fits the judge or scores the result.
corpus() {
  local all
  IFS=, read -ra all <<<"$(sources train),$(sources history),$(sources more)"
  python "$root/recipes/english_mining.py" "$out/mined" "${all[@]}"
  python "$root/recipes/english_corpus.py" "$out/mined" "$(general_files | paste -sd,)" \
    "$(printf '%s\n' "$out/judge-"{real,clean,writers,general} | paste -sd,)" "$out/corpus"
  [[ -z ${ESSAYS:-} ]] ||
    python "$root/recipes/english_essays.py" "$out/corpus" essays "$ESSAYS"/{{A,B,C}.train,fce-train}.json
}

model_data() {
  local trees=(--corpus=trees --valid="$out/trees/valid.tsv") pairs=$root/recipes/english_pairs.py
  [[ -e $out/real ]] || python "$pairs" "$out/corpus" "$out/trees" valid real
  prepare real "${trees[@]}" --input="$out/trees/real.tsv"
  [[ -e $out/$round/errors ]] ||
    python "$pairs" "$out/corpus" "$out/$round" --synthetic "${SENTENCES:-270000}" "$round"
  prepare "$round/errors" "${trees[@]}" --input="$out/$round/synthetic.tsv"
  # Three rounds in a row get different lines, which all come after those of judge_data.
  local first=$((52001 + round % 3 * 24000))
  general "$first" $((first + 23999)) >"$out/$round/general.txt"
  prepare "$round/general" --corpus=monolingual --input="$out/$round/general.txt" \
    --valid="$out/general-valid.txt" --noisy_copies=1
}

# It learns from synthetic errors at a steady rate, and then from people's own too as that falls.
# Manuals leave many errors in, so the second run also has more of a learner's errors in edited prose.
model() {
  local common=(--config=english_tuned --data_dir="$out/"{real,"$round/errors"})
  common+=(--set={samples=0,precision=auto,dropout=0,batch_tokens=4800,steps=100000})
  local third=$((${MINUTES:-66} / 3))
  tt-train "${common[@]}" --init_from="${START:-english}" --model_dir="$out/$round/steady" \
    --data_weights=1,30 --max_minutes=$((2 * third)) \
    --set={learning_rate_scale=0.6,warmup_steps=4000,cooldown_steps=1,seed="$round"}
  tt-train "${common[@]}" --init_from="$out/$round/steady" --model_dir="$out/$round/model" \
    --data_dir="$out/$round/general" --data_weights=3,4,3 --max_minutes="$third" \
    --pack_dir="$out/$round/packed" \
    --set={learning_rate_scale=0.3,warmup_steps=1500,cooldown_steps=90000,seed="1$round"}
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

judge() {
  tt-fit-judge --model="${MODEL:-$out/$round/packed}" --data_weights=1,1,0.3,1 \
    --data_dir="$out/judge-"{real,clean,writers,general} --output="$out/judge.npz"
}

(($#)) || set -- judge_data corpus model_data model judge
for stage; do "$stage"; done
