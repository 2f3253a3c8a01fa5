"""Trains, decodes and scores one run. Each stage goes on from what an earlier attempt left."""

import json
import pathlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tt_keras import files
from tt_keras.config import Config
from tt_keras.corpora.example import Example
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research.experiments import results
from tt_keras.research.experiments.corpus import Corpus, as_sequence
from tt_keras.research.experiments.plan import DATASETS, Run
from tt_keras.scoring.baseline import NearestNeighbour
from tt_keras.scoring.trees import TokenScores
from tt_keras.system import parallel

_INPUTS_PER_WRITE = 64
# A run has not converged if the last third of its time still cut the validation loss by this share.
_STILL_LEARNING = 0.05


class Workplace(NamedTuple):
    """Where a run reads and writes. `set_up` imports TensorFlow for training a config."""

    corpus: Corpus
    output_dir: pathlib.Path
    results_dir: pathlib.Path
    set_up: Callable[[Config], None]


def carry_out(run: Run, place: Workplace) -> None:
    """Does what is left of a run, and stores its result."""
    splits, front_end = place.corpus.splits(run.dataset), DATASETS[run.dataset].front_end
    examples = splits[run.split]
    if not examples:
        raise InputError(f"the {run.split} split is empty")
    result: results.Result = {
        "corpus": place.corpus.counts(front_end),
        "functions": {name: len(split) for name, split in splits.items()},
        "families": len({example.family for example in examples}),
    }
    if run.config is None:
        baseline = NearestNeighbour([(e.source, e.targets[0]) for e in splits["train"]])
        outputs = [baseline.predict(example.source) for example in examples]
    else:
        place.set_up(run.config)
        result["training"] = _train(run, run.config, place)
        outputs = _decode(run, examples, place.output_dir / run.name)
    scores = TokenScores(examples, outputs, registry.tokenizer(front_end))
    result |= {
        "scores": scores.overall(intervals=True),
        "by_kind": scores.by_kind(),
        "by_cwe": scores.by_cwe(),
    }
    results.write(place.results_dir, run, result)


def _train(run: Run, config: Config, place: Workplace) -> dict[str, Any]:
    from tt_keras.store import weights
    from tt_keras.training import logs, loop

    data = place.corpus.prepared(run, lambda *_: None)
    folder = loop.train(config, data, place.output_dir / run.name)
    rows = [json.loads(line) for line in files.read_lines(folder.path / logs.METRICS)]
    valid = [row for row in rows if row["split"] == "valid"]
    if not valid:
        raise InputError("the validation split is empty")
    minutes, losses = ([row[key] for row in valid] for key in ("minutes", "tree_loss"))
    earlier = [loss for at, loss in zip(minutes, losses, strict=True) if at <= minutes[-1] * 2 / 3]
    return {
        "weights": sum(array.size for array in weights.read_arrays(folder.weights).values()),
        "steps": valid[-1]["step"],
        "minutes": minutes[-1],
        "processor": parallel.processor_name(),
        "converged": bool(earlier) and losses[-1] > (1 - _STILL_LEARNING) * min(earlier),
        "curve": {"minutes": minutes, "loss": losses},
    }


def _decode(run: Run, examples: Sequence[Example], model_dir: pathlib.Path) -> list[str]:
    """Every input is flawed, so every system gives its best output that differs from it."""
    from tt_keras.store import weights

    sources = [as_sequence(e.source) if run.reads_tokens else e.source for e in examples]
    path = model_dir / f"{run.split}-outputs.json"
    decoder = TreeDecoder.load(model_dir, ["min_confidence=0"])
    stamp = [weights.digest(model_dir / "weights.npz"), decoder.config.to_stored()["decoding"]]
    stored = json.loads(files.read_text(path)) if path.exists() else {}
    outputs: dict[str, str] = stored["outputs"] if stored.get("made_by") == stamp else {}
    left = sorted(set(sources) - outputs.keys(), key=lambda source: (len(source), source))
    for start in range(0, len(left), _INPUTS_PER_WRITE):
        some = left[start : start + _INPUTS_PER_WRITE]
        outputs |= {s: found.text for s, found in zip(some, decoder.decode(some), strict=True)}
        files.write_bytes(path, json.dumps({"made_by": stamp, "outputs": outputs}).encode())
    return [outputs[source] for source in sources]
