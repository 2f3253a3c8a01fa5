"""The corrections and the synthetic errors that the `english` preset learns from."""

import collections
import random

import pytest
from helpers import commit

from tt_keras.checkers.english.corpora import mixed_noise, proofreading, technical_noise
from tt_keras.checkers.english.corpora.habits import Habits
from tt_keras.frontends.english import parser, rewriting
from tt_keras.frontends.english.tokens import OPAQUE


def mined(folder):
    return {(" ".join(x.source), " ".join(x.targets[0])) for x in proofreading.read(str(folder))}


def test_a_commit_that_proofreads_many_files_is_mined(tmp_path):
    things = "server client reader writer parser driver printer".split()
    commit(tmp_path, {f"{x}.md": f"# Use\n\nThe {x} run in background.\n" for x in things})
    mended = {f"{x}.md": f"# Use\n\nThe {x} run in the background.\n" for x in things}
    commit(tmp_path, mended, "Improve the wording")
    assert mined(tmp_path) == {
        (f"The {x} run in background .", f"The {x} run in the background .") for x in things
    }


def test_a_new_meaning_a_new_name_and_a_change_taken_back_are_not_mined(tmp_path):
    named = "".join(f"Step {n} starts the worker again.\n\n" for n in range(6))
    text = f"{named}The cache is read first.\n\nThe log is kept in memory.\n\nIt stop at the end.\n"
    commit(tmp_path, {"a.md": text})
    for old, new in [
        ("worker", "walker"),
        ("is read", "is not read"),
        ("in memory", "in the memory"),
        ("in the memory", "in memory"),
        ("It stop", "It stops"),
    ]:
        commit(tmp_path, {"a.md": (text := text.replace(old, new))}, "Update a.md")
    assert mined(tmp_path) == {("It stop at the end .", "It stops at the end .")}


def test_a_habit_weighs_most_beside_the_word_that_it_was_seen_with():
    habits = Habits([("it depends of luck .".split(), "it depends on luck .".split())], [])
    weights = collections.Counter()
    for (start, end, wrong), weight in habits.errors("cost depends on time on disk .".split()):
        weights[start, end, *wrong] += weight
    assert [error for error, _ in weights.most_common()] == [(2, 3, "of"), (4, 5, "of")]
    assert weights[2, 3, "of"] > weights[4, 5, "of"]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("It is a well-known problem .", "It is a well known problem ."),
        ("You must set up the server .", "You must setup the server ."),
        ("If it fails , try again .", "If it fails try again ."),
        ("It allows you to run tests .", "It allows to run tests ."),
        (f"Call the {OPAQUE} method first .", f"Call {OPAQUE} method first ."),
        ("It does n't work .", "It doesnt work ."),
    ],
)
def test_the_errors_of_manuals_are_made(right, wrong):
    words, rng = right.split(), random.Random(0)
    (tags,) = parser.load().tag([words])
    errors = filter(None, (technical_noise.error(words, tags, rng) for _ in range(200)))
    assert wrong in {" ".join(rewriting.applied(words, [error])) for error in errors}


def test_a_learner_makes_more_errors_than_a_fluent_writer_and_neither_touches_code():
    words = f"If the tests fail , you can run {OPAQUE} to see which files have changed .".split()
    (tags,), rng, habits = parser.load().tag([words]), random.Random(0), Habits([], [])
    counts = []
    for is_learner in (False, True):
        made = [mixed_noise.corrupt(words, tags, rng, habits, is_learner) for _ in range(400)]
        assert all(sentence.count(OPAQUE) == 1 for sentence in made)
        counts.append([len(list(rewriting.changes(words, sentence))) for sentence in made])
    fluent, learner = counts
    assert 0.15 < fluent.count(0) / 400 < 0.35
    assert max(fluent) > 1
    assert sum(learner) > 1.5 * sum(fluent)
