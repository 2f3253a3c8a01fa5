"""Byte-pair encoding of the leaves that a vocabulary lacks, by sentencepiece."""

import io
import pathlib
import re
import tempfile
from collections.abc import Mapping

import sentencepiece

from tt_keras.errors import InputError

# sentencepiece would rewrite white space and its own mark for it, so such a label goes by bytes.
SPLITTABLE = "[^\x00-\x20\u2581]+"


def learn(counts: Mapping[str, int], size: int) -> bytes | None:
    """Returns a model with at most `size` pieces besides the bytes, or None without any words."""
    from sentencepiece import sentencepiece_model_pb2

    words = sorted(word for word in counts if _is_splittable(word) and len(word) < 100)
    if not words:
        return None
    characters = len(set("".join(words)))
    with tempfile.TemporaryDirectory() as folder:
        # Nothing may be normalised. But without any rule, tensorflow-text writes a notice each time
        # it loads the model, so there is one for a character that never reaches it.
        (rules := pathlib.Path(folder, "rules.tsv")).write_text("1\t2\n")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([f"{word}\t{counts[word]}" for word in words]),
            input_format="tsv",
            model_writer=(model := io.BytesIO()),
            model_type="bpe",
            vocab_size=257 + max(size, characters),
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_tsv=str(rules),
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
    # The rule file's path would make each model differ.
    stored = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    stored.normalizer_spec.ClearField("normalization_rule_tsv")
    return bytes(stored.SerializeToString())


class Pieces:
    """Applies a model.

    Attributes:
        model: The model, as `learn` returned it.
        meanings: For each of its ids, a piece, or the value of a byte.
    """

    def __init__(self, model: bytes) -> None:
        self.model = model
        try:
            self._processor = found = sentencepiece.SentencePieceProcessor(model_proto=model)
        except RuntimeError:
            raise InputError("'pieces' is not a sentencepiece model") from None
        self.meanings: list[str | int] = [
            int(found.id_to_piece(i)[1:-1], 16)
            if found.is_byte(i)
            else ord("?")
            if found.is_unknown(i)
            else found.id_to_piece(i)
            for i in range(len(found))
        ]

    def split(self, label: str) -> list[str | int] | None:
        """Returns a label's pieces, or None if it must go by bytes."""
        return (
            [self.meanings[i] for i in self._processor.encode(label)]
            if _is_splittable(label)
            else None
        )

    def __reduce__(self) -> tuple[type["Pieces"], tuple[bytes]]:
        return Pieces, (self.model,)


def _is_splittable(label: str) -> bool:
    return bool(re.fullmatch(SPLITTABLE, label)) and not re.search("[\ud800-\udfff]", label)
