"""Runs `random-paper` of the code experiment at the paper's size, with JAX on one GPU.

Usage: KERAS_BACKEND=jax python recipes/paper_full_size.py STAGE OUTPUT [ARGUMENT...]

  prepare OUTPUT JULIET                 writes the data.
  train OUTPUT MINUTES [key=value...]   trains under `fit`, and corrects the test functions.
  score OUTPUT                          prints the scores as JSON.

Only `train` needs the GPU, and no stage needs TensorFlow.
"""

import json
import pathlib
import sys
import time

from tt_keras import files
from tt_keras.data.folder import DataFolder
from tt_keras.research.experiments import plan
from tt_keras.trees import Tree

# Few outputs come near this, and every step of the search moves caches of this length.
MAX_STEPS = 640
SEARCHED_AT_A_TIME, SHAPES = 96, 5


def prepare(output: pathlib.Path, juliet: str) -> None:
    from tt_keras.research.experiments.corpus import Corpus

    corpus = Corpus(pathlib.Path(juliet), output / "data")
    corpus.prepared(plan.runs(["random-paper"], full_size=True)[0], print)
    sources = [example.source for example in corpus.splits("random")["test"]]
    files.write_bytes(output / "sources.json", json.dumps(sources).encode())


def train(output: pathlib.Path, minutes: str, *overrides: str) -> None:
    import jax_search
    import keras

    from tt_keras import models
    from tt_keras.training import fitting

    config = plan.runs(["random-paper"], overrides, full_size=True)[0].config
    assert config
    data = DataFolder(output / "data/random-trees")
    keras.utils.set_random_seed(config.training.seed)
    model = models.build(config, data.vocabulary, dtype=config.training.dtype_policy)
    batches = fitting.SizedBatches.from_folder(data.path, config, max_shapes=SHAPES)
    print(f"{model.count_params():,} weights, {len(batches)} batches of {batches.shapes}")
    model.compile(**fitting.compile_arguments(config, learning_rate=0.0))
    limit = fitting.TimeLimit(fitting.InverseSquareRoot.from_settings(config), float(minutes))
    history = model.fit(batches, epochs=10**6, callbacks=[limit], verbose=2).history

    sources = list(map(Tree.from_brackets, json.loads(files.read_text(output / "sources.json"))))
    nodes, start = max(data.vocabulary.split(tree).size for tree in sources), time.monotonic()
    found = jax_search.Search(model, SEARCHED_AT_A_TIME, nodes, MAX_STEPS)(sources)
    training = {
        "weights": model.count_params(),
        "steps": int(model.optimizer.iterations.numpy()),
        "minutes": float(minutes),
        "search_seconds": round(time.monotonic() - start),
        "losses": [round(loss, 4) for loss in history["loss"]],
    }
    result = {"training": training, "outputs": list(map(str, found))}
    files.write_bytes(output / "outputs.json", json.dumps(result).encode())


def score(output: pathlib.Path) -> None:
    from tt_keras.frontends import registry
    from tt_keras.research.experiments.corpus import Corpus
    from tt_keras.scoring.trees import TokenScores

    result = json.loads(files.read_text(output / "outputs.json"))
    examples = Corpus(None, output / "data").splits("random")["test"]
    scores = TokenScores(examples, result.pop("outputs"), registry.tokenizer("c"))
    result |= {"scores": scores.overall(intervals=True), "by_kind": scores.by_kind()}
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    stage = {"prepare": prepare, "train": train, "score": score}[sys.argv[1]]
    stage(pathlib.Path(sys.argv[2]), *sys.argv[3:])
