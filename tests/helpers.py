"""What several test files share."""

import os
import pathlib
import runpy
import subprocess
import sys
import textwrap

import numpy as np
from hypothesis import strategies as st

from tt_keras import Tree, Vocabulary
from tt_keras.config import Config, ModelConfig
from tt_keras.data.features import padding_value, source_features, target_features

ROOT = pathlib.Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
tree = Tree.from_brackets

VOCABULARY = Vocabulary(["dog", "cat"], ["S", "NP", "VP"])
# Few labels, so that subtrees repeat.
PLAIN_LABELS = st.sampled_from(["a", "b", "dog", "S", "NP"])
ODD_LABELS = st.one_of(
    PLAIN_LABELS,
    st.sampled_from(["<pieces>", "<parent>", "<0x80>", ""]),
    st.text("ab()\\ \t\nstnre\r{é𝔸\x00\x0c", max_size=5),
)


def trees(labels=PLAIN_LABELS, max_leaves=12):
    return st.recursive(
        labels.map(Tree),
        lambda inner: st.builds(Tree, labels, st.lists(inner, max_size=4)),
        max_leaves=max_leaves,
    )


def chain(depth, leaf="x"):
    node = Tree(leaf)
    for _ in range(depth):
        node = Tree("S", [node])
    return node


def formula_pairs(task, count):
    return runpy.run_path(str(EXAMPLES / "formulas.py"))["pairs"](task, count)


def tiny_config(**options):
    sizes = {"num_layers": 2, "d_model": 16, "d_ff": 24, "num_heads": 4}
    return ModelConfig(**(sizes | options))


def tiny_model(seed=0, vocabulary=VOCABULARY, **options):
    import keras

    from tt_keras import TreeTransformer

    keras.utils.set_random_seed(seed)
    return TreeTransformer.from_settings(Config(tiny_config(**options)), vocabulary)


def pad(rows):
    """Makes one dense batch of several feature dicts."""
    batch = {}
    for key in rows[0]:
        width = max(len(row[key]) for row in rows)
        filler = [padding_value(key)] * width
        batch[key] = np.array([(row[key] + filler)[:width] for row in rows], np.int32)
    return batch


def batch_of(pairs, copy_actions, vocabulary=VOCABULARY):
    rows = []
    for pair in pairs:
        source, target = (vocabulary.split(tree(str(side))) for side in pair)
        targets = target_features(source, target, vocabulary, copy_actions)
        rows.append(source_features(source, vocabulary) | targets)
    return pad(rows)


def run_python(script, *arguments, cwd=None, **variables):
    """Runs a script in a new process, which must succeed. A variable set to None is removed."""
    environment = {
        key: value for key, value in (os.environ | variables).items() if value is not None
    }
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert result.returncode == 0, result.stderr[-3000:]
    return result
