"""The comparisons by name. Each runs in a new process, so that its peak memory is its own."""

import concurrent.futures
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tt_keras.config import load_config
from tt_keras.data.folder import DataFolder
from tt_keras.decoder import TreeDecoder

if TYPE_CHECKING:
    from tt_keras.benchmarks.measuring import Row

NAMES = ("base", "preset", "gather", "search", "start_up", "growth")
# One of the paper's batches would take a CPU minutes, and its FLOP/s are the same.
_BASE_OVERRIDES = ["batch_tokens=2000"]
_GROWTH_SIZES = [200, 500, 1000, 2000]


class Job(NamedTuple):
    """What to measure with. `set_up` imports TensorFlow."""

    model: str
    data_dir: str
    inputs: int
    repeats: int
    set_up: Callable[[], None]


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
    job.set_up()
    from tt_keras.benchmarks.measuring import peak_megabytes

    def figure(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    rows = _measure(name, job)
    cells = (
        [*row[:3], *map(figure, (row.ours, row.theirs, row.ours / row.theirs, peak_megabytes()))]
        for row in rows
    )
    return [f"| {' | '.join(line)} |" for line in cells]


def _measure(name: str, job: Job) -> list["Row"]:
    from tt_keras.benchmarks import decoding, training

    data, base = DataFolder(job.data_dir), load_config("paper_base", _BASE_OVERRIDES)
    if name == "base":
        return training.steps("base size", base, data, 1, job.repeats)
    if name == "preset":
        return training.steps(
            "preset size", TreeDecoder.load(job.model).config, data, 12, job.repeats
        )
    if name == "gather":
        return training.gather(base, data, job.repeats)
    if name == "search":
        return decoding.search(job.model, data, job.inputs, job.repeats)
    if name == "start_up":
        return decoding.start_up(job.model, job.repeats)
    return decoding.growth(job.model, _GROWTH_SIZES, job.repeats)
