#!/usr/bin/env bash
# Installs the package as a user would, outside the checkout and without the lock file. It then has
# it repair the example, with and without analyzers.
# Usage: checks/package.sh [wheel] [sdist] [git]. The wheel is built from the sdist.
# PYTHON names the interpreter, by default the newest supported one.
# THEN names another check to run with the installed commands.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-$("$root/checks/find_python.sh")}
uv=$root/.venv/bin/uv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$root/.venv/bin/python" -m build --outdir dist "$root" > build.log 2>&1 || { cat build.log; exit 1; }
cp "$root/examples/inventory.c" .

for kind in "${@:-wheel}"; do
  case $kind in
    wheel) source=$(echo dist/*.whl) ;;
    sdist) source=$(echo dist/*.tar.gz) ;;
    git) source="git+file://$root" ;;
  esac
  "$uv" venv --quiet --python "$python" "$kind"
  # A new release of a dependency should fail here before it fails for a user.
  "$uv" pip install --quiet --upgrade --python "$kind" "$source"
  site=$("$kind/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  "$kind/bin/python" -c 'import sys, tt_keras; assert tt_keras.__file__.startswith(sys.prefix)'
  test -f "$site/tt_keras/py.typed" -a -f "$site/tt_keras/presets/c/README.md"
  test -f "$site/tt_keras/presets/english/weights.npz" -a -f "$site/tt_keras/checkers/english/judge.npz"
  test -f "$site/tt_keras/presets/c_warnings/weights.npz"
  test ! -e "$site/tools" -a ! -e "$site/tests"
  # With a cached search, TensorFlow and Keras would not even be imported.
  export TT_KERAS_CACHE=$scratch/$kind/cache
  "$kind/bin/tt-correct" inventory.c > repair.diff
  grep -qF '+    printf("%s", note);' repair.diff
  grep -qF '+    free(label);' repair.diff
  "$kind/bin/tt-correct" --analyzer=auto inventory.c > repair.diff
  grep -qF '+    free(label);' repair.diff
  echo "$kind: installed on $("$kind/bin/python" --version), and repaired the example"
  [[ -z ${THEN:-} ]] || PATH=$scratch/$kind/bin:$PATH "$THEN"
done
