"""Runs analyzers on many files at once."""

import concurrent.futures
import os
from collections.abc import Sequence

import tqdm

from tt_keras.correction.analysis.analyzers import Analysis, Analyzer
from tt_keras.system import parallel
from tt_keras.system.build import Build


def analyzed(
    jobs: Sequence[tuple[Analyzer, str, bytes | None]], build: Build, seconds: float, what: str
) -> list[Analysis]:
    """Runs each analyzer on its file, or on bytes in its place, on all cores."""

    def size(number: int) -> int:
        return os.path.getsize(jobs[number][1]) if os.path.isfile(jobs[number][1]) else 0

    pool = concurrent.futures.ThreadPoolExecutor(parallel.count_cores())
    try:
        # The largest go first, so that no core waits for one at the end.
        order = sorted(range(len(jobs)), key=size, reverse=True)
        futures = {
            n: pool.submit(jobs[n][0].run, jobs[n][1], build, jobs[n][2], seconds) for n in order
        }
        done = concurrent.futures.as_completed(futures.values())
        for future in tqdm.tqdm(
            done, what, len(jobs), False, disable=None if len(jobs) > 4 else True
        ):
            future.result()
        return [futures[number].result() for number in range(len(jobs))]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
