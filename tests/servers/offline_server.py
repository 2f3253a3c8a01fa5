"""`tt-lsp`, with a stand-in for the English model that needs no download."""

import pathlib
import sys

from tt_keras.tools import lsp, model_flags

sys.path.append(str(pathlib.Path(__file__).parents[1]))
from helpers import prose_decoder


def load(model, overrides, cache, real=model_flags.load):
    print("A library's message must not reach the editor.")
    if model == "english":
        return prose_decoder(("graet", "(+SPELL graet)"))
    return real(model, overrides, cache)


model_flags.load = load
lsp.run()
