import itertools

import numpy as np
import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, pad, tiny_model, tree, trees
from hypothesis import given, settings

from tt_keras import Tree
from tt_keras.data.features import source_features
from tt_keras.decoding.beam_search import beam_search
from tt_keras.decoding.tree_state import TreeState
from tt_keras.layers.source import Source, right_siblings
from tt_keras.trees import FlatTree, Kind, apply_actions
from tt_keras.trees.actions import edit_steps

SIZE = len(VOCABULARY)
FEW = [1, *(VOCABULARY.token_id(tree(text)) for text in ("dog", "cat", "(S)"))]


def narrow_model(seed, copy_actions):
    """A random model that generates only `FEW`, so that every output can be listed."""
    model = tiny_model(seed, copy_actions=copy_actions, num_layers=1)
    call, step = model.call, model.step

    def restricted(scores):
        ids = tf.range(tf.shape(scores)[-1])
        allowed = (ids >= SIZE) | tf.reduce_any(ids[:, None] == FEW, 1)
        return tf.nn.log_softmax(tf.where(allowed, 2 * scores, -1e9))

    def restricted_step(*arguments):
        scores, cache = step(*arguments)
        return restricted(scores), cache

    model.call = lambda inputs, training=None: restricted(call(inputs, training))
    model.step = restricted_step
    return model


def search(model, sources, limit, beam_size, floor=None):
    batch = pad([source_features(tree(source), VOCABULARY) for source in sources])
    floor = None if floor is None else tf.fill([len(sources)], floor)
    found = beam_search(
        model, model.encode(batch), tf.fill([len(sources)], limit), beam_size, floor
    )
    return found.actions.numpy(), found.scores.numpy()


def features(source, ids):
    """Works out each step's relatives and cursor with a plain stack. None if it is no prefix."""
    flat, stack, sibling, cursor = FlatTree(source), [], -1, 0
    row = {f"target_{key}": [] for key in ("actions", "parents", "siblings", "cursors")}
    for step, action in enumerate(map(VOCABULARY.action, ids)):
        if (step and not stack) or (action.kind is Kind.END and not stack):
            return None, False
        for column, value in zip(
            row.values(), [ids[step], stack[-1][0] if stack else -1, sibling, cursor], strict=True
        ):
            column.append(value)
        if 0 <= cursor <= action.node and flat.parents[cursor] == flat.parents[action.node]:
            cursor = flat.right_sibling(action.node)
        sibling = step
        if action.kind is Kind.END:
            sibling, outer = stack.pop()
            cursor = cursor if outer is None else outer
        elif action.kind in (Kind.PARENT, Kind.OPEN):
            stack.append((step, cursor if action.kind is Kind.OPEN else None))
            sibling = -1
            if action.kind is Kind.OPEN:
                cursor = [*flat.children(action.node), -1][0]
    return source_features(source, VOCABULARY) | row, not stack


def full_scores(model, rows):
    batch = pad(rows)
    actions = batch["target_actions"]
    scores = np.take_along_axis(model(batch).numpy(), actions[..., None], -1)[..., 0]
    return np.where(actions > 0, scores, 0).sum(1)


@pytest.mark.parametrize(("copy_actions", "limit"), [(False, 6), (True, 4)])
def test_wide_beam_finds_the_exhaustive_optimum(copy_actions, limit):
    model, source = narrow_model(1, copy_actions), tree("(S dog (NP cat))")
    choices = FEW + list(range(SIZE, SIZE + 2 * source.size)) * copy_actions
    sequences = (ids for n in range(1, limit + 1) for ids in itertools.product(choices, repeat=n))
    rows = [row for row, whole in (features(source, ids) for ids in sequences) if whole]
    expected = full_scores(model, rows)
    order = [i for i in np.argsort(-expected) if expected[i] > -1e8]
    actions, scores = search(model, [str(source)], limit, 400)
    assert len(order) > 50
    np.testing.assert_allclose(scores[0, :50], expected[order[:50]], atol=1e-3)
    for found, best in zip(actions[0, :5], order, strict=False):
        assert list(found[found > 0]) == rows[best]["target_actions"]


