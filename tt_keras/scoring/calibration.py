"""Platt scaling: turns a model's confidences into the shares of edits that are right."""

from collections.abc import Sequence

import numpy as np

# A slope above 0 keeps the order of any two confidences.
MIN_SLOPE = 0.05
# No edit below this confidence is fitted, so from there the curve falls straight to 0.
LOWEST = 0.01
# Each counts as one edit whose confidence is true, and holds the curve where the sample has none.
_PRIOR = np.array([LOWEST, 0.1, 0.5])
_EDGE, _STEPS = 1e-6, 2000


def fit(confidences: Sequence[float], right: Sequence[bool]) -> tuple[float, float]:
    """Returns the slope and the offset for `sigmoid(slope * logit(confidence) + offset)`."""
    clipped, marks = np.clip([*confidences, *_PRIOR], _EDGE, 1 - _EDGE), np.asarray(right, bool)
    logits = np.log(clipped / (1 - clipped))
    # Platt's targets stop short of 0 and 1, so that a small sample cannot give certainty.
    targets = np.where(marks, (marks.sum() + 1) / (marks.sum() + 2), 1 / ((~marks).sum() + 2))
    targets = np.concatenate([targets, _PRIOR])
    ones = np.ones_like(logits)
    slope, offset = _regress(np.stack([logits, ones], 1), 0 * ones, targets)
    if slope < MIN_SLOPE:
        slope, (offset,) = MIN_SLOPE, _regress(ones[:, None], MIN_SLOPE * logits, targets)
    return round(float(slope), 4), round(float(offset), 4)


def _regress(features: np.ndarray, fixed: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Logistic regression. Each step uses the bound of 1/4 on the curvature, and so is safe."""
    weights, inverse = np.zeros(features.shape[1]), 4 * np.linalg.pinv(features)
    for _ in range(_STEPS):
        weights += inverse @ (targets - (1 + np.tanh((features @ weights + fixed) / 2)) / 2)
    return weights
