"""Prints the example file's functions as the `c` preset sees them, and then a malformed tree."""

import pathlib

from tt_keras.frontends.c import document
from tt_keras.model_folder import ModelFolder

text = pathlib.Path("examples/inventory.c").read_text(encoding="utf-8")
for function in document.read(text, ModelFolder.open("c").vocabulary).units:
    print(function.tree)
print("(block (stmt (call naïve)))")
print("(block")
