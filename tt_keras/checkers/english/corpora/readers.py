"""Reads pairs of sentences, all in one tokenisation: that of `frontends.english.tokens`."""

import html
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.corpora import m2, pairs
from tt_keras.corpora.pairs import OnError
from tt_keras.errors import InputError
from tt_keras.frontends.english import prose, tokens

# These mark an error, but give no correction.
_UNCORRECTED = ("UNK", "Um")
# In a corpus that splits hyphenated words, a hyphen before one of these is a dash.
_AFTER_A_DASH = frozenset(
    "i you he she it we they a an the this that there and but or so because which my our".split()
)
_SAMPLED_SENTENCES = 2000
_SENTENCE = re.compile(r"<sentence\b[^>]*?(?:/>|>(.*?)</sentence>)", re.DOTALL)
_CHANGE = re.compile(r"<(del|ins)>(.*?)</\1>|<(?:del|ins)\s*/>", re.DOTALL)
_PLACEHOLDER = re.compile(r"_(?:MATH|MATHDISP|CITE|REF)_")


class Pair(NamedTuple):
    """A sentence's tokens, those of each of its corrections, and its place."""

    source: list[str]
    targets: list[list[str]]
    origin: str


def read_m2(path: files.PathLike, on_error: OnError) -> Iterator[Pair]:
    """Reads NUCLE, Lang-8, W&I and the like. Each annotator gives one target.

    If the file splits hyphenated words, as W&I does, they are joined again.
    """
    items = m2.read_m2(path)
    sample = list(itertools.islice(items, _SAMPLED_SENTENCES))
    words = [word for item in sample for word in item.tokens]
    is_split = words.count("-") > sum(bool(re.search(r"[a-z]-[a-z]", word)) for word in words)
    for item in itertools.chain(sample, items):
        targets = []
        for edits in item.annotators:
            try:
                with files.located(item.origin):
                    targets.append(reconciled(_applied(item.tokens, edits), is_split))
            except InputError as error:
                on_error(error)
        if targets:
            yield Pair(reconciled(item.tokens, is_split), targets, item.origin)


def _applied(words: Sequence[str], edits: Iterable[m2.GoldEdit]) -> list[str]:
    result: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.kind in _UNCORRECTED:
            continue
        if edit.start < done:
            raise InputError("two edits of one annotator overlap")
        result += [*words[done : edit.start], *edit.choices[0]]
        done = edit.end
    return [*result, *words[done:]]


def reconciled(words: Sequence[str], join_hyphens: bool = False) -> list[str]:
    """Turns another tokeniser's tokens into ours."""
    found: list[str] = []
    for word, following in zip(map(tokens.normal_form, words), [*words[1:], ""], strict=False):
        joins = join_hyphens and found[-1:] == ["-"] and len(found) > 1
        if (
            joins
            and found[-2][-1].isalnum()
            and word[0].isalnum()
            and (word.lower() not in _AFTER_A_DASH or following == "-")
        ):
            found[-2:] = [f"{found[-2]}-{word}"]
        elif word.lower() == "cannot" or (
            word.lower() not in tokens.CLITICS and re.fullmatch(r"\w+'\w+", word)
        ):
            found += tokens.words(word)
        else:
            found.append(word)
    return found


def read_bea(path: files.PathLike, on_error: OnError) -> Iterator[Pair]:
    """Reads BEA-2019's JSON: an essay a line, with each annotator's edits in characters."""
    with files.TextFile(path) as file:
        for number, line in enumerate(file, 1):
            if not (line := line.lstrip("\ufeff").strip()):
                continue
            place = f"{file.name}:{number}"
            try:
                essay = json.loads(line)
                found = list(_essay_pairs(essay["text"], [e for _, e in essay["edits"]], place))
            except (ValueError, LookupError, TypeError, AttributeError):
                on_error(InputError(f"{place}: expected JSON with a text, and edits within it"))
            else:
                yield from found


