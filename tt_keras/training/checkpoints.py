"""A run's state in its model folder: checkpoints, and the lock that keeps other trainers out."""

import contextlib
import dataclasses
import fcntl
import json
import pathlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.store import weights

FORMAT_VERSION = 1
FOLDER = "checkpoints"
_STATE = "state"


@dataclasses.dataclass
class RunState:
    """All that a run needs to go on, besides the weights and the optimiser.

    Attributes:
        seconds: The time spent so far, over all restarts.
        data: The fingerprint of the data and of the settings that order it.
        position: Where the batches stand in that order.
        sums: What has been added up since the last line of metrics.
        best: The best validation score, lower being better, or None.
        best_step: Its step.
        stale: The validations since then.
        scheduled: The steps of the latest checkpoints that `checkpoint_every` asked for.
    """

    seconds: float = 0.0
    data: str = ""
    position: list[list[int]] = dataclasses.field(default_factory=list)
    sums: dict[str, float] = dataclasses.field(default_factory=dict)
    best: float | None = None
    best_step: int = 0
    stale: int = 0
    scheduled: list[int] = dataclasses.field(default_factory=list)


class Checkpoints:
    """A model folder's checkpoints. Each is one `.npz` file, which appears whole or not at all."""

    def __init__(self, model_dir: pathlib.Path) -> None:
        self._folder = model_dir / FOLDER

    def steps(self) -> list[int]:
        """Lists the saved steps, in order."""
        names = (path.stem.removeprefix("step-") for path in self._folder.glob("step-*.npz"))
        return sorted(int(name) for name in names if name.isdigit())

    def save(self, step: int, arrays: Mapping[str, np.ndarray], state: RunState) -> None:
        """Adds a checkpoint. It keeps the one before, and those in `state.scheduled`."""
        text = json.dumps({"version": FORMAT_VERSION, **dataclasses.asdict(state)})
        with files.located(self._folder):
            self._folder.mkdir(exist_ok=True)
            earlier = [old for old in self.steps() if old < step]
        weights.write_arrays(
            self._path(step), {**arrays, _STATE: np.frombuffer(text.encode(), np.uint8)}
        )
        for old in set(self.steps()) - {step, *earlier[-1:], *state.scheduled}:
            self._path(old).unlink()

    def read(self, step: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Returns a checkpoint's arrays, and its state as it was stored."""
        arrays = weights.read_arrays(self._path(step))
        if _STATE not in arrays:
            raise InputError(f"{self._path(step)}: not a checkpoint")
        return arrays, json.loads(arrays.pop(_STATE).tobytes())

    def latest(self, note: Callable[[str], None]) -> tuple[dict[str, np.ndarray], RunState] | None:
        """Reads the last whole checkpoint, if the folder has any."""
        steps = self.steps()
        for step in reversed(steps):
            try:
                arrays, stored = self.read(step)
            except InputError as error:
                if step == steps[0]:
                    raise
                note(f"{error}, so going back to the checkpoint before it")
                continue
            with files.located(self._path(step)):
                files.check_version(stored, "checkpoint", FORMAT_VERSION)
            del stored["version"]
            return arrays, RunState(**stored)
        return None

    def average(self, steps: list[int]) -> dict[str, np.ndarray]:
        """Returns the mean of these checkpoints' weights."""
        sums: dict[str, np.ndarray] = {}
        for step in steps:
            for name, array in self.read(step)[0].items():
                if not name.startswith("optimizer/"):
                    sums[name] = sums.get(name, 0.0) + array.astype(np.float64)
        return {name: (total / len(steps)).astype(np.float32) for name, total in sums.items()}

    def _path(self, step: int) -> pathlib.Path:
        return self._folder / f"step-{step:08}.npz"


@contextlib.contextmanager
def locked(model_dir: pathlib.Path) -> Iterator[None]:
    """Refuses a second trainer. The system drops the lock however this process ends."""
    with contextlib.ExitStack() as stack:
        with files.located(model_dir):
            model_dir.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(open(model_dir / ".lock", "w"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError("another trainer is using this folder") from None
            # What a killed trainer was writing.
            for pattern in (files.SCRATCH_PATTERN, f"*/{files.SCRATCH_PATTERN}"):
                for scratch in filter(pathlib.Path.is_file, model_dir.glob(pattern)):
                    scratch.unlink()
        yield
