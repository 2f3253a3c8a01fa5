"""From finished action sequences to printed trees, and the choice among them."""

from typing import NamedTuple

import tensorflow as tf

from tt_keras.data.forest import Forest, expand, subtree_ends
from tt_keras.decoding.beam_search import Finished
from tt_keras.layers.base import MASKED, Tensor
from tt_keras.trees import NO_NODE
from tt_keras.trees.status import Status
from tt_keras.trees.vocabulary import END_ID, PAD_ID

# A twin below this probability is not pooled, so that the search need not keep it.
MIN_TWIN = 0.1


class Ranked(NamedTuple):
    """Each input's distinct outputs, with the answer first. Unused places have an empty tree.

    Attributes:
        trees: `[batch, count]`, in bracket notation.
        scores: `[batch, count]` log-probabilities.
        confidences: `[batch, count]`, from 0 to 1.
        origins: `[batch, count]` strings: each output node's position in the source, or -1.
        status: `[batch]`.
    """

    trees: Tensor
    scores: Tensor
    confidences: Tensor
    origins: Tensor
    status: Tensor


def apply_actions(source: Forest, actions: Tensor, size: int, first_parent_id: int) -> Forest:
    """Builds `batch * beams` split trees from `[batch, beams, steps]` actions.

    Args:
        source: The batch's split trees.
        actions: Padded with 0.
        size: The vocabulary's size.
        first_parent_id: The vocabulary's first parent.
    """
    batch, beams = tf.shape(actions)[0], tf.shape(actions)[1]
    actions = tf.reshape(actions, [batch * beams, -1])
    opens = tf.where(actions < size, actions >= first_parent_id, (actions - size) % 2 == 1)
    changes = tf.cast(opens, tf.int32) - tf.cast(actions == END_ID, tf.int32)
    places = tf.cast(tf.where((actions != PAD_ID) & (actions != END_ID)), tf.int32)
    columns = actions, opens, tf.cumsum(changes, axis=1, exclusive=True)
    actions, opens, depths = (tf.gather_nd(column, places) for column in columns)
    rows, generated = places[:, 0], actions < size

    starts = tf.gather(tf.cumsum(source.sizes(batch), exclusive=True), rows // beams)
    roots = starts + tf.where(generated, 0, (actions - size) // 2)
    counts = tf.where(generated | opens, 1, tf.gather(subtree_ends(source.depths), roots) - roots)
    steps, nodes = expand(roots, counts)
    copied, generated = source.take(nodes), tf.gather(generated, steps)
    tokens = tf.where(generated, tf.gather(actions, steps), copied.labels)
    depths = copied.depths + tf.gather(depths - tf.gather(source.depths, roots), steps)
    origins = tf.where(generated, NO_NODE, copied.origins)
    return Forest(tf.gather(rows, steps), depths, tokens, tokens < first_parent_id, origins)


def rank_transductions(
    trees: Tensor, origins: Tensor, faults: Tensor, finished: Finished
) -> Ranked:
    """Orders `[batch, beams]` printed outputs by score. `faults` holds a status for each."""
    scores = finished.scores
    # Only a correction has a source to fall back on, and a tree without leaves may be right.
    status = tf.where(faults[:, 0] == Status.LENGTH_LIMIT.value, faults[:, 0], Status.OK.value)
    listed = Ranked(trees, scores, tf.exp(scores), origins, status)
    return _in_order(listed, _distinct(trees, scores), scores)


def rank_corrections(
    trees: Tensor,
    origins: Tensor,
    faults: Tensor,
    finished: Finished,
    unchanged: tuple[Tensor, Tensor],
    min_confidence: Tensor,
    absolute: bool,
    pooled: bool,
) -> Ranked:
    """Adds the source to the list: first, unless the best edit is sound and confident enough.

    Args:
        trees: `[batch, beams]`, the printed outputs.
        origins: The same shape.
        faults: The same shape, a status for each output.
        finished: The search's result.
        unchanged: The `[batch]` printed sources, and their origins.
        min_confidence: `[batch]`, the threshold.
        absolute: Whether a tree's confidence is its probability. Otherwise the best edit's is the
            probability of editing at all.
        pooled: With `absolute`, whether the best edit gains the probability of its likely twins,
            which differ from it only in the labels that they generate.
    """
    sources, source_origins = (column[:, None] for column in unchanged)
    scores, keep_scores = finished.scores, finished.keep_scores[:, None]
    is_edit = _distinct(trees, scores) & (trees != sources)
    edit_scores = tf.where(is_edit, scores, MASKED)
    best = tf.reduce_max(edit_scores, 1, keepdims=True)
    rebuilt = tf.reduce_max(tf.where(trees == sources, scores, MASKED), 1, keepdims=True)
    scores = tf.concat([edit_scores, tf.maximum(keep_scores, rebuilt)], 1)
    confidences = tf.exp(scores)
    if not absolute:
        # Both ways of keeping the source count against an edit: copying it, and writing it again.
        doubt = tf.maximum(1 - tf.exp(keep_scores), 0.0)
        doubt *= tf.where(rebuilt > MASKED / 2, tf.sigmoid(best - rebuilt), 1.0)
        confidences = tf.concat([doubt * tf.exp(edit_scores - best), 1 - doubt], 1)
    elif pooled:
        first = tf.argmax(edit_scores, 1, output_type=tf.int32)
        own = tf.exp(edit_scores)
        is_twin = (origins == tf.gather(origins, first, batch_dims=1)[:, None]) & (own >= MIN_TWIN)
        gains = tf.reduce_sum(tf.where(is_twin, own, 0.0), 1, keepdims=True) - tf.exp(best)
        confidences += tf.one_hot(first, tf.shape(scores)[1]) * tf.maximum(gains, 0.0)
    confident = tf.reduce_any(is_edit & (confidences[:, :-1] >= min_confidence[:, None]), 1)
    fault = tf.gather(faults, tf.argmax(edit_scores, 1), batch_dims=1)
    status = tf.where(confident, fault, Status.OK.value)
    accepted = (confident & (status == Status.OK.value))[:, None]
    trees, origins = tf.concat([trees, sources], 1), tf.concat([origins, source_origins], 1)
    usable = tf.concat([is_edit & (faults == Status.OK.value), tf.ones_like(accepted)], 1)
    keys = tf.concat([edit_scores, tf.where(accepted, MASKED / 4, 1.0)], 1)
    return _in_order(Ranked(trees, scores, confidences, origins, status), usable, keys)


def _distinct(trees: Tensor, scores: Tensor) -> Tensor:
    """Marks the first, and so the likeliest, action sequence for each tree."""
    places = tf.range(tf.shape(trees)[1])
    repeats = (trees[:, :, None] == trees[:, None, :]) & (places[None, :] < places[:, None])
    return (scores > MASKED / 2) & ~tf.reduce_any(repeats, 2)


def _in_order(listed: Ranked, usable: Tensor, keys: Tensor) -> Ranked:
    _, order = tf.math.top_k(tf.where(usable, keys, MASKED), tf.shape(keys)[1])
    columns = (
        tf.gather(tf.where(usable, column, unused), order, batch_dims=1)
        for column, unused in zip(listed[:-1], ["", MASKED, 0.0, ""], strict=True)
    )
    return Ranked._make([*columns, listed.status])
