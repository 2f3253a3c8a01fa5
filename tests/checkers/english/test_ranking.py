"""The errors around a sentence, with networks whose answers each test dictates."""

from types import SimpleNamespace

import numpy as np
import pytest

from tt_keras.checkers.english.judging import ranking


@pytest.mark.parametrize(
    "logits",
    [
        pytest.param([(2.5, -6)], id="the language model vetoes what the shift makes sure"),
        pytest.param([(-3, 9)], id="only the shift lists it"),
        pytest.param([(5, -6), (-4, 0)], id="only the shift lists its rival"),
        pytest.param([(3, 1)], id="the shift takes it past the clip"),
    ],
)
def test_a_fix_needs_the_same_confidence_among_errors_as_alone(logits, monkeypatch):
    changes = [(0, 1, (str(number),)) for number in range(len(logits))]
    kinds = dict.fromkeys(changes, "spelling")
    sentence = SimpleNamespace(changes=changes, kinds=kinds, rows=np.array(logits, float))
    judge = SimpleNamespace(plain=lambda rows: rows[:, 0], informed=lambda rows: rows[:, 1])
    monkeypatch.setattr(ranking, "informed_rows", lambda asked, *_: [x.rows[n] for x, n in asked])

    alone, among_errors = ranking.scored([sentence, sentence], [0, 8], judge, "model", None)

    expected = {edit.change: edit.confidence for edit in alone}
    found = {x.change: x.confidence_alone for x in among_errors if x.confidence_alone}
    assert found == pytest.approx(expected)
    assert among_errors[0].confidence >= among_errors[0].confidence_alone


def test_an_unlikely_candidate_is_asked_about_only_in_a_sentence_that_is_in_doubt():
    assert ranking.worth_asking(np.array([0.05, 0.06])) == []
    assert ranking.worth_asking(np.array([0.05, 0.08, 0.01])) == [1, 0]


@pytest.mark.parametrize(
    ("logit", "share", "least", "most"),
    [(-4, 0.05, 0, 0), (-4, 0.25, 1, 2), (-1.1, 0, 1, 2), (9, 1, 2.5, 2.5)],
)
def test_the_errors_around_count_if_the_judge_or_the_model_sees_them(logit, share, least, most):
    sentence = SimpleNamespace(changes=[(0, 0, ("the",))], rows=np.array([logit]), top_share=share)
    shifts = ranking.prior_shifts([sentence] * 21, SimpleNamespace(plain=lambda rows: rows))
    assert least <= shifts[10] <= most
