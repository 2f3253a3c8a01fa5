"""Finds the objects that a function sets to zero, as if they were numbers or pointers."""

from tt_keras.trees import Tree

_COMPOUND = ("struct_specifier", "union_specifier", "template_type", "qualified_identifier")
_NUMBER_ENDINGS = ("_t", "_type")
_ZEROS = (Tree("0"), Tree("NULL"), Tree("nullptr"))


def zeroed(function: Tree) -> set[str]:
    """Returns the names in declarations such as `std::string s = 0;`, which fail or crash."""
    nodes = list(function.walk())
    with_members = {
        node.children[0]
        for node in nodes
        if node.label == "field_expression" and node.children[1:2] == (Tree("."),)
    }
    names = set()
    for parts in (node.children for node in nodes if node.label == "declare"):
        is_compound = any(map(_is_compound, parts))
        for name, *value in (p.children for p in parts if p.label == "init" and p.children):
            is_zero = name.is_leaf and any(part in _ZEROS for part in value)
            if is_zero and (is_compound or name in with_members):
                names.add(name.label)
    return names


def _is_compound(part: Tree) -> bool:
    is_number = part.label == "qualified_identifier" and "".join(part.leaves()).endswith(
        _NUMBER_ENDINGS
    )
    return part.label in _COMPOUND and not is_number
