"""Trains on trees in memory with `fit`, tries the model, and exports it for TF Serving.

Usage: python examples/fit_and_export.py EXPORT_DIR
"""

import random
import sys

import keras

import tt_keras
from tt_keras import Tree

keras.utils.set_random_seed(0)


def pair() -> tuple[Tree, Tree]:
    """A sentence whose verb lacks its -s, and its correction."""
    words = random.sample(["big", "old", "red", "shy", "wet"], random.randrange(4))
    subject = Tree("NP", ["the", *words, random.choice(["cat", "dog", "fox"])])
    verb = random.choice(["bark", "jump", "sleep"])
    return Tree("S", [subject, Tree("VP", [verb])]), Tree("S", [subject, Tree("VP", [verb + "s"])])


pairs = [pair() for _ in range(1000)]
vocabulary = tt_keras.Vocabulary.build(tree for both in pairs for tree in both)
model = tt_keras.TreeTransformer.from_settings(tt_keras.load_config("toy"), vocabulary)

# The outputs are log-probabilities, and their mask keeps padding out of the loss.
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
model.compile(keras.optimizers.Adam(3e-3), loss)
dataset = tt_keras.make_dataset(pairs, vocabulary, model.copy_actions, shuffle=True)
model.fit(dataset, epochs=8, shuffle=False, verbose=0)

print(model.generate(["(S (NP the shy wet red big fox) (VP jump))"])[0])
print(tt_keras.export(model, sys.argv[1]))
