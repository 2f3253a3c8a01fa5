"""Batched beam search over tree actions (section 5.2), in TensorFlow ops."""

from typing import Any, NamedTuple

import tensorflow as tf

from tt_keras.decoding.interface import Cache, Steps
from tt_keras.decoding.tree_state import TreeState
from tt_keras.layers.base import MASKED, Tensor
from tt_keras.layers.source import Source
from tt_keras.trees import NO_NODE
from tt_keras.trees.vocabulary import END_ID, FIRST_BYTE_ID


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
    cache: Cache


def beam_search(
    model: Steps,
    source: Source,
    limits: Tensor,
    beam_size: int,
    min_edit_probabilities: Tensor | None = None,
    min_scores: Tensor | None = None,
    step_bonus: float = 0.0,
) -> Finished:
    """Finds the likeliest well-formed trees. The best is never less likely than greedy's.

    A hypothesis that cannot beat the finished ones is dropped, so the beam narrows, and an
    input with none left leaves the batch. Neither changes a result.

    Args:
        model: The model.
        source: What `model.encode` returned.
        limits: `[batch]`, the most steps for each input. A tree is closed in time to fit.
        beam_size: The number of live hypotheses, and of finished ones.
        min_edit_probabilities: `[batch]`. If given, `copy(root)` is no answer, and an input is not
            searched if all other first actions together are less likely than this.
        min_scores: `[batch]`. Trees that score less are not wanted.
        step_bonus: Added to each action's log-probability, as far as that stays at or below 0.
    """
    batch, max_steps = tf.size(limits), tf.reduce_max(limits)
    no_actions = tf.zeros([batch, beam_size, max_steps], tf.int32)
    no_scores = tf.fill([batch, beam_size], MASKED)
    inputs = _Inputs(tf.range(batch), limits, source, model.project_memory(source))
    state, cache = TreeState.start(batch, 1, max_steps // 2 + 1), model.empty_cache(batch)
    live = _Live(no_actions[:, :1], tf.zeros([batch, 1]), tf.fill([batch], True), state, cache)
    floors = no_scores[:, 0] / 2
    floors = floors if min_scores is None else tf.maximum(floors, min_scores)
    search = _Search(
        model, model.token_table(), beam_size, min_edit_probabilities, floors, step_bonus
    )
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
    model: Steps
    table: Any
    beams: int
    min_edit_probabilities: Tensor | None
    min_scores: Tensor
    step_bonus: float

    def step(
        self, step: Tensor, inputs: _Inputs, live: _Live, finished: Finished
    ) -> tuple[Tensor, _Inputs, _Live, Finished]:
        """Takes one action in every live hypothesis."""
        # Score each hypothesis with each action that keeps it a tree: [inputs, beams, actions].
        model, state, size = self.model, live.state, self.model.vocabulary_size
        relatives = state.parents, state.siblings, state.cursors
        scores, cache = model.step(
            inputs.source, inputs.projected_memory, *relatives, live.cache, self.table
        )
        if model.copy_actions:
            keep = tf.cond(step == 0, lambda: scores[:, 0, size], lambda: finished.keep_scores)
            finished = finished._replace(keep_scores=keep)
        scores, ids, meant = self._shortlist(scores)
        opens = _opens(model, ids)  # [actions]
        if self.step_bonus:
            scores = tf.minimum(scores + self.step_bonus, 0.0)
        scores += self._bases(step, inputs, live, finished.keep_scores, ids, opens)

        # Set the whole trees aside. The first step can complete a tree of one action, and a later
        # one can only end the root.
        completes = tf.where(step == 0, ~opens, ids == END_ID)  # [actions]
        at_root = state.depths <= 1  # [inputs, beams]
        last = tf.cast(tf.where(completes)[:, 0], tf.int32)
        endings = tf.where(at_root[..., None], tf.gather(scores, last, axis=2), MASKED)
        last = tf.gather(meant, last, axis=2)
        finished = self._finish(step, inputs.rows, live, last, endings, finished)

        # Choose the best of the others, and keep beam 0 for the greedy hypothesis.
        greedy_actions = tf.argmax(scores[:, 0], -1, tf.int32)
        greedy = live.greedy & ~(at_root[:, 0] & tf.gather(completes, greedy_actions))
        scores += tf.where(at_root, MASKED, 0.0)[..., None] * tf.cast(completes, tf.float32)
        scores = _flatten(scores)  # [inputs, beams * actions]
        places = tf.stack([tf.range(tf.size(greedy)), greedy_actions], 1)
        keys = tf.where(greedy, 1.0, tf.gather_nd(scores, places))
        keys = tf.tensor_scatter_nd_update(scores, places, keys)
        _, chosen = tf.math.top_k(keys, tf.minimum(self.beams, tf.shape(keys)[1]))
        scores = tf.gather(scores, chosen, batch_dims=1)

        # Narrow the beam to what can still beat the finished trees, and advance that.
        to_beat = tf.gather(tf.maximum(finished.scores[:, -1], self.min_scores), inputs.rows)
        hopeful = scores > to_beat[:, None]
        going = tf.cast(tf.where(tf.reduce_any(hopeful, 1))[:, 0], tf.int32)
        width = 1 + tf.reduce_max(tf.where(hopeful, tf.range(tf.shape(chosen)[1]), 0))
        chosen, scores = chosen[:, :width], scores[:, :width]
        beams, actions = chosen // tf.size(ids), tf.gather(_flatten(meant), chosen, batch_dims=1)
        state = TreeState(*(tf.gather(part, beams, batch_dims=1) for part in state))
        nodes = tf.where(actions < size, NO_NODE, (actions - size) // 2)
        state = state.advance(step, actions, _opens(model, actions), nodes, inputs.source)
        history = _append(step, live.actions, beams, actions)

        # Drop the inputs that are done. The caches are large, so that gather also reorders them.
        kept = tf.reshape(tf.gather(beams, going) + going[:, None] * tf.shape(live.scores)[1], [-1])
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

    def _shortlist(self, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Keeps only each hypothesis's best leaves, since the same rules hold for them all.

        Returns:
            The `[inputs, beams, actions]` scores that are left, an action of each column's kind,
            and the action that each score is for.
        """
        first_parent = self.model.first_parent_id
        count = min(self.beams, first_parent - FIRST_BYTE_ID)
        best, leaves = tf.math.top_k(scores[..., FIRST_BYTE_ID:first_parent], count)
        others = tf.range(first_parent, tf.shape(scores)[-1])
        ids = tf.concat([tf.range(FIRST_BYTE_ID + count), others], 0)
        scores = tf.concat([scores[..., :FIRST_BYTE_ID], best, scores[..., first_parent:]], -1)
        shifts = leaves - tf.range(count)
        return scores, ids, ids + tf.pad(shifts, [[0, 0], [0, 0], [FIRST_BYTE_ID, tf.size(others)]])

    def _bases(
        self,
        step: Tensor,
        inputs: _Inputs,
        live: _Live,
        keep_scores: Tensor,
        ids: Tensor,
        opens: Tensor,
    ) -> Tensor:
        """Returns `[inputs, beams, actions]`: the score so far, or `MASKED` if not allowed."""
        depths = live.state.depths
        spare = (inputs.limits - step)[:, None] - depths
        # For each kind of action: an end, a leaf or a copy, a new sibling set, and `copy(root)`.
        allowed = tf.stack([depths > 0, spare > 0, spare > 1, spare > 0], -1)
        kinds = tf.where(
            ids == END_ID, 0, tf.where(opens, 2, tf.where(ids == self.model.vocabulary_size, 3, 1))
        )
        if self.model.copy_actions and self.min_edit_probabilities is not None:
            doubtful = tf.maximum(1 - tf.exp(keep_scores), 0.0) >= self.min_edit_probabilities
            allowed &= tf.gather(doubtful, inputs.rows)[:, None, None] & (
                (tf.range(4) < 3) | (step > 0)
            )
        return tf.gather(tf.where(allowed, live.scores[..., None], MASKED), kinds, axis=2)

    def _finish(
        self,
        step: Tensor,
        rows: Tensor,
        live: _Live,
        last: Tensor,
        scores: Tensor,
        finished: Finished,
    ) -> Finished:
        """Adds the trees that the `last` actions complete. Both are `[inputs, beams, count]`."""
        scores = _flatten(scores)
        scores, chosen = tf.math.top_k(scores, tf.minimum(self.beams, tf.shape(scores)[1]))
        scores = tf.where(scores > tf.gather(self.min_scores, rows)[:, None], scores, MASKED)
        beams, last = chosen // tf.shape(last)[2], tf.gather(_flatten(last), chosen, batch_dims=1)
        actions = _append(step, live.actions, beams, last)
        actions = tf.concat([tf.gather(finished.actions, rows), actions], 1)
        scores, best = tf.math.top_k(
            tf.concat([tf.gather(finished.scores, rows), scores], 1), self.beams
        )
        return finished._replace(
            actions=tf.tensor_scatter_nd_update(
                finished.actions, rows[:, None], tf.gather(actions, best, batch_dims=1)
            ),
            scores=tf.tensor_scatter_nd_update(finished.scores, rows[:, None], scores),
        )


def _opens(model: Steps, actions: Tensor) -> Tensor:
    """Marks the actions that start a sibling set."""
    size = model.vocabulary_size
    return tf.where(actions < size, actions >= model.first_parent_id, (actions - size) % 2 == 1)


def _append(step: Tensor, history: Tensor, beams: Tensor, actions: Tensor) -> Tensor:
    """Continues the chosen `[inputs, beams]` hypotheses with an action each."""
    now = tf.range(tf.shape(history)[2]) == step
    return tf.where(now, actions[..., None], tf.gather(history, beams, batch_dims=1))


def _flatten(scores: Tensor) -> Tensor:
    return tf.reshape(scores, [tf.shape(scores)[0], -1])


def _take(structure: Any, rows: Tensor) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), structure)
