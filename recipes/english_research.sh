#!/usr/bin/env bash
# Makes the research model in OUTPUT/model: the `english` preset, fine-tuned on learners' essays.
# Prepared data is kept, and training resumes, so the same command carries on after a stop.
#
# Usage: recipes/english_research.sh ESSAYS OUTPUT
#
#   ESSAYS  has BEA-2019's JSON: fce-train.json, and W&I's A.train.json, B.train.json, C.train.json
#           and A.dev.json.
#
# MINUTES is the length of training.
set -euo pipefail
essays=$1 out=$2
mkdir -p "$out"

prepare() {
  [[ -e $out/$1 ]] || tt-prepare --corpus=bea --vocabulary=english --output_dir="$out/$1" \
    --input="$2" --valid="$essays/A.dev.json"
}

prepare wi "$essays/A.train.json,$essays/B.train.json,$essays/C.train.json"
prepare fce "$essays/fce-train.json"
tt-train --config=english_tuned --init_from=english --model_dir="$out/model" \
  --data_dir="$out/"{wi,fce} --data_weights=3,2 --max_minutes="${MINUTES:-120}" \
  --set={steps=20000,cooldown_steps=15000,checkpoint_every=1000,samples=0,precision=auto} \
  --set=init_share=0.4
