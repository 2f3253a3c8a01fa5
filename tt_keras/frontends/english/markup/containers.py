"""Tells from the name of a component, a shortcode or a directive what it holds."""

import re

CALLOUTS = frozenset(
    """admonition alert attention callout caution danger error hint important info note notice
    tip warning""".split()
)
_PROSE = CALLOUTS | frozenset(
    """accordion aside card column columns deprecated details dropdown expand figure grid margin
    only seealso sidebar step steps tabs todo toggle topic versionadded versionchanged""".split()
)
_STATEMENTS = frozenset("block for if raw unless".split())
_CODE = frozenset(
    """code codeblock command console diagram diff doctest file filetree graphviz highlight kbd
    katex latex literal math mermaid output plantuml playground pre repl samp script shell snippet
    style svg syntax terminal textarea tt var""".split()
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def holds_code(name: str) -> bool:
    """Says whether a name such as `CodeBlock` shows that its content must stay as it is."""
    return not _CODE.isdisjoint(_words(name))


def holds_prose(name: str) -> bool:
    """Says whether a name such as `grid-item-card` is known to hold prose."""
    return not _PROSE.isdisjoint(_words(name)) and not holds_code(name)


def template_holds_prose(name: str) -> bool:
    """The same for a template's tag, which can also be a statement around any Markdown."""
    return name in _STATEMENTS or holds_prose(name)


def directive_holds_prose(name: str) -> bool:
    """The same for Sphinx, whose tabs hold prose where Hugo's mostly hold code."""
    return name in ("tab", "tab-set", "tab-item", "group-tab") or holds_prose(name)


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}
