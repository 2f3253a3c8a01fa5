"""MaxMatch (Dahlmeier and Ng, 2012): the reading of an output's edits that agrees best with gold.

The published method adds an edge for every run of the lattice that could be one edit, which is
cubic. Here a path carries the edit that it is in, so the search is linear in the lattice.
"""

import collections
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.corpora.m2 import Annotated, GoldEdit
from tt_keras.scoring.lattice import Arc, Vertex, lattice

Lattice = Mapping[Vertex, Sequence[Arc]]
_BETWEEN_EDITS = -1


class Options(NamedTuple):
    """The defaults are those of the CoNLL-2014 task.

    Attributes:
        beta: How much recall counts against precision.
        max_unchanged: The most unchanged tokens inside one edit.
        ignore_space_and_case: Do not count an edit that changes only those.
    """

    beta: float = 0.5
    max_unchanged: int = 2
    ignore_space_and_case: bool = False


OFFICIAL = Options()


class Counts(NamedTuple):
    """The edits that are right, that were made, and that were wanted."""

    correct: int = 0
    proposed: int = 0
    gold: int = 0

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        """Adds counts up."""
        return cls(*map(sum, zip(*parts, strict=True)))

    def scores(self, beta: float = OFFICIAL.beta) -> dict[str, float]:
        """Returns `precision`, `recall` and `f_score`. A share of nothing is 1."""
        weighed = beta**2 * self.gold + self.proposed
        return {
            "precision": self.correct / self.proposed if self.proposed else 1.0,
            "recall": self.correct / self.gold if self.gold else 1.0,
            "f_score": (1 + beta**2) * self.correct / weighed if weighed else 1.0,
        }


class Judged(NamedTuple):
    """One output against one annotator: the counts, and each gold edit with whether it was made."""

    counts: Counts
    edits: list[tuple[GoldEdit, bool]]


def judge(
    items: Sequence[Annotated], outputs: Sequence[Sequence[str]], options: Options = OFFICIAL
) -> list[Judged]:
    """Judges each output by the annotator who gives the best score so far, as CoNLL-2014 did.

    Ties go to more correct edits, and then to fewer wrong and missed ones.
    """
    judged, so_far = [], Counts()

    def merit(candidate: Judged) -> tuple[float, ...]:
        counts = Counts.total([so_far, candidate.counts])
        spent = counts.proposed + options.beta**2 * counts.gold
        return counts.scores(options.beta)["f_score"], counts.correct, -spent

    for item, output in zip(items, outputs, strict=True):
        with files.located(item.origin):
            graph = {} if item.tokens == tuple(output) else lattice(item.tokens, output)
        candidates = (_judge(graph, item.tokens, output, gold, options) for gold in item.annotators)
        judged.append(max(candidates, key=merit))
        so_far = Counts.total([so_far, judged[-1].counts])
    return judged


def edits_between(source: Sequence[str], target: Sequence[str]) -> list[GoldEdit]:
    """Returns the fewest runs of changed tokens, among the shortest alignments."""
    return [
        GoldEdit(i, end_i, (tuple(target[j:end_j]),))
        for (i, j), (end_i, end_j) in _best_edits(lattice(source, target), {}, 0)
    ]


def _judge(
    graph: Lattice,
    source: Sequence[str],
    output: Sequence[str],
    gold: Sequence[GoldEdit],
    options: Options,
) -> Judged:
    shortcuts = _gold_shortcuts(graph, source, output, gold, options.max_unchanged)
    made, proposed = [False] * len(gold), 0
    for (i, j), (end_i, end_j) in _best_edits(graph, shortcuts, options.max_unchanged):
        old, new = source[i:end_i], tuple(output[j:end_j])
        if options.ignore_space_and_case and "".join(old).lower() == "".join(new).lower():
            continue
        proposed += 1
        for number, edit in enumerate(gold):
            if not made[number] and (edit.start, edit.end) == (i, end_i) and new in edit.choices:
                made[number] = True
                break
    return Judged(Counts(sum(made), proposed, len(gold)), list(zip(gold, made, strict=True)))


