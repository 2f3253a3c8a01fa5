"""Lets one link work both in the repository and on the site.

A page links to a file of the repository. On the site, the link leads to the reference that is
generated from that file, or else to a page that shows the file.
"""

import pathlib
import posixpath
import re
from collections.abc import Iterable

ROOT = pathlib.Path(__file__).parents[2]
_LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")
_REFERENCE = {
    "tools": "reference/commands.md",
    "tt_keras/__init__.py": "reference/api.md",
    "tt_keras/checkers/c/rules": "reference/rules/index.md",
    "tt_keras/config.py": "reference/config.md",
}
_DETAILS = "reference/details.md"


def for_site(markdown: str, path: str) -> str:
    """Rewrites the links in the text of a file, whose path counts from the repository's top."""
    folder = posixpath.dirname(_place(path)) or "."
    return _LINK.sub(lambda x: posixpath.relpath(_place(_target(x[0], path)), folder), markdown)


def pages_outside_docs(written: Iterable[str]) -> dict[str, str]:
    """Returns the README, and a page for each other file that links lead to, by its place."""
    pages: dict[str, str] = {}
    waiting = ["README.md", *written]
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        text = (ROOT / path).read_text(encoding="utf-8")
        if not path.endswith(".md"):
            language = posixpath.splitext(path)[1].lstrip(".")
            pages[_place(path)] = f"# {path}\n\n````{language}\n{text}````\n"
            continue
        if not path.startswith("docs/"):
            pages[_place(path)] = for_site(text, path)
        targets = {_target(link, path) for link in _LINK.findall(text)} - seen
        seen |= targets
        waiting += [target for target in targets if _place(target).startswith("files/")]
    return pages


def _target(link: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))


def _place(path: str) -> str:
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    if path in _REFERENCE:
        return _REFERENCE[path]
    module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    if f"::: {module}\n" in (ROOT / "docs" / _DETAILS).read_text(encoding="utf-8"):
        return f"{_DETAILS}#{module}"
    return f"files/{path.removesuffix('.md')}.md"
