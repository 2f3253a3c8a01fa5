"""The leak reports of SAVER's benchmark (Hong et al., ICSE 2020), as warnings."""

import collections
import json
import pathlib
from collections.abc import Iterator

from tt_keras import files
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.correction.repairing.run import RepairResult, Run
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.scoring.tables import markdown
from tt_keras.text.diagnostic import Diagnostic, Kind, Place, Role


def results(
    folder: pathlib.Path, decoder: TreeDecoder | None
) -> Iterator[tuple[str, bool, RepairResult]]:
    """Repairs each report by itself, for the projects that the benchmark's folder holds.

    It yields each report's name, whether SAVER's authors found it true, and what came of it.
    """
    labels = json.loads(files.read_text(folder / "benchmarks.json"))
    for project in sorted((folder / "projects").iterdir()):
        whole, true = Project([], [project]), labels[project.name]["MEMORY_LEAK"]["true_alarms"]
        for report in sorted(folder.glob(f"error-reports/memory-leak/{project.name}_*.json")):
            stored = json.loads(files.read_text(report))
            source, sink = (
                Place(str(project / stored[key]["filepath"]), stored[key]["line"], 0, Role.ACQUIRED)
                for key in ("source", "sink")
            )
            run = Run([sink.path], decoder, project=whole)
            run.report([Diagnostic(sink.path, sink.line, 0, Kind.LEAK, related=(source,))])
            yield (
                report.stem,
                int(report.stem.rpartition("_")[2]) in true,
                run.finish(suggestions=True),
            )


def table(folder: pathlib.Path, decoder: TreeDecoder) -> Iterator[str]:
    """Yields a table of the true and the false reports that get a repair."""
    rows = []
    for system, model in (("Model and rules", decoder), ("Rules alone", None)):
        counts = collections.Counter[tuple[bool, str]]()
        for _, is_true, repaired in results(folder, model):
            result = repaired.accounts[0]
            marks = ["all", *(["repair"] if result.is_repaired else [])]
            marks += ["fix"] if result.is_repaired and not result.unproved else []
            counts.update((is_true, mark) for mark in marks)
        cells = ((side, mark) for side in (True, False) for mark in ("fix", "repair"))
        rows.append([system, *(f"{counts[x]} of {counts[x[0], 'all']}" for x in cells)])
    titles = ["True reports fixed", "With suggestions", "False reports touched", "With suggestions"]
    yield from markdown(["System", *titles], rows)
