"""Trees, their notation, their vocabulary and the edits between them. No TensorFlow."""

from tt_keras.trees.actions import Action, Kind, apply_actions
from tt_keras.trees.flat import NO_NODE, FlatTree
from tt_keras.trees.tree import SEQUENCE, Tree
from tt_keras.trees.vocabulary import Vocabulary

__all__ = [
    "NO_NODE",
    "SEQUENCE",
    "Action",
    "FlatTree",
    "Kind",
    "Tree",
    "Vocabulary",
    "apply_actions",
]
