"""How long an export takes to answer."""

import pathlib
import time
from collections.abc import Sequence

import numpy as np

from tt_keras.inference.session import SessionModel

_BATCH = 32


def table(export: pathlib.Path, sources: Sequence[str]) -> str:
    """Sends each kind of request in turn, from one thread, and returns a Markdown table."""
    model = SessionModel(export)
    answers = model.run("serving_default", trees=sources)["trees"]
    is_edited = [answer.decode() != source for answer, source in zip(answers, sources, strict=True)]
    singles = [[source] for source in sources]
    batches = [sources[start : start + _BATCH] for start in range(0, len(sources), _BATCH)]
    kinds: dict[str, tuple[str, Sequence[Sequence[str]]]] = {
        "`encode`, 1 tree": ("encode", singles),
        "1 tree, kept": (
            "serving_default",
            [s for s, e in zip(singles, is_edited, strict=True) if not e],
        ),
        "1 tree, edited": (
            "serving_default",
            [s for s, e in zip(singles, is_edited, strict=True) if e],
        ),
        f"up to {_BATCH} trees": ("serving_default", batches),
        "`n_best`, 1 tree": ("n_best", singles),
    }
    lines = [
        "| Request | Count | Median | 95th percentile | Worst | Median / `encode`'s |",
        "|---|---|---|---|---|---|",
    ]
    reference = 0.0
    for name, (signature, requests) in kinds.items():
        if not requests:
            continue
        # The server's warm-up does the same.
        model.run(signature, trees=requests[0])
        times = []
        for trees in requests:
            start = time.perf_counter()
            model.run(signature, trees=trees)
            times.append(1000 * (time.perf_counter() - start))
        median, high, worst = np.percentile(times, [50, 95, 100])
        reference = reference or median
        cells = [
            name,
            len(times),
            *(f"{x:,.0f} ms" for x in (median, high, worst)),
            f"{median / reference:.1f}",
        ]
        lines.append("| " + " | ".join(map(str, cells)) + " |")
    return "\n".join(lines)
