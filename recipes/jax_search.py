"""The beam search of the paper's model in JAX, for a machine that has a GPU and no TensorFlow.

It finds only each input's best tree other than the input, and knows no copy actions. Every step
has the same shapes, so that it is compiled once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import keras
import numpy as np

from tt_keras.data.features import SOURCE_KEYS, padding_value, source_features
from tt_keras.layers.base import MASKED, Tensor, mask_to_bias
from tt_keras.layers.paper import token_logits
from tt_keras.trees import NO_NODE, Tree
from tt_keras.trees.actions import apply_actions, spell_steps
from tt_keras.trees.vocabulary import END_ID


class Beams(NamedTuple):
    """The live hypotheses. Each array starts with `[inputs * beams]`, and `steps` may follow."""

    actions: Tensor
    # The step that made the parent of each step's node.
    above: Tensor
    parents: Tensor
    siblings: Tensor
    depths: Tensor
    is_source: Tensor
    # For each layer: the keys, the values, and the convolution's inputs.
    caches: list[tuple[Tensor, Tensor, Tensor]]


class State(NamedTuple):
    """Where `greedy` holds, beam 0 is the greedy search's. `best` is the best whole edit so far."""

    beams: Beams
    scores: Tensor
    greedy: Tensor
    best: Tensor
    best_scores: Tensor


