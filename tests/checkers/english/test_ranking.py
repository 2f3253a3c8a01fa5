"""The errors around a sentence, with networks whose answers each test dictates."""

from types import SimpleNamespace

import numpy as np
import pytest

from tt_keras.checkers.english.judging import priors, ranking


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

    shifts = [{"spelling": 0}, {"spelling": 8}]
    alone, among_errors = ranking.scored([sentence, sentence], shifts, judge, "model", None)

    expected = {edit.change: edit.confidence for edit in alone}
    found = {x.change: x.confidence_alone for x in among_errors if x.confidence_alone}
    assert found == pytest.approx(expected)
    assert among_errors[0].confidence >= among_errors[0].confidence_alone


def test_an_unlikely_candidate_is_asked_about_only_in_a_sentence_that_is_in_doubt():
    assert ranking.worth_asking(np.array([0.05, 0.06])) == []
    assert ranking.worth_asking(np.array([0.05, 0.08, 0.01])) == [1, 0]


def sentence_with(*candidates):
    """Each candidate is a rule, the judge's logit and the model's share."""
    changes = [(place, place + 1, ("x",)) for place in range(len(candidates))]
    kinds, logits, shares = zip(*candidates, strict=True) if candidates else ((), (), ())
    return SimpleNamespace(
        changes=changes,
        kinds=dict(zip(changes, kinds, strict=True)),
        shares=dict(zip(changes, shares, strict=True)),
        rows=np.array(logits, float),
    )


JUDGE = SimpleNamespace(plain=lambda rows: rows)


@pytest.mark.parametrize(
    ("logit", "share", "least", "most"),
    [(-4, 0.04, 0, 0), (-4, 0.1, 1, 2), (-2.2, 0, 1, 2), (9, 1, 3.5, 3.5)],
)
def test_the_errors_around_count_if_the_judge_or_the_model_sees_them(logit, share, least, most):
    shifts = priors.shifts([sentence_with(("article", logit, share))] * 21, JUDGE)
    assert least <= shifts[10]["article"] <= most


def test_a_few_scattered_doubts_shift_nothing_and_one_habit_only_its_own_rule():
    def middle(rules):
        flawed = [sentence_with((rule, -4, 0.9)) for rule in rules]
        return priors.shifts([*flawed, *[sentence_with()] * (21 - len(rules))], JUDGE)[10]

    assert not any(middle(["article", "spelling", "preposition"]).values())
    assert [rule for rule, shift in middle(["article"] * 3).items() if shift] == ["article"]
    assert all(middle(["article", "spelling", "preposition"] * 3).values())


def test_a_sentences_own_errors_do_not_shift_it():
    (shifts,) = priors.shifts([sentence_with(("article", 9, 1))], JUDGE)
    assert max(shifts.values()) == pytest.approx(0, abs=1e-9)


def test_each_candidate_takes_the_shift_of_its_own_rule():
    sentence = sentence_with(("article", -1, 0), ("preposition", -0.5, 0))
    (edits,) = ranking.scored([sentence], [{"article": 3, "preposition": 0}], JUDGE, "", None)
    expected = {"article": 1 / (1 + np.exp(-2)), "preposition": 1 / (1 + np.exp(0.5))}
    assert {edit.rule: edit.confidence for edit in edits} == pytest.approx(expected)
