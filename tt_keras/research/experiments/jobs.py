"""Carries out runs side by side, each in a process of its own."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence

from tt_keras import files
from tt_keras.errors import InputError, Stopped
from tt_keras.research.experiments.plan import Run
from tt_keras.research.experiments.running import Workplace, carry_out


def run_all(
    runs: Sequence[Run], place: Workplace, jobs: int, one_core: bool, note: Callable[[str], None]
) -> list[Run]:
    """Works on `jobs` runs at a time, and returns those that failed.

    Args:
        runs: In the order in which to start them.
        place: Their folders. Each writes its messages to a log in `output_dir`.
        jobs: How many go at once.
        one_core: Keep each to a single core.
        note: Called as each starts and ends.

    Raises:
        Stopped: SIGTERM or SIGINT came, and the runs have written their checkpoints.
    """
    context, waiting, failed = multiprocessing.get_context("spawn"), list(runs), []
    active: dict[int, tuple[multiprocessing.process.BaseProcess, Run]] = {}

    def stop(number: int, _: object) -> None:
        raise Stopped(number, "stopped. Run the same command to resume.")

    before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        while waiting or active:
            for slot in (slot for slot in range(jobs) if slot not in active and waiting):
                run = waiting.pop(0)
                child = context.Process(target=_work, args=(run, place, slot if one_core else None))
                child.start()
                active[slot] = child, run
                note(f"{run.name}: started")
            ended = multiprocessing.connection.wait([p.sentinel for p, _ in active.values()])
            for slot in [slot for slot, (p, _) in active.items() if p.sentinel in ended]:
                process, run = active.pop(slot)
                process.join()
                if process.exitcode:
                    failed.append(run)
                log = place.output_dir / f"{run.name}.log"
                note(f"{run.name}: {f'failed. See {log}' if process.exitcode else 'done'}")
    finally:
        for process, _ in active.values():
            process.terminate()
        for number, handler in before.items():
            signal.signal(number, handler)
        for process, _ in active.values():
            process.join()
    return failed


def _work(run: Run, place: Workplace, slot: int | None) -> None:
    # Ctrl-C reaches only the parent, which passes it on. A second signal would skip the checkpoint.
    os.setpgid(0, 0)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    if slot is not None and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[slot % len(cores)]])
    with open(place.output_dir / f"{run.name}.log", "ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    try:
        with files.system_errors(place.output_dir / run.name):
            carry_out(run, place)
    except (InputError, Stopped) as error:
        sys.exit(str(error))


def _stop_with_parent() -> None:
    """A closed terminal or a kill leaves the parent no time to stop its runs."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
