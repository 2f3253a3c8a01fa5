#!/usr/bin/env bash
# Has the english preset correct a sentence, and the example letter into checks/letter.md.
# Its first run downloads two pretrained models.
set -euo pipefail
cd "$(dirname "$0")/.."

followed_by() { cat "$1"; printf '\n%s\n' "$2"; }
followed_by examples/letter.md "She go to the school every days." |
  .venv/bin/tt-correct --model=english --format=text |
  diff <(followed_by checks/letter.md "She goes to school every day.") -
echo "english: corrected the sentence and the letter"
