#!/usr/bin/env bash
# Makes the research model: the `english` preset, fine-tuned on learners' essays, with its own judge.
# Prepared data is kept, and training resumes, so the same command carries on after a stop.
#
# Usage: recipes/english_research.sh ESSAYS OUTPUT [STAGE...]
#
#   ESSAYS  has BEA-2019's JSON: A.train.json, B.train.json, C.train.json, B.dev.json and C.dev.json of
#           W&I, and fce-train.json.
#   STAGE   is data, model or judge. The default is all three.
set -euo pipefail
essays=$1 out=$2
shift 2
mkdir -p "$out"

prepare() {
  [[ -e $out/$1 ]] || tt-prepare --corpus=bea --vocabulary=english --output_dir="$out/$1" "${@:2}"
}

data() {
  prepare wi --input="$essays/A.train.json,$essays/B.train.json,$essays/C.train.json" --valid="$essays/C.dev.json"
  prepare fce --input="$essays/fce-train.json" --valid="$essays/C.dev.json"
  prepare held-out --input="$essays/B.dev.json" --valid="$essays/C.dev.json"
}

model() {
  tt-train --init_from=english --model_dir="$out/model" --data_dir="$out/"{wi,fce} --data_weights=3,1 \
    --set={steps=700,cooldown_steps=600,checkpoint_every=350,samples=0,init_share=0.2,beam_size=8}
}

judge() {
  tt-fit-judge --model="$out/model" --data_dir="$out/held-out" --output="$out/judge.npz"
}

(($#)) || set -- data model judge
for stage; do "$stage"; done
