"""Prints an example file's trees as the named preset sees them, and then a malformed tree."""

import pathlib
import sys

from tt_keras.frontends import registry
from tt_keras.store.model_folder import ModelFolder

preset = sys.argv[1]
name = {"c": "inventory.c", "english": "letter.md"}[preset]
text = pathlib.Path("examples", name).read_text(encoding="utf-8")
for unit in registry.lookup(preset).read(text, ModelFolder.open(preset).vocabulary, name).units:
    print(unit.tree)
print("(block (stmt (call naïve)))")
print("(block")
