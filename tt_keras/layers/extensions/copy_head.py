"""Copy actions: a step may also copy a source subtree whole, or open a source parent."""

from collections.abc import Callable

from keras import ops

from tt_keras.layers.base import MASKED, Projection, Tensor, build_all, gather_nodes, mask_to_bias
from tt_keras.layers.extensions.encoder import TreeEncoder
from tt_keras.layers.extensions.locator import Locator
from tt_keras.layers.extensions.pointer import Pointer
from tt_keras.layers.paper import gather_relatives, token_logits
from tt_keras.layers.source import Source, look_up
from tt_keras.trees.vocabulary import PAD_ID

_TINY = 1e-30


class CopyHead:
    """After the vocabulary's tokens come two actions for each source node: copy it, and open it.

    A cursor says how far a step has come in the source: it is the next unused child. The head is
    no Keras layer, because stored files have its layers and weights directly below the model.

    Args:
        encoder: It owns the table of embeddings.
        locator: Let one node's odds of an edit open the whole path to it.
    """

    def __init__(self, encoder: TreeEncoder, locator: bool) -> None:
        self.encoder = encoder
        d_model, policy = encoder.d_model, encoder.dtype_policy
        self.pointer = Pointer(d_model, dtype=policy, name="pointer")
        self.copied_input = Projection(d_model, dtype=policy, name="copied_input")
        self.cursor_input = Projection(d_model, dtype=policy, name="cursor_input")
        self.locator = Locator(d_model, dtype=policy, name="locator") if locator else None

    def prepared(self, source: Source) -> Source:
        """Adds to an encoded source what every step needs: its namesakes, and a locator's odds."""
        source = source._replace(
            last_namesakes=last_namesakes(source.tokens, self.encoder.vocabulary_size)
        )
        if not self.locator:
            return source
        odds = self.locator(source.memory, source.parents, source.tokens != PAD_ID)
        return source._replace(edit_odds=odds)

    def embed(self, actions: Tensor, source: Source) -> Tensor:
        """A copied or opened node is its label, its encoder state, and which of the two it was."""
        points = actions >= self.encoder.vocabulary_size
        offsets = ops.maximum(actions - self.encoder.vocabulary_size, 0)
        tokens = ops.where(points, look_up(source.tokens, offsets // 2), actions)
        copied = self.copied_input(gather_nodes(source.memory, offsets // 2))
        copied = copied + ops.take(ops.cast(self.copy_kinds, copied.dtype), offsets % 2, axis=0)
        return self.encoder.embed(tokens) + copied * ops.cast(points, copied.dtype)[..., None]

    def at_cursors(self, source: Source, cursors: Tensor) -> Tensor:
        """Returns `[batch, steps, d_model]`, from the states at each cursor and right sibling."""
        found = gather_relatives(source.memory, favoured(source, cursors), self.missing_cursor)
        return self.cursor_input(found)

    def log_probabilities(
        self, states: Tensor, source: Source, cursors: Tensor, table: Tensor
    ) -> Tensor:
        """Returns `[batch, steps, vocabulary + 2 * nodes]` in float32, for the decoder's states."""
        generated = token_logits(states, table)
        pointed = self.pointer(states, source.memory, favoured(source, cursors))
        if self.locator:
            pointed = pointed + self.locator.opening(states, source.edit_odds, cursors)
        is_parent = source.tokens >= self.encoder.first_parent_id
        possible = ops.stack([source.tokens != PAD_ID, is_parent], axis=-1)
        pointed = pointed + mask_to_bias(possible)[:, None]
        is_leaf = self.encoder.is_leaf(source.tokens)
        return ops.log_softmax(with_leaves_merged(source, is_leaf, generated, pointed, cursors))

    def build(self, add_weight: Callable[..., Tensor]) -> None:
        """Builds its layers, and makes its two other weights with the model's `add_weight`."""
        d_model = self.encoder.d_model
        build_all([self.pointer, self.copied_input], d_model)
        build_all([self.cursor_input], 2 * d_model)
        self.missing_cursor, self.copy_kinds = (
            add_weight(shape=(2, d_model), initializer="random_normal", name=name)
            for name in ("missing_cursor", "copy_kinds")
        )
        if self.locator:
            build_all([self.locator], d_model)


def ahead_of_cursor(source: Source, cursors: Tensor) -> Tensor:
    """Marks each of `[batch, steps]` cursors and its later siblings: `[batch, steps, nodes]`.

    Copying or opening one of these moves the cursor past it.
    """
    positions = ops.arange(ops.shape(source.parents)[1], dtype="int32")
    same_parent = source.parents[:, None, :] == look_up(source.parents, cursors)[..., None]
    cursors = cursors[..., None]
    return ops.logical_and(same_parent, ops.logical_and(cursors >= 0, positions >= cursors))


def favoured(source: Source, cursors: Tensor) -> Tensor:
    """Returns `[batch, steps, 2]`: each cursor, and its right sibling."""
    return ops.stack([cursors, look_up(source.right_siblings, cursors)], axis=-1)


def with_leaves_merged(
    source: Source, is_leaf: Tensor, generated: Tensor, pointed: Tensor, cursors: Tensor
) -> Tensor:
    """Counts copying a leaf as generating it, unless the copy would move the cursor.

    A variable occurs many times, and pointing at any of them should be equally right. The
    vocabulary is far wider than a source, so this touches only the source's own tokens.

    Args:
        source: The encoded inputs.
        is_leaf: `[batch, nodes]`.
        generated: `[batch, steps, vocabulary]` logits.
        pointed: `[batch, steps, nodes, 2]` logits.
        cursors: `[batch, steps]`.

    Returns:
        The logits of all actions, `[batch, steps, vocabulary + 2 * nodes]`.
    """
    (batch, steps, size), nodes = ops.shape(generated), ops.shape(is_leaf)[1]
    rows = ops.reshape(ops.arange(batch * steps, dtype="int32"), (batch, steps, 1))
    copied, opened = ops.unstack(pointed, 2, -1)
    merged = ops.logical_and(is_leaf[:, None, :], ops.logical_not(ahead_of_cursor(source, cursors)))

    # The last node with a token gathers the mass of them all.
    top = ops.stop_gradient(ops.max(copied, axis=-1, keepdims=True))
    mass = ops.reshape(ops.where(merged, ops.exp(copied - top), 0.0), (-1,))
    owners = ops.reshape(rows * nodes + source.last_namesakes[:, None], (-1,))
    mass = ops.reshape(ops.segment_sum(mass, owners, batch * steps * nodes), (batch, steps, nodes))

    places, flat = rows * size + source.tokens[:, None], ops.reshape(generated, (-1,))
    gains = ops.softplus(ops.log(mass + _TINY) + top - ops.take(flat, places))
    gains = ops.reshape(ops.where(mass > _TINY, gains, 0.0), (-1,))
    flat = ops.scatter_update(flat, ops.reshape(places, (-1, 1)), gains, reduction="add")
    pointed = ops.stack([ops.where(merged, MASKED, copied), opened], axis=-1)
    parts = ops.reshape(flat, (batch, steps, size)), ops.reshape(pointed, (batch, steps, -1))
    return ops.concatenate(parts, axis=-1)


def last_namesakes(tokens: Tensor, size: int) -> Tensor:
    """Returns for each of `[batch, nodes]` the last position that has the same token."""
    batch, nodes = ops.shape(tokens)
    keys = ops.arange(batch, dtype="int32")[:, None] * size + tokens
    positions = ops.tile(ops.arange(nodes, dtype="int32"), [batch])
    return ops.take(ops.segment_max(positions, ops.reshape(keys, (-1,)), batch * size), keys)
