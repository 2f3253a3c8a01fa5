"""Stretches of a file that do not parse, as units for a model that has learned to repair them."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence

import tree_sitter
from rapidfuzz.distance import Indel

from tt_keras.frontends.base import Patch, Rejected
from tt_keras.frontends.declared import layout
from tt_keras.frontends.declared.file import File
from tt_keras.frontends.declared.unit import SlottedUnit
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.lines import LINE_END
from tt_keras.text.splicing import Span
from tt_keras.trees import Tree

# The root of such a unit. A model has learned to repair them if its vocabulary has this label.
LABEL = "<broken>"
_TOKEN = re.compile(r"\w+|\S")

Node = tree_sitter.Node


class Broken(SlottedUnit):
    """Some neighbouring nodes with a syntax error among them: a `Unit`.

    Attributes:
        name: What a message calls it.
        line: Its first line.
        nodes: Those nodes.
        raw: Its tree, with the real names and literals, and with the parser's `ERROR` nodes.
    """

    def __init__(self, file: File, nodes: Sequence[Node], keeps: Callable[[str], bool]) -> None:
        self._file, self.nodes, self._keeps = file, nodes, keeps
        self.name, self.line, self._spans = "a syntax error", file.line(nodes[0]), list[Span]()
        self.raw = Tree(LABEL, [Tree.from_nested(node, self._describe) for node in nodes])

    def patch(self, corrected: Tree) -> Patch:
        """Returns the edits that give it the tokens of `corrected`, if the result then parses."""
        file, new = self._file, self.shown(corrected)
        file.check_new_tokens(self.raw, new, self._keeps)
        if not (edits := list(self._edits(new))):
            raise Rejected("it changes no token")
        repaired = File(file.language, apply_edits(file.text, edits))
        start, end = self._spans[0].start, self._spans[-1].end + len(repaired.text) - len(file.text)
        found = _tree_between(repaired, start, end)
        if not found or found.leaves() != new.leaves():
            raise Rejected("it leaves a syntax error")
        return Patch(edits, [])

    def repaired_in(self, other: File) -> Tree | None:
        """Returns its `raw` tree in a corrected version of its file, if it parses there."""
        blocks = Indel.opcodes(self._file.text, other.text)
        start, end = self._spans[0].start, self._spans[-1].end
        # What is inserted at either end belongs to it.
        first = next(x for x in blocks if x.src_end >= start)
        last = [x for x in blocks if x.src_start <= end][-1]
        start = first.dest_start + (start - first.src_start if first.tag == "equal" else 0)
        end = last.dest_start + end - last.src_start if last.tag == "equal" else last.dest_end
        return _tree_between(other, start, end)

    def _describe(self, node: Node | Span) -> tuple[str, Sequence[Node | Span] | None]:
        while not isinstance(node, Span) and (inner := self._children(node)):
            if len(inner) > 1 or node.is_error or node.type in self._file.language.blocks:
                return node.type, inner
            (node,) = inner
        span = node if isinstance(node, Span) else self._file.span(node)
        self._spans.append(span)
        return self._file.text[span.start : span.end], None

    def _children(self, node: Node) -> list[Node | Span]:
        """An `ERROR` has no nodes for the text that the parser has skipped."""
        file, found = self._file, list[Node | Span]()
        if not node.has_error or file.language.is_token(node):
            return list(file.language.children(node))
        done = file.offset(node.start_byte)
        for child in (*node.children, None):
            start = file.offset(child.start_byte if child else node.end_byte)
            found += (Span(*x.span()) for x in _TOKEN.finditer(file.text, done, start))
            if child:
                if _is_code(child):
                    found.append(child)
                done = file.offset(child.end_byte)
        return found

    def _edits(self, new: Tree) -> Iterator[Edit]:
        """A broken tree says little about its lines, so they stay as they are."""
        text, spans, tokens = self._file.text, self._spans, new.leaves()
        given = self._file.language, self._file.spacing, new, layout.is_tokenized(self.raw, spans)
        spaces = [" " if is_spaced else "" for is_spaced in layout.spaces(*given)]
        matcher = difflib.SequenceMatcher(None, self.raw.leaves(), tokens, autojunk=False)
        for kind, first, last, start, end in matcher.get_opcodes():
            if kind == "equal":
                continue
            left = spans[first - 1].end if first else spans[0].start
            right = spans[last].start if last < len(spans) else spans[-1].end
            edges = [left, *(place for span in spans[first:last] for place in span), right]
            gaps = [text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
            if any(gap.strip() for gap in gaps[1:-1]):
                raise Rejected("it deletes a comment")
            words = "".join(spaces[n] + tokens[n] for n in range(start, end))
            before, after = gaps[0] if first < last else "", gaps[-1]
            if _is_layout(before):
                words, after = before + words.lstrip(), after if words or _is_layout(after) else ""
            elif not _is_layout(after):
                after = "".join(spaces[end : end + 1]) if words or first else ""
            yield Edit(left, right, words + after)


def stretches(file: File, keeps: Callable[[str], bool]) -> Iterator[Broken]:
    """Yields each syntax error, with the neighbours that the parser has broken off from it."""
    done = -1
    for node in file.language.definitions(file.root):
        if node.has_error and node.start_byte >= done:
            nodes = [*_before(file, node, done), node]
            while (following := _beside(nodes[-1], "next")) and _goes_on(file, nodes, following):
                nodes.append(following)
            done = nodes[-1].end_byte
            yield Broken(file, nodes, keeps)


def _before(file: File, node: Node, done: int) -> list[Node]:
    """The start of a unit may parse by itself, as `SELECT a` does before a stray `GROUP city`."""
    earlier = _beside(node, "prev")
    if not (node.is_error and earlier and file.language.is_unit(earlier)):
        return []
    is_near = node.start_point.row <= earlier.end_point.row + 1 and earlier.start_byte >= done
    starts_anew = text_of(node).split()[:1] == text_of(earlier).split()[:1]
    return [earlier] if is_near and not starts_anew else []


def _goes_on(file: File, nodes: Sequence[Node], following: Node) -> bool:
    if not following.is_named or text_of(nodes[-1]).endswith(";"):
        return False
    first, own = (file.lines.indent(file.offset(x.start_byte)) for x in (nodes[0], following))
    return following.start_point.row == nodes[-1].end_point.row or len(own) > len(first)


def _beside(node: Node, side: str) -> Node | None:
    while (node := getattr(node, f"{side}_sibling")) and not _is_code(node):
        pass
    return node


def _is_code(node: Node) -> bool:
    return (node.is_error or not node.is_extra) and bool(text_of(node).strip())


def _is_layout(gap: str) -> bool:
    return bool(gap.strip() or LINE_END.search(gap))


def _tree_between(file: File, start: int, end: int) -> Tree | None:
    """Returns the tree of the outermost nodes between two places, if they have no error."""
    language, node = file.language, file.root
    while True:
        spans = ((child, file.span(child)) for child in node.children if _is_code(child))
        inside = [(child, span) for child, span in spans if span.start < end and start < span.end]
        if len(inside) != 1 or language.is_unit(inside[0][0]) or inside[0][0].has_error:
            break
        node = inside[0][0]
    if not inside or node.is_error or any(child.has_error for child, _ in inside):
        return None
    whole = file.text[file.lines.start(file.line(inside[0][0])) : inside[-1][1].end]
    trees = [language.convert(child)[0] for child, _ in inside]
    return Tree(LABEL, trees) if language.compiles(whole) else None
