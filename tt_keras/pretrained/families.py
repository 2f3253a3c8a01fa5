"""The kinds of pretrained encoder, by the `model_type` in their `config.json`."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tt_keras.errors import InputError
from tt_keras.pretrained.bert import Bert
from tt_keras.pretrained.checkpoint import Checkpoint
from tt_keras.pretrained.interface import FrozenEncoder, Splitter
from tt_keras.pretrained.roberta import Roberta
from tt_keras.pretrained.sub_words import SubWords
from tt_keras.pretrained.word_pieces import WordPieces


class Family(NamedTuple):
    """Makes an encoder of a checkpoint, a number of layers and a dtype, and makes its splitter."""

    encoder: Callable[[Checkpoint, int, tf.DType], FrozenEncoder]
    splitter: Callable[[Checkpoint], Splitter]


FAMILIES = {"bert": Family(Bert, WordPieces), "roberta": Family(Roberta, SubWords)}


def family_of(checkpoint: Checkpoint) -> Family:
    """Returns a checkpoint's family, or raises `InputError`."""
    if (kind := checkpoint.config.get("model_type")) not in FAMILIES:
        raise InputError(f"its model_type is {kind}, and not one of {', '.join(FAMILIES)}")
    return FAMILIES[kind]
