"""Takes whole sentences of English from documents, in a folder or at a repository's head."""

import os
import pathlib
import random
import re
from collections.abc import Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.english.corpora.readers import Pair
from tt_keras.corpora import history
from tt_keras.errors import InputError
from tt_keras.frontends.english import spelling, tokens
from tt_keras.frontends.english.markup import formats
from tt_keras.frontends.interface import has_suffix
from tt_keras.system import git

# No one source may drown the others.
MAX_SENTENCES = 12_000
MIN_TOKENS, MAX_TOKENS = 4, 60
_MIN_KNOWN = 0.6
_NOT_PROSE = frozenset("{}=<>|\\")
_FILES_AT_A_TIME = 20


def read(source: str, max_sentences: int = MAX_SENTENCES) -> Iterator[Pair]:
    """Yields distinct sentences, each as its own target, up to the file that brings enough.

    The files come in a fixed random order.
    """
    seen: set[tuple[str, ...]] = set()
    for path, text in _texts(source):
        for words in sentences(text, path):
            if tuple(words) not in seen:
                seen.add(tuple(words))
                yield Pair(words, [words], path)
        if len(seen) >= max_sentences:
            return


def sentences(text: str, path: str) -> Iterator[list[str]]:
    """Yields those of a document's sentences that look like English."""
    for block in formats.blocks(text, path):
        for sentence in tokens.sentences(block.tokens):
            if _is_prose(words := [token.text for token in sentence]):
                yield words


def _is_prose(words: Sequence[str]) -> bool:
    if not MIN_TOKENS <= len(words) <= MAX_TOKENS or _NOT_PROSE.intersection(words):
        return False
    plain = [word.lower() for word in words if re.fullmatch("[A-Za-z]+", word)]
    is_ascii = all(word.isascii() or not word[0].isalpha() for word in words)
    return is_ascii and sum(map(spelling.is_known, plain)) >= _MIN_KNOWN * len(words)


def _texts(source: str) -> Iterator[tuple[str, str]]:
    if not os.path.isdir(source):
        raise InputError(f"{source}: expected a folder or a git repository")
    if not any(os.path.exists(os.path.join(source, name)) for name in (".git", "HEAD")):
        paths = [x for x in map(str, pathlib.Path(source).rglob("*")) if os.path.isfile(x)]
        yield from ((path, files.read_text(path)) for path in _documents(paths))
        return
    listed = os.fsdecode(git.ask(source, "ls-tree", "-r", "-z", "HEAD")).split("\0")[:-1]
    blobs = {line.partition("\t")[2]: line.split()[2] for line in listed}
    paths = _documents(list(blobs))
    for start in range(0, len(paths), _FILES_AT_A_TIME):
        some = paths[start : start + _FILES_AT_A_TIME]
        texts = history.texts_of(source, {blobs[path] for path in some})
        yield from ((path, texts[blobs[path]]) for path in some if blobs[path] in texts)


def _documents(paths: list[str]) -> list[str]:
    found = sorted(path for path in paths if has_suffix(path, formats.SUFFIXES - {".txt"}))
    return random.Random(0).sample(found, len(found))
