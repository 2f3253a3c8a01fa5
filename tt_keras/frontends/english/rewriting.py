"""Turns a sentence's corrected tokens into edits that disturb nothing else."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence

from tt_keras.frontends.base import Edit
from tt_keras.frontends.english.tokens import CLITICS, OPAQUE, Token
from tt_keras.frontends.lines import LINE_END

_NO_SPACE_BEFORE = CLITICS | set(".,;:!?)]}%") | {"..."}
_NO_SPACE_AFTER = frozenset("([{$")
# A tree does not say on which side these take a space.
_EITHER_WAY = frozenset(['"', "'", "/", "-", "--", "\u2013", "\u2014", "\u00a3", "\u20ac"])
_STEMS = frozenset("ca wo sha".split())
_TAKES_NOT = _STEMS | set(
    "do does did is are was were has have had could would should must need might".split()
)
# What a model may write. Anything else could become markup, or not fit the file's encoding.
_WRITABLE = re.compile(r"[A-Za-z0-9.,;:!?()'%&-]+")
# A line end, and what continues a block quote after it.
_LAYOUT = re.compile(r"[\r\n][ \t>]*|\s")

Change = tuple[int, int, list[str]]


def changes(old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
    """Yields the start and the end of each run that differs, and what takes its place."""
    for kind, start, end, first, last in difflib.SequenceMatcher(
        None, old, new, False
    ).get_opcodes():
        if kind != "equal":
            yield start, end, list(new[first:last])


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
    old, edits = [token.text for token in tokens], []
    for start, end, words in changes(old, corrected):
        left, right = "".join(old[max(0, start - 1) : start]), "".join(old[end : end + 1])
        first = tokens[start - 1].end if left else tokens[0].start
        last = tokens[end].start if right else tokens[-1].end
        bounds = [first, *(x for t in tokens[start:end] for x in (t.start, t.end)), last]
        gaps = [text[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True)]
        run = [left, *words, right]
        if tokenized:
            usable = all(word.split() == [word] for word in words) and any(run)
        else:
            usable = _is_safe(run, old[start:end], gaps)
        if not usable:
            continue
        new_gaps = _new_gaps(gaps, run, [left, *old[start:end], right], tokenized)
        if not tokenized and _has_curly_apostrophes(text, first):
            words = [word.replace("'", "\u2019") for word in words]
        new = "".join(gap + word for gap, word in zip(new_gaps, [*words, ""], strict=True))
        edits.append(_trimmed(text, first, last, new))
    return edits


def _is_safe(run: Sequence[str], removed: Sequence[str], gaps: Sequence[str]) -> bool:
    """`run` is the new words between their neighbours, and `gaps` lie around the removed ones."""
    words = run[1:-1]
    if OPAQUE in removed or _EITHER_WAY.intersection([*removed, *words]) or not any(run):
        return False
    if not all(map(_WRITABLE.fullmatch, words)):
        return False
    for before, after in itertools.pairwise(map(str.lower, run)):
        if (after == "n't" and before not in _TAKES_NOT) or (after != "n't" and before in _STEMS):
            return False
    marked = [bool(_LAYOUT.sub("", gap)) for gap in gaps]
    if len(words) == len(removed):
        return True
    # Markup or a picture between two tokens has a place only as long as they both stand.
    at_an_end = not (run[0] and run[-1])
    return not any(marked[1:-1]) and (bool(words) or sum(marked) < 2 - at_an_end)


def _new_gaps(
    gaps: Sequence[str], run: Sequence[str], was: Sequence[str], tokenized: bool
) -> list[str]:
    """Returns what goes between the tokens of the new run. `was` is the old one."""
    pairs = list(itertools.pairwise(run))
    if tokenized:
        return [" " * all(pair) for pair in pairs]
    found = []
    for n, (gap, pair) in enumerate(zip(_spread(gaps, run), pairs, strict=True)):
        # A quote or a dash that touched its neighbour touches the new one too.
        touched = (n == 0 and run[0] in _EITHER_WAY and not gaps[0]) or (
            n == len(pairs) - 1 and run[-1] in _EITHER_WAY and not gaps[-1]
        )
        # A word in the place of another leaves the writer's own spacing as it is.
        old_pair = was[:2] if n == 0 else was[-2:] if n == len(pairs) - 1 else None
        replaces = len(run) > 2 and len(was) > 2
        if gap and replaces and old_pair and _is_spaced(*old_pair) == _is_spaced(*pair):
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
        return max(choices, key=lambda g: (bool(_LAYOUT.sub("", g)), bool(LINE_END.search(g))))

    if count == 1:
        return [most_telling(gaps) if run[0] and run[1] else ""]
    if len(gaps) == 1:
        attaches_left = not run[0] or not _is_spaced(run[0], run[1])
        return [""] * (count - 1) + [gaps[0]] if attaches_left else [gaps[0]] + [""] * (count - 1)
    inner = [*gaps[1:-1], *[""] * count][: count - 2]
    return [gaps[0], *inner, most_telling([gaps[-1], *gaps[count - 1 : -1]])]


def _is_spaced(before: str, after: str) -> bool:
    return before not in _NO_SPACE_AFTER and after.lower() not in _NO_SPACE_BEFORE


def _has_curly_apostrophes(text: str, place: int) -> bool:
    near = text[max(0, place - 5000) : place + 5000]
    return sum(map(near.count, "\u2019\u201d")) > len(re.findall(r"\w'\w", near))


def _trimmed(text: str, start: int, end: int, new: str) -> Edit:
    """Leaves the unchanged gaps out of an edit, and its words whole."""
    while start < end and new[:1] == text[start] and not text[start].isalnum():
        start, new = start + 1, new[1:]
    while start < end and new[-1:] == text[end - 1] and not text[end - 1].isalnum():
        end, new = end - 1, new[:-1]
    return Edit(start, end, new)
