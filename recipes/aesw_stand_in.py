"""Writes people's corrections of documents in AESW's XML, as a stand-in for that corpus.

Usage: python recipes/aesw_stand_in.py REPOSITORIES OUTPUT

REPOSITORIES has a clone in OWNER/NAME for each train, valid and test line of
docs/english-sources.tsv. OUTPUT gets train.xml, valid.xml and test.xml.
"""

import html
import itertools
import pathlib
import sys
from collections.abc import Iterator, Sequence

from tt_keras import files
from tt_keras.checkers.english.corpora import corrections, documents
from tt_keras.checkers.english.corpora.readers import Pair
from tt_keras.frontends.english import rewriting, tokens

_SOURCES = pathlib.Path(__file__).parent.parent / "docs" / "english-sources.tsv"
# Three sentences in five need no correction.
_CORRECT_PER_CORRECTION = 1.5


def pairs_of(repository: str) -> Iterator[Pair]:
    """Yields the corrections in a repository's history, and other sentences of its documents."""
    found = corrections.read(repository)
    yield from found
    corrected = {tuple(pair.targets[0]) for pair in found}
    others = (pair for pair in documents.read(repository) if tuple(pair.source) not in corrected)
    yield from itertools.islice(others, round(_CORRECT_PER_CORRECTION * len(found)))


def marked(source: Sequence[str], target: Sequence[str]) -> str:
    """Returns a sentence with `<del>` and `<ins>` around its changes."""

    def text(words: Sequence[str]) -> str:
        return "".join(" " + html.escape("_REF_" if x == tokens.OPAQUE else x) for x in words)

    parts, done = [], 0
    for start, end, new in rewriting.changes(source, target):
        parts.append(text(source[done:start]))
        if end > start:
            parts.append(f"<del>{text(source[start:end])}</del>")
        if new:
            parts.append(f"<ins>{text(new)}</ins>")
        done = end
    return "".join(parts) + text(source[done:])


def main(repositories: pathlib.Path, output: pathlib.Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    sources = [line.split("\t")[:2] for line in files.read_lines(_SOURCES)]
    for split in ("train", "valid", "test"):
        names = [name for role, name in sources if role == split]
        pairs = (pair for name in names for pair in pairs_of(str(repositories / name)))
        lines = (
            f'<sentence sid="{number}">{marked(pair.source, pair.targets[0])}</sentence>\n'
            for number, pair in enumerate(pairs)
        )
        files.write_bytes(
            output / f"{split}.xml", f"<{split}>\n{''.join(lines)}</{split}>\n".encode()
        )


if __name__ == "__main__":
    main(*map(pathlib.Path, sys.argv[1:3]))
