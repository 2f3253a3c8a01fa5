"""What a run reports: notes, `metrics.jsonl`, and TensorBoard with sample corrections."""

import contextlib
import itertools
import json
import pathlib
import re
import sys
from collections.abc import Mapping

import numpy as np
import tensorflow as tf
import tqdm

from tt_keras import files
from tt_keras.data.folder import DataFolder
from tt_keras.store.model_folder import ModelFolder
from tt_keras.training.validation_search import Sampler

METRICS = "metrics.jsonl"
TENSORBOARD = "tensorboard"


def note(message: str) -> None:
    """Writes a line to standard error, above the progress bar."""
    tqdm.tqdm.write(message, file=sys.stderr)


class Logs:
    """Writes a run's figures.

    Args:
        folder: The model folder.
        data: Its validation split gives the samples.
        step: The step that the run goes on from. What was logged after it is dropped.
        sampler: What decodes them.
    """

    def __init__(self, folder: ModelFolder, data: DataFolder, step: int, sampler: Sampler) -> None:
        self._path = folder.path / METRICS
        files.write_bytes(self._path, "".join(_lines_up_to(self._path, step)).encode())
        self._writer = tf.summary.create_file_writer(str(folder.path / TENSORBOARD))
        self._sampler = sampler
        self._samples = list(itertools.islice(data.stream("valid"), folder.config.training.samples))

    def write(self, step: int, split: str, figures: Mapping[str, float]) -> None:
        """Adds one line of figures, for `train` or `valid`."""
        with files.located(self._path), open(self._path, "a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, "split": split, **figures}) + "\n")
        with self._writer.as_default(step):
            for name, value in figures.items():
                tf.summary.scalar(f"{split}/{name}", value)

    def show_samples(self, step: int, arrays: Mapping[str, np.ndarray]) -> None:
        """Decodes the samples with these weights."""
        if not self._samples:
            return
        outputs = self._sampler.outputs(arrays, self._samples)
        with self._writer.as_default(step):
            for number, (example, output) in enumerate(zip(self._samples, outputs, strict=True)):
                rows = {
                    "source": example.source,
                    "output": output,
                    "target": example.targets[0],
                }
                # TensorBoard reads Markdown. In an indented block, a user's text stays text.
                lines = (re.sub(r"(?m)^", "    ", f"{key}: {text}") for key, text in rows.items())
                tf.summary.text(f"samples/{number}", "\n".join(lines))

    def close(self) -> None:
        """Writes out what TensorBoard has not seen yet."""
        self._writer.close()


def _lines_up_to(path: pathlib.Path, step: int) -> list[str]:
    kept = []
    for line in files.read_lines(path) if path.exists() else []:
        # A killed trainer can leave half a line.
        with contextlib.suppress(ValueError):
            if json.loads(line)["step"] <= step:
                kept.append(line + "\n")
    return kept
