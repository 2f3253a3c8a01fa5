"""Trains and scores three models, at equal time, on Tufano and others' changes to Java methods.

Usage: python recipes/java_benchmark.py CLONE OUTPUT MINUTES [CORPUS...]

  CLONE    is one of https://github.com/micheletufano/NeuralCodeTranslator.
  MINUTES  is each model's time on each corpus, summed over the cores.
  CORPUS   is reviews-small, reviews-medium or bugs2fix-small. The default is all three.

It needs the package tree-sitter-java. The same command carries on after a stop, and prints a table.
"""

import json
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras import config, files
from tt_keras.frontends.declared import language
from tt_keras.scoring.tables import markdown

MODELS = {
    "java": "The Tree-Transformer with our additions",
    "paper_code_tree_cpu": "The paper's Tree-Transformer",
    "paper_code_transformer_cpu": "The sequence Transformer",
}


class Part(NamedTuple):
    """Some lines of a folder's `buggy.txt` and `fixed.txt`."""

    folder: str
    lines: slice = slice(None)


def _published(folder: str) -> dict[str, list[Part]]:
    names = {"input": "train", "valid": "eval", "test": "test"}
    return {flag: [Part(f"{folder}/{name}")] for flag, name in names.items()}


CORPORA = {
    "reviews-small": _published("reviews/all/small"),
    "reviews-medium": _published("reviews/all/medium"),
    # This one trains on the published validation pairs, an eighth as many as the training pairs.
    "bugs2fix-small": {
        "input": [Part("bug-fixes/small/eval", slice(400, None))],
        "valid": [Part("bug-fixes/small/eval", slice(400))],
        "test": [Part("bug-fixes/small/test")],
    },
}


def as_java(line: str, java: language.Language) -> str:
    """Undoes what the corpus's tokeniser did to some operators and to `.class`."""
    line = re.sub(r"(?<=\w) class\b(?! \w)", " . class", line)
    line = re.sub(r"(?<= )(- >|: :|< <( =)?)(?= )", lambda found: found[0].replace(" ", ""), line)
    # These may also close two lists of types.
    shifted = re.sub(r"(?<= )> >( >)?( ?=)?(?= )", lambda found: found[0].replace(" ", ""), line)
    return shifted if shifted != line and java.parse(line.encode()).has_error else line


def prepare(dataset: pathlib.Path, corpus: str, folder: pathlib.Path) -> None:
    java, flags = language.of(config.load_config("java").data), []
    for flag, parts in CORPORA[corpus].items():
        paths = [folder / f"{flag}.{side}" for side in ("buggy", "fixed")]
        for path in paths:
            texts = (files.read_text(dataset / x.folder / f"{path.suffix[1:]}.txt") for x in parts)
            lines = (
                y for x, text in zip(parts, texts, strict=True) for y in text.splitlines()[x.lines]
            )
            files.write_bytes(path, "".join(f"{as_java(x, java)}\n" for x in lines).encode())
        flags.append(f"--{flag}={paths[0]},{paths[1]}")
    command = ["--corpus=source", "--config=java", *flags, f"--output_dir={folder / 'data'}"]
    print(_run("prepare", *command), file=sys.stderr)


def scores(folder: pathlib.Path, name: str, minutes: float) -> dict[str, Any]:
    """Trains one model, unless that has been done, and scores it on the test set."""
    model, data = folder / f"{name}-{minutes:g}", f"--data_dir={folder / 'data'}"
    if not (kept := model / "scores.json").exists():
        limit = f"--max_minutes={minutes}", "--set=clock=cpu"
        _run("train", f"--config={name}", data, f"--model_dir={model}", *limit)
        files.write_bytes(
            kept, _run("evaluate", f"--model={model}", data, "--format=json").encode()
        )
    return json.loads(files.read_text(kept))


def rows(corpus: str, found: dict[str, dict[str, Any]]) -> Iterator[list[str]]:
    systems = {MODELS[name]: figures for name, figures in found.items()}
    systems["The nearest neighbour"] = found["java"]["nearest_neighbour"]
    for system, figures in systems.items():
        shares = (figures[f"top_{n}"] for n in (1, 5, 10))
        yield [
            corpus,
            system,
            *("-" if x is None else f"{x:.1%}" for x in shares),
            f"{100 * figures['bleu']:.1f}",
        ]


def _run(tool: str, *arguments: str) -> str:
    command = [sys.executable, "-m", f"tt_keras.tools.{tool}", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(clone: str, output: str, minutes: str, corpora: Sequence[str]) -> None:
    table: list[list[str]] = []
    for corpus in corpora:
        folder = pathlib.Path(output, corpus)
        if not (folder / "data").exists():
            folder.mkdir(parents=True, exist_ok=True)
            prepare(pathlib.Path(clone, "dataset"), corpus, folder)
        table += rows(corpus, {name: scores(folder, name, float(minutes)) for name in MODELS})
    print(*markdown(["Corpus", "System", "Top 1", "Top 5", "Top 10", "BLEU"], table), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) < 4 or not CORPORA.keys() >= {*sys.argv[4:]}:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:] or list(CORPORA))
