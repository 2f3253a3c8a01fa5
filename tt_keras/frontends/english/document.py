"""An English text as sentences, each of which can be corrected by itself."""

import re
from collections.abc import Callable, Iterator, Sequence, Set

from tt_keras.errors import InputError
from tt_keras.frontends.base import Document, Note, Patch, Rejected
from tt_keras.frontends.english import inflection, parser, quotations, rewriting, tokens
from tt_keras.frontends.english.markup import formats
from tt_keras.frontends.english.markup.block import Block
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.lines import Lines
from tt_keras.trees import SEQUENCE, Tree

# In a longer block, an edit's effect on the markup is checked in its sentence alone.
_MAX_REPARSED = 5000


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
    quoted: set[tokens.Token] = set()
    if tokenized:
        found = [(sentence, Block(sentence)) for sentence in _tokenized_lines(text)]
    else:
        try:
            blocks = list(formats.blocks(text, filename, comments, strict=True))
        except InputError as error:
            return Document([], [Note(1, "unparsable", str(error))])
        found = [(x, block) for block in blocks for x in tokens.sentences(block.tokens)]
        quoted.update(*(quotations.quoted(text, block.tokens) for block in blocks))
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
        Sentence(text, x, tree, lines.number(x[0].start), tokenized, block, quoted)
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
        text: The whole document.
        tokens: Its tokens.
        is_tokenized: Whether the document is in tokens, without markup.
        block: The block that it stands in.
        kind: That of its block.
        quoted: The document's tokens that stand between quotation marks.
    """

    def __init__(
        self,
        text: str,
        found: Sequence[tokens.Token],
        tree: Tree,
        line: int,
        tokenized: bool,
        block: Block,
        quoted: Set[tokens.Token],
    ) -> None:
        self.text, self.tokens, self.is_tokenized = text, found, tokenized
        self.name, self.line, self.tree = "a sentence", line, tree
        self.block, self.kind, self.quoted = block, block.kind, quoted

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that give the sentence the words of `corrected`.

        Raises:
            Rejected: No word changes, or none can without harm to the markup.
        """
        return self.rewritten(inflection.words_of(corrected))

    def rewritten(self, words: Sequence[str]) -> Patch:
        """Like `patch`, given the words."""
        if not (edits := rewriting.rewrite(self.text, self.tokens, words, self.is_tokenized)):
            raise Rejected("it changes no word that may be changed")
        if not self._keeps_markup(edits):
            raise Rejected("it would change the markup")
        more = sum(len(x.replacement) - (x.end - x.start) for x in edits) - self.block.room
        ends = self.block.rules if more > 0 else ()
        longer = (Edit(end, end, self.text[end - 1] * more) for end in ends)
        return Patch(sorted([*edits, *longer], key=lambda edit: edit.start), [])

    def _keeps_markup(self, edits: Sequence[Edit]) -> bool:
        if not self.block.source:
            return True
        start, end, markup_of = self.block.source
        if end - start > _MAX_REPARSED:
            start, end = self.tokens[0].start, self.tokens[-1].end
        old = self.text[start:end]
        moved = (Edit(x.start - start, x.end - start, x.replacement) for x in edits)
        return markup_of(apply_edits(old, moved)) == markup_of(old)

    def shown(self, tree: Tree) -> Tree:
        """Returns the tree, whose words are the text's own already."""
        return tree
