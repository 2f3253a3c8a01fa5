"""Inflection as an action: `(+PLURAL day)` stands for `days`, so one rule covers every word."""

import functools

import lemminflect

from tt_keras.frontends.english import spelling
from tt_keras.trees import Tree

# Each label's part of speech, and the Penn tag of the form that it asks for.
_FORMS = {
    "+PLURAL": ("NOUN", "NNS"),
    "+SINGULAR": ("NOUN", "NN"),
    "+BASE": ("VERB", "VB"),
    "+THIRD": ("VERB", "VBZ"),
    "+PAST": ("VERB", "VBD"),
    "+PARTICIPLE": ("VERB", "VBN"),
    "+GERUND": ("VERB", "VBG"),
}
# The endings of an adjective, and of the adverb or the noun that goes with it.
_ENDINGS = {
    "ADV": "ic/ically le/ly y/ily /ly",
    "NOUN": """ent/ence ant/ance ent/ency ate/acy thy/th ic/y ical/y iful/y ful/ ous/ ial/y al/e al/
        ive/ion /ty e/ity /ity ble/bility /y y/iness""",
}
_TO_ADJECTIVE = [(part, *x.split("/")) for part, text in _ENDINGS.items() for x in text.split()]
# For each label: the old part of speech and ending, and the new ones.
_DERIVED = {
    "+ADJECTIVE": [(part, other, "ADJ", own) for part, own, other in _TO_ADJECTIVE],
    "+ADVERB": [("ADJ", own, part, other) for part, own, other in _TO_ADJECTIVE if part == "ADV"],
    "+NOUN": [("ADJ", own, part, other) for part, own, other in _TO_ADJECTIVE if part == "NOUN"],
}
SPELL = "+SPELL"
LABELS = ("+UPPER", "+LOWER", *_FORMS, *_DERIVED, SPELL)


@functools.lru_cache(maxsize=100_000)
def inflect(label: str, word: str) -> str:
    """Returns the form that one of `LABELS` asks for, or the word itself if it has none."""
    if label in ("+UPPER", "+LOWER"):
        return (word[:1].upper() if label == "+UPPER" else word[:1].lower()) + word[1:]
    if not (word.isascii() and word.isalpha()):
        return word
    if label not in _FORMS:
        return spelling.respell(word) if label == SPELL else _derived(label, word)
    part, tag = _FORMS[label]
    lemmas = lemminflect.getAllLemmas(word, part).get(part, ())
    forms = [
        f for lemma in lemmas[:1] for f in lemminflect.getAllInflections(lemma, part).get(tag, ())
    ]
    # A regular verb has one entry for both, and a noun may list its singular as a plural too.
    if not forms and tag == "VBN":
        return inflect("+PAST", word)
    return str(next((form for form in forms if tag != "NNS" or form != lemmas[0]), word))


def _derived(label: str, word: str) -> str:
    for old_part, old, new_part, new in _DERIVED[label]:
        stem = word.removesuffix(old)
        if (
            word.endswith(old)
            and len(stem) > 2
            and _is(old_part, word)
            and _is(new_part, stem + new)
        ):
            return stem + new
    return word


def _is(part: str, word: str) -> bool:
    return bool(lemminflect.getAllLemmas(word, part))


def label_for(old: str, new: str, is_verb: bool) -> str | None:
    """Returns one of `LABELS` that turns a word into another, for this part of speech if it can."""
    fitting = [label for label in LABELS if inflect(label, old) == new != old]
    return min(
        fitting, key=lambda x: (x in _FORMS and _FORMS[x][0] == "VERB") != is_verb, default=None
    )


def words_of(tree: Tree) -> list[str]:
    """Returns a tree's words, with its inflections carried out."""

    def rewrite(node: Tree) -> Tree | list[Tree]:
        if node.label in LABELS and len(node.children) == 1 and node.children[0].is_leaf:
            form = inflect(node.label, word := node.children[0].label)
            return Tree(form) if " " in word or " " not in form else list(map(Tree, form.split()))
        return node

    return Tree("ROOT", [tree]).transform(rewrite).leaves()