def _essay_pairs(text: str, annotators: list[list[Any]], place: str) -> Iterator[Pair]:
    annotators = [
        sorted((e for e in edits if e[2] is not None), key=lambda e: e[:2]) for edits in annotators
    ]
    spans = [edit[:2] for edits in annotators for edit in edits]
    if not all(0 <= start <= end <= len(text) for start, end in spans):
        raise ValueError
    starts = [
        sentence[0].start
        for line in re.finditer(r"[^\r\n]+", text)
        for sentence in tokens.sentences(prose.tokens_of(line[0], line.start()))
    ]
    # Sentences that one edit joins stay together.
    cuts = [
        0,
        *(cut for cut in starts[1:] if not any(a < cut < b for a, b in spans)),
        len(text) + 1,
    ]
    for first, last in itertools.pairwise(cuts):
        targets = []
        for edits in annotators or [[]]:
            parts, done = [], first
            for start, end, new, *_ in edits:
                if done <= start < last:
                    # An insertion comes without its spaces, and so does a word for punctuation.
                    apart = new[:1].isalnum() and not re.match(r"[\w'\u2019-]", text[start:end])
                    parts += [text[done:start], f" {new} " if apart or start == end else new]
                    done = end
            targets.append(prose.words("".join(parts) + text[done:last]))
        yield Pair(prose.words(text[first:last]), targets, place)


def read_aesw(path: files.PathLike, on_error: OnError) -> Iterator[Pair]:
    """Reads AESW's XML, in which each `<sentence>` holds `<del>` and `<ins>` elements.

    It goes by the tags alone, so that one bad sentence does not cost the rest of the file.
    """
    with files.TextFile(path) as file:
        pending, place = "", ""
        for number, line in enumerate(file, 1):
            place = place if pending else f"{file.name}:{number}"
            *whole, pending = re.split(r"(?=<sentence\b)", f"{pending} {line}")
            if _SENTENCE.match(pending):
                whole, pending = [*whole, pending], ""
            for text in (text for text in whole if text.startswith("<sentence")):
                yield from _aesw_pair(text, place, on_error)
                place = f"{file.name}:{number}"
            pending = pending if pending.startswith("<sentence") else ""
        if pending:
            yield from _aesw_pair(pending, place, on_error)


def _aesw_pair(text: str, place: str, on_error: OnError) -> Iterator[Pair]:
    match = _SENTENCE.match(text)
    marked = "<" if match is None else match[1] or ""
    source = _CHANGE.sub(lambda change: change[2] if change[1] == "del" else "", marked)
    target = _CHANGE.sub(lambda change: change[2] if change[1] == "ins" else "", marked)
    if "<" in source + target:
        on_error(InputError(f"{place}: a sentence with a tag that is unknown or never closed"))
        return

    def words(side: str) -> list[str]:
        parts = (tokens.words(part) for part in _PLACEHOLDER.split(html.unescape(side)))
        return [word for part in parts for word in (tokens.OPAQUE, *part)][1:]

    yield Pair(words(source), [words(target)], place)


def read_parallel(
    sources: files.PathLike, targets: files.PathLike, tokenized: bool
) -> Iterator[Pair]:
    """Reads two files with one sentence a line, whose lines correspond."""
    with files.TextFile(sources) as first, files.TextFile(targets) as second:
        for (place, source), (_, target) in pairs.side_by_side(first, second):
            yield Pair(_words(source, tokenized), [_words(target, tokenized)], place)


def read_monolingual(path: files.PathLike, tokenized: bool) -> Iterator[Pair]:
    """Reads correct text. Each line is a sentence or, if not tokenised, a paragraph."""
    with files.TextFile(path) as file:
        for number, line in enumerate(file, 1):
            found = (
                [t.text for t in sentence] for sentence in tokens.sentences(prose.tokens_of(line))
            )
            for words in filter(None, [_words(line, True)] if tokenized else found):
                yield Pair(words, [words], f"{file.name}:{number}")


def _words(line: str, tokenized: bool) -> list[str]:
    return reconciled(line.lstrip("\ufeff").split()) if tokenized else prose.words(line)
