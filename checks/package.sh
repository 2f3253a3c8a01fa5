#!/usr/bin/env bash
# Installs the package outside the checkout, and has it repair the example.
# Usage: checks/package.sh [wheel] [sdist] [git]. The wheel is built from the sdist.
# THEN names another check to run with the installed commands.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$root/.venv/bin/python" -m build --outdir dist "$root" > build.log 2>&1 || { cat build.log; exit 1; }
cp "$root/examples/inventory.c" .
libraries=$("$root/.venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

for kind in "${@:-wheel}"; do
  case $kind in
    wheel) source=$(echo dist/*.whl) ;;
    sdist) source=$(echo dist/*.tar.gz) ;;
    git) source="git+file://$root" ;;
  esac
  "$root/.venv/bin/python" -m venv "$kind"
  "$kind/bin/pip" install --quiet --no-deps "$source"
  # This borrows the checkout's dependencies. A plain path does not run its editable install's hook.
  site=$("$kind/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$libraries" > "$site/dependencies.pth"
  "$kind/bin/python" -c 'import sys, tt_keras; assert tt_keras.__file__.startswith(sys.prefix)'
  test -f "$site/tt_keras/py.typed" -a -f "$site/tt_keras/presets/c/README.md"
  test -f "$site/tt_keras/presets/english/weights.npz" -a -f "$site/tt_keras/frontends/english/judge.npz"
  test -f "$site/tt_keras/presets/c_warnings/weights.npz"
  test ! -e "$site/tools" -a ! -e "$site/configs" -a ! -e "$site/tests"
  "$kind/bin/tt-correct" inventory.c > repair.diff
  grep -qF '+    printf("%s", note);' repair.diff
  grep -qF '+    free(label);' repair.diff
  echo "$kind: installed, and repaired the example"
  [[ -z ${THEN:-} ]] || PATH=$scratch/$kind/bin:$PATH "$THEN"
done
