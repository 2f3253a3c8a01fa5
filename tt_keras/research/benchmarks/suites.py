"""The comparisons by name. Each runs in a new process, so that its peak memory is its own."""

import concurrent.futures
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tt_keras import presets
from tt_keras.config import Config, load_config
from tt_keras.data.folder import DataFolder
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research.benchmarks import preparing
from tt_keras.research.benchmarks.measuring import Row, peak_megabytes

NAMES = ("base", "preset", "gather", "search", "start_up", "growth", "prepare")
ON_REQUEST = ("bfloat16", "sentences")
# One of the paper's batches would take a CPU most of a minute.
_BASE_OVERRIDES = ["batch_tokens=4000", "batch_groups=2"]
_GROWTH_SIZES = [200, 500, 1000, 2000]


class Job(NamedTuple):
    """What to measure with.

    `set_up` imports TensorFlow, for training a config if given one. `set_up_search` comes before
    it in the suites that decode.
    """

    model: str
    data_dir: str
    inputs: int
    repeats: int
    set_up: Callable[[Config | None], None]
    set_up_search: Callable[[Config], None] | None = None


def table(names: Sequence[str], job: Job) -> Iterator[str]:
    """Yields the lines of a Markdown table, each as soon as it is measured."""
    yield "| Work | Compared with | Unit | Ours | Theirs | Ratio | Peak MB |"
    yield "|---|---|---|---|---|---|---|"
    for name in names:
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            yield from pool.submit(_lines, name, job).result()


def _lines(name: str, job: Job) -> list[str]:
    trained = {
        "base": load_config("paper_base", _BASE_OVERRIDES),
        "bfloat16": load_config("paper_base", [*_BASE_OVERRIDES, "precision=mixed_bfloat16"]),
        "preset": load_config(job.model)
        if job.model in presets.folders()
        else TreeDecoder.load(job.model).config,
    }
    if job.set_up_search and name in ("search", "sentences"):
        job.set_up_search(TreeDecoder.load(job.model).config)
    # A child's peak memory counts what its parent held, so preparing goes without TensorFlow.
    if name != "prepare":
        job.set_up(trained.get(name))

    def figure(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    rows = _measure(name, job, trained)
    cells = (
        [*row[:3], *map(figure, (row.ours, row.theirs, row.ours / row.theirs, peak_megabytes()))]
        for row in rows
    )
    return [f"| {' | '.join(line)} |" for line in cells]


def _measure(name: str, job: Job, trained: dict[str, Config]) -> list[Row]:
    if name == "prepare":
        return preparing.growth()
    from tt_keras.research.benchmarks import decoding, sentences, training

    data = DataFolder(job.data_dir)
    if name in trained:
        steps = 12 if name == "preset" else 1
        size = "preset size" if name == "preset" else "base size"
        return training.steps(size, trained[name], data, steps, job.repeats)
    if name == "gather":
        return training.gather(
            load_config("paper_base", ["batch_tokens=2000", "batch_groups=1"]), data, job.repeats
        )
    if name == "search":
        return decoding.search(job.model, data, job.inputs, job.repeats)
    if name == "sentences":
        return sentences.correcting(TreeDecoder.load(job.model), data, job.inputs, job.repeats)
    if name == "start_up":
        return decoding.start_up(job.model, job.repeats)
    return decoding.growth(job.model, _GROWTH_SIZES, job.repeats)
