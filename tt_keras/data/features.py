"""A pair of trees as the lists of integers that a model reads."""

from collections.abc import Sequence

from tt_keras.trees import FlatTree, Tree, Vocabulary
from tt_keras.trees.actions import Step, edit_steps, spell_steps
from tt_keras.trees.alignment import Alignment

Features = dict[str, list[int]]

SOURCE_KEYS = ("source_tokens", "source_parents", "source_siblings")
TARGET_KEYS = ("target_actions", "target_parents", "target_siblings", "target_cursors")
EDITS_KEY = "target_edits"
# `[batch, nodes, width]` floats from a pretrained encoder, for a model that has one.
STATES_KEY = "source_states"
# That encoder's input, which a trainer makes outside the replicas, because it takes string ops.
SUB_WORDS_KEY = "source_sub_words"


def source_features(source: Tree, vocabulary: Vocabulary) -> Features:
    """Encodes a tree that `vocabulary.split` has been applied to."""
    flat = FlatTree(source)
    tokens = [vocabulary.token_id(node) for node in flat.nodes]
    return dict(zip(SOURCE_KEYS, [tokens, flat.parents, flat.siblings], strict=True))


def target_features(
    source: Tree,
    target: Tree,
    vocabulary: Vocabulary,
    copy_actions: bool,
    alignment: Alignment | None = None,
) -> Features:
    """Encodes the steps that lead to a split target, and marks those that are edits."""
    steps: Sequence[Step] = edit_steps(source, target) if copy_actions else spell_steps(target)
    columns = [
        [vocabulary.action_id(step.action) for step in steps],
        [step.parent for step in steps],
        [step.sibling for step in steps],
        [step.cursor for step in steps],
    ]
    edits = list(map(int, alignment.marks(target, steps))) if alignment else [0] * len(steps)
    return {**dict(zip(TARGET_KEYS, columns, strict=True)), EDITS_KEY: edits}


def padding_value(key: str) -> int:
    """Returns what fills a feature past its end: -1 for a position, otherwise 0."""
    return -1 if key.endswith(("parents", "siblings", "cursors")) else 0
