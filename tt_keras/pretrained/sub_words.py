"""RoBERTa's byte-level BPE, in ops that TF Serving has.

Its merges become a sentencepiece model: there, a piece's score decides what is merged first.
"""

import tensorflow as tf
import tensorflow_text
from sentencepiece import sentencepiece_model_pb2

from tt_keras.data.forest import Tensor
from tt_keras.pretrained.checkpoint import Checkpoint
from tt_keras.pretrained.interface import Splitter
from tt_keras.trees import pieces


def byte_characters() -> list[str]:
    """Returns the character that stands for each byte: itself if it can be seen."""
    visible = {*range(33, 127), *range(161, 173), *range(174, 256)}
    spare = iter(range(256, 512))
    return [chr(byte if byte in visible else next(spare)) for byte in range(256)]


class SubWords(Splitter):
    """Splits words, each with its leading space if it has one."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(name="sub_words")
        self.marks = checkpoint.token_ids["<s>"], checkpoint.token_ids["</s>"]
        characters = byte_characters()
        texts = list(dict.fromkeys([*characters, *checkpoint.merges]))
        # A learned model supplies the settings that leave text as it is.
        model = sentencepiece_model_pb2.ModelProto.FromString(pieces.learn({"a": 1}, 1) or b"")
        model.trainer_spec.byte_fallback = False
        del model.pieces[1:]
        for rank, text in enumerate(texts):
            model.pieces.add(piece=text, score=-rank)
        unknown = checkpoint.token_ids["<unk>"]
        with tf.init_scope():
            self._tokenizer = tensorflow_text.SentencepieceTokenizer(model.SerializeToString())
            self._ids = tf.constant(
                [unknown, *(checkpoint.token_ids.get(x, unknown) for x in texts)]
            )
            self._characters = tf.constant(characters)

    @property
    def handles(self) -> list[Tensor]:
        return [self._tokenizer._model_resource.resource_handle]

    def __call__(self, words: Tensor) -> tf.RaggedTensor:
        spelled = tensorflow_text.ByteSplitter().split(words)
        characters = tf.gather(self._characters, tf.cast(spelled.values, tf.int32))
        texts = tf.strings.unsorted_segment_join(characters, spelled.value_rowids(), tf.size(words))
        found = self._tokenizer.tokenize(texts)
        return found.with_values(tf.gather(self._ids, found.values))
