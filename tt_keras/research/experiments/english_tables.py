"""The paper's own rows of its Tables 2 and 4, and how their results are printed."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Row(NamedTuple):
    """A row of Table 2 or 4.

    Attributes:
        config: Its full-size config.
        start: The pre-trained model that it starts from, if any.
        fuses: The row whose model it joins to the language model, in the place of training.
        published: The paper's precision, recall and F0.5.
        rival: The row that the paper says it beats.
    """

    config: str
    start: str | None
    fuses: str | None
    published: tuple[float, float, float]
    rival: str | None = None


ROWS = {
    "Tree-Transformer": Row("paper_conll", None, None, (57.39, 28.12, 47.50)),
    "+Mon": Row("paper_conll_mon", "paper_mon", None, (58.45, 30.42, 49.35), "Tree-Transformer"),
    "+Mon +Mon-Ens": Row("paper_conll_mon_ens", None, "+Mon", (57.84, 33.26, 50.39), "+Mon"),
    "+Auto": Row("paper_conll_auto", "paper_auto", None, (65.22, 30.38, 53.05), "+Mon"),
    "+Auto +Mon-Ens": Row("paper_conll_auto_ens", None, "+Auto", (59.14, 43.23, 55.09), "+Auto"),
}
# Each of these is trained from its language model, and then joined to it.
AESW_ROWS = {
    "Transformer": Row(
        "paper_aesw_transformer", "paper_mon_transformer", None, (52.3, 36.2, 48.03)
    ),
    "Tree-Transformer": Row(
        "paper_aesw_tree", "paper_mon", None, (55.4, 37.1, 50.43), "Transformer"
    ),
}
TABLES = {2: ROWS, 4: AESW_ROWS}
_SCORES = {"precision": "Precision", "recall": "Recall", "f_score": "F0.5"}


def table(results: dict[str, dict[str, Any]], rows: Mapping[str, Row] = ROWS) -> str:
    """Returns the rows as Markdown, beside the paper's figures."""
    cells = [_cells(name, rows[name], found) for name, found in results.items()]
    fullest_first = sorted(cells, key=len, reverse=True)
    titles = list(dict.fromkeys(title for row in fullest_first for title in row))
    lines = [titles, *([row.get(title, "-") for title in titles] for row in cells)]
    first, *others = (f"| {' | '.join(line)} |\n" for line in lines)
    return "".join([first, "|---" * len(titles) + "|\n", *others])


def _cells(name: str, row: Row, found: Mapping[str, Any]) -> dict[str, str]:
    """Results of format 1 have no intervals, no gain, and no scores for grammar alone."""
    cells = {"Model": name} | _score_cells(found)
    cells["Alpha"] = str(found.get("alpha", "-"))
    cells["Paper's P / R / F0.5"] = " / ".join(f"{x:.2f}" for x in row.published)
    cells |= _other_cells(row, found)
    if grammar := found.get("grammar"):
        more = _score_cells(grammar) | _other_cells(row, grammar)
        cells |= {f"{title}, grammar only": cell for title, cell in more.items()}
    return cells


def _score_cells(found: Mapping[str, Any]) -> dict[str, str]:
    cells = {title: f"{100 * found[key]:.2f}" for key, title in _SCORES.items()}
    for key, (low, high) in found.get("intervals", {}).items():
        cells[_SCORES[key]] += f" ({100 * low:.1f} to {100 * high:.1f})"
    return cells


def _other_cells(row: Row, found: Mapping[str, Any]) -> dict[str, str]:
    edited = found.get("correct_sentences_edited")
    cells = {"Correct sentences edited": "-" if edited is None else f"{edited:.0%}"}
    if "gain" in found:
        gain, low, high = (100 * x for x in (found["gain"], *found["gain_interval"]))
        cells["Gain in F0.5"] = f"{gain:+.1f} ({low:+.1f} to {high:+.1f}) on {row.rival}"
    return cells