@pytest.mark.parametrize("copy_actions", [False, True])
def test_every_output_is_a_tree_within_the_limit(copy_actions):
    sources = ["(S dog (NP cat a))", "dog", "(S)"]
    actions, scores = search(tiny_model(2, copy_actions=copy_actions), sources, 9, 6)
    assert (scores > -1e8).all()
    for source, rows in zip(sources, actions, strict=True):
        for ids in rows:
            assert isinstance(
                apply_actions(tree(source), map(VOCABULARY.action, ids[ids > 0])), Tree
            )


@pytest.mark.parametrize("seed", range(4))
def test_beam_never_scores_below_greedy(seed):
    model, source, limit = narrow_model(seed, True), tree("(S dog (NP cat) (S dog))"), 8
    ids, whole = [], False
    while not whole:
        row, _ = features(source, [*ids, FEW[1]])
        scores = model(pad([row])).numpy()[0, -1]
        depth = sum(VOCABULARY.action(i).kind in (Kind.PARENT, Kind.OPEN) for i in ids) - ids.count(
            1
        )
        for action in np.argsort(-scores):
            opens = VOCABULARY.action(action).kind in (Kind.PARENT, Kind.OPEN)
            fits = depth > 0 if action == 1 else len(ids) + depth + 1 + opens <= limit
            if fits and (ids or action != SIZE):
                break
        ids.append(int(action))
        row, whole = features(source, ids)
    greedy = full_scores(model, [row])[0]
    for beam_size in (1, 2):
        assert search(model, [str(source)], limit, beam_size, 0.0)[1][0, 0] >= greedy - 1e-4


def test_copying_the_root_is_no_answer_to_a_correction():
    actions, _ = search(narrow_model(0, True), ["(S dog)"], 4, 50, floor=0.0)
    assert SIZE not in actions[0, :, 0]
    assert SIZE in search(narrow_model(0, True), ["(S dog)"], 4, 50)[0][0, :, 0]


@settings(max_examples=25)
@given(trees(max_leaves=6), trees(max_leaves=6))
def test_tree_state_follows_the_training_steps(source, target):
    batch = batch_of([(source, target)], True)
    right = right_siblings(tf.constant(batch["source_siblings"]))
    encoded = Source(None, None, None, tf.constant(batch["source_parents"]), right)
    steps = edit_steps(VOCABULARY.split(source), VOCABULARY.split(target))
    state = TreeState.start(1, 1, len(steps))
    for number, (action, *expected) in enumerate(steps):
        assert [int(x[0, 0]) for x in (state.parents, state.siblings, state.cursors)] == expected
        taken = VOCABULARY.action_id(action), action.kind in (Kind.PARENT, Kind.OPEN), action.node
        state = state.advance(number, *(tf.constant([[x]]) for x in taken), encoded)
    assert state.depths == 0


def test_a_step_bonus_is_added_to_each_action_up_to_a_score_of_0():
    model, source = narrow_model(0, False), "(S dog)"
    encoded = model.encode(pad([source_features(tree(source), VOCABULARY)]))
    found = beam_search(model, encoded, tf.constant([4]), 6, step_bonus=1.0)
    for actions, score in zip(found.actions.numpy()[0], found.scores.numpy()[0], strict=True):
        batch = pad([features(tree(source), actions[actions > 0].tolist())[0]])
        steps = np.take_along_axis(model(batch).numpy(), batch["target_actions"][..., None], -1)
        assert score == pytest.approx(np.minimum(steps + 1, 0).sum(), abs=1e-4)


@pytest.mark.parametrize("copy_actions", [False, True])
def test_a_narrow_beam_lists_the_best_leaves_of_the_whole_vocabulary(copy_actions):
    model, source = tiny_model(3, copy_actions=copy_actions), tree("(S dog cat)")
    # Within one step only a leaf or a copy is a whole tree.
    copies = [SIZE, SIZE + 2, SIZE + 4] if copy_actions else []
    whole = [*range(2, VOCABULARY.first_parent_id), *copies]
    expected = full_scores(model, [features(source, [action])[0] for action in whole])
    best = np.argsort(-expected)[:3]

    actions, scores = search(model, [str(source)], 1, 3)

    assert actions[0, :, 0].tolist() == [whole[place] for place in best]
    np.testing.assert_allclose(scores[0], expected[best], atol=1e-5)
