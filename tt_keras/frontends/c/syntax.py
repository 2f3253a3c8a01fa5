"""C and C++ as trees. Code that is valid in both gets the same tree from either parser."""

import functools
import itertools
import re
from collections.abc import Iterator

import tree_sitter
import tree_sitter_c
import tree_sitter_cpp

from tt_keras.frontends.tree_sitter.grammar import Form, Grammar, text_of
from tt_keras.trees import Tree

_CONDITIONS = {"parenthesized_expression", "condition_clause"}

GRAMMAR = Grammar(
    forms=[
        Form("block", "compound_statement", "{ $* }"),
        Form("stmt", "expression_statement", "$*;"),
        Form("declare", "declaration", "$*;"),
        Form("if", "if_statement", "if ($) $"),
        Form("if", "if_statement", "if ($) $ else $"),
        Form("while", "while_statement", "while ($) $"),
        Form("do", "do_statement", "do $ while ($);"),
        Form("for", "for_statement", "for ($*) $"),
        Form("switch", "switch_statement", "switch ($) $"),
        Form("case", "case_statement", "case $: $*"),
        Form("default", "case_statement", "default: $*"),
        Form("label", "labeled_statement", "$: $"),
        Form("label", "labeled_statement", "$:"),
        Form("goto", "goto_statement", "goto $;"),
        Form("break", "break_statement", "break;"),
        Form("continue", "continue_statement", "continue;"),
        Form("return", "return_statement", "return $*;"),
        Form("call", "call_expression", "$($*,)"),
        Form("assign", "assignment_expression", "$ = $"),
        Form("index", "subscript_expression", "$[$]"),
        Form("cast", "cast_expression", "($)$"),
        Form("paren", "parenthesized_expression", "($)"),
        Form("sizeof", "sizeof_expression", "sizeof($)"),
        Form("list", "initializer_list", "{$*,}"),
        Form("arguments", "argument_list", "($*,)"),
        Form("init", "init_declarator", "$ = $"),
        Form("pointer", "pointer_declarator", "*$*"),
        Form("array", "array_declarator", "$[$*]"),
        Form("signature", "function_declarator", "$($*,)"),
        Form("signature_const", "function_declarator", "$($*,) const"),
    ],
    atoms={"string_literal", "char_literal", "raw_string_literal", "user_defined_literal"},
    inlined={
        "call_expression": {"argument_list"},
        "subscript_expression": {"subscript_argument_list"},
        "sizeof_expression": {"parenthesized_expression"},
        "function_declarator": {"parameter_list"},
        "if_statement": {*_CONDITIONS, "else_clause"},
        "while_statement": _CONDITIONS,
        "do_statement": _CONDITIONS,
        "switch_statement": _CONDITIONS,
    },
    tight={
        "field_expression",
        "new_declarator",
        "pointer_expression",
        "qualified_identifier",
        "reference_declarator",
        "template_argument_list",
        "template_type",
        "unary_expression",
        "update_expression",
    },
)

KEYWORDS = frozenset(
    """
    _Alignas _Alignof _Atomic _Bool _Generic _Static_assert _Thread_local alignas alignof asm auto
    bool break case catch char class const const_cast constexpr continue decltype default defined
    delete do double dynamic_cast else enum extern false float for goto if inline int long namespace
    new noexcept nullptr operator register reinterpret_cast restrict return short signed sizeof
    static static_assert static_cast struct switch template this throw true try typedef typeid
    typename union unsigned using void volatile while
    """.split()
)

# In C these are ordinary names, or need a header.
CPP_KEYWORDS = frozenset(
    """
    alignas alignof bool catch class const_cast constexpr decltype delete dynamic_cast false
    namespace new noexcept nullptr operator reinterpret_cast static_assert static_cast template this
    throw true try typeid typename using wchar_t
    """.split()
)

FUNCTION = "function"

# Which child of a declarator leads to the declared name.
_INNER = {
    "init": 0,
    "init_declarator": 0,
    "array": 0,
    "signature": 0,
    "signature_const": 0,
    "function_declarator": 0,
    "pointer": -1,
    "reference_declarator": -1,
    "parenthesized_declarator": 1,
}
# Linkage says nothing about a body, and in a test suite it can give the answer away.
_HIDDEN = {"storage_class_specifier", "comment"}
_NAME_WRAPPERS = {"reference_declarator", "parenthesized_declarator", "attributed_declarator"}
_COMMENT_OR_LITERAL = re.compile(
    rb"""//[^\n]*|/\*.*?(?:\*/|\Z)|'(?:\\.|[^'\\\n]){1,8}'|"(?:\\\r\n|\\.|[^"\\\n])*"?""", re.DOTALL
)


