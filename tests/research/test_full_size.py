"""The search that scores the paper's full size where there is no TensorFlow."""

import json

from helpers import ROOT, run_python

from tt_keras import TreeDecoder

TRAIN_AND_SEARCH = """
    import json, sys
    import keras, tt_keras
    from tt_keras import Tree
    from tt_keras.training import fitting
    sys.path.insert(0, sys.argv[1])
    import jax_search

    keras.utils.set_random_seed(0)
    sources = list(map(Tree.from_brackets, json.loads(sys.argv[2])))
    edited = [Tree("S", [x.children[0], Tree("VP", x.leaves()[:1])]) for x in sources]
    # The source is the likeliest output, and the search must pass it over.
    pairs = list(zip(sources * 3, sources * 2 + edited))
    sizes = "num_layers=1 d_model=32 d_ff=32 warmup_steps=30 step_bonus=0.1 max_extra_steps=10"
    config = tt_keras.load_config("paper_code_tree_cpu", sizes.split())
    model = tt_keras.models.build(config, tt_keras.Vocabulary.build(sources))
    model.compile(**fitting.compile_arguments(config))
    batches = fitting.SizedBatches.from_pairs(pairs, model.vocabulary, config, max_shapes=1)
    model.fit(batches, epochs=80, verbose=0)
    model.save_to_preset("model")
    print(json.dumps(list(map(str, jax_search.Search(model, 4, 8, 30)(sources)))))
"""


def test_the_search_in_jax_finds_what_the_commands_find(tmp_path):
    sources = [f"(S (NP {a}) (VP {b}))" for a in ("a", "b c", "c a b") for b in "xy"]
    arguments = ROOT / "recipes", json.dumps(sources)
    found = run_python(TRAIN_AND_SEARCH, *arguments, cwd=tmp_path, KERAS_BACKEND="jax").stdout
    decoded = TreeDecoder.load(tmp_path / "model", ["min_confidence=0"]).decode(sources)
    assert json.loads(found) == [result.text for result in decoded]
    assert all(new != old for new, old in zip(json.loads(found), sources, strict=True))
