"""The speed of the search, and how time and memory grow with a tree's size."""

import dataclasses
import importlib.util
import os
import pathlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from tt_keras.data.folder import DataFolder
from tt_keras.data.in_memory import make_dataset
from tt_keras.errors import InputError
from tt_keras.frontends.c.syntax import GRAMMAR
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.models import TreeTransformer
from tt_keras.research.benchmarks.measuring import Row, peak_megabytes, side_by_side
from tt_keras.system import parallel
from tt_keras.training import devices
from tt_keras.training.trainer import Trainer
from tt_keras.trees import Tree

_PEER_BATCH = 8
_SMALL_FILE = "#include <stdio.h>\nvoid show(char *text)\n{\n    printf(text);\n}\n"


def search(model: str, data: DataFolder, inputs: int, repeats: int) -> list[Row]:
    """Times the inputs that get edited. The peers write as many tokens as the true output has."""
    decoder = TreeDecoder.load(model)
    sources = [example.source for example in data.examples("test") if not example.is_correct]
    sources = random.Random(0).sample(sources, min(2 * inputs, len(sources)))
    edited = [
        (s, r.text) for s, r in zip(sources, decoder.decode(sources), strict=True) if r.text != s
    ][:inputs]
    if not edited:
        raise InputError(f"{data.path}: the model edits none of these inputs")
    works: dict[str, Callable[[], object]] = {
        "ours": lambda: decoder.decode([s for s, _ in edited])
    }
    config, size, beams = (
        decoder.config.model,
        len(decoder.vocabulary),
        decoder.config.decoding.beam_size,
    )

    lengths = sorted((_token_count(output), _token_count(source)) for source, output in edited)
    # Each batch of similar outputs runs for their mean length, so the peers do no extra work.
    batches = [
        lengths[start : start + _PEER_BATCH] for start in range(0, len(lengths), _PEER_BATCH)
    ]
    shapes = [
        ([n for _, n in batch], round(float(np.mean([t for t, _ in batch])))) for batch in batches
    ]
    threads = parallel.count_cores()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(threads) as pool:
        if all(map(importlib.util.find_spec, ("keras_hub", "ctranslate2"))):
            from tt_keras.research.benchmarks import peers

            sampler = peers.HubTransformer(config, size).beam_sampler(beams)
            prompts = [
                (tf.sequence_mask(n, dtype=tf.int32), tf.ones([len(n), t + 1], tf.int32))
                for n, t in shapes
            ]
            works["keras-hub's beam sampler"] = lambda: list(
                pool.map(lambda pair: sampler(*pair).numpy(), reversed(prompts))
            )

            def ctranslate2(dtype: str) -> Callable[[], object]:
                given = config, size, beams, pathlib.Path(folder), threads, dtype
                translate = peers.ctranslate2_search(*given)
                return lambda: list(pool.map(lambda shape: translate(*shape), reversed(shapes)))

            works |= {f"CTranslate2, {x}": ctranslate2(x) for x in ("float32", "int8")}
        works["ours without copy actions"] = _without_copying(decoder, edited, f"{folder}/plain")
        ours, *theirs = (
            len(edited) / seconds for seconds in side_by_side(repeats, *works.values())
        )
    return [
        Row(f"Search at beam {beams}", peer, "functions/s", ours, rate)
        for peer, rate in zip(list(works)[1:], theirs, strict=True)
    ]


def _token_count(text: str) -> int:
    """Counts a tree's leaves, and the punctuation and keywords that C's nodes imply."""
    count = 0
    for node in Tree.from_brackets(text).walk():
        implied = [] if node.is_leaf else GRAMMAR.parts(node) or []
        count += node.is_leaf + sum(isinstance(part.item, str) for part in implied)
    return count


def _without_copying(
    decoder: TreeDecoder, edited: list[tuple[str, str]], folder: str
) -> Callable[[], object]:
    """A random model whose search takes as many steps as spelling out the true outputs would."""
    nodes = sum(Tree.from_brackets(source).size for source, _ in edited)
    steps = sum(
        2 - node.is_leaf for _, output in edited for node in Tree.from_brackets(output).walk()
    )
    options = dataclasses.replace(decoder.config.model, copy_actions=False, locator=False)
    model = TreeTransformer.from_settings(
        dataclasses.replace(decoder.config, model=options), decoder.vocabulary
    )
    # It opens parents until half the limit, and at its first forced end it falls behind and stops.
    limits = ["correction=false", f"max_steps_per_node={2 * steps / nodes}", "max_extra_steps=3"]
    _opening_only(model).save_to_preset(folder)
    plain = TreeDecoder.load(folder, limits)
    return lambda: plain.decode([source for source, _ in edited])


def _opening_only(model: TreeTransformer) -> TreeTransformer:
    """Makes every output but a parent very unlikely, except where the limit forces it."""
    table = model.encoder.embedding.embeddings.numpy()
    table[: model.first_parent_id, 0], table[model.first_parent_id :, 0] = -1, 1
    model.encoder.embedding.embeddings.assign(table)
    norm = (
        model.decoder_norm
        if model.settings.model.norm_first
        else model.decoder_layers[-1].norms[-1]
    )
    norm.beta.assign(np.eye(model.d_model)[0] * 10_000)
    return model


def start_up(model: str, repeats: int) -> list[Row]:
    """Times `tt-correct` on one small file, after a first run."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "small.c")
        path.write_text(_SMALL_FILE)
        # The child must set TensorFlow up as it would for a user.
        environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}

        def python(*arguments: str) -> Callable[[], object]:
            return lambda: subprocess.run(
                [sys.executable, *arguments], env=environment, capture_output=True, check=True
            )

        ours = python("-m", "tt_keras.tools.correct", f"--model={model}", "--no_cache", str(path))
        seconds, reference = side_by_side(repeats, ours, python("-c", "import tensorflow, keras"))
    return [
        Row(
            "`tt-correct` on a small file",
            "importing TensorFlow and Keras",
            "s",
            seconds,
            reference,
        )
    ]


def growth(model: str, sizes: list[int], repeats: int) -> list[Row]:
    """Times a training step on one tree of each size, from the smallest up, and notes memory."""
    trained = TreeDecoder.load(model)
    trainer = Trainer(trained.config, trained.vocabulary, devices.mirrored())
    label, found = (*trained.vocabulary.parents, "root")[0], []
    for size in sizes:
        parts = [Tree(label, list("abcdefghi"))] * (size // 10)
        pair = Tree(label, parts), Tree(label, parts[1:])
        ((batch, _),) = make_dataset(
            [pair], trained.vocabulary, trained.config.model.copy_actions
        ).as_numpy_iterator()
        zeros = np.zeros_like(batch["target_actions"])
        batch = {"target_cursors": zeros, "target_edits": zeros} | batch
        (seconds,) = side_by_side(repeats, lambda batch=batch: trainer.train_step(batch, 0.0))  # type: ignore[misc]
        found.append((seconds, peak_megabytes()))
    return [
        Row(
            f"A step on {size:,} nodes",
            f"{sizes[0]:,} nodes",
            unit,
            figures[column],
            found[0][column],
        )
        for column, unit in enumerate(["s", "MB at the peak"])
        for size, figures in zip(sizes[1:], found[1:], strict=True)
    ]
