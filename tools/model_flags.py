"""The flags of the commands that run a trained model."""

from absl import flags

from tt_keras.decoder import TreeDecoder
from tt_keras.tools import cli


def define(values: flags.FlagValues) -> None:
    """Adds `--model`, and the settings of its search."""
    flags.DEFINE_string("model", None, "A preset's name, or a model folder.", values)
    flags.DEFINE_integer(
        "beam_size", None, "The search's width, if not the model's.", 1, 1024, values
    )
    flags.DEFINE_float(
        "min_confidence", None, "The threshold for an edit, if not the model's.", 0, 1, values
    )
    flags.DEFINE_multi_string("set", [], "key=value, such as max_nodes=2000. Repeatable.", values)


def load_decoder(values: flags.FlagValues, model: str, min_beam_size: int = 1) -> TreeDecoder:
    """Opens a model with the flags' settings. TensorFlow is imported, quietly, at its first use."""
    overrides = [*values.set, *([f"beam_size={values.beam_size}"] if values.beam_size else [])]
    decoder = TreeDecoder.load(model, overrides, cli.import_tensorflow)
    if values.beam_size or decoder.config.decoding.beam_size >= min_beam_size:
        return decoder
    return TreeDecoder.load(
        model, [*overrides, f"beam_size={min_beam_size}"], cli.import_tensorflow
    )
