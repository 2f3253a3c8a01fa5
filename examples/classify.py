"""A tree classifier on our encoder: does a formula divide by zero?

Usage: python examples/classify.py
"""

import random

import keras
import tensorflow as tf

import tt_keras
from tt_keras import Tree

keras.utils.set_random_seed(0)


def formula(depth: int) -> Tree:
    if depth == 0 or (depth < 3 and random.random() < 0.3):
        return Tree(random.choice("00xyz"))
    return Tree(random.choice("+*/"), [formula(depth - 1), formula(depth - 1)])


def divides_by_zero(tree: Tree) -> bool:
    return any(node.label == "/" and node.children[1] == Tree("0") for node in tree.walk())


trees = list(dict.fromkeys(formula(3) for _ in range(3000)))
labels = [divides_by_zero(tree) for tree in trees]
vocabulary = tt_keras.Vocabulary.build(trees)
tokenizer = tt_keras.TreeTokenizer(vocabulary)
examples = tf.data.Dataset.from_tensor_slices(([str(tree) for tree in trees], labels))
test, train = (
    part.batch(32).map(lambda texts, answers: (tokenizer(texts), answers))
    for part in (examples.take(400), examples.skip(400))
)

keys = ["source_tokens", "source_parents", "source_siblings"]
inputs = {key: keras.Input((None,), dtype="int32", name=key) for key in keys}
encoder = tt_keras.layers.TreeEncoder(
    len(vocabulary), vocabulary.first_parent_id, num_layers=1, d_model=32, d_ff=64, num_heads=4
)
pooled = keras.layers.GlobalAveragePooling1D()(encoder(inputs))  # The mask hides padding.
model = keras.Model(inputs, keras.layers.Dense(1, activation="sigmoid")(pooled))
model.compile(keras.optimizers.Adam(3e-3), "binary_crossentropy", metrics=["accuracy"])
model.fit(train, epochs=4, shuffle=False, verbose=0)

share = sum(labels[:400]) / 400
print(f"accuracy {model.evaluate(test, verbose=0)[1]:.3f}, majority {max(share, 1 - share):.3f}")
