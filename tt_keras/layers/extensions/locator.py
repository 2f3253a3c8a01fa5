"""Leads the decoder from the root down to the node that needs an edit."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Projection, Shape, Tensor, build_all, gather_nodes, serializable
from tt_keras.layers.extensions.tree_heads import subtree_ends

# Fresh log-odds of a node, at which a tree of some 150 nodes is as likely edited as not.
_FIRST_SCORE = -5.0
# Scores stay within this, so that sums of their exponentials are safe in float32.
_MAX_SCORE = 30.0


@serializable
class Locator(keras.layers.Layer):
    """Gives every node its odds of being edited, and sums them over subtrees.

    The odds of opening the cursor, and not copying it, are then those inside it against those in
    the rest of its parent. So one odd node opens the whole path down to it, however large the tree.

    Args:
        d_model: The width of the encoder's and the decoder's states.
    """

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model, self.supports_masking = d_model, True
        # Mixed precision must round neither log-odds nor positions that come as floats.
        self.autocast = False
        options = {"kernel_initializer": "zeros", "dtype": self.dtype_policy}
        self.score = Projection(1, name="score", **options)
        self.gates = Projection(2, name="gates", **options)

    def build(self, memory_shape: Shape) -> None:
        build_all([self.score, self.gates], self.d_model)

    def call(self, memory: Tensor, parents: Tensor, is_real: Tensor) -> Tensor:
        """Returns `[batch, nodes, 2]` in float32: the log-odds inside each subtree, and after it.

        The latter are those of the node's parent itself and of its later siblings' subtrees. The
        root has 0 there, which stands for no edit.

        Args:
            memory: `[batch, nodes, d_model]`.
            parents: `[batch, nodes]` in depth-first order, -1 for the root and for padding.
            is_real: `[batch, nodes]`, false for padding.
        """
        scores = ops.cast(self.score(memory), "float32") + _FIRST_SCORE
        scores = ops.where(is_real[..., None], scores, -_MAX_SCORE)
        odds = ops.exp(ops.clip(scores, -_MAX_SCORE, _MAX_SCORE))
        parents, ends = ops.cast(parents, "int32"), subtree_ends(parents)
        positions = ops.arange(ops.shape(parents)[1], dtype="int32")
        above = ops.maximum(parents, 0)
        inside = ops.logical_and(positions >= positions[:, None], positions < ends)
        after = ops.logical_and(positions >= ends, positions < gather_nodes(ends, above))
        own, later = (ops.matmul(ops.cast(x, "float32"), odds) for x in (inside, after))
        rest = ops.where(parents[..., None] < 0, 1.0, later + gather_nodes(odds, above))
        return ops.log(ops.concatenate([own, rest], axis=-1))

    def opening(self, states: Tensor, log_odds: Tensor, cursors: Tensor) -> Tensor:
        """Returns `[batch, steps, nodes, 2]` to add to `Pointer`'s logits, for opening the cursor.

        The decoder's `[batch, steps, d_model]` states weigh the two `log_odds`: once an edit is
        made, no other has to follow.
        """
        own, rest = ops.unstack(gather_nodes(log_odds, ops.maximum(cursors, 0)), 2, axis=-1)
        own_gate, rest_gate = ops.unstack(1 + ops.cast(self.gates(states), "float32"), 2, axis=-1)
        at_cursor = cursors[..., None] == ops.arange(ops.shape(log_odds)[1], dtype="int32")
        bonus = ops.where(at_cursor, (own_gate * own - rest_gate * rest)[..., None], 0.0)
        return ops.stack([ops.zeros_like(bonus), bonus], axis=-1)

    def compute_output_shape(self, memory_shape: Shape) -> Shape:
        return (*memory_shape[:-1], 2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "d_model": self.d_model}
