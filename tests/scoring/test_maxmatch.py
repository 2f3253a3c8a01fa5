import functools
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import InputError
from tt_keras.corpora.m2 import Annotated, GoldEdit
from tt_keras.scoring import lattice, maxmatch
from tt_keras.scoring.maxmatch import Counts, Options

WORDS = st.lists(st.sampled_from("abc"), max_size=5).map(tuple)


def edit(start, end, *choices):
    return GoldEdit(start, end, tuple(tuple(choice.split()) for choice in choices))


def counts(source, output, *annotators, **options):
    item = Annotated(tuple(source.split()), list(annotators))
    return maxmatch.judge([item], [output.split()], Options(**options))[0].counts


def cheapest_arcs(a, b):
    """The lattice by its definition, from two whole tables for each price."""
    arcs = set()
    for price in (1, 2):

        @functools.cache
        def distance(x, y, price=price):
            if not x or not y:
                return len(x) + len(y)
            diagonal = distance(x[1:], y[1:]) + price * (x[0] != y[0])
            return min(diagonal, distance(x[1:], y) + 1, distance(x, y[1:]) + 1)

        for i, j in itertools.product(range(len(a) + 1), range(len(b) + 1)):
            for p, q in [(i + 1, j), (i, j + 1), (i + 1, j + 1)]:
                if p <= len(a) and q <= len(b):
                    cost = price * (a[i] != b[j]) if (p, q) == (i + 1, j + 1) else 1
                    if distance(a[:i], b[:j]) + cost + distance(a[p:], b[q:]) == distance(a, b):
                        arcs.add(((i, j), (p, q), cost == 0))
    return arcs


@given(WORDS, WORDS)
def test_the_lattice_holds_exactly_the_cheapest_alignments(a, b):
    found = {
        (arc.start, end, arc.keeps) for end, arcs in lattice.lattice(a, b).items() for arc in arcs
    }
    assert found == cheapest_arcs(a, b)


@given(WORDS, WORDS, WORDS)
def test_the_counts_are_those_of_the_best_of_all_readings(source, target, output):
    gold, arcs = maxmatch.edits_between(source, target), cheapest_arcs(source, output)

    def runs(start, unchanged=0, length=0):
        for here, end, keeps in arcs:
            if here == start and unchanged + keeps <= 2:
                yield end, length + 1
                yield from runs(end, unchanged + keeps, length + 1)

    @functools.cache
    def best(start, left):
        options = [(0, 0, 0)] if start == (len(source), len(output)) else []
        for end, length in set(runs(start)):
            old, new = source[start[0] : end[0]], output[start[1] : end[1]]
            made = GoldEdit(start[0], end[0], (new,))
            hits, steps, others = best(end, left - {made})
            wrong = (hits, steps + length, others + (old != new))
            options.append((hits - 1, steps, others) if made in left else wrong)
        return min(options)

    hits, _, others = best((0, 0), frozenset(gold))
    found = maxmatch.judge([Annotated(source, [gold])], [output])[0].counts
    assert found == (-hits, others - hits, len(gold))


@given(st.lists(st.sampled_from("abc"), max_size=80), st.lists(st.sampled_from("abc"), max_size=80))
def test_derived_edits_lead_to_the_target_and_the_target_scores_perfectly(source, target):
    gold, edited = maxmatch.edits_between(source, target), list(source)
    for start, end, (choice,), _ in reversed(gold):
        edited[start:end] = choice
    assert edited == target
    assert counts(" ".join(source), " ".join(target), gold) == (len(gold),) * 3


@pytest.mark.parametrize(
    ("output", "gold", "expected"),
    [
        ("he has a big cat", [edit(3, 3, "big")], (1, 1, 1)),
        ("he has a big cat", [edit(3, 4, "big cat")], (1, 1, 1)),
        ("he has a big cat", [edit(0, 4, "he has a big cat")], (0, 1, 1)),
        ("he had a cat", [edit(1, 2, "owns", "had")], (1, 1, 1)),
        ("she has a dog", [], (0, 1, 0)),
        ("she has a cat too", [], (0, 2, 0)),
        ("he has a big red cat", [edit(3, 3, "big"), edit(3, 3, "red")], (2, 2, 2)),
        ("he has a big big cat", [edit(3, 3, "big")], (1, 2, 1)),
        ("he has cat", [edit(2, 3, ""), edit(0, 1, "she")], (1, 1, 2)),
        ("", [edit(2, 3, "")], (1, 3, 1)),
    ],
)
def test_counts_worked_out_on_paper(output, gold, expected):
    assert counts("he has a cat", output, gold) == expected


def test_the_options():
    assert counts("he has a cat", "she has a dog", [], max_unchanged=1) == (0, 2, 0)
    assert counts("a house cat", "a Housecat", [], ignore_space_and_case=True) == (0, 0, 0)
    assert Counts(1, 2, 4).scores() == {"precision": 0.5, "recall": 0.25, "f_score": 5 / 12}
    assert Counts(1, 2, 4).scores(beta=1)["f_score"] == 1 / 3
    assert Counts(0, 0, 4).scores() == {"precision": 1, "recall": 0, "f_score": 0}


def test_the_annotator_is_chosen_for_the_score_so_far():
    # One edit is made. Annotator 0 wants none, and annotator 1 wants it among ten.
    many = [edit(n, n + 1, "x") for n in range(10)]
    doubtful = Annotated(tuple("abcdefghij"), [[], many])
    perfect = Annotated(("a",), [[edit(0, 1, "x")]])
    alone = maxmatch.judge([doubtful], ["xbcdefghij"])
    later = maxmatch.judge([perfect] * 9 + [doubtful], ["x"] * 9 + ["xbcdefghij"])
    assert (alone[-1].counts, later[-1].counts) == ((1, 1, 10), (0, 1, 0))


@pytest.mark.parametrize("output", ["one of the best of the lot , " * 20, "of the " * 20])
def test_a_repetitive_output_is_scored_on_a_lattice_no_larger_than_its_table(output):
    source = "one of the best of the lots , of the rest"
    graph = lattice.lattice(source.split(), output.split())
    assert sum(map(len, graph.values())) <= 3 * 12 * len(output.split())
    found = counts(source, output, [edit(6, 7, "lot")])
    assert (found.correct, found.gold) == ("lot" in output, 1)


def test_input_past_a_limit_is_refused_by_its_place(monkeypatch):
    item = Annotated(("a",) * 30, [[]], "gold.m2:7")
    with pytest.raises(InputError, match=r"gold\.m2:7: past the limit of 10,000 tokens"):
        maxmatch.judge([item], [["b"] * 10_001])
    monkeypatch.setattr(lattice, "MAX_VERTICES", 500)
    with pytest.raises(InputError, match=r"gold\.m2:7: too unlike"):
        maxmatch.judge([item], [["b"] * 30])
