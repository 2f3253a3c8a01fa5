"""Our MaxMatch beside the official scorer's figures, on outputs for CoNLL-2014."""

import pathlib
import time
from collections.abc import Iterator

from tt_keras.errors import InputError
from tt_keras.scoring.sentences import score_m2

# Precision, recall and F0.5 from the NUS M2 scorer with its defaults.
OFFICIAL = {
    "AMU": (0.4162, 0.2140, 0.3501),
    "CAMB": (0.3971, 0.3010, 0.3733),
    "CUUI": (0.4178, 0.2488, 0.3679),
    "POST": (0.3451, 0.2173, 0.3088),
    "UFC": (0.7000, 0.0172, 0.0784),
    "INPUT": (1.0000, 0.0000, 0.0000),
    "GECToR-2024": (0.7495, 0.4468, 0.6601),
    "Pillars-ens_m7": (0.8370, 0.4568, 0.7176),
}


def table(folder: pathlib.Path) -> Iterator[str]:
    """Scores `systems/NAME.txt` against `conll14-test.m2`, and yields a Markdown table's lines."""
    gold, outputs = folder / "conll14-test.m2", {n: folder / f"systems/{n}.txt" for n in OFFICIAL}
    outputs = {name: path for name, path in outputs.items() if path.is_file()}
    if not gold.is_file() or not outputs:
        raise InputError(f"{folder}: expected conll14-test.m2, and outputs such as systems/AMU.txt")
    yield "| System | Precision | Recall | F0.5 | Equal to the official figures | Seconds |"
    yield "|---|---|---|---|---|---|"
    for name, path in outputs.items():
        start = time.perf_counter()
        figures = score_m2(gold, path)
        seconds = time.perf_counter() - start
        ours, theirs = (
            " | ".join(f"{x:.4f}" for x in side)
            for side in ([figures[k] for k in ("precision", "recall", "f_score")], OFFICIAL[name])
        )
        verdict = "yes" if ours == theirs else f"no: {theirs.replace(' |', ',')}"
        yield f"| {name} | {ours} | {verdict} | {seconds:.2f} |"
