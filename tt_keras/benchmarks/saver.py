"""The leak reports of SAVER's benchmark (Hong et al., ICSE 2020), as warnings."""

import collections
import json
import pathlib
from collections.abc import Iterator

from tt_keras import files
from tt_keras.accounts import Account
from tt_keras.decoder import TreeDecoder
from tt_keras.frontends.diagnostic import Diagnostic, Kind, Place, Role
from tt_keras.mending import placing
from tt_keras.mending.run import MendedFile, Run
from tt_keras.scoring.tables import markdown


def results(
    folder: pathlib.Path, decoder: TreeDecoder | None
) -> Iterator[tuple[str, Account, MendedFile | None]]:
    """Repairs each report by itself, for the projects that the benchmark's folder holds."""
    for project in sorted((folder / "projects").iterdir()):
        symbols = placing.project_of([], [project])
        for report in sorted(
            (folder / "error-reports" / "memory-leak").glob(f"{project.name}_*.json")
        ):
            stored = json.loads(files.read_text(report))
            source, sink = (
                Place(str(project / stored[key]["filepath"]), stored[key]["line"], 0, Role.ACQUIRED)
                for key in ("source", "sink")
            )
            run = Run([sink.path], decoder, project=symbols)
            run.report([Diagnostic(sink.path, sink.line, 0, Kind.LEAK, related=(source,))])
            mended = run.finish()
            yield report.stem, mended.accounts[0], next(iter(mended.files), None)


def table(folder: pathlib.Path, decoder: TreeDecoder) -> Iterator[str]:
    """Yields a table of the reports that are repaired, by project."""
    counts = collections.Counter[tuple[str, str]]()
    for system, model in (("model", decoder), ("rules", None)):
        for name, account, _ in results(folder, model):
            for project in (name.rpartition("_")[0], "All"):
                counts[project, "reports"] += system == "model"
                counts[project, system] += account.is_repaired
    names = sorted({project for project, _ in counts}, key=lambda name: (name == "All", name))
    rows = [
        [name, *(str(counts[name, key]) for key in ("reports", "model", "rules"))] for name in names
    ]
    yield from markdown(["Project", "Reports", "Model and rules", "Rules alone"], rows)