def _gold_shortcuts(
    graph: Lattice,
    source: Sequence[str],
    output: Sequence[str],
    gold: Sequence[GoldEdit],
    max_unchanged: int,
) -> dict[Vertex, list[tuple[Vertex, int]]]:
    """Maps a vertex to the gold edits that can end there: each one's start, and its number."""
    columns = collections.defaultdict(list)
    for i, j in graph if gold else ():
        columns[i].append(j)
    shortcuts = collections.defaultdict(list)
    for number, edit in enumerate(gold):
        for choice in edit.choices:
            if choice == tuple(source[edit.start : edit.end]):
                continue
            for j in columns[edit.start]:
                start, end = (edit.start, j), (edit.end, j + len(choice))
                written = end in graph and tuple(output[j : end[1]]) == choice
                if written and _is_one_edit(graph, start, end, max_unchanged):
                    shortcuts[end].append((start, number))
    return shortcuts


def _is_one_edit(graph: Lattice, start: Vertex, end: Vertex, max_unchanged: int) -> bool:
    fewest, pending = {end: 0}, [end]
    while pending and start not in fewest:
        vertex = pending.pop()
        for before, keeps in graph[vertex]:
            unchanged = fewest[vertex] + keeps
            inside = before[0] >= start[0] and before[1] >= start[1]
            if inside and unchanged < fewest.get(before, max_unchanged + 1):
                fewest[before] = unchanged
                pending.append(before)
    return start in fewest


# A path's cost is minus its gold edits, then its steps outside them, and then its other edits.
_Cost = tuple[int, int, int]
# Its edits so far are a linked list: the earlier ones, and the last one's start and end.
_Edits = tuple["_Edits | None", Vertex, Vertex]
# Its state is the unchanged tokens in its open edit, and the last gold insertion at this place.
_State = tuple[int, int]
_Paths = dict[_State, tuple[_Cost, _Edits | None]]


def _best_edits(
    graph: Lattice, shortcuts: Mapping[Vertex, Sequence[tuple[Vertex, int]]], max_unchanged: int
) -> list[tuple[Vertex, Vertex]]:
    best: dict[Vertex, _Paths] = {}
    paths: _Paths = {}

    def offer(state: _State, cost: _Cost, edits: _Edits | None) -> None:
        if state not in paths or cost < paths[state][0]:
            paths[state] = cost, edits

    for vertex, arcs in graph.items():
        paths = best[vertex] = {} if arcs else {(_BETWEEN_EDITS, -1): ((0, 0, 0), None)}
        for start, keeps in arcs:
            for (unchanged, used), ((gold, steps, others), edits) in best[start].items():
                used = used if start[0] == vertex[0] else -1
                is_open = unchanged != _BETWEEN_EDITS
                if keeps:
                    goes_on = is_open and unchanged < max_unchanged
                    state = unchanged + 1 if goes_on else _BETWEEN_EDITS, used
                    offer(state, (gold, steps + 1, others), edits)
                    continue
                if is_open and edits:
                    offer((unchanged, used), (gold, steps + 1, others), (*edits[:2], vertex))
                if unchanged:
                    offer((0, used), (gold, steps + 1, others + 1), (edits, start, vertex))
        for start, number in shortcuts.get(vertex, ()):
            inserts = start[0] == vertex[0]
            for (_, used), ((gold, steps, others), edits) in best[start].items():
                if not inserts or number > used:
                    state = _BETWEEN_EDITS, number if inserts else -1
                    offer(state, (gold - 1, steps, others), (edits, start, vertex))
    _, edits = min(paths.values(), key=lambda path: path[0], default=(None, None))
    found = []
    while edits:
        edits, start, end = edits
        found.append((start, end))
    return found[::-1]
