"""Finds the objects that a function sets to zero, as if they were numbers or pointers."""

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.shapes import Shape, shape_of


def zeroed(study: Study) -> set[str]:
    """Returns the names in declarations such as `std::string s = 0;`, which fail or crash."""
    return {
        pair[0].label
        for at, node in enumerate(study.code.nodes)
        if node.label == "init" and (pair := ex.assignment(node)) and ex.is_null(pair[1])
        if shape_of(study, pair[0], at) == Shape.OBJECT
    }
