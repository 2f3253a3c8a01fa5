import keras
import numpy as np
import pytest
from helpers import VOCABULARY, batch_of, tiny_config

from tt_keras import models
from tt_keras.config import LANGUAGE_MODELS, Config, DecodingConfig
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.training import fine_tuning

BATCH = batch_of([("(S a dog)", "(S (NP a) cat)")], False)
each = pytest.mark.parametrize("architecture", LANGUAGE_MODELS)


def build(architecture, **options):
    config = Config(
        tiny_config(architecture=architecture, **options), decoding=DecodingConfig(lm_weight=0.3)
    )
    return models.build(config, VOCABULARY)


@each
def test_a_language_model_ignores_the_source_and_starts_the_correctors_decoder(
    architecture, tmp_path
):
    language_model, corrector = build(LANGUAGE_MODELS[architecture]), build(architecture)
    other = batch_of([("(S b c d)", "(S (NP a) cat)")], False)
    np.testing.assert_array_equal(language_model(BATCH), language_model(other))
    language_model.save_to_preset(tmp_path)
    fresh = {name: w.numpy() for name, w in weights.named_weights(corrector).items()}
    started = fine_tuning.initial_weights(ModelFolder.open(tmp_path), VOCABULARY, fresh)
    learned = weights.named_weights(language_model)
    assert started.keys() == fresh.keys()
    assert all(np.array_equal(started[name], weight) for name, weight in learned.items())
    left = fresh.keys() - learned.keys()
    assert all(name.startswith("encoder/") or "cross_attention" in name for name in left)


@each
def test_an_ensembles_steps_add_the_weighted_language_model(architecture, tmp_path):
    model = build(architecture, fused=True)
    expected = np.asarray(model.corrector(BATCH)) + 0.3 * np.asarray(model.language_model(BATCH))
    source, steps = model.encode(BATCH), model.for_search(model.settings.decoding)
    memory, cache = steps.project_memory(source), steps.empty_cache(1)
    for step in range(expected.shape[1]):
        actions, *relatives = (
            BATCH[f"target_{key}"][:, step, None]
            for key in ("actions", "parents", "siblings", "cursors")
        )
        found, cache = steps.step(source, memory, *relatives, cache, steps.token_table())
        np.testing.assert_allclose(found[0, 0, 1:], expected[0, step, 1:], atol=1e-4)
        cache = cache.with_actions(steps.embed_actions(source, actions))
    model.save(tmp_path / "model.keras")
    np.testing.assert_allclose(
        keras.saving.load_model(tmp_path / "model.keras")(BATCH), expected, 1e-5
    )
