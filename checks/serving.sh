#!/usr/bin/env bash
# Comes as close to TF Serving as one can without the server. It exports each preset, and runs it
# under the server's releases of TensorFlow and TF.Text: in a Session, and through the C++ loader.
# It needs a C++ compiler, and installs those releases into .venv-serving. The english preset
# downloads its encoder.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

server=.venv-serving
[ -d $server ] || "${PYTHON:-$(checks/find_python.sh)}" -m venv $server
$server/bin/pip install --quiet 'tensorflow==2.20.*' 'tensorflow-text==2.20.*'
site=$($server/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

"${CXX:-g++}" -std=c++17 -I"$site/tensorflow/include" checks/run_loader.cc -o "$scratch/run_loader" \
  -L"$site/tensorflow" -Wl,-rpath,"$site/tensorflow" -l:libtensorflow_cc.so.2 \
  -l:libtensorflow_framework.so.2

# TensorFlow's log is shown only if a step fails.
quietly() { "$@" 2> "$scratch/log" || { cat "$scratch/log" >&2; return 1; }; }

for preset in c english; do
  export=$(.venv/bin/tt-export --model=$preset --export_dir="$scratch/$preset")
  .venv/bin/python checks/example_trees.py $preset > "$scratch/trees"
  # The last line is malformed on purpose, which makes the status 2.
  .venv/bin/tt-decode --model=$preset --input="$scratch/trees" > "$scratch/expected" 2> /dev/null || [ $? = 2 ]
  if cmp -s "$scratch/trees" "$scratch/expected"; then
    echo "$preset: it edited nothing, so this check would prove little" >&2
    exit 1
  fi

  quietly $server/bin/python checks/run_session.py "$export" "$scratch/names" < "$scratch/trees" > "$scratch/session"
  diff "$scratch/expected" "$scratch/session"
  echo "$preset: a Session under TensorFlow 2.20 gives the checkpoint's trees."

  read -r input output < "$scratch/names"
  quietly "$scratch/run_loader" "$export" "$input" "$output" \
    "$site"/tensorflow_text/python/ops/_{byte_splitter,sentencepiece_tokenizer}*.so < "$scratch/trees" > "$scratch/loader"
  diff "$scratch/expected" "$scratch/loader"
  echo "$preset: the C++ loader of TensorFlow 2.20 gives the checkpoint's trees."
done
