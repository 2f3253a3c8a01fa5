"""Trains and scores three models, at equal time, on Tufano and others' changes to Java methods.

Usage: python recipes/java_benchmark.py CLONE OUTPUT MINUTES [CORPUS...]

  CLONE    is one of https://github.com/micheletufano/NeuralCodeTranslator.
  MINUTES  is each model's time on each corpus, summed over the cores.
  CORPUS   is reviews-small, reviews-medium or bugs2fix-small. The default is all three.

It needs the package tree-sitter-java. The same command carries on after a stop, and prints a table.
With KERAS_BACKEND=jax it trains under `fit` on one GPU, for MINUTES of the clock, and scores
nothing. Run it again with TensorFlow for the table.
"""

import dataclasses
import itertools
import json
import os
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tt_keras import config, files
from tt_keras.corpora.dropped import Tally
from tt_keras.corpora.example import SPLITS, Example
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare
from tt_keras.frontends.declared import language
from tt_keras.scoring import overlap
from tt_keras.scoring.tables import markdown
from tt_keras.trees import SEQUENCE, Tree


class System(NamedTuple):
    """A config's name in the table, and the folder of data that it reads."""

    title: str
    reads: str


SYSTEMS = {
    "java": System("The Tree-Transformer with our additions", "trees"),
    "paper_code_tree_cpu": System("The paper's Tree-Transformer", "trees"),
    "paper_code_transformer_cpu": System("The sequence Transformer", "tokens"),
}
SHARED = "dropout=0.2", "beam_size=10"
# A GPU would mostly wait for batches of the configs' size.
ON_A_GPU, SHAPES = ("batch_tokens=8000",), 3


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
    # This one trains on the published validation pairs, a quarter as many as the training pairs.
    "bugs2fix-small": {
        "input": [Part("bug-fixes/small/eval", slice(400, None)), Part("bug-fixes/medium/eval")],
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


def parse(dataset: pathlib.Path, corpus: str, folder: pathlib.Path) -> None:
    """Writes a corpus as trees, each flawed method and each corrected one."""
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


def keep_changes(folder: pathlib.Path) -> None:
    """Writes only the methods that need a change, as in the papers: as trees, and as tokens."""
    data, tally = DataFolder(folder / "data"), Tally()
    tally.of_test = data.dropped
    trees = [(split, x) for split in SPLITS for x in data.stream(split) if not x.is_correct]
    settings = config.load_config("java").data
    prepare(trees, folder / "trees", settings, print, tally=tally)
    tokens = ((split, _as_tokens(example)) for split, example in trees)
    prepare(tokens, folder / "tokens", config.DataConfig(align=False), print, tally=tally)


def _as_tokens(example: Example) -> Example:
    trees = map(Tree.from_brackets, (example.source, *example.targets))
    source, *targets = (str(Tree(SEQUENCE, tree.leaves())) for tree in trees)
    return dataclasses.replace(example, source=source, targets=tuple(targets))


def fit(name: str, data: DataFolder, model: pathlib.Path, minutes: float) -> None:
    """Trains a config under `fit`. The time leaves out the first epoch, which compiles."""
    import keras

    from tt_keras import models
    from tt_keras.training import fitting

    settings = config.load_config(name, SHARED + ON_A_GPU)
    settings = settings.updated({"data": {"front_end": data.front_end, **data.language}})
    keras.utils.set_random_seed(settings.training.seed)
    trained = models.build(settings, data.vocabulary)
    trained.compile(**fitting.compile_arguments(settings, learning_rate=0.0))
    batches = fitting.SizedBatches.from_folder(data.path, settings, max_shapes=SHAPES)
    steady = fitting.InverseSquareRoot.from_settings(
        settings.updated({"training": {"cooldown_steps": 0}})
    )
    limit = fitting.TimeLimit(steady, minutes)
    losses = trained.fit(batches, epochs=10**6, callbacks=[limit], verbose=0).history["loss"]
    print(f"{model}: {len(losses)} epochs of {len(batches)} steps, to a loss of {losses[-1]:.3f}")
    trained.save_to_preset(model)


def scores(folder: pathlib.Path, name: str, minutes: float) -> dict[str, Any]:
    """Trains one model, unless that has been done, and scores it on the test set."""
    model, data = folder / f"{name}-{minutes:g}", f"--data_dir={folder / SYSTEMS[name].reads}"
    if not (kept := model / "scores.json").exists():
        if not model.exists() or (model / "checkpoints").exists():
            own = "clock=cpu", "steps=1000000", "cooldown_steps=0", f"max_minutes={minutes}"
            # Otherwise only one of the configs would gain from a processor's bfloat16.
            settings = (f"--set={x}" for x in (*SHARED, *own, "precision=float32"))
            _run("train", f"--config={name}", data, f"--model_dir={model}", *settings)
        found = _run("evaluate", f"--model={model}", data, "--format=json")
        files.write_bytes(kept, found.encode())
    return json.loads(files.read_text(kept))


def rows(corpus: str, found: dict[str, dict[str, Any]]) -> Iterator[list[str]]:
    systems = {SYSTEMS[name].title: figures for name, figures in found.items()}
    systems["The nearest neighbour"] = found["java"]["nearest_neighbour"]
    for system, figures in systems.items():
        shares = (figures[f"top_{n}"] for n in (1, 5, 10))
        yield [
            corpus,
            system,
            *("-" if x is None else f"{x:.1%}" for x in shares),
            f"{100 * figures['bleu']:.1f}",
        ]


def overlap_line(corpus: str, data: DataFolder) -> str:
    train, test = ([x.source for x in data.stream(split)] for split in ("train", "test"))
    same, (near,) = sum(map(set(train).__contains__, test)), overlap.near_shares(train, [test])
    return f"{corpus}: {same} test sources are in training, and {near:.1%} have a near twin there."


def _run(tool: str, *arguments: str) -> str:
    command = [sys.executable, "-m", f"tt_keras.tools.{tool}", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(clone: str, output: str, minutes: float, corpora: Sequence[str]) -> None:
    folders = {corpus: pathlib.Path(output, corpus) for corpus in corpora}
    for corpus, folder in folders.items():
        if not (folder / "tokens/data.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            parse(pathlib.Path(clone, "dataset"), corpus, folder)
            keep_changes(folder)
    if os.environ.get("KERAS_BACKEND") == "jax":
        for folder, (name, system) in itertools.product(folders.values(), SYSTEMS.items()):
            if not (model := folder / f"{name}-{minutes:g}").exists():
                fit(name, DataFolder(folder / system.reads), model, minutes)
        return
    found = {x: {name: scores(folders[x], name, minutes) for name in SYSTEMS} for x in corpora}
    table = [row for corpus in corpora for row in rows(corpus, found[corpus])]
    print(*markdown(["Corpus", "System", "Top 1", "Top 5", "Top 10", "BLEU"], table), sep="\n")
    print("", *(overlap_line(x, DataFolder(folders[x] / "trees")) for x in corpora), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) < 4 or not CORPORA.keys() >= {*sys.argv[4:]}:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), sys.argv[4:] or list(CORPORA))
