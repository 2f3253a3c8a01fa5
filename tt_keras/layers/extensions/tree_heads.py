"""Tree-aware heads: attention biases that show the encoder a tree's shape."""

from keras import ops

from tt_keras.layers.base import MASKED, Tensor, mask_to_bias

NUM_TREE_HEADS = 3
# A leaf's weight falls with this power of its distance: sharply nearby, and slowly far away.
_DECAY = 1.5
# A node with no leaf on one side attends to itself, which counts as a leaf at this distance.
_SELF_DISTANCE = 8.0


def subtree_ends(parents: Tensor) -> Tensor:
    """Returns `[batch, nodes, 1]`: the position after each node's subtree."""
    positions = ops.arange(ops.shape(parents)[1], dtype="int32")
    query, key = positions[:, None], positions[None, :]
    # A subtree runs up to the first later node whose parent lies before the subtree's root.
    leaves_subtree = ops.logical_and(key > query, ops.cast(parents, "int32")[:, None, :] < query)
    return ops.min(ops.where(leaves_subtree, key, ops.shape(parents)[1]), axis=-1, keepdims=True)


def tree_head_bias(parents: Tensor, is_leaf: Tensor, num_heads: int) -> Tensor:
    """Points head 0 at a node's own subtree, head 1 at earlier leaves, and head 2 at later ones.

    Args:
        parents: `[batch, nodes]` in depth-first order, -1 for the root and for padding.
        is_leaf: `[batch, nodes]`, false for padding.
        num_heads: At least 3. The other heads get no bias.

    Returns:
        `[batch, num_heads, nodes, nodes]`, to add to attention logits.
    """
    positions = ops.arange(ops.shape(parents)[1], dtype="int32")
    query, key = positions[:, None], positions[None, :]
    subtree = mask_to_bias(ops.logical_and(key >= query, key < subtree_ends(parents)))

    leaf = ops.cast(is_leaf, "float32")
    through = ops.cumsum(leaf, axis=1)

    def toward(distance: Tensor, side: Tensor) -> Tensor:
        distance = ops.where(key == query, _SELF_DISTANCE, ops.maximum(distance, 1.0))
        allowed = ops.logical_or(key == query, ops.logical_and(side, is_leaf[:, None, :]))
        return ops.where(allowed, -_DECAY * ops.log(distance), MASKED)

    before = through - leaf
    previous = toward(before[:, :, None] - before[:, None, :], key < query)
    following = toward(through[:, None, :] - through[:, :, None], key > query)
    free = [ops.zeros_like(subtree)] * (num_heads - NUM_TREE_HEADS)
    return ops.stack([subtree, previous, following, *free], axis=1)
