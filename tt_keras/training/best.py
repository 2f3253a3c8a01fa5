"""The folder `best/`: the weights that have validated best, over all restarts of a run."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.training.checkpoints import RunState

FORMAT_VERSION = 1
FOLDER = "best"
_RECORD, _KIND = "validation.json", "validation"


class Validated(NamedTuple):
    """Some weights, such as those of `step 500`, and their score. Lower is better."""

    weights: str
    score: float


class BestModel:
    """Keeps the best of all validations, where early stopping counts only the scheduled ones.

    Args:
        run: The run's model folder.
        state: What the run goes on from.
        is_chief: Whether this worker writes files.

    Attributes:
        folder: The model folder that holds them.
        held: What it holds, or None.
    """

    def __init__(self, run: ModelFolder, state: RunState, is_chief: bool) -> None:
        self.folder, self._is_chief = dataclasses.replace(run, path=run.path / FOLDER), is_chief
        self._record = self.folder.path / _RECORD
        self.held = None if state.best is None else Validated(f"step {state.best_step}", state.best)
        if self._record.is_file():
            stored = files.read_versioned(self._record, _KIND, FORMAT_VERSION)
            try:
                self.held = Validated(stored["weights"], float(stored["score"]))
            except (KeyError, TypeError, ValueError):
                raise InputError(f"{self._record}: holds no score. Delete it.") from None

    def forget(self) -> None:
        """Lets the next validation win, because its score is not comparable."""
        self.held = None
        if self._is_chief:
            with files.located(self._record):
                self._record.unlink(missing_ok=True)

    def offer(self, validated: Validated, arrays: Mapping[str, np.ndarray]) -> None:
        """Stores these weights if none have scored as well."""
        if not validated.score < (self.held.score if self.held else np.inf):
            return
        self.held = validated
        if self._is_chief:
            self.folder.write()
            weights.write_arrays(self.folder.weights, arrays)
            files.write_versioned(self._record, _KIND, FORMAT_VERSION, validated._asdict())
