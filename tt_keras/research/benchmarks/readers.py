"""How the time to read a log or a document grows with its size."""

import contextlib
import functools
import pathlib
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator

from tt_keras.correction.analysis import logs
from tt_keras.correction.repairing.placing import Places
from tt_keras.frontends.english.markup import formats

_COUNT, _FACTOR = 100, 10
_SENTENCE = "This is a plain sentence with ten words in it."
# A file's name, and the piece that is repeated in it.
_DOCUMENTS = {
    "Markdown": ("a.md", f"# Title\n\n- {_SENTENCE} See [`this`](a.md).\n\n```\ncode\n```\n\n"),
    "Markdown, callouts": ("a.md", f"!!! note\n    {_SENTENCE}\n\n:::tip\n{_SENTENCE}\n:::\n\n"),
    "Markdown, unclosed tags": ("a.md", f"{{{{< a >}}}} <Code> {{% b [ {_SENTENCE}\n\n::: c\n\n"),
    "MDX": ("a.mdx", f"<Note a={{{{b: 1}}}}>\n  {_SENTENCE} {{c}}\n</Note>\n\n"),
    "reStructuredText": ("a.rst", f"Title\n=====\n\n.. note:: {_SENTENCE} See ``this``.\n\n"),
    "LaTeX": ("a.tex", f"\\section{{Title}}\n{_SENTENCE} See \\emph{{this}} $x$.\n\n"),
    "LaTeX, unclosed brackets": ("a.tex", f"\\section[ {_SENTENCE}\n\n"),
    "LaTeX, unclosed braces": ("a.tex", f"\\frac{{ {_SENTENCE}\n\n"),
    "Comments of C": ("a.c", f"/* {_SENTENCE} */\nint a; // {_SENTENCE}\n\n"),
    "Comments of Python": ("a.py", f'def f():\n    """{_SENTENCE}"""\n    # {_SENTENCE}\n\n'),
}


def table(repeats: int) -> Iterator[str]:
    """Yields a Markdown table's lines. Each row times some input, and ten times as much."""
    yield f"| Input | {_COUNT} pieces, ms | {_COUNT * _FACTOR:,} pieces, ms | Ratio |"
    yield "|---|---|---|---|"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield _row("A log from elsewhere, with all files named `main.c`", _log_reader, repeats)
    for work, (name, piece) in _DOCUMENTS.items():
        yield _row(work, functools.partial(_document_reader, name, piece), repeats)


def _row(work: str, reader: Callable[[int], Callable[[], object]], repeats: int) -> str:
    # The processor's time, of the best run, leaves out other programs and the first imports.
    small, large = (
        min(timeit.repeat(reader(count), timer=time.process_time, repeat=repeats + 1, number=1))
        for count in (_COUNT, _COUNT * _FACTOR)
    )
    return f"| {work} | {1000 * small:,.0f} | {1000 * large:,.0f} | {large / small:.1f} |"


def _document_reader(name: str, piece: str, count: int) -> Callable[[], object]:
    return lambda: list(formats.blocks(piece * count, name, comments=True))


def _log_reader(count: int) -> Callable[[], object]:
    paths = [f"app{number}/main.c" for number in range(count)]
    for path in map(pathlib.Path, paths):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    warning = "1:1: warning: leak of 'p' [CWE-401] [-Wanalyzer-malloc-leak]"
    log = "".join(f"/builds/elsewhere/{path}:{warning}\n" for path in paths)

    def read() -> object:
        places, warnings = Places(paths), list(logs.parse(log))
        places.survey(warnings)
        return list(map(places.resolved, warnings))

    return read
