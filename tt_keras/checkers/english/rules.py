"""Names the kind of a change to a sentence."""

from collections.abc import Sequence

import lemminflect
from rapidfuzz.distance import OSA

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english import dialects, lexicon
from tt_keras.frontends.english import inflection
from tt_keras.text.changes import Rule
from tt_keras.trees import Tree

RULES = {
    name: Rule(name, text)
    for name, text in {
        "spelling": "This may be misspelt.",
        "dialect": "The chosen dialect spells this differently.",
        "confused-word": "This may be mistaken for a word that looks or sounds like it.",
        "repeated-word": "This is written twice.",
        "agreement": "The verb may not agree with its subject.",
        "verb-form": "The verb may be in the wrong form.",
        "noun-number": "This may be singular for plural, or plural for singular.",
        "word-form": "Another form of this word may fit better.",
        "article": "An article may be missing, wrong or needless.",
        "preposition": "A preposition may be missing, wrong or needless.",
        "missing-word": "A word may be missing.",
        "extra-word": "This word may be needless.",
        "word-choice": "Another word may fit better.",
        "punctuation": "The punctuation may be wrong.",
        "capitalization": "A capital may be missing or needless.",
    }.items()
}
_PERSONS = [set(x.split()) for x in ("am is are 's 're 'm", "was were", "has have 've", "do does")]

Change = tuple[int, int, tuple[str, ...]]


def verbs_of(tree: Tree) -> frozenset[int]:
    """Returns the places of the words that stand directly in a verb phrase."""
    parents: list[str] = []
    waiting = [(tree, "")]
    while waiting:
        node, parent = waiting.pop()
        if node.is_leaf:
            parents.append(parent)
        waiting += [(child, node.label) for child in reversed(node.children or ())]
    return frozenset(place for place, label in enumerate(parents) if label == "VP")


def core(words: Sequence[str], change: Change) -> tuple[list[str], list[str]]:
    """Returns a change's old and new words in lower case, less any that only change their case."""
    old, new = ([x.lower() for x in side] for side in (words[change[0] : change[1]], change[2]))
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return old, new


def kind_of(words: Sequence[str], change: Change, verbs: frozenset[int]) -> str:
    """Returns one of `RULES`, given what `verbs_of` says."""
    start, (old, new) = change[0], core(words, change)
    both, before, after = {*old, *new}, "".join(old), "".join(new)
    if not both:
        return "capitalization"
    places = start - len(old), start + len(old)
    beside = ([x.lower() for x in words[max(0, n) : n + len(old)]] for n in places)
    if not new and old in beside:
        return "repeated-word"
    if not any(map(str.isalnum, before + after)):
        return "punctuation"
    if dialects.are_variants(before, after):
        return "dialect"
    parts = (part for word in old for part in word.replace("/", "-").split("-"))
    if new and not all(lexicon.is_word(part) for part in parts if part.isalpha()):
        return "spelling"
    if " ".join(new) in closed.SOUNDS_LIKE.get(" ".join(old), ()):
        return "confused-word"
    if both <= closed.ARTICLES:
        return "article"
    if both <= closed.PREPOSITIONS:
        return "preposition"
    if both == {"'s"} or before.replace("'", "") == after.replace("'", "") != after + before:
        return "punctuation" if "'" in before + after else "spelling"
    if not (old and new):
        return "extra-word" if old else "missing-word"
    if before.replace("-", "") == after.replace("-", ""):
        return "punctuation"
    return _of_replacement(before, after, start in verbs)


def _of_replacement(old: str, new: str, is_verb: bool) -> str:
    if any({old, new} <= forms for forms in _PERSONS):
        return "agreement"
    lemmas, others = lemminflect.getAllLemmas(old), lemminflect.getAllLemmas(new)
    shared = {part for part in lemmas if set(lemmas[part]) & set(others.get(part, ()))}
    if "VERB" in shared and (is_verb or "NOUN" not in shared):
        is_person = any(inflection.inflect("+THIRD", a) == b for a, b in [(old, new), (new, old)])
        return "agreement" if is_person and {old, new} & set(lemmas["VERB"]) else "verb-form"
    if "NOUN" in shared or {old, new} in ({"this", "these"}, {"that", "those"}):
        return "noun-number"
    if shared or inflection.label_for(old, new, is_verb):
        return "word-form"
    return "confused-word" if OSA.distance(old, new) == 1 else "word-choice"