@functools.cache
def _language(cpp: bool) -> tree_sitter.Language:
    return tree_sitter.Language((tree_sitter_cpp if cpp else tree_sitter_c).language())


def parse(source: bytes, cpp: bool) -> tree_sitter.Node:
    """Parses a UTF-8 file. Errors become nodes in the result."""
    return tree_sitter.Parser(_language(cpp)).parse(_with_continuations(source)).root_node


def _with_continuations(source: bytes) -> bytes:
    """In a string, the grammar takes only a line feed after a backslash. `text_of` undoes this."""

    def swapped(match: re.Match[bytes]) -> bytes:
        return match[0].replace(b"\\\r\n", b"\\\n\r") if match[0].startswith(b'"') else match[0]

    return _COMMENT_OR_LITERAL.sub(swapped, source) if b"\\\r\n" in source else source


def parse_range(source: bytearray, start: int, end: int) -> tree_sitter.Node:
    """Parses some bytes of a C file. Nodes have the file's offsets, but not its rows."""
    only = tree_sitter.Range((0, 0), (0, end - start), start, end)
    return tree_sitter.Parser(_language(False), included_ranges=[only]).parse(source).root_node


def definitions(root: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    """Yields a file's outermost function definitions, and what may hide one.

    That is a block outside any function, as which tree-sitter reads some K&R definitions, or an
    `ERROR` node with a loose brace in it.
    """
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type == "compound_statement":
            yield node
        elif node.type == "function_definition":
            body = node.child_by_field_name("body")
            if body is not None:
                yield node
        else:
            if node.is_error and any(child.type == "{" for child in node.children):
                yield node
            stack.extend(reversed(node.named_children))


def name_node(definition: tree_sitter.Node) -> tree_sitter.Node:
    """Finds the name in a function definition, with its class if it is written there."""
    node = definition
    while True:
        inner = node.child_by_field_name("declarator")
        if inner is None and node.type in _NAME_WRAPPERS and node.named_children:
            inner = node.named_children[0]
        if inner is None:
            return node
        node = inner


def function_tree(definition: tree_sitter.Node, cache: dict[object, Tree] | None = None) -> Tree:
    """Converts a definition to `(function name header... body)`. Only the body is lossless."""
    name = name_node(definition)
    name_tree = GRAMMAR.convert(name)

    def simplify(node: Tree) -> Tree | list[Tree]:
        if node.label in ("signature", "signature_const") and not node.is_leaf:
            parameters = [p for p in node.children if p not in (name_tree, Tree("void"))]
            return Tree("signature", parameters)
        return node

    parts = (c for c in definition.children if c.type not in _HIDDEN and (c.text or b"").strip())
    *header, body = (GRAMMAR.convert(part, cache) for part in parts)
    return Tree(FUNCTION, [text_of(name), *(part.transform(simplify) for part in header), body])


def declared_by(node: Tree) -> list[str]:
    """Returns the variables that this very node declares."""
    children = node.children
    if node.label in ("declare", "parameter_declaration"):
        after = [child.label for child in children[1:]] + [","]
        declarators = [c for c, following in zip(children, after, strict=False) if following == ","]
    elif node.label in ("for_range_loop", "optional_parameter_declaration"):
        pairs = itertools.pairwise(children)
        declarators = [c for c, following in pairs if following.label in (":", "=")]
    else:
        return []
    names = []
    for declarator in declarators:
        while declarator.children and declarator.label in _INNER:
            index = min(_INNER[declarator.label], len(declarator.children) - 1)
            declarator = declarator.children[index]
        if declarator.is_leaf and is_name(declarator.label):
            names.append(declarator.label)
    return names


def local_names(function: Tree) -> set[str]:
    """Returns a function's parameters and local variables."""
    return {name for node in function.walk() if node.children for name in declared_by(node)}


def is_name(token: str) -> bool:
    """Says whether a token is an identifier or a keyword."""
    return token.replace("$", "_").isidentifier()


def without_grouping(function: Tree) -> Tree:
    """Drops the parentheses and braces that only repeat what the tree's shape says."""

    def rewrite(node: Tree) -> Tree:
        if node.label in ("paren", "block") and len(node.children) == 1:
            return node if node.children[0].label == "declare" else node.children[0]
        return node

    return function.transform(rewrite)
