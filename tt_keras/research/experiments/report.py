"""The experiment's tables and learning curves, from the stored results."""

import pathlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tt_keras import files
from tt_keras.research.experiments.plan import DATASETS, SYSTEMS
from tt_keras.research.experiments.results import Result

_FIGURES = ("precision", "recall", "f_score", "exact_match")


def tables(results: Mapping[str, Result]) -> str:
    """Returns Markdown: a table for each data set, and one by the kind of fix."""
    parts, kinds = [], []
    for name, dataset in DATASETS.items():
        found = {key: results.get(f"{name}-{key}") for key in dataset.systems}
        if not (first := next(filter(None, found.values()), None)):
            continue
        sizes, split = first["functions"], first["split"]
        parts.append(
            f"**{dataset.title}.** {sizes['train']:,} functions to train on, "
            f"and {sizes[split]:,} in {first['families']:,} families in the `{split}` split."
        )
        if name == "random":
            bad, good = (first["corpus"][f"kept {kind} functions"] for kind in ("bad", "good"))
            parts[-1] += f" The corpus has {bad:,} bad and {good:,} good functions"
            parts[-1] += "; the paper counts 32,316 and 47,346."
        header = ["System", "Precision", "Recall", "F0.5", "Exact match", "Weights", "Steps"]
        header += ["Converged", "Processor"]
        if name == "random":
            header.append("Paper's P / R / F0.5")
        parts.append(_table(header, [_row(key, result) for key, result in found.items()]))
        kinds += [
            [f"`{name}`", SYSTEMS[key].title, *_by_kind(result["by_kind"])]
            for key, result in found.items()
            if result
        ]
    if kinds:
        parts.append("**By kind of fix:** F0.5 / exact match (functions).")
        parts.append(_table(["Data", "System", "Only `goodG2B`", "Other fixes"], kinds))
    return "\n\n".join(parts) + "\n"


def _row(key: str, result: Result | None) -> list[str]:
    system = SYSTEMS[key]
    cells = ["not run", *["-"] * 7]
    if result:
        scores, training = result["scores"], result.get("training")
        cells[:4] = [
            "{:.1f} ({:.0f}-{:.0f})".format(
                *(100 * x for x in (scores[f], *scores["intervals"][f]))
            )
            for f in _FIGURES
        ]
        if training:
            cells[4:6] = f"{training['weights'] / 1e6:.2f}M", f"{training['steps']:,}"
            cells[6] = "yes" if training["converged"] else "no"
            cells[7] = training.get("processor", "-")
    return [system.title, *cells, " / ".join(map(str, system.published or "-"))]


def _by_kind(groups: Mapping[str, Any]) -> Iterator[str]:
    for found in map(groups.get, ("only goodG2B", "other fixes")):
        shares = (f"{100 * found[key]:.1f}" for key in _FIGURES[2:]) if found else ()
        yield f"{' / '.join(shares)} ({found['inputs']:,})" if found else "-"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row[: len(header)])} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def plot_curves(results: Mapping[str, Result], path: pathlib.Path) -> bool:
    """Draws each trained run's validation loss as a PNG, if there is any. It needs matplotlib."""
    from matplotlib.figure import Figure

    curves = {
        name: result["training"]["curve"]
        for name, result in results.items()
        if "training" in result
    }
    shown = [name for name in DATASETS if any(run.startswith(f"{name}-") for run in curves)]
    if not shown:
        return False
    figure = Figure((3.8 * len(shown), 3.6), layout="constrained")
    panels = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for panel, name in zip(panels, shown, strict=True):
        for number, (key, system) in enumerate(SYSTEMS.items()):
            if curve := curves.get(f"{name}-{key}"):
                panel.semilogy(curve["minutes"], curve["loss"], f"C{number}", label=system.title)
        panel.set(title=name, xlabel="Minutes of training")
        panel.grid(alpha=0.3)
        panel.legend(fontsize="small")
    panels[0].set_ylabel("Validation loss, in nats a function")
    with files.located(path), files.replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=90)
    return True
