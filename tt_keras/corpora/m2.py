"""Reads M2 files, and the files of sentences that are scored against them."""

import collections
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras import files
from tt_keras.errors import InputError

_EDIT_LINE = re.compile(r"A\s+(-?\d{1,9})\s+(-?\d{1,9})\s*\|\|\|(.*?)\|\|\|(.*)")
_NOTHING = "-NONE-"


class GoldEdit(NamedTuple):
    """Any one of `choices` is right for `tokens[start:end]`. `kind` is the type of error."""

    start: int
    end: int
    choices: tuple[tuple[str, ...], ...]
    kind: str = ""


class Annotated(NamedTuple):
    """A sentence or a function, each annotator's edits to it, and where it came from."""

    tokens: tuple[str, ...]
    annotators: list[list[GoldEdit]]
    origin: str = ""


def read_m2(path: files.PathLike) -> Iterator[Annotated]:
    """Yields each sentence. One without annotations has one annotator, who changes nothing.

    Raises:
        InputError: A line is neither a sentence nor an edit, nor starts with `I`.
    """
    tokens: tuple[str, ...] | None = None
    edits: dict[int, list[GoldEdit]] = collections.defaultdict(list)
    origin = ""

    def finished() -> Iterator[Annotated]:
        if tokens is not None:
            yield Annotated(tokens, [edits[key] for key in sorted(edits)] or [[]], origin)

    with files.TextFile(path) as file:
        for number, line in enumerate(file, 1):
            line, place = _plain(line), f"{file.name}:{number}"
            if line.split(maxsplit=1)[:1] == ["S"]:
                yield from finished()
                tokens, edits, origin = (
                    tuple(line.split()[1:]),
                    collections.defaultdict(list),
                    place,
                )
            elif line and not line.startswith("I "):
                with files.located(place):
                    annotator, found = _edit(line, tokens)
                edits[annotator] += found
        if tokens is None:
            raise InputError(f"{file.name}: holds no sentences")
    yield from finished()


def _plain(line: str) -> str:
    """An accent can be stored in two ways."""
    return unicodedata.normalize("NFC", line.strip())


def _edit(line: str, tokens: tuple[str, ...] | None) -> tuple[int, list[GoldEdit]]:
    match = _EDIT_LINE.fullmatch(line)
    if not match:
        raise InputError("expected 'S tokens' or 'A start end|||type|||...'. Is this an M2 file?")
    if tokens is None:
        raise InputError("an edit before the first sentence")
    start, end, kind = int(match[1]), int(match[2]), match[3]
    # From the right, because a correction may itself be a bar.
    fields = match[4].rsplit("|||", 3)
    if len(fields) != 4 or not re.fullmatch(r"[ \t]*\d{1,9}", fields[3]):
        raise InputError("expected 6 fields between '|||', and the annotator's number last")
    # The reference scorer drops an edit that lies outside its sentence, and keeps its annotator.
    if kind == "noop" or min(start, end) < 0 or max(start, end) > len(tokens):
        return int(fields[3]), []
    if start > end:
        raise InputError(f"the span {start} {end} runs backwards")
    choices = (() if x.strip() == _NOTHING else tuple(x.split()) for x in fields[0].split("||"))
    return int(fields[3]), [GoldEdit(start, end, tuple(choices), kind)]


def read_sentences(path: files.PathLike) -> list[list[str]]:
    """Reads one tokenised sentence a line, and refuses an M2 file."""
    lines = files.read_lines(path)
    for number, line in enumerate(lines, 1):
        if _EDIT_LINE.fullmatch(line.strip()):
            place = f"{files.display_name(path)}:{number}"
            raise InputError(f"{place}: an M2 edit, but expected one sentence a line")
    return [_plain(line).split() for line in lines]


def lined_up(
    sentences: list[list[str]], name: str, other: str, places: list[str]
) -> list[list[str]]:
    """Returns one of a file's sentences for each of `places`, which are in the `other` file.

    A blank line is an empty sentence, unless the file fits only without its blank lines.
    """
    last = max((n for n, tokens in enumerate(sentences, 1) if tokens), default=0)
    if last <= len(places) <= len(sentences):
        return sentences[: len(places)]
    if len(filled := [tokens for tokens in sentences if tokens]) == len(places):
        return filled
    first = f"{name}:{len(places) + 1}" if last > len(places) else places[len(sentences)]
    raise InputError(
        f"{name} has {last if last > len(places) else len(sentences):,} lines, but {other} has "
        f"{len(places):,} sentences: {first} has no partner"
    )
