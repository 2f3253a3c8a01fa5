"""An English text as sentences, each of which can be corrected by itself."""

import re
from collections.abc import Iterator, Sequence

from tt_keras.errors import InputError
from tt_keras.frontends.base import Document, Note, Patch, Preferences, Rejected
from tt_keras.frontends.english import (
    inflection,
    parser,
    projection,
    rewriting,
    rules,
    spelling,
    tokens,
)
from tt_keras.frontends.english.markup import formats
from tt_keras.frontends.english.markup.block import Block
from tt_keras.frontends.english.restraint import Restraint, is_foreign
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import SEQUENCE, Tree, Vocabulary

SUFFIXES = formats.SUFFIXES


def trees_of(sentences: Sequence[Sequence[str]], flat: bool = False) -> list[Tree]:
    """Parses sentences. For a sequence model, `flat` puts each one's words under one node."""
    return (
        [Tree(SEQUENCE, words) for words in sentences] if flat else parser.load().parse(sentences)
    )


def read(
    text: str,
    vocabulary: Vocabulary,
    filename: str | None = None,
    tokenized: bool = False,
    flat: bool = False,
    preferences: Preferences | None = None,
) -> Document:
    """Finds a text's sentences, and leaves out those in other languages.

    Args:
        text: A document in one of the formats of `markup`.
        vocabulary: Not needed.
        filename: Its extension names the format.
        tokenized: Each line is one sentence, with spaces between its tokens, and no markup.
        flat: As for `trees_of`.
        preferences: The writer's.
    """
    restraint = Restraint(text, preferences)
    if tokenized:
        found = [(sentence, Block(sentence)) for sentence in _tokenized_lines(text)]
    else:
        try:
            blocks = list(formats.blocks(text, filename, restraint.preferences.comments))
        except InputError as error:
            return Document([], [Note(1, "unparsable", str(error))])
        found = [(x, block) for block in blocks for x in tokens.sentences(block.tokens)]
    lines, usable, notes = Lines(text), [], []
    for sentence, block in found:
        words = [token.text for token in sentence]
        if len(sentence) > parser.MAX_WORDS:
            message = f"skipped a sentence: past the limit of {parser.MAX_WORDS} tokens"
            notes.append(Note(lines.number(sentence[0].start), "skipped", message))
        elif any(re.match("[A-Za-z]", word) for word in words) and not is_foreign(words):
            usable.append((sentence, block))
    trees = trees_of([[token.text for token in sentence] for sentence, _ in usable], flat)
    units = [
        Sentence(text, x, tree, lines.number(x[0].start), tokenized, block, restraint)
        for (x, block), tree in zip(usable, trees, strict=True)
    ]
    return Document(units, notes)


def reread(corrected: Sequence[Tree], flat: bool = False) -> list[Tree]:
    """Returns the inputs for another pass over corrected sentences."""
    sentences = list(map(inflection.words_of, corrected))
    usable = [0 < len(words) <= parser.MAX_WORDS for words in sentences]
    trees = iter(trees_of([words for words, ok in zip(sentences, usable, strict=True) if ok], flat))
    return [next(trees) if ok else tree for tree, ok in zip(corrected, usable, strict=True)]


def respelled(source: Tree, corrected: Tree) -> Tree | None:
    """Returns a sentence's correction without its safe misspellings, or None if it has none."""
    words = inflection.words_of(corrected)
    meant = list(map(spelling.without_slip, words))
    return projection.project(source, meant) if meant != words else None


def _tokenized_lines(text: str) -> Iterator[Sequence[tokens.Token]]:
    for line in re.finditer(r"[^\r\n]+", text):
        words = re.compile(r"[^\s\ufeff]+").finditer(text, *line.span())
        yield [tokens.Token(tokens.normal_form(word[0]), *word.span()) for word in words]


class Sentence:
    """A `Unit`.

    Attributes:
        name: What a message calls it.
        line: Its first line.
        tree: Its tree.
        restraint: That of its document.
    """

    def __init__(
        self,
        text: str,
        found: Sequence[tokens.Token],
        tree: Tree,
        line: int,
        tokenized: bool,
        block: Block | None = None,
        restraint: Restraint | None = None,
    ) -> None:
        self._text, self._tokens, self._tokenized = text, found, tokenized
        self.name, self.line, self.tree = "a sentence", line, tree
        self._block, self.restraint = block or Block(found), restraint or Restraint(text)

    def allows(self, words: Sequence[str], change: rules.Change, rule: str) -> bool:
        """Says whether a change may be made to this sentence, as it now stands in `words`."""
        return self.restraint.allows(words, self._block.kind, change, rule)

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that give the sentence the words of `corrected`.

        In a paragraph, a model without a judge may make any change that the writer wants.

        Raises:
            Rejected: No word changes, or none can without harm.
        """
        old, words = self.tree.leaves(), inflection.words_of(corrected)
        verbs = rules.verbs_of(self.tree)
        allows = self.restraint.is_wanted if self._block.kind == "paragraph" else self.allows
        changes = ((start, end, tuple(new)) for start, end, new in rewriting.changes(old, words))
        allowed = [x for x in changes if allows(old, x, rules.kind_of(old, x, verbs))]
        return self.rewritten(rewriting.applied(old, allowed))

    def rewritten(self, words: Sequence[str]) -> Patch:
        """Like `patch`, for words whose changes are known to be allowed."""
        if not (edits := rewriting.rewrite(self._text, self._tokens, words, self._tokenized)):
            raise Rejected("it changes no word that may be changed")
        more = sum(len(x.replacement) - (x.end - x.start) for x in edits) - self._block.room
        ends = self._block.rules if more > 0 else ()
        longer = (Edit(end, end, self._text[end - 1] * more) for end in ends)
        return Patch(sorted([*edits, *longer], key=lambda edit: edit.start), [])

    def shown(self, tree: Tree) -> Tree:
        """Returns the tree, whose words are the text's own already."""
        return tree
