"""Reads source text before and after its correction: two folders, two files, or JSON Lines."""

import json
import os
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from tt_keras import files
from tt_keras.config import DataConfig
from tt_keras.corpora import functions, pairs
from tt_keras.corpora.dropped import Dropped, DroppedPair
from tt_keras.corpora.example import split_of
from tt_keras.corpora.functions import Pair
from tt_keras.errors import InputError
from tt_keras.frontends.interface import has_suffix

_SIGNATURE = "it changes a signature, which needs data.any_change in a declared language"
_KEYS = (("before", "after"), ("source", "target"))


class Texts(NamedTuple):
    """Two versions of a text, the place that they come from, and a name for their file."""

    before: str
    after: str
    origin: str
    filename: str = ""


def read(named: str, suffixes: Set[str], on_error: pairs.OnError) -> Iterator[Texts]:
    """Reads `BEFORE,AFTER` or one file of JSON Lines. A pair that cannot be used is reported."""
    match named.split(","):
        case [path] if not os.path.isdir(path):
            return _json_lines(path, on_error)
        case [before, after] if os.path.isdir(before) and os.path.isdir(after):
            return _folders(before, after, suffixes, on_error)
        case [before, after]:
            return _lines(before, after, on_error)
    raise InputError(f"{named}: expected BEFORE,AFTER as two folders or files, or JSON Lines")


def function_pairs(
    texts: Iterable[Texts], data: DataConfig, split: str | None, on_error: pairs.OnError
) -> Iterator[Pair]:
    """Yields each unit that changes, and each unit of the corrected text as a correct one.

    Without a `split`, the corrected text's hash chooses one, so that its versions stay together.
    """
    language = functions.front_end(data)
    for before, after, origin, filename in texts:
        right = functions.in_text(data, after, filename)
        found = list(language.syntax_fixes(before, after))
        changed, same = ([], []) if found else functions.compare(data, before, after, filename)
        for old, new in ((a.raw, b.raw) for a, b in changed):
            if language.may_become(old, new):
                found.append((old, new))
            else:
                on_error(
                    Dropped.at(origin, _SIGNATURE, *(" ".join(x.leaves()) for x in (old, new)))
                )
        if not right:
            problem = "the corrected text has no unit that parses"
        elif changed and not found:
            continue
        elif not found and len(same) < len(right):
            problem = "its units do not pair up, or the earlier text does not parse"
        else:
            own = split or split_of(" ".join(x for unit in right for x in unit.raw.leaves()))
            found += [(unit.raw, unit.raw) for unit in right]
            yield from (Pair(own, old, (new,), origin).packed() for old, new in found)
            continue
        on_error(Dropped.at(origin, problem, before, after))


def _json_lines(path: str, on_error: pairs.OnError) -> Iterator[Texts]:
    with files.TextFile(path) as file:
        for number, line in ((n, line) for n, line in enumerate(file, 1) if line.strip()):
            try:
                record = json.loads(line)
                keys = next(keys for keys in _KEYS if keys[0] in record)
                texts = [
                    *map(record.get, keys),
                    f"{file.name}:{number}",
                    record.get("filename", ""),
                ]
            except (ValueError, TypeError, AttributeError, StopIteration, RecursionError):
                texts = [None]
            if all(isinstance(text, str) for text in texts):
                yield Texts(*texts)
            else:
                expected = '{"before": "...", "after": "..."}'
                on_error(Dropped.at(f"{file.name}:{number}", f"expected JSON such as {expected}"))


def _lines(before: str, after: str, on_error: pairs.OnError) -> Iterator[Texts]:
    with files.TextFile(before) as olds, files.TextFile(after) as news:
        for (place, old), (_, new) in pairs.side_by_side(olds, news):
            if old.strip() and new.strip():
                yield Texts(old, new, place)
            else:
                on_error(Dropped.at(place, "blank in only one of the two files", old, new))


def _folders(
    before: str, after: str, suffixes: Set[str], on_error: pairs.OnError
) -> Iterator[Texts]:
    olds, news = (
        {os.path.relpath(x, top): x for x in files.walk(top, on_error) if has_suffix(x, suffixes)}
        for top in (before, after)
    )
    for name, path in (news | olds).items():
        if name not in olds or name not in news:
            on_error(InputError(f"{path}: the other folder has no such file"))
            continue
        try:
            texts = files.read_text(olds[name]), files.read_text(news[name])
        except InputError as error:
            on_error(Dropped(error, DroppedPair("a file cannot be read")))
        else:
            yield Texts(*texts, path, name)
