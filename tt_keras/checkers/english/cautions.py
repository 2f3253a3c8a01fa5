"""What a sentence's place in its document rules out, or puts in doubt.

Each change counts its places in the sentence as it was written.
"""

import re
from collections.abc import Sequence

from tt_keras.checkers.english import doubling
from tt_keras.checkers.english.rules import Change
from tt_keras.frontends.english.document import Sentence
from tt_keras.frontends.english.tokens import OPAQUE, Token

_ABOUT_SPELLING = frozenset(
    "typo typos misspell misspells misspelt misspelled misspelling misspellings".split()
)
_ABOUT_WORDS = frozenset("mistake say spell spelling term word words write written".split())
# So near to its right spelling, a word is an example, as in `recieve -> receive`.
_CONTRAST_REACH = 3
# In LaTeX, Sphinx, MyST and Pandoc.
_CITATION = re.compile(r"\\[A-Za-z]*[cC]ite|[:{]cite|\[?-?@\w")
_BEFORE_A_VERB = re.compile(r"(?i)also|then|first|further|later|now|\w+ly|\.")
_PLURAL_ENDING = re.compile(r"[^\W\ds]s[`>}]*\Z")
_INFLECTING = ("agreement", "verb-form", "noun-number", "word-form")
_ITALIC = re.compile(r"(?:(?<![*_])[*_]|\\emph\{|\\textit\{)\Z")
_DOUBTS = {
    "anchor": "whether another page links to this heading",
    "quotation": "whether this is quoted as it was written",
}


def forbids(sentence: Sentence, change: Change, rule: str) -> bool:
    """Says whether a change would break a link, alter a quotation, or guess at what is hidden."""
    if sentence.is_tokenized:
        return False
    words = sentence.tree.leaves()
    return (
        sentence.block.role == "linked"
        or is_cited(sentence, change, rule)
        or doubling.spoils_a_pair(words, change)
        or (rule in _INFLECTING and _is_verb_of_a_citation(sentence, change[0], rule))
    )


def is_cited(sentence: Sentence, change: Change, rule: str) -> bool:
    """Says whether the writer quotes the words, or speaks of how they are spelt."""
    (start, end, new), tokens = change, sentence.tokens
    if not sentence.quoted.isdisjoint(tokens[start : max(end, start + 1)]):
        return True
    words = [token.text.lower() for token in tokens]
    is_italic = any(_is_italic(sentence, token) for token in tokens[start:end])
    if is_italic and not _ABOUT_WORDS.isdisjoint(words):
        return True
    near = words[max(0, start - _CONTRAST_REACH) : start] + words[end : end + _CONTRAST_REACH]
    # Short words recur by chance.
    is_contrasted = len(new) == 1 and len(new[0]) > 4 and new[0].lower() in near
    return rule == "spelling" and (is_contrasted or not _ABOUT_SPELLING.isdisjoint(words))


def doubt(sentence: Sentence, change: Change, rule: str) -> str:
    """Returns what completes "We cannot tell ...", if the change can only be a suggestion."""
    replaced = sentence.tokens[change[0] : change[1]]
    if rule == "spelling" and any(_is_italic(sentence, token) for token in replaced):
        return "whether this word in italics is a term or an example"
    if rule in ("agreement", "noun-number") and _follows_a_plural_name(sentence, change[0]):
        return "whether the name before it is meant as a plural"
    return _DOUBTS.get(sentence.block.role, "")


def _is_italic(sentence: Sentence, token: Token) -> bool:
    """Says whether a word is set in italics by itself."""
    opens = _ITALIC.search(sentence.text, max(0, token.start - 10), token.start)
    return bool(opens) and sentence.text.startswith(("*", "_", "}"), token.end)


def _follows_a_plural_name(sentence: Sentence, place: int) -> bool:
    """Code or a name such as `Documents` may stand for one thing or for several."""
    if (head := _head(sentence.tokens[:place])) is None:
        return False
    last = sentence.tokens[head]
    is_a_name = last.text == OPAQUE or (head > 0 and last.text[0].isupper())
    return is_a_name and bool(_PLURAL_ENDING.search(sentence.text[last.start : last.end]))


def _is_verb_of_a_citation(sentence: Sentence, place: int, rule: str) -> bool:
    """A citation may stand for one author or for several, and a second verb may follow `and`."""
    before = sentence.tokens[:place]
    citations = [
        number
        for number, token in enumerate(before)
        if token.text == OPAQUE and _CITATION.match(sentence.text, token.start)
    ]
    if not citations or (head := _head(before)) is None:
        return False
    return head in citations or (rule != "word-form" and before[head].text in ("and", "but", ","))


def _head(tokens: Sequence[Token]) -> int | None:
    """Returns the place of the last word that is no adverb."""
    places = (n for n, token in enumerate(tokens) if not _BEFORE_A_VERB.fullmatch(token.text))
    return max(places, default=None)
