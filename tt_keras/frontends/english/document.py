"""An English text as sentences, each of which can be corrected by itself."""

import re
from collections.abc import Callable, Iterator, Sequence

from tt_keras.errors import InputError
from tt_keras.frontends.base import Document, Note, Patch, Rejected
from tt_keras.frontends.english import inflection, parser, rewriting, tokens
from tt_keras.frontends.english.markup import formats
from tt_keras.frontends.english.markup.block import Block
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import SEQUENCE, Tree


def trees_of(sentences: Sequence[Sequence[str]], flat: bool = False) -> list[Tree]:
    """Parses sentences. For a sequence model, `flat` puts each one's words under one node."""
    return (
        [Tree(SEQUENCE, words) for words in sentences] if flat else parser.load().parse(sentences)
    )


def read(
    text: str,
    filename: str | None = None,
    tokenized: bool = False,
    flat: bool = False,
    comments: bool = False,
    skips: Callable[[Sequence[str]], bool] | None = None,
) -> Document:
    """Finds a text's sentences.

    Args:
        text: A document in one of the formats of `markup`.
        filename: Its extension names the format.
        tokenized: Each line is one sentence, with spaces between its tokens, and no markup.
        flat: As for `trees_of`.
        comments: Whether to read the comments of a source file.
        skips: Says from a sentence's words whether to leave it out, before it is parsed.
    """
    if tokenized:
        found = [(sentence, Block(sentence)) for sentence in _tokenized_lines(text)]
    else:
        try:
            blocks = list(formats.blocks(text, filename, comments))
        except InputError as error:
            return Document([], [Note(1, "unparsable", str(error))])
        found = [(x, block) for block in blocks for x in tokens.sentences(block.tokens)]
    lines, usable, notes = Lines(text), [], []
    for sentence, block in found:
        words = [token.text for token in sentence]
        if len(sentence) > parser.MAX_WORDS:
            message = f"skipped a sentence: past the limit of {parser.MAX_WORDS} tokens"
            notes.append(Note(lines.number(sentence[0].start), "skipped", message))
        elif any(re.match("[A-Za-z]", word) for word in words) and not (skips and skips(words)):
            usable.append((sentence, block))
    trees = trees_of([[token.text for token in sentence] for sentence, _ in usable], flat)
    units = [
        Sentence(text, x, tree, lines.number(x[0].start), tokenized, block)
        for (x, block), tree in zip(usable, trees, strict=True)
    ]
    return Document(units, notes)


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
        kind: That of its block.
    """

    def __init__(
        self,
        text: str,
        found: Sequence[tokens.Token],
        tree: Tree,
        line: int,
        tokenized: bool,
        block: Block,
    ) -> None:
        self._text, self._tokens, self._tokenized = text, found, tokenized
        self.name, self.line, self.tree = "a sentence", line, tree
        self._block, self.kind = block, block.kind

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that give the sentence the words of `corrected`.

        Raises:
            Rejected: No word changes, or none can without harm to the markup.
        """
        return self.rewritten(inflection.words_of(corrected))

    def rewritten(self, words: Sequence[str]) -> Patch:
        """Like `patch`, given the words."""
        if not (edits := rewriting.rewrite(self._text, self._tokens, words, self._tokenized)):
            raise Rejected("it changes no word that may be changed")
        more = sum(len(x.replacement) - (x.end - x.start) for x in edits) - self._block.room
        ends = self._block.rules if more > 0 else ()
        longer = (Edit(end, end, self._text[end - 1] * more) for end in ends)
        return Patch(sorted([*edits, *longer], key=lambda edit: edit.start), [])

    def shown(self, tree: Tree) -> Tree:
        """Returns the tree, whose words are the text's own already."""
        return tree
