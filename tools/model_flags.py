"""The flags of the commands that run a trained model."""

import pathlib
import sys

from absl import flags

from tt_keras import presets
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.inference.result_cache import ResultCache
from tt_keras.inference.runtime import SetUp
from tt_keras.store import description, model_folder
from tt_keras.tools import cli


def define(values: flags.FlagValues) -> None:
    """Adds `--model`, and the settings of its search."""
    kinds = (
        f"A preset ({', '.join(presets.folders())}), a model folder, an export or hf://owner/name."
    )
    flags.DEFINE_string("model", None, kinds, values)
    flags.DEFINE_integer(
        "beam_size", None, "The search's width, if not the model's.", 1, 1024, values
    )
    flags.DEFINE_float(
        "min_confidence", None, "The threshold for an edit, if not the model's.", 0, 1, values
    )
    flags.DEFINE_multi_string("set", [], "key=value, such as max_nodes=2000. Repeatable.", values)
    flags.DEFINE_string(
        "server", None, "Use TF Serving instead, as in http://localhost:8501/v1/models/c.", values
    )
    flags.DEFINE_float("timeout", 30.0, "The seconds to wait for the server.", 0.001, None, values)
    flags.DEFINE_integer("retries", 3, "How often to try the server again.", 0, 100, values)


def load_decoder(
    values: flags.FlagValues,
    model: str | None,
    min_beam_size: int = 1,
    if_able: bool = False,
    cache: ResultCache | None = None,
) -> TreeDecoder:
    """Opens a model with the flags' settings. TensorFlow is imported, quietly, at its first use.

    A narrower beam is widened to `min_beam_size`. An export's is fixed, which is an error unless
    `if_able`.
    """
    overrides = [*values.set, *([f"beam_size={values.beam_size}"] if values.beam_size else [])]
    if values.min_confidence is not None:
        overrides.append(f"min_confidence={values.min_confidence}")
    if values.server:
        named = {"model": model} if model else {}
        return TreeDecoder.connect(
            values.server, overrides, timeout=values.timeout, retries=values.retries, **named
        )
    if not model:
        raise InputError("give --model or --server")
    if model in presets.folders() and pathlib.Path(model, model_folder.MANIFEST).is_file():
        print(
            f"using the preset {model}. For the folder of that name, write ./{model}",
            file=sys.stderr,
        )
    decoder = load(model, overrides, cache)
    if values.beam_size or decoder.config.decoding.beam_size >= min_beam_size:
        return decoder
    if if_able and model not in presets.folders() and description.find_export(pathlib.Path(model)):
        return decoder
    return load(model, [*overrides, f"beam_size={min_beam_size}"], cache)


def load(model: str, overrides: list[str], cache: ResultCache | None) -> TreeDecoder:
    """Opens a model with some settings, and keeps TensorFlow quiet when it is loaded."""
    set_up = SetUp(
        lambda: cli.set_up_search(decoder.config), lambda: cli.loading_for_search(decoder.config)
    )
    decoder: TreeDecoder = TreeDecoder.load(model, overrides, set_up, cache)
    return decoder
