"""An English text as sentences, each of which can be corrected by itself."""

import re
from collections.abc import Iterator, Sequence

from tt_keras.frontends.base import Document, Note, Patch, Rejected
from tt_keras.frontends.english import (
    inflection,
    parser,
    projection,
    prose,
    rewriting,
    spelling,
    tokens,
)
from tt_keras.text.lines import Lines
from tt_keras.trees import SEQUENCE, Tree, Vocabulary

SUFFIXES = frozenset(".markdown .md .txt".split())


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
) -> Document:
    """Finds a text's sentences.

    Args:
        text: Markdown or plain text.
        vocabulary: Not needed.
        filename: In a `.txt` file, indented and underlined text is prose too.
        tokenized: Each line is one sentence, with spaces between its tokens, and no markup.
        flat: As for `trees_of`.
    """
    if tokenized:
        found = _tokenized_lines(text)
    else:
        blocks = prose.paragraphs(text, is_markdown=not (filename or "").lower().endswith(".txt"))
        found = (sentence for block in blocks for sentence in tokens.sentences(block))
    lines, usable, notes = Lines(text), [], []
    for sentence in found:
        if len(sentence) > parser.MAX_WORDS:
            message = f"skipped a sentence: past the limit of {parser.MAX_WORDS} tokens"
            notes.append(Note(lines.number(sentence[0].start), "skipped", message))
        elif any(re.match("[A-Za-z]", token.text) for token in sentence):
            usable.append(sentence)
    trees = trees_of([[token.text for token in sentence] for sentence in usable], flat)
    pairs = zip(usable, trees, strict=True)
    return Document(
        [Sentence(text, s, tree, lines.number(s[0].start), tokenized) for s, tree in pairs], notes
    )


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
    """

    def __init__(
        self, text: str, found: Sequence[tokens.Token], tree: Tree, line: int, tokenized: bool
    ) -> None:
        self._text, self._tokens, self._tokenized = text, found, tokenized
        self.name, self.line, self.tree = "a sentence", line, tree

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that give the sentence the words of `corrected`.

        Raises:
            Rejected: No word changes, or none can without harm.
        """
        words = inflection.words_of(corrected)
        if not (edits := rewriting.rewrite(self._text, self._tokens, words, self._tokenized)):
            raise Rejected("it changes no word that may be changed")
        return Patch(edits, [])

    def shown(self, tree: Tree) -> Tree:
        """Returns the tree, whose words are the text's own already."""
        return tree
