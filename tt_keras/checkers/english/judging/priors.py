"""How much likelier the errors around a sentence make its own candidates.

Some writers make errors of every kind, and others have one habit, such as leaving out articles.
So all the errors nearby count a little for every candidate, and those of one rule count more for
that rule's. Clean sentences take nothing away, so a sentence is never worse off than it is alone.
"""

from collections.abc import Sequence

import numpy as np

from tt_keras.checkers.english import rules
from tt_keras.checkers.english.judging.candidate_set import CandidateSet
from tt_keras.checkers.english.judging.judge import Judge
from tt_keras.checkers.english.judging.ranking import Shifts, sigmoid

# The rate around a sentence counts so many others on each side, and so many at the usual rate.
_REACH, _USUAL_SENTENCES = 10, 4
# In edited text, up to this share of the sentences seems to break some rule, or one given rule.
_USUAL_OF_ALL, _USUAL_OF_ONE = 0.2, 0.05
# The judge expects few errors, and so counts too few where there are many.
_GAIN = 3
# Past these shifts, most of the edits that they add are wrong.
_MAX_OF_ALL, _MAX_OF_ONE = 2.0, 3.5


def shifts(sentences: Sequence[CandidateSet], judge: Judge) -> list[Shifts]:
    """Returns what to add to each rule's log-odds, in each of a document's sentences."""
    chances = np.array([_chances(sentence, judge) for sentence in sentences])
    of_all = _shifts(chances.max(axis=1, keepdims=True), _USUAL_OF_ALL, _MAX_OF_ALL)
    of_one = _shifts(chances, _USUAL_OF_ONE, _MAX_OF_ONE)
    return [dict(zip(rules.RULES, row, strict=True)) for row in np.maximum(of_all, of_one).tolist()]


def _chances(sentence: CandidateSet, judge: Judge) -> list[float]:
    """Returns the chance that a sentence breaks each rule, by the judge or by the model.

    The judge has learned from people's corrections, and so discounts the errors that they leave in,
    such as missing articles. A page that is full of those would otherwise pass for a clean one.
    """
    found = dict.fromkeys(rules.RULES, 0.0)
    judged = sigmoid(judge.plain(sentence.rows)).tolist() if sentence.changes else []
    for change, chance in zip(sentence.changes, judged, strict=True):
        rule = sentence.kinds[change]
        found[rule] = max(found[rule], chance, min(sentence.shares[change], 1.0))
    return list(found.values())


def _shifts(chances: np.ndarray, usual: float, limit: float) -> np.ndarray:
    """Compares the mean of each row's neighbours with the usual rate."""
    rates = np.empty_like(chances)
    for place, own in enumerate(chances):
        near = chances[max(0, place - _REACH) : place + 1 + _REACH]
        total = near.sum(axis=0) - own + _USUAL_SENTENCES * usual
        rates[place] = total / (len(near) - 1 + _USUAL_SENTENCES)
    odds_ratios = rates / (1 - rates) / (usual / (1 - usual))
    return np.clip(_GAIN * np.log(odds_ratios), 0, limit)
