"""BERT's WordPiece, through tensorflow-text."""

import tensorflow as tf
import tensorflow_text

from tt_keras.data.forest import Tensor
from tt_keras.pretrained.checkpoint import Checkpoint
from tt_keras.pretrained.interface import Splitter


class WordPieces(Splitter):
    """Splits words at their punctuation, and then into the longest known pieces."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(name="word_pieces")
        ids = checkpoint.token_ids
        self.marks = ids["[CLS]"], ids["[SEP]"]
        with tf.init_scope():
            pairs = tf.lookup.KeyValueTensorInitializer(
                list(ids), list(ids.values()), value_dtype=tf.int64
            )
            self._table = tf.lookup.StaticHashTable(pairs, ids["[UNK]"])
        # An uncased model knows no word with a capital.
        is_uncased = all(
            token == token.lower() for token in ids if token.isascii() and token.isalpha()
        )
        self._tokenizer = tensorflow_text.BertTokenizer(self._table, lower_case=is_uncased)

    @property
    def handles(self) -> list[Tensor]:
        return [self._table.resource_handle]

    def __call__(self, words: Tensor) -> tf.RaggedTensor:
        return tf.cast(self._tokenizer.tokenize(words).merge_dims(1, 2), tf.int32)