class Search:
    """Searches `rows` inputs at a time, of up to `nodes` nodes, for up to `steps` steps."""

    def __init__(self, model: Any, rows: int, nodes: int, steps: int) -> None:
        self._model, self._settings = model, model.settings.decoding
        self._rows, self._nodes, self._steps = rows, nodes, steps
        self._compiled = jax.jit(self._search)

    def __call__(self, trees: Sequence[Tree]) -> list[Tree]:
        """Returns each tree's best edit, or the tree itself if none ends within the limit."""
        vocabulary, found = self._model.vocabulary, list(trees)
        split = list(map(vocabulary.split, trees))
        order = sorted(range(len(trees)), key=lambda number: split[number].size)
        weights = [weight.value for weight in self._model.weights]
        for start in range(0, len(order), self._rows):
            some = order[start : start + self._rows]
            inputs = self._inputs([split[number] for number in np.resize(some, self._rows)])
            best = np.asarray(self._compiled(weights, inputs))
            for number, row, limit in zip(some, best, inputs["limits"], strict=False):
                if 0 < np.count_nonzero(row) < limit - 1:
                    actions = map(vocabulary.action, row[row > 0].tolist())
                    found[number] = vocabulary.join(apply_actions(split[number], actions))
        return found

    def _inputs(self, trees: Sequence[Tree]) -> dict[str, np.ndarray]:
        vocabulary, settings = self._model.vocabulary, self._settings
        shape = self._rows, self._nodes
        inputs = {key: np.full(shape, padding_value(key), np.int32) for key in SOURCE_KEYS}
        inputs["spelled"] = np.zeros((self._rows, self._steps), np.int32)
        for row, tree in enumerate(trees):
            spelled = [vocabulary.action_id(x.action) for x in spell_steps(tree)][: self._steps]
            for key, values in (source_features(tree, vocabulary) | {"spelled": spelled}).items():
                inputs[key][row, : len(values)] = values
        limits = [int(x.size * settings.max_steps_per_node) for x in trees]
        return inputs | {
            "limits": np.minimum(np.add(limits, settings.max_extra_steps), self._steps)
        }

    def _search(self, weights: list[Tensor], inputs: dict[str, Tensor]) -> Tensor:
        model = self._model
        with keras.StatelessScope(list(zip(model.weights, weights, strict=True))):
            source = model.encode(inputs)
            memory = model.project_memory(source)

            def advance(carried: tuple[Tensor, State]) -> tuple[Tensor, State]:
                step, state = carried
                scores, beams = self._step(step, state.beams, source, memory)
                return step + 1, self._chosen(step, state._replace(beams=beams), scores, inputs)

            def is_open(carried: tuple[Tensor, State]) -> Tensor:
                return jnp.any(carried[1].scores.max(1) > carried[1].best_scores)

            return jax.lax.while_loop(is_open, advance, (0, self._start()))[1].best

    def _start(self) -> State:
        model, width = self._model, self._settings.beam_size
        count, heads = self._rows * width, model.settings.model.num_heads
        keys = jnp.zeros((count, heads, self._steps, model.d_model // heads), model.compute_dtype)
        history = jnp.zeros((count, self._steps, model.d_model), model.compute_dtype)
        actions, none = jnp.zeros((count, self._steps), int), jnp.full(count, NO_NODE, int)
        caches = [(keys, keys, history) for _ in model.decoder_layers]
        beams = Beams(actions, actions, none, none, none * 0, none < 0, caches)
        scores = jnp.tile(mask_to_bias(jnp.arange(width) == 0), (self._rows, 1)).astype(float)
        floors = jnp.full(self._rows, MASKED / 2, float)
        return State(beams, scores, floors < 0, actions[: self._rows], floors)

    def _step(self, step: Tensor, beams: Beams, source: Any, memory: Any) -> tuple[Tensor, Beams]:
        """Does what `TreeDecoderLayer.step` does, with caches of a fixed length."""
        model, put = self._model, jax.lax.dynamic_update_slice_in_dim
        relatives = jnp.stack([beams.parents, beams.siblings], 1)
        # The blocks get the two relatives alone as their history, which saves copying the rest.
        places = jnp.maximum(relatives, 0)
        index = jnp.split(jnp.where(relatives < 0, NO_NODE, jnp.arange(2)), 2, 1)
        embedded = model.encoder.embed(jnp.take_along_axis(beams.actions, places, 1))
        states, caches = model.decoder_input(embedded, *index), []
        by_input, so_far = (self._rows, -1, model.d_model), jnp.arange(self._steps) <= step
        for layer, projected, cache in zip(model.decoder_layers, memory, beams.caches, strict=True):
            sublayer = layer.self_attention
            inputs = sublayer.block_inputs(states)
            both = zip(cache[:2], sublayer.block.project(inputs), strict=True)
            keys, values = (put(old, new, step, 2) for old, new in both)
            update = sublayer.block.attend(inputs, keys, values, mask_to_bias(so_far))
            states = sublayer.add_and_norm(states, update)

            sublayer = layer.cross_attention
            inputs = sublayer.block_inputs(states).reshape(by_input)
            update = sublayer.block.attend(inputs, *projected, source.bias)
            states = sublayer.add_and_norm(states, update.reshape(states.shape))

            sublayer = layer.tree_convolution
            inputs = sublayer.block_inputs(states)
            history = put(cache[2], inputs, step, 1)
            near = jnp.take_along_axis(history, places[..., None], 1)
            states = sublayer.add_and_norm(states, sublayer.block(inputs, *index, history=near))
            caches.append((keys, values, history))
        logits = token_logits(model.decoder_norm(states).reshape(by_input), model.token_table())
        return jax.nn.log_softmax(logits), beams._replace(caches=caches)

    def _chosen(self, step: Tensor, state: State, scores: Tensor, inputs: Any) -> State:
        """Takes `[inputs, beams, actions]` log-probabilities, and follows `beam_search`'s rules."""
        (rows, width, size), beams = scores.shape, state.beams
        ends, opens = jnp.arange(size) == END_ID, jnp.arange(size) >= self._model.first_parent_id
        depths = beams.depths.reshape(rows, width, 1)
        spare = inputs["limits"][:, None, None] - step - depths
        allowed = jnp.where(opens, spare > 1, (depths > 0) & (ends | (spare > 0)))
        scores = jnp.minimum(scores + self._settings.step_bonus, 0) + state.scores[..., None]
        scores, firsts = jnp.where(allowed, scores, MASKED), jnp.arange(rows) * width
        now = jnp.arange(self._steps) == step

        completes = ends & (depths == 1)
        is_edit = completes[..., END_ID] & ~beams.is_source.reshape(rows, width)
        endings = jnp.where(is_edit, scores[..., END_ID], MASKED)
        whole = jnp.where(now, END_ID, beams.actions[firsts + endings.argmax(1)])
        best = jnp.where((endings.max(1) > state.best_scores)[:, None], whole, state.best)

        likeliest = scores[:, 0].argmax(1)
        greedy = state.greedy & ~((likeliest == END_ID) & (depths[:, 0, 0] == 1))
        scores = jnp.where(completes, MASKED, scores).reshape(rows, -1)
        is_kept = greedy[:, None] & (jnp.arange(width * size) == likeliest[:, None])
        _, chosen = jax.lax.top_k(jnp.where(is_kept, 1.0, scores), width)
        beams = jax.tree.map(lambda x: x[(firsts[:, None] + chosen // size).ravel()], beams)
        actions = (chosen % size).ravel()
        ends, opens = ends[actions], opens[actions]
        outer = jnp.take_along_axis(beams.above, jnp.maximum(beams.parents, 0)[:, None], 1)[:, 0]
        beams = beams._replace(
            actions=jnp.where(now, actions[:, None], beams.actions),
            above=jnp.where(now, beams.parents[:, None], beams.above),
            parents=jnp.where(ends, outer, jnp.where(opens, step, beams.parents)),
            siblings=jnp.where(ends, beams.parents, jnp.where(opens, NO_NODE, step)),
            depths=beams.depths + opens - ends,
            is_source=beams.is_source & (actions == jnp.repeat(inputs["spelled"][:, step], width)),
        )
        best_scores = jnp.maximum(state.best_scores, endings.max(1))
        return State(beams, jnp.take_along_axis(scores, chosen, 1), greedy, best, best_scores)
