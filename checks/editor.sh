#!/usr/bin/env bash
# Has a headless Neovim show a leak and a misspelling, and apply both quick fixes.
# It takes nvim and tt-lsp from the PATH. Its first run downloads the English preset's models.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

leak() {
  printf '%s\n' '#include <stdio.h>' '#include <stdlib.h>' 'void greet(const char *name)' '{' \
    '    char *line = malloc(64);' '    if (line == NULL)' '        return;' \
    '    snprintf(line, 64, "hello %s", name);' '    puts(line);' "$@" '}'
}
notes() { printf '# Notes\r\n\r\n🎉 We %s your letter.\r\n' "$1"; }

leak >leak.c
notes recieved >notes.md
XDG_STATE_HOME=$scratch nvim -u "$root/examples/neovim.lua" -i NONE -l "$root/checks/editor.lua"
diff <(leak '    free(line);') leak.c
diff <(notes received) notes.md
echo "editor: showed and repaired the leak and the misspelling"
