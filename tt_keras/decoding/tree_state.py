"""Where each hypothesis stands in the tree that it is writing."""

from typing import NamedTuple

import tensorflow as tf

from tt_keras.layers.base import Tensor
from tt_keras.layers.source import Source, look_up
from tt_keras.trees import NO_NODE
from tt_keras.trees.vocabulary import END_ID

# In the place of a cursor to go back to: a generated parent works on the outer cursor.
_INHERITED = -2


class TreeState(NamedTuple):
    """The open sibling sets of `[batch, beams]` hypotheses. `trees.actions` has the same rules.

    Attributes:
        depths: `[batch, beams]`, the number of open sets.
        siblings: `[batch, beams]`, the step that made the next node's left sibling.
        cursors: `[batch, beams]`, the next unused source child.
        openers: `[batch, beams, max_depth]`, a stack of the steps that opened the sets.
        resumes: The same shape, a stack of the cursors to go back to.
    """

    depths: Tensor
    siblings: Tensor
    cursors: Tensor
    openers: Tensor
    resumes: Tensor

    @classmethod
    def start(cls, batch: Tensor, beams: int, max_depth: Tensor) -> "TreeState":
        """Returns the state before the root."""
        zeros, stack = (
            tf.zeros([batch, beams], tf.int32),
            tf.zeros([batch, beams, max_depth], tf.int32),
        )
        return cls(zeros, zeros + NO_NODE, zeros, stack, stack)

    @property
    def parents(self) -> Tensor:
        """`[batch, beams]`, the step that made the next node's parent."""
        return tf.where(self.depths > 0, self._top(self.openers), NO_NODE)

    def advance(
        self, step: Tensor, actions: Tensor, opens: Tensor, nodes: Tensor, source: Source
    ) -> "TreeState":
        """Takes one action in each hypothesis.

        Args:
            step: The number of this step.
            actions: `[batch, beams]`.
            opens: `[batch, beams]`, whether the action starts a sibling set.
            nodes: `[batch, beams]`, the source node that it copies or opens, or `NO_NODE`.
            source: The encoded inputs.
        """
        ends, opens_node = actions == END_ID, opens & (nodes != NO_NODE)
        same_set = look_up(source.parents, nodes) == look_up(source.parents, self.cursors)
        ahead = same_set & (self.cursors >= 0) & (nodes >= self.cursors)
        cursors = tf.where(ahead, look_up(source.right_siblings, nodes), self.cursors)

        pushed = opens[..., None] & (tf.range(tf.shape(self.openers)[2]) == self.depths[..., None])
        resume = tf.where(opens_node, cursors, _INHERITED)
        after = tf.minimum(nodes + 1, tf.shape(source.parents)[1] - 1)
        first_child = tf.where(look_up(source.parents, after) == nodes, after, NO_NODE)
        cursors = tf.where(opens_node, first_child, cursors)
        outer = self._top(self.resumes)
        return TreeState(
            depths=self.depths + tf.cast(opens, tf.int32) - tf.cast(ends, tf.int32),
            siblings=tf.where(ends, self.parents, tf.where(opens, NO_NODE, step)),
            cursors=tf.where(ends & (outer != _INHERITED), outer, cursors),
            openers=tf.where(pushed, step, self.openers),
            resumes=tf.where(pushed, resume[..., None], self.resumes),
        )

    def _top(self, stack: Tensor) -> Tensor:
        top = tf.clip_by_value(self.depths - 1, 0, tf.shape(stack)[2] - 1)
        return tf.gather(stack, top, batch_dims=2)
