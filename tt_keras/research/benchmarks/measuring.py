"""Timing side by side, and counting a model's arithmetic."""

import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tt_keras.config import ModelConfig


class Row(NamedTuple):
    """One comparison. `ours` and `theirs` are in `unit`, and their quotient is the result."""

    work: str
    peer: str
    unit: str
    ours: float
    theirs: float


def side_by_side(
    repeats: int,
    *works: Callable[[], object],
    summary: Callable[[list[float]], float] = statistics.median,
) -> list[float]:
    """Runs each once to warm up, and then all in turn. Returns each one's typical seconds."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for times, work in zip(seconds, works, strict=True):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return [summary(times[1:]) for times in seconds]


def peak_megabytes() -> float:
    """Returns the most memory that this process, or a child that has ended, has held."""
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return megabytes(peak)


def megabytes(max_rss: int) -> float:
    """Converts the system's figure for a peak."""
    return max_rss / (1e6 if sys.platform == "darwin" else 1e3)


def best_matmul_rate(repeats: int) -> float:
    """Returns NumPy's best FLOP/s on square float32 matrices."""
    best = 0.0
    for size in (512, 1024, 2048):
        matrix = np.random.default_rng(0).random((size, size), np.float32)
        for _ in range(3 * repeats):
            start = time.perf_counter()
            matrix @ matrix
            best = max(best, 2 * size**3 / (time.perf_counter() - start))
    return best


def training_flops(
    config: ModelConfig,
    vocabulary_size: int,
    batches: Iterable[Mapping[str, np.ndarray]],
    tree: bool = True,
) -> float:
    """Counts the matrix products of a forward and a backward pass, over real nodes only.

    Without `tree`, it counts a sequence Transformer of the same sizes.
    """
    d, total = config.d_model, 0.0
    block = (4 if tree else 2) * d * config.d_ff
    for batch in batches:
        n, t = (
            np.count_nonzero(batch[key], axis=1).astype(float)
            for key in ("source_tokens", "target_actions")
        )
        encoder_layer = n * (4 * d * d + block) + 2 * d * n * n
        decoder_layer = t * (6 * d * d + block) + 2 * d * d * n + 2 * d * t * (t + n)
        products = config.num_layers * encoder_layer + t * d * vocabulary_size
        products += (config.num_decoder_layers or config.num_layers) * decoder_layer
        if tree:
            products += (4 * n + 3 * t) * d * config.d_ff
        if tree and config.copy_actions:
            products += t * (5 * d * d + 2 * d * n)
        total += float(products.sum())
    return 3 * 2 * total
