import pytest

from tt_keras.corpora.example import Example
from tt_keras.scoring.baseline import NearestNeighbour
from tt_keras.scoring.exact_match import exact_match
from tt_keras.scoring.overlap import near_shares


def test_families_count_equally_and_any_target_is_right():
    examples = [
        *[Example("a", ("b", "c"), "large")] * 3,
        Example("a", ("b",), "small"),
        *[Example("k", ("k",), "large")] * 2,
    ]
    assert exact_match(examples, ["b", "c", "a", "x", "k", "x"]) == pytest.approx(
        {
            "to_change": 4,
            "exact_match": 2 / 4,
            "exact_match_by_family": (2 / 3 + 0) / 2,
            "to_keep": 2,
            "false_alarms": 1 / 2,
            "false_alarms_by_family": 1 / 2,
        }
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("(f (new p) (use p))", "(f (new p) (use p) (free p))"),
        ("(f (log) (new q) (use q))", "(f (log) (new q) (use q) (free q))"),
        ("(g (div a b) (log))", "(g (if b (div a b)) (log))"),
    ],
)
def test_the_baseline_replays_the_nearest_edit(query, expected):
    baseline = NearestNeighbour(
        [
            ("(f (new p) (use p))", "(f (new p) (use p) (free p))"),
            ("(g (div a b))", "(g (if b (div a b)))"),
        ]
    )
    assert baseline.predict(query) == expected


def test_overlap_finds_equal_and_near_sources():
    long = " ".join(f"w{i}" for i in range(100))
    train = [f"(S {long})", "(S a)"]
    assert near_shares(train, [["(S a)", f"(S {long} x)", "(S b)", "(T c d)"], []]) == [0.5, 0]
