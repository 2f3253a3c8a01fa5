#!/usr/bin/env bash
# Prints the path of the newest supported Python that is installed and can make an environment.
probe='import ensurepip, sys; assert sys.version_info >= (3, 11); print(sys.executable)'
for version in 3.13 3.12 3.11; do
  # pyenv's shim runs only a version that is selected. Other Pythons ignore the variable.
  PYENV_VERSION=$version:system "python$version" -c "$probe" 2> /dev/null && exit
done
python3 -c "$probe" 2> /dev/null && exit
echo "tt-keras needs Python 3.11, 3.12 or 3.13, with venv. On Debian or Ubuntu, install python3-venv." >&2
exit 1
