"""A part-of-speech tagger, which goes through many sentences in step, from left to right."""

import functools
import re
import zlib
from collections.abc import Iterable, Sequence

import lemminflect
import numpy as np

from tt_keras.frontends.english import word_classes
from tt_keras.frontends.english.perceptron import Perceptron, Templates

# `can` is what a dictionary says a word can be, and `coarse` and `fine` are its learned classes.
PARTS = "word shape end1 end2 end3 end4 start1 start3 can coarse fine".split()
_REACH = 2
_TEMPLATES = Templates(
    """word0 shape0 end10 end20 end30 end40 start10 start30 word-1 word1 word-2 word2 end3-1
    end31 end21 shape-1 shape1 shape0+shape1 shape-1+shape0 end20+shape0 word-1+word0
    word0+word1 word1+word2 word0+end21 end20+word1 tag-1 tag-2 tag-1+tag-2 tag-1+word0
    tag-1+end20 tag-1+word1 tag-1+shape0 tag-2+word-1 can0 can1 can-1 can0+end20 can0+shape0
    tag-1+can0 can0+can1 word0+can1 tag-1+can0+can1 word-1+can0 can0+word1 fine0 coarse0 fine1
    fine-1 coarse1 coarse2 tag-1+fine0 tag-1+coarse0 coarse0+coarse1 word0+coarse1 fine0+shape0
    coarse0+end20 tag-2+tag-1+can0"""
)
_MAX_WEIGHTS = 150_000


@functools.lru_cache(maxsize=100_000)
def hashed_parts(word: str) -> tuple[int, ...]:
    """Hashes a word in lower case, its shape, its ends, and the parts of speech that it can be."""
    lower = re.sub(r"\d", "0", word.lower())
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    shape = re.sub(r"(.)\1+", r"\1\1", "".join(kinds))
    lemmas = lemminflect.getAllLemmas(lower) if lower.isascii() and lower.isalpha() else {}
    can = " ".join(sorted(f"{part}=" if lower in found else part for part, found in lemmas.items()))
    parts = lower, shape, *(lower[-n:] for n in (1, 2, 3, 4)), lower[:1], lower[:3], can
    return tuple(zlib.crc32(part.encode(errors="surrogatepass")) for part in parts)


class Words:
    """Sentences end to end, with `_REACH` blanks around each.

    Attributes:
        parts: `[places, PARTS]`.
        starts: Each sentence's first place.
        lengths: Each one's length.
    """

    def __init__(self, sentences: Sequence[Sequence[str]], classes: np.ndarray) -> None:
        blanks = [""] * _REACH
        words = [*blanks, *(word for sentence in sentences for word in (*sentence, *blanks))]
        parts = np.array(list(map(hashed_parts, words)), np.int64)
        self.parts = np.concatenate([parts, word_classes.look_up(classes, parts[:, 0])], axis=1)
        self.lengths = np.array(list(map(len, sentences)), np.int64)
        self.starts = np.cumsum(self.lengths + _REACH) - self.lengths

    def places(self) -> np.ndarray:
        """Lists the places of all real words."""
        return np.concatenate(
            [np.arange(s, s + n) for s, n in zip(self.starts, self.lengths, strict=True)]
        )


def tag(model: Perceptron, words: Words) -> np.ndarray:
    """Returns each place's tag, or -1 for a blank."""
    tags = np.full(len(words.parts), -1)
    for position in range(words.lengths.max(initial=0)):
        places = words.starts[words.lengths > position] + position
        tags[places] = model.scores(_features(words, tags, places)).argmax(axis=1)
    return tags


def train(words: Words, tags: np.ndarray, classes: int, passes: Iterable[np.ndarray]) -> Perceptron:
    """Learns each place's tag. Each pass lists rows of `words.places()`."""
    places = words.places()
    chunks = np.array_split(places, len(places) // 20_000 + 1)
    features = np.concatenate([_features(words, tags, chunk) for chunk in chunks])
    return Perceptron.train(features, tags[places], classes, passes, _MAX_WEIGHTS)


def _features(words: Words, tags: np.ndarray, places: np.ndarray) -> np.ndarray:
    atoms = {f"tag{shift}": tags[places + shift] for shift in (-1, -2)}
    for shift in range(-_REACH, _REACH + 1):
        atoms |= zip(
            (f"{name}{shift}" for name in PARTS), words.parts[places + shift].T, strict=True
        )
    return _TEMPLATES.features(atoms)
