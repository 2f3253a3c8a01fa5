"""Turns a sentence's corrected tokens into edits that disturb nothing else."""

import difflib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tt_keras.frontends.english.tokens import CLITICS, OPAQUE, Token
from tt_keras.text.edits import Edit
from tt_keras.text.lines import LINE_END

_NO_SPACE_BEFORE = CLITICS | set(".,;:!?)]}%") | {"..."}
_NO_SPACE_AFTER = frozenset("([{")
# A tree does not say on which side these take a space.
_EITHER_WAY = {*"\"'/-$\u2013\u2014\u00a3\u20ac", "--", OPAQUE}
_FIXED = _EITHER_WAY | set("()[]{}")
_STEMS = frozenset("ca wo sha".split())
_TAKES_NOT = _STEMS | set(
    "do does did is are was were has have had could would should must need might".split()
)
_FULL_FORMS = CLITICS | set("am is are was were has have had does did will would not us".split())
# What a model may write. Anything else could become markup, or not fit the file's encoding.
_WRITABLE = re.compile(r"[A-Za-z0-9.,;:!?'-]+")
# A line end, and what continues a block quote after it.
_LAYOUT = re.compile(r"[\r\n][ \t>]*|\s")
# A new word goes before emphasis, which mostly marks a term.
_OPENING = re.compile(r"(?<=\s)[*_]+\Z")
_BLOCK_MARKER = re.compile(r"[-+*>#=|]|\d")

Change = tuple[int, int, list[str]]


