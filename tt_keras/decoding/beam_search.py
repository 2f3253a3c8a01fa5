"""Batched beam search over tree actions (section 5.2), in TensorFlow ops."""

from typing import Any, NamedTuple

import tensorflow as tf

from tt_keras.decoding.tree_state import TreeState
from tt_keras.layers.base import MASKED, Tensor
from tt_keras.models.source import Source
from tt_keras.models.tree_transformer import DecoderCache, TreeTransformer
from tt_keras.trees import NO_NODE
from tt_keras.trees.vocabulary import END_ID


class Finished(NamedTuple):
    """Each input's best whole trees, best first.

    Attributes:
        actions: `[batch, beams, steps]`, padded with 0.
        scores: `[batch, beams]` log-probabilities, `MASKED` where fewer trees were found.
        keep_scores: `[batch]`, the log-probability of `copy(root)`, or `MASKED` without copying.
    """

    actions: Tensor
    scores: Tensor
    keep_scores: Tensor


class _Inputs(NamedTuple):
    """The inputs that are still being searched. `rows` are their places in the batch."""

    rows: Tensor
    limits: Tensor
    source: Source
    projected_memory: list[tuple[Tensor, Tensor]]


class _Live(NamedTuple):
    """Their unfinished hypotheses. Where `greedy` holds, beam 0 is the greedy search's."""

    actions: Tensor  # [inputs, beams, steps]
    scores: Tensor  # [inputs, beams]
    greedy: Tensor  # [inputs]
    state: TreeState
    cache: DecoderCache


