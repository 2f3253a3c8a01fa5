"""Finds where each part of a target tree comes from, by hashing subtrees and aligning children."""

import bisect
import collections

from tt_keras.trees.flat import FlatTree
from tt_keras.trees.tree import Tree

# Sibling lists with more pairs than this are matched greedily, on equal subtrees only.
_MAX_TABLE_CELLS = 40_000
# Under a new parent, the share of their contents that two nodes need in common to be paired.
_MIN_WRAPPED_SIMILARITY = 0.6


def match_nodes(source: FlatTree, target: FlatTree, pair_roots: bool = False) -> dict[int, int]:
    """Maps target positions to the source positions that they keep.

    Paired nodes have the same label. If their subtrees are equal, nothing below them is listed.
    Pairs keep their left-to-right order, except for whole subtrees copied from elsewhere.
    `pair_roots` pairs the roots even if the one is a copy of a part of the other.
    """
    return _Matcher(source, target).run(pair_roots)


class _Matcher:
    def __init__(self, source: FlatTree, target: FlatTree) -> None:
        self.source, self.target = source, target
        self.source_hashes = [hash(node) for node in source.nodes]
        self.target_hashes = [hash(node) for node in target.nodes]
        self.places: dict[int, list[int]] = collections.defaultdict(list)
        for index, digest in enumerate(self.source_hashes):
            self.places[digest].append(index)
        self.origins: dict[int, int] = {}
        # Target parents still to visit, each with the source siblings that it may wrap.
        self.stack: list[tuple[int, list[int]]] = []

    def run(self, pair_roots: bool) -> dict[int, int]:
        if pair_roots:
            self.origins[0] = 0
            self.stack.append((0, []))
        else:
            self._pair_siblings([0], [0], wrapped=False)
        last_kept = 0
        while self.stack:
            index, unused = self.stack.pop()
            node, origin = self.target.nodes[index], self.origins.get(index)
            if origin is not None:
                last_kept = origin
                if node != self.source.nodes[origin]:
                    sources = self.source.children(origin)
                    self._pair_siblings(sources, self.target.children(index), wrapped=False)
            elif node.children:
                twin = self._nearest_twin(node, unused[0] if unused else last_kept)
                if twin is None:
                    self._pair_siblings(unused, self.target.children(index), wrapped=True)
                else:
                    self.origins[index] = twin
        return self.origins

    def _nearest_twin(self, node: Tree, position: int) -> int | None:
        """Finds the first equal source subtree from `position` on, or else the last before it."""
        places = self.places.get(hash(node))
        if not places:
            return None
        place = places[min(bisect.bisect_left(places, position), len(places) - 1)]
        return place if self.source.nodes[place] == node else None

    def _pair_siblings(self, sources: list[int], targets: list[int], wrapped: bool) -> None:
        """Pairs two sibling lists, and leaves in `sources` only what follows the last pair."""
        visits: list[tuple[int, list[int]]] = []
        next_source = next_target = 0
        for i, j in self._align(sources, targets, wrapped):
            skipped = sources[next_source:i]
            visits += [(index, skipped) for index in targets[next_target:j]]
            visits.append((targets[j], []))
            self.origins[targets[j]] = sources[i]
            next_source, next_target = i + 1, j + 1
        del sources[:next_source]
        visits += [(index, sources) for index in targets[next_target:]]
        self.stack.extend(reversed(visits))

    def _align(
        self, sources: list[int], targets: list[int], wrapped: bool
    ) -> list[tuple[int, int]]:
        def same(i: int, j: int) -> bool:
            return self.source.nodes[sources[i]] == self.target.nodes[targets[j]]

        n, m = len(sources), len(targets)
        head = tail = 0
        while head < min(n, m) and same(head, head):
            head += 1
        while tail < min(n, m) - head and not wrapped and same(n - 1 - tail, m - 1 - tail):
            tail += 1
        sources, targets = sources[head : n - tail], targets[head : m - tail]
        if not sources or not targets:
            middle = []
        elif len(sources) * len(targets) > _MAX_TABLE_CELLS:
            middle = self._greedy_pairs(sources, targets)
        else:
            middle = _best_pairs(self._scores(sources, targets, wrapped))
        return [
            *((k, k) for k in range(head)),
            *((head + i, head + j) for i, j in middle),
            *((n - k, m - k) for k in range(tail, 0, -1)),
        ]

    def _greedy_pairs(self, sources: list[int], targets: list[int]) -> list[tuple[int, int]]:
        places = collections.defaultdict(list)
        for i, index in enumerate(sources):
            places[self.source.nodes[index]].append(i)
        pairs, start = [], 0
        for j, index in enumerate(targets):
            found = places.get(self.target.nodes[index], [])
            k = bisect.bisect_left(found, start)
            if k < len(found):
                pairs.append((found[k], j))
                start = found[k] + 1
        return pairs

    def _scores(self, sources: list[int], targets: list[int], wrapped: bool) -> list[list[float]]:
        """Rates each pair by the nodes that it would keep; 0 forbids the pair."""
        new = [collections.Counter(self.target_hashes[j + 1 : self.target.end(j)]) for j in targets]
        scores = []
        for i in sources:
            a, row = self.source.nodes[i], []
            old = collections.Counter(self.source_hashes[i + 1 : self.source.end(i)])
            # A subtree that survives whole inside a new parent is wrapped, not edited.
            editable = not a.is_leaf and not (a.children and any(hash(a) in bag for bag in new))
            for j, bag in zip(targets, new, strict=True):
                b, score = self.target.nodes[j], 0.0
                if a == b:
                    score = a.size
                elif editable and a.label == b.label and not b.is_leaf:
                    shared = (old & bag).total()
                    similar = 2 * shared >= _MIN_WRAPPED_SIMILARITY * (a.size + b.size - 2)
                    if (similar or not wrapped) and not (b.children and hash(b) in self.places):
                        score = shared + 0.5
                row.append(score)
            scores.append(row)
        return scores


def _best_pairs(scores: list[list[float]]) -> list[tuple[int, int]]:
    """Chooses the order-preserving pairs with the highest total score."""
    n, m = len(scores), len(scores[0])
    best = [[0.0] * (m + 1) for _ in range(n + 1)]
    for i in reversed(range(n)):
        for j in reversed(range(m)):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], scores[i][j] + best[i + 1][j + 1])
    pairs, i, j = [], 0, 0
    while i < n and j < m:
        if scores[i][j] and best[i][j] == scores[i][j] + best[i + 1][j + 1]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs


def destinations(source: FlatTree, target: FlatTree) -> dict[int, int]:
    """Maps each source position that an edit keeps to its one place in the target.

    A copy of a node that also stays where it was does not count.
    """
    origins = match_nodes(source, target, pair_roots=True)

    def has_moved(index: int) -> bool:
        parent = target.parents[index]
        while parent > 0 and parent not in origins:
            parent = target.parents[parent]
        return origins.get(parent, -1) != source.parents[origins[index]]

    def is_wrapped(index: int) -> bool:
        return target.parents[index] not in origins

    found: dict[int, int] = {}
    for index in sorted(origins, key=lambda i: (has_moved(i), is_wrapped(i), i)):
        origin = origins[index]
        is_whole = source.nodes[origin] == target.nodes[index]
        for offset in range(source.nodes[origin].size if is_whole else 1):
            found.setdefault(origin + offset, index + offset)
    return found
