"""British and American spellings. Either is right, unless a writer has chosen one."""

import functools
import re

from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

# Each of these is right on both sides, at least in one of its senses or in computing.
_SHARED = re.compile(
    r"""(program|dis[ck]|che(ck|que)|dra(ft|ught)|stor(e?y|ies)|t[iy]re|(cu|ke)rb|met(er|re)|ton|gram
    |licen[cs]|practi[cs]|dialog|analog|catalog|[pe][rp][oi]log|monolog|arte?i?fact|ax|font|fil+et
    |mo?uld|vi[cs]e|analyses|burnt|dreamt|leant|learn[te]|leapt|spe[l]+[te]|spoil|smel|spil|dwel|gaol|jail
    |cancell?ation|judge?ment|acknowledge?ment|focus|bus|glamou?r|adapt|advis|archa?eo).*""",
    re.VERBOSE,
)
# The list lacks many words of this kind, such as `tokeniser`. `size` has its `z` on both sides.
_BRITISH_S = re.compile(r"(?<=[a-z]{3}[^s][iy])s(?=(e[dsr]?|ers|ing|able|ations?)$)")


def with_z(word: str) -> str:
    """Turns the British ending `-ise`, or one that is made from it, into that with a `z`."""
    return _BRITISH_S.sub("z", word)


def are_variants(written: str, other: str) -> bool:
    """Says whether another word in lower case is just another right spelling of a written one."""
    american = BRITISH_ENGLISH_SPELLINGS
    is_paired = american.get(written, written) == american.get(other, other)
    return written != other and (is_paired or with_z(written) == other)


def is_listed(word: str) -> bool:
    """Says whether a word in lower case is right in one dialect, and not in the other."""
    return word in BRITISH_ENGLISH_SPELLINGS or word in _british()


def respelled(word: str, dialect: str) -> str | None:
    """Returns a word in lower case as `american` or `british` spells it, if it surely differs."""
    found = (_british() if dialect == "british" else BRITISH_ENGLISH_SPELLINGS).get(word, word)
    # Oxford's spelling has `organize`.
    is_oxford = dialect == "british" and "iz" in word and word.replace("iz", "is") == found
    is_sure = found != word and found.isalpha() and not (is_oxford or _SHARED.fullmatch(word))
    return found if is_sure else None


@functools.cache
def _british() -> dict[str, str]:
    return {american: british for british, american in BRITISH_ENGLISH_SPELLINGS.items()}
