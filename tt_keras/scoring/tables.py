"""Scores as aligned text."""

from collections.abc import Mapping, Sequence
from typing import Any

Figures = Mapping[str, Any]


def as_text(systems: Mapping[str, Figures]) -> str:
    """Puts the systems' figures side by side, and below them each breakdown that they hold."""
    rows = [["", *systems]]
    for key, value in next(iter(systems.values())).items():
        if not isinstance(value, Mapping):
            rows.append([_title(key), *(_cell(figures, key) for figures in systems.values())])
    parts = [_aligned(rows)]
    for name, figures in systems.items():
        for key, groups in figures.items():
            if key.startswith("by_") and groups:
                keys = list(next(iter(groups.values())))
                rows = [[group, *(_cell(x, k) for k in keys)] for group, x in groups.items()]
                parts.append(_aligned([[f"{name}, {_title(key)}", *map(_title, keys)], *rows]))
    return "\n\n".join(parts)


def _title(key: str) -> str:
    return key.replace("_", " ") + (", no threshold" if key.startswith("top_") else "")


def _cell(figures: Figures, key: str) -> str:
    value = figures[key]
    if value is None or isinstance(value, int):
        return "-" if value is None else f"{value:,}"
    # Papers give these to two decimals.
    precise = ("precision", "recall", "f_score", "gleu", "unchanged", "bleu", "bleu_unchanged")
    digits = 2 if key in precise else 1
    interval = figures.get("intervals", {}).get(key)
    return f"{value:.{digits}%}" + (" ({:.1%} to {:.1%})".format(*interval) if interval else "")


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


def markdown(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns the lines of a Markdown table."""
    return [f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows)]
