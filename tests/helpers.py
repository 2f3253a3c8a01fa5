"""What several test files share."""

import json
import os
import pathlib
import random
import runpy
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import strategies as st

from tt_keras import Tree, Vocabulary
from tt_keras.config import Config, ModelConfig
from tt_keras.data.features import padding_value, source_features, target_features
from tt_keras.trees.actions import edit_steps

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


def derive_actions(source, target):
    return [step.action for step in edit_steps(source, target)]


def formula_pairs(task, count):
    return runpy.run_path(str(EXAMPLES / "formulas.py"))["pairs"](task, count)


def tiny_config(**options):
    sizes = {"num_layers": 2, "d_model": 16, "d_ff": 24, "num_heads": 4}
    return ModelConfig(**(sizes | options))


def seed_weights(seed):
    """Seeds Keras's initialisers. Seeding TensorFlow too would drop its prepared kernels."""
    random.seed(seed)


def tiny_model(seed=0, vocabulary=VOCABULARY, **options):
    from tt_keras import TreeTransformer

    seed_weights(seed)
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


def assert_same_lists(printed, before):
    """Compares what `tt-decode --format=json` prints, apart from the processor's rounding."""

    def parsed(text, number):
        return [json.loads(line, parse_float=number) for line in text.splitlines()]

    assert parsed(printed, float) == parsed(before, lambda x: pytest.approx(float(x), abs=1e-3))


def run_python(script, *arguments, cwd=None, **variables):
    """Runs a script in a new process, which must succeed. A variable set to None is removed."""
    environment = {
        key: value for key, value in (os.environ | variables).items() if value is not None
    }
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert result.returncode == 0, result.stderr[-3000:]
    return result


def scripted(*rules, config="c", keeps=("free", "printf", "NULL", "malloc", "len")):
    """A decoder that offers `(old, new, confidence)` replacements in a tree's notation."""
    from tt_keras import TreeDecoder, load_config
    from tt_keras.trees.results import Decoded, Hypothesis
    from tt_keras.trees.status import Status

    def search(texts, threshold, listed):
        for text in texts:
            edits = [
                Hypothesis(text.replace(old, new, 1), 0.0, confidence)
                for old, new, confidence in sorted(rules, key=lambda rule: -rule[2])
                if old in text and confidence >= min(threshold, listed)
            ]
            source = [Hypothesis(text, 0.0, 0.0)]
            is_sure = edits and edits[0].confidence >= threshold
            yield Decoded(Status.OK, edits + source if is_sure else source + edits)

    return TreeDecoder(load_config(config), Vocabulary(keeps, []), lambda: search)


def git(folder, *arguments, time=0):
    """Runs git without the user's own settings."""
    date = f"{1_700_000_000 + time} +0000"
    variables = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_AUTHOR_DATE": date,
        "GIT_COMMITTER_DATE": date,
    }
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", str(folder), *identity, *arguments]
    return subprocess.run(
        command, env=os.environ | variables, check=True, capture_output=True
    ).stdout


def write_files(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def commit(folder, texts, message="change", time=0):
    write_files(folder, texts)
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", message, time=time)


def prose_decoder(*rules, overrides=()):
    """English with the shipped judge and no download. Its search offers `(old, new)` edits."""
    from tt_keras import TreeDecoder, load_config
    from tt_keras.trees.results import Decoded, Hypothesis
    from tt_keras.trees.status import Status

    def search(texts, threshold, listed):
        for text in texts:
            edited = [text.replace(old, new, 1) for old, new in rules if old in text]
            edits = [Hypothesis(new, 0.0, 0.99 / len(edited)) for new in edited]
            yield Decoded(Status.OK, [*edits, Hypothesis(text, -5.0, 0.01 if edits else 0.9)])

    config = load_config("english", ["language_model=", *overrides])
    return TreeDecoder(config, Vocabulary([], []), lambda: search)


LEAK = """#include <stdio.h>
#include <stdlib.h>

void greet(const char *name)
{
    char *line = malloc(64);
    if (line == NULL) {
        return;
    }
    snprintf(line, 64, "hello %s", name);
    puts(line);
}
"""
FREED = LEAK.replace("    puts(line);\n", "    puts(line);\n    free(line);\n")
# gcc's analyzer reports this one.
UNCLOSED = """#include <stdio.h>

int first_byte(const char *path)
{
    FILE *file = fopen(path, "r");
    if (file == NULL)
        return -1;
    int byte = fgetc(file);
    return byte;
}
"""
CLOSED = UNCLOSED.replace("    return byte;", "    fclose(file);\n    return byte;")
FORMAT = "\nvoid show(char *text)\n{\n    printf(text);\n}\n"
FORMATTED = FORMAT.replace("(text)", '("%s", text)')
# Its leak has a fix. The test that it lacks needs a new exit, which is only a suggestion.
UNTESTED = """#include <stdio.h>
#include <stdlib.h>

int show(int n)
{
    int *v = malloc(sizeof *v);
    *v = n;
    printf("%d\\n", *v);
    return 0;
}
"""
UNTESTED_FREED = UNTESTED.replace("    return 0;", "    free(v);\n    return 0;")
TESTED = UNTESTED_FREED.replace("    *v = n", "    if (v == NULL)\n        return -1;\n    *v = n")
# The model finds this one without a warning, and its `break` is a suggestion.
FALLS_THROUGH = """int price(int size)
{
    int cents = 0;
    switch (size) {
    case 1:
        cents = 100;
        break;
    case 2:
        cents = 150;
    case 3:
        cents = 180;
        break;
    }
    return cents;
}
"""