def beam_search(
    model: TreeTransformer,
    source: Source,
    limits: Tensor,
    beam_size: int,
    min_edit_probabilities: Tensor | None = None,
    min_scores: Tensor | None = None,
) -> Finished:
    """Finds the likeliest well-formed trees. The best is never less likely than greedy's.

    An input leaves the batch once no live hypothesis can beat its finished ones, so its result
    does not depend on the other inputs.

    Args:
        model: The model.
        source: What `model.encode` returned.
        limits: `[batch]`, the most steps for each input. A tree is closed in time to fit.
        beam_size: The number of live hypotheses, and of finished ones.
        min_edit_probabilities: `[batch]`. If given, `copy(root)` is no answer, and an input is not
            searched if all other first actions together are less likely than this.
        min_scores: `[batch]`. A search stops once no live hypothesis can reach this.
    """
    batch, max_steps = tf.size(limits), tf.reduce_max(limits)
    no_actions = tf.zeros([batch, beam_size, max_steps], tf.int32)
    no_scores = tf.fill([batch, beam_size], MASKED)
    inputs = _Inputs(tf.range(batch), limits, source, model.project_memory(source))
    live = _Live(
        no_actions,
        tf.where(tf.range(beam_size) == 0, 0.0, no_scores),
        tf.fill([batch], True),
        TreeState.start(batch, beam_size, max_steps // 2 + 1),
        model.empty_cache(batch * beam_size),
    )
    floors = no_scores[:, 0] / 2
    floors = floors if min_scores is None else tf.maximum(floors, min_scores)
    search = _Search(model, beam_size, min_edit_probabilities, floors)
    start = (tf.constant(0), inputs, live, Finished(no_actions, no_scores, no_scores[:, 0]))
    *_, finished = tf.while_loop(
        lambda step, inputs, *_: tf.size(inputs.rows) > 0,
        search.step,
        start,
        tf.nest.map_structure(_loose_shape, start),
    )
    return finished


def _loose_shape(tensor: Tensor) -> Any:
    """Only a state's width stays the same from step to step."""
    sizes = [None] * tensor.shape.rank
    is_state = tensor.dtype.is_floating and tensor.shape.rank > 2
    return tf.TensorShape([*sizes[:-1], tensor.shape[-1]] if is_state else sizes)


class _Search(NamedTuple):
    model: TreeTransformer
    beams: int
    min_edit_probabilities: Tensor | None
    min_scores: Tensor

    def step(
        self, step: Tensor, inputs: _Inputs, live: _Live, finished: Finished
    ) -> tuple[Tensor, _Inputs, _Live, Finished]:
        model, state, size = self.model, live.state, self.model.vocabulary_size
        relatives = state.parents, state.siblings, state.cursors
        scores, cache = model.step(inputs.source, inputs.projected_memory, *relatives, live.cache)
        ids = tf.range(tf.shape(scores)[-1])  # [actions]
        opens = tf.where(ids < size, ids >= model.first_parent_id, (ids - size) % 2 == 1)
        depths = state.depths[..., None]  # [inputs, beams, 1]
        spare = (inputs.limits - step)[:, None, None] - depths
        allowed = tf.where(ids == END_ID, depths > 0, spare > tf.cast(opens, tf.int32))
        if model.copy_actions:
            keep = tf.cond(step == 0, lambda: scores[:, 0, size], lambda: finished.keep_scores)
            finished = finished._replace(keep_scores=keep)
            if self.min_edit_probabilities is not None:
                doubtful = tf.maximum(1 - tf.exp(keep), 0.0) >= self.min_edit_probabilities
                allowed &= tf.gather(doubtful, inputs.rows)[:, None, None] & (
                    (ids != size) | (step > 0)
                )
        scores = tf.where(allowed, live.scores[..., None] + scores, MASKED)
        completes = tf.where(depths == 0, ~opens, (depths == 1) & (ids == END_ID))
        finished = self._finish(
            step, inputs.rows, live, tf.where(completes, scores, MASKED), finished
        )

        greedy_actions = tf.argmax(scores[:, 0], -1, tf.int32)
        greedy = live.greedy & ~tf.gather(completes[:, 0], greedy_actions, batch_dims=1)
        scores = _flatten(tf.where(completes, MASKED, scores))  # [inputs, beams * actions]
        follows_greedy = (
            tf.range(tf.shape(scores)[1]) == tf.where(greedy, greedy_actions, -1)[:, None]
        )
        _, chosen = tf.math.top_k(tf.where(follows_greedy, 1.0, scores), self.beams)
        scores = tf.gather(scores, chosen, batch_dims=1)

        to_beat = tf.gather(tf.maximum(finished.scores[:, -1], self.min_scores), inputs.rows)
        going = tf.cast(tf.where(tf.reduce_max(scores, 1) > to_beat)[:, 0], tf.int32)
        beams, actions = chosen // tf.size(ids), chosen % tf.size(ids)
        state = TreeState(*(tf.gather(part, beams, batch_dims=1) for part in state))
        nodes = tf.where(actions < size, NO_NODE, (actions - size) // 2)
        state = state.advance(step, actions, tf.gather(opens, actions), nodes, inputs.source)
        history = _append(step, live.actions, beams, actions)

        # The caches are large, so one gather both reorders the beams and drops the inputs.
        kept = tf.reshape(tf.gather(beams, going) + going[:, None] * self.beams, [-1])
        latest = tf.gather(model.embed_actions(inputs.source, actions), going)
        cache = _take(cache, kept).with_actions(latest)
        live = _Live._make([*_take((history, scores, greedy, state), going), cache])
        all_go_on = tf.size(going) == tf.size(inputs.rows)
        return (
            step + 1,
            tf.cond(all_go_on, lambda: inputs, lambda: _take(inputs, going)),
            live,
            finished,
        )

    def _finish(
        self, step: Tensor, rows: Tensor, live: _Live, scores: Tensor, finished: Finished
    ) -> Finished:
        """Merges the trees that this step can complete into the finished ones."""
        count = tf.shape(scores)[-1]
        scores, chosen = tf.math.top_k(_flatten(scores), self.beams)
        actions = _append(step, live.actions, chosen // count, chosen % count)
        actions = tf.concat([tf.gather(finished.actions, rows), actions], 1)
        scores = tf.concat([tf.gather(finished.scores, rows), scores], 1)
        scores, best = tf.math.top_k(tf.where(scores > MASKED / 2, scores, MASKED), self.beams)
        return finished._replace(
            actions=tf.tensor_scatter_nd_update(
                finished.actions, rows[:, None], tf.gather(actions, best, batch_dims=1)
            ),
            scores=tf.tensor_scatter_nd_update(finished.scores, rows[:, None], scores),
        )


def _append(step: Tensor, history: Tensor, beams: Tensor, actions: Tensor) -> Tensor:
    """Continues the chosen `[inputs, beams]` hypotheses with an action each."""
    now = tf.range(tf.shape(history)[2]) == step
    return tf.where(now, actions[..., None], tf.gather(history, beams, batch_dims=1))


def _flatten(scores: Tensor) -> Tensor:
    return tf.reshape(scores, [tf.shape(scores)[0], -1])


def _take(structure: Any, rows: Tensor) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), structure)
