#!/usr/bin/env bash
# Has the english preset correct the README's sentence, and the example letter into
# checks/letter.md. Its first run downloads two pretrained models.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/bin:$PATH

python checks/readme.py --english
tt-correct --format=text --suggestions examples/letter.md | diff checks/letter.md -
# Two of the letter's edits are only suggestions, so they are not made by default.
tt-correct --format=text examples/letter.md |
  diff <(sed 's/the taps/the tap/; s/to hearing/to hear/' checks/letter.md) -
echo "english: corrected the letter"
