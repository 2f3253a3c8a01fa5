"""A batch of trees as flat tensors, and the relations between their nodes, in TensorFlow ops."""

from typing import Any, NamedTuple

import tensorflow as tf

from tt_keras.trees import NO_NODE

Tensor = Any


class Forest(NamedTuple):
    """The nodes of several trees, one tree after another, each in depth-first order.

    Attributes:
        rows: `[nodes]`, the number of each node's tree. A tree may have no nodes.
        depths: `[nodes]`, 0 for a root.
        labels: `[nodes]`, strings or token ids.
        is_leaf: `[nodes]`.
        origins: `[nodes]`, a position in the source tree as it was read, or `NO_NODE`.
    """

    rows: Tensor
    depths: Tensor
    labels: Tensor
    is_leaf: Tensor
    origins: Tensor

    def take(self, positions: Tensor) -> "Forest":
        """Returns the nodes at these positions."""
        return Forest(*(tf.gather(column, positions) for column in self))

    def keep(self, mask: Tensor) -> "Forest":
        """Returns the nodes that the mask marks."""
        return self.take(tf.where(mask)[:, 0])

    def sizes(self, count: Tensor) -> Tensor:
        """Counts the nodes of each of `count` trees."""
        return tf.math.unsorted_segment_sum(tf.ones_like(self.rows), self.rows, count)

    def positions(self, count: Tensor) -> Tensor:
        """Numbers each node within its own tree."""
        starts = tf.cumsum(self.sizes(count), exclusive=True)
        return tf.range(tf.size(self.rows)) - tf.gather(starts, self.rows)


def following(values: Tensor, last: object) -> Tensor:
    """Returns each element's successor, and `last` for the last element."""
    return tf.concat([values, [last]], 0)[1:]


def expand(starts: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Lists `counts[i]` numbers from each `starts[i]` on. Returns each one's `i`, and them."""
    ranges = tf.ragged.range(starts, starts + counts, row_splits_dtype=tf.int32)
    return ranges.value_rowids(), ranges.values


def relatives(depths: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the position in the forest of each node's parent and left sibling, or `NO_NODE`."""
    positions, count = tf.range(tf.size(depths)), tf.size(depths, tf.int64)
    ordered = tf.concat([tf.constant([-(2**62)], tf.int64), tf.sort(_keys(depths, positions))], 0)

    def last_before(level: Tensor) -> Tensor:
        found = tf.gather(ordered, tf.searchsorted(ordered, _keys(level, positions)) - 1)
        return tf.where(found // count == tf.cast(level, tf.int64), found % count, NO_NODE)

    parents, siblings = last_before(depths - 1), last_before(depths)
    siblings = tf.where((siblings > parents) & (depths > 0), siblings, NO_NODE)
    return tf.cast(parents, tf.int32), tf.cast(siblings, tf.int32)


def subtree_ends(depths: Tensor) -> Tensor:
    """Returns the position just past each node's subtree."""
    positions, after = tf.range(tf.size(depths)), following(depths, 0)
    # The levels that close behind each node. At one level, subtrees close in the order they open.
    closers, levels = expand(after, depths + 1 - after)
    last = tf.sort(_keys(levels, closers)) % tf.size(depths, tf.int64)
    ranks = tf.math.invert_permutation(tf.argsort(_keys(depths, positions)))
    return tf.cast(tf.gather(last, ranks), tf.int32) + 1


def _keys(levels: Tensor, positions: Tensor) -> Tensor:
    """Orders nodes by level, and then by position."""
    return tf.cast(levels, tf.int64) * tf.size(levels, tf.int64) + tf.cast(positions, tf.int64)