def changes(old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
    """Yields the start and the end of each run that differs, and what takes its place."""
    for kind, start, end, first, last in difflib.SequenceMatcher(
        None, old, new, False
    ).get_opcodes():
        if kind != "equal":
            yield start, end, list(new[first:last])


def applied(words: Sequence[str], made: Iterable[tuple[int, int, Sequence[str]]]) -> list[str]:
    """Makes changes that do not overlap."""
    result = list(words)
    for start, end, new in sorted(made, reverse=True):
        result[start:end] = new
    return result


def rewrite(
    text: str, tokens: Sequence[Token], corrected: Sequence[str], tokenized: bool
) -> list[Edit]:
    """Returns the edits for one sentence. In prose, a change that could do harm is left out.

    Args:
        text: The whole text.
        tokens: The sentence's tokens.
        corrected: What they should be.
        tokenized: Whether a space stands between all tokens.
    """
    places = [
        _place(text, tokens, *change) for change in changes([t.text for t in tokens], corrected)
    ]
    refused = [place for place in places if not (_is_whole if tokenized else _is_safe)(place)]
    # Half of a move would lose a word, or double it.
    moved = {word.lower() for p in refused for word in (*p.old[1:-1], *p.new[1:-1])}
    edits = []
    for place in places:
        words = place.new[1:-1]
        if place in refused or moved.intersection(map(str.lower, [*place.old[1:-1], *words])):
            continue
        gaps = (
            [" " if all(pair) else "" for pair in itertools.pairwise(place.new)]
            if tokenized
            else _new_gaps(place)
        )
        if not tokenized and _has_curly_apostrophes(text, place.start):
            words = [word.replace("'", "\u2019") for word in words]
        new = "".join(gap + word for gap, word in zip(gaps, [*words, ""], strict=True))
        edits.append(_trimmed(text, place, new))
    return edits


class _Place(NamedTuple):
    """One change.

    Attributes:
        old: The old tokens between their neighbours, which are empty at a sentence's ends.
        new: The new ones between the same neighbours.
        gaps: What stands between the old ones.
        start: Where the first gap starts.
        end: Where the last gap ends.
    """

    old: list[str]
    new: list[str]
    gaps: list[str]
    start: int
    end: int


def _place(text: str, tokens: Sequence[Token], start: int, end: int, words: list[str]) -> _Place:
    left = tokens[start - 1] if start else Token("", tokens[0].start, tokens[0].start)
    right = tokens[end] if end < len(tokens) else Token("", tokens[-1].end, tokens[-1].end)
    run = [left, *tokens[start:end], right]
    gaps = [text[a.end : b.start] for a, b in itertools.pairwise(run)]
    return _Place(
        [t.text for t in run], [left.text, *words, right.text], gaps, left.end, right.start
    )


def _is_whole(place: _Place) -> bool:
    return any(place.new) and all(word.split() == [word] for word in place.new[1:-1])


def _is_safe(place: _Place) -> bool:
    (left, *words, right), removed, gaps = place.new, place.old[1:-1], place.gaps
    if _FIXED.intersection([*removed, *words]) or not any(place.new):
        return False
    if not all(map(_WRITABLE.fullmatch, words)):
        return False
    for before, after in itertools.pairwise(map(str.lower, place.new)):
        if (after == "n't" and before not in _TAKES_NOT) or (after != "n't" and before in _STEMS):
            return False
    # Half of a contraction would be left behind, as from `it's` to `it its`.
    if words and "".join(removed[:1]).lower() in CLITICS and words[0].lower() not in _FULL_FORMS:
        return False
    # At the start of a paragraph, a mark can open a list.
    if words and not left and not words[0][0].isalnum():
        return False
    if len(words) == len(removed):
        return True
    # A contraction's second part would pass to another word, as from `in it's` to `in's`.
    if right.lower() in CLITICS and not (words and removed):
        return False
    # Markup or a picture between two tokens has a place only as long as they both stand.
    marked = [bool(_LAYOUT.sub("", gap)) for gap in gaps]
    if not removed:
        has_space = any(map(str.isspace, gaps[0]))
        return not marked[0] or has_space or not any(map(_is_spaced, place.new, words))
    if any(marked[1:-1]) or words:
        return not any(marked[1:-1])
    starts_line = not left or LINE_END.search("".join(gaps[:-1]))
    return sum(marked) < 1 + bool(left and right) and not (
        starts_line and _BLOCK_MARKER.match(right)
    )


def _new_gaps(place: _Place) -> list[str]:
    """Returns what goes between the new tokens."""
    old, new, gaps = place[:3]
    pairs, found = list(itertools.pairwise(new)), []
    for n, (gap, pair) in enumerate(zip(_spread(gaps, new), pairs, strict=True)):
        is_first, is_last = n == 0, n == len(pairs) - 1
        # A word in the place of another leaves the writer's own spacing as it is.
        old_pair = old[:2] if is_first else old[-2:]
        replaces = (is_first or is_last) and len(old) > 2 and len(new) > 2
        runs_on = not gap and pair[0][-1:].isalnum() and pair[1][:1].isalnum()
        # A quote or a dash that touched a word touches the new one too.
        touched = (
            is_first and new[0] in _EITHER_WAY and not gaps[0] and _is_spaced("", old[1])
        ) or (is_last and new[-1] in _EITHER_WAY and not gaps[-1] and _is_spaced(old[-2], ""))
        if replaces and not runs_on and _is_spaced(*old_pair) == _is_spaced(*pair):
            found.append(gap)
        elif touched or not (all(pair) and _is_spaced(*pair)):
            found.append(_LAYOUT.sub("", gap))
        else:
            found.append(gap if any(map(str.isspace, gap)) else gap + " ")
    return found


def _spread(gaps: Sequence[str], run: Sequence[str]) -> list[str]:
    """Gives each gap of the new run an old one, or none. A line end is kept if it can be."""
    count = len(run) - 1
    if count == len(gaps):
        return list(gaps)

    def most_telling(choices: Sequence[str]) -> str:
        # Of two line ends, the longer can be a hard break.
        return max(
            choices, key=lambda g: (bool(_LAYOUT.sub("", g)), len(g) if LINE_END.search(g) else 0)
        )

    if count == 1:
        return [most_telling(gaps) if run[0] and run[1] else ""]
    if len(gaps) == 1:
        if not run[0] or not _is_spaced(run[0], run[1]):
            return [""] * (count - 1) + [gaps[0]]
        if (opening := _OPENING.search(gaps[0])) and _is_spaced(*run[-2:]):
            return [gaps[0][: opening.start()], *[""] * (count - 2), f" {opening[0]}"]
        return [gaps[0]] + [""] * (count - 1)
    inner = [*gaps[1:-1], *[""] * count][: count - 2]
    return [gaps[0], *inner, most_telling([gaps[-1], *gaps[count - 1 : -1]])]


def _is_spaced(before: str, after: str) -> bool:
    return before not in _NO_SPACE_AFTER and after.lower() not in _NO_SPACE_BEFORE


def _has_curly_apostrophes(text: str, place: int) -> bool:
    near = text[max(0, place - 5000) : place + 5000]
    return sum(map(near.count, "\u2019\u201d")) > len(re.findall(r"\w'\w", near))


def _trimmed(text: str, place: _Place, new: str) -> Edit:
    """Leaves the unchanged gaps out of an edit, and its words whole. A gap can hold an address."""
    start, end = place.start, place.end
    old_words = range(start + len(place.gaps[0]), end - len(place.gaps[-1]))

    def is_in_a_word(at: int) -> bool:
        return at in old_words and text[at].isalnum()

    while start < end and new[:1] == text[start] and not is_in_a_word(start):
        start, new = start + 1, new[1:]
    while start < end and new[-1:] == text[end - 1] and not is_in_a_word(end - 1):
        end, new = end - 1, new[:-1]
    return Edit(start, end, new)
