"""Whether the size that `realloc` is given can be 0, for which it frees the block."""

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree

SIZE_OF_ZERO = "whether the size can be 0, for which realloc frees the block"


def factors_of(call: Tree) -> list[Tree]:
    """Returns those of its size."""
    return [ex.bare(factor) for size in call.children[2:] for factor in ex.terms(size, "*")]


def unsure_factors(code: Code, scope: Scope, at: int, call: Tree) -> list[Tree]:
    """Returns those that are neither constants nor a size that has just grown."""
    stores = [(i, *store) for i in code.statements if i <= at for store in code.stores(i)]
    certain = {at, *(i for i in code.preceding(at) if code.nodes[i].label in ("stmt", "declare"))}

    def grows(factor: Tree) -> bool:
        if ex.is_a(factor := ex.bare(factor), ex.CHOICE):
            return all(map(grows, factor.children[2::2]))
        if sides := ex.operands(factor, "+", "*", "<<"):
            is_doubling = factor.children[1].label == "+" or not any(map(ex.measured, sides))
            return is_doubling and any(map(scope.number, sides))
        if not (last := next((x for x in reversed(stores) if x[1] == factor), None)):
            return bool(ex.measured(factor) or scope.number(factor))
        stores.remove(last)
        where, _, store = last
        signs = {part.label for part in store.children}
        if pair := ex.assignment(store):
            return (where in certain or ex.mentions(pair[1], factor)) and grows(pair[1])
        return bool(signs & {"*=", "<<="} or (where in certain and signs & {"+=", "++"}))

    factors = factors_of(call)
    # With `v->room * 2 * sizeof x`, the block is doubled.
    is_doubled = Tree("2") in factors and not any(x.label in code.parameters for x in factors)
    return [] if is_doubled else [factor for factor in factors if not grows(factor)]
