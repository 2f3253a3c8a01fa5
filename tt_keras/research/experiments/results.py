"""The stored result of each run: one JSON file, which is all that the report needs."""

import pathlib
from typing import Any

from tt_keras import files
from tt_keras.config import Config
from tt_keras.errors import InputError
from tt_keras.research.experiments.plan import NAMES, Run
from tt_keras.store.model_folder import MANIFEST, ModelFolder

FORMAT_VERSION = 1

Result = dict[str, Any]


def write(folder: pathlib.Path, run: Run, result: Result) -> None:
    """Stores a result with the settings that led to it."""
    changed = run.config.differences(Config()) if run.config else None
    content = {"split": run.split, "settings": changed, **_rounded(result)}
    files.write_versioned(folder / f"{run.name}.json", "result", FORMAT_VERSION, content)


def read_all(folder: pathlib.Path) -> dict[str, Result]:
    """Returns the results that a folder holds, by the names of their runs."""
    paths = {name: folder / f"{name}.json" for name in NAMES}
    return {
        name: files.read_versioned(path, "result", FORMAT_VERSION)
        for name, path in paths.items()
        if path.exists()
    }


def pending(folder: pathlib.Path, models: pathlib.Path, runs: list[Run]) -> list[Run]:
    """Returns the runs without a result, and refuses a result or a model of other settings."""
    done = read_all(folder)
    for run in (run for run in runs if run.name in done):
        settings = run.config.differences(Config()) if run.config else None
        if (done[run.name]["split"], done[run.name]["settings"]) != (run.split, settings):
            raise InputError(
                f"{folder / run.name}.json: made with other settings. Name another folder."
            )
    left = [run for run in runs if run.name not in done]
    for run in (run for run in left if (models / run.name / MANIFEST).exists()):
        if ModelFolder.read(models / run.name).config != run.config:
            raise InputError(
                f"{models / run.name}: begun with other settings. Name another folder."
            )
    return left


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 4) if isinstance(value, float) else value
