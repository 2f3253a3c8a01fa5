import numpy as np
import pytest
from helpers import VOCABULARY, batch_of, tiny_config, tiny_model

from tt_keras.layers.paper import PaperEncoder, PaperModel
from tt_keras.store.weights import named_weights

PAIR = ("(S (NP a dog) (VP b (NP cat)))", "(S (NP dog) (VP (S b) (NP cat) a))")
LONGER = ("(S (NP a b c d e f) (VP g h i j k))", "(S (VP g h (NP i j) x y z) (NP f e d c b a) dog)")
VARIANTS = {
    "paper": {},
    "ours": {"copy_actions": True, "tree_heads": True, "norm_first": True},
    "locating": {"copy_actions": True, "namesakes": True, "locator": True},
}


@pytest.fixture(scope="module", params=VARIANTS)
def model(request):
    model, rng = tiny_model(**VARIANTS[request.param]), np.random.default_rng(0)
    # A kernel that starts at zero would hide its layer.
    for weight in (w for w in model.weights if w.name == "kernel" and not w.numpy().any()):
        weight.assign(rng.normal(0, 0.2, weight.shape))
    return model


def test_outputs_are_distributions_without_padding(model):
    probabilities = np.exp(model(batch_of([PAIR], model.copy_actions)))
    np.testing.assert_allclose(probabilities.sum(-1), 1, atol=1e-5)
    assert not probabilities[..., 0].any()


def test_decoder_logits_ignore_later_nodes(model):
    batch = batch_of([PAIR], model.copy_actions)
    before = model(batch).numpy()
    for step in range(batch["target_actions"].shape[1] - 1):
        changed = {key: value.copy() for key, value in batch.items()}
        changed["target_actions"][0, step:] = VOCABULARY.first_parent_id - 3
        for key in ("target_parents", "target_siblings", "target_cursors"):
            changed[key][0, step + 1 :] = 0
        after = model(changed).numpy()
        np.testing.assert_allclose(after[0, : step + 1], before[0, : step + 1], atol=1e-5)
        assert not np.allclose(after[0, step + 1], before[0, step + 1], atol=1e-3)


def test_logits_ignore_padding(model):
    alone = model(batch_of([PAIR], model.copy_actions)).numpy()[0]
    padded = model(batch_of([PAIR, LONGER], model.copy_actions)).numpy()[0]
    steps, actions = alone.shape
    np.testing.assert_allclose(np.exp(padded[:steps, :actions]), np.exp(alone), atol=1e-5)
    assert not np.exp(padded[:steps, actions:]).any()


def test_cached_steps_equal_the_full_pass(model):
    batch = batch_of([PAIR, LONGER], model.copy_actions)
    full, source = model(batch).numpy(), model.encode(batch)
    memory, cache = model.project_memory(source), model.empty_cache(2)
    for step in range(full.shape[1]):
        actions, *relatives = (
            batch[f"target_{key}"][:, step, None]
            for key in ("actions", "parents", "siblings", "cursors")
        )
        scores, cache = model.step(source, memory, *relatives, cache, model.token_table())
        cache = cache.with_actions(model.embed_actions(source, actions))
        np.testing.assert_allclose(scores[:, 0], full[:, step], atol=1e-4, rtol=1e-5)


def test_the_papers_model_stands_alone_and_is_the_default():
    encoder = PaperEncoder(len(VOCABULARY), tiny_config(), name="encoder")
    default, alone = tiny_model(), PaperModel(encoder, tiny_config())
    alone.build()
    assert list(named_weights(alone)) == list(named_weights(default))
    alone.set_weights(default.get_weights())
    batch = batch_of([PAIR], False)
    np.testing.assert_array_equal(alone(batch), default(batch))


def test_a_copying_model_refuses_data_without_cursors():
    batch = batch_of([PAIR], True)
    del batch["target_cursors"]
    with pytest.raises(ValueError, match="copy_actions=True"):
        tiny_model(copy_actions=True)(batch)


def test_the_papers_encoder_has_no_positions():
    """Equal labels with equal relatives get equal states, wherever they stand."""
    states = tiny_model().encode(batch_of([("(S a a a a a a a)", "a")], False)).memory.numpy()[0]
    np.testing.assert_allclose(states[6], states[7], atol=1e-5)
    assert not np.allclose(states[1], states[7], atol=1e-3)


@pytest.mark.parametrize(
    "name", "dropout attention_dropout ff_dropout source_word_dropout target_word_dropout".split()
)
def test_each_dropout_acts_in_training_only(name):
    off = dict.fromkeys(["dropout", "attention_dropout", "ff_dropout"], 0.0)
    off |= {"source_word_dropout": 0.0, "target_word_dropout": 0.0}
    model, batch = tiny_model(**off | {name: 0.5}), batch_of([PAIR], False)
    without = tiny_model(**off)
    without.set_weights(model.get_weights())
    np.testing.assert_array_equal(model(batch), without(batch, training=True))
    assert not np.allclose(model(batch), model(batch, training=True), atol=1e-3)
