"""Which values a function returns to say that it has failed."""

import re

from tt_keras.checkers.c import exits
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.flow import facts
from tt_keras.checkers.c.flow.study import Study
from tt_keras.trees import Tree

_FAILS = re.compile(
    r"(?i:err|fail|no_?mem|inval|memory|oom|bad|fatal|abort)|^E[A-Z0-9]{2,}$|_E[A-Z]{3,}$"
)
_ANY_FAILURE = re.compile(
    r"(?i)(^|_)(err(or)?|fail(ed|ure)?|fatal|internal|eof|false|gene(ral|ric)|\w*resources?)$"
)
_INVALID = re.compile(r"(?i)inval|arg|param|null|fault|nodev|noent|not_?found")
_SUCCEEDS = re.compile(r"(?i)success|(^|_)ok(ay)?$|no_?err|_none$|_good$")
_ERRNO = re.compile("E(?!OF|XIT|RR)[A-Z2]{2,}")
_MEMORY_ENDINGS = "NOMEM ENOMEM NO_MEM NO_MEMORY NOMEMORY OUT_OF_MEMORY MEMORY OOM".split()
_SIGNED = re.compile(r"(signed )?(int|long( long)?|ssize_t|off_t|int(32|64)_t)")


class Convention:
    """How one function reports failure, as far as its type and its `return`s show.

    Args:
        study: The function.
        habit: The statement with which the file's other functions of its type give up.
    """

    def __init__(self, study: Study, habit: Tree | None = None) -> None:
        code = self._code = study.code
        self.is_void = code.returns.split()[-1:] == ["void"]
        returned = code.results
        self.is_pointer = study.symbols.is_pointer_type(code.returns) or ex.NULL in returned
        self._is_truth = "bool" in code.returns.lower()
        self._last = returned[-1] if returned else ex.NOTHING
        assigned = [ex.bare(v) for place, v in ex.assignments(code.tree) if place in returned]
        self._constants = [v for v in returned + assigned if ex.is_constant(v)]
        last_actions = [bailout.actions[-1] for bailout in exits.bailouts(code) if bailout.origin]
        self._on_null = [
            ex.bare(v) for a in last_actions if a.label == "return" for v in a.children
        ]
        self._symbols = study.symbols
        self._errnos = [c for c in self._constants if _ERRNO.fullmatch(c.leaves()[-1])]
        self._habit = (
            ex.bare(habit.children[0])
            if habit and habit.label == "return" and habit.children
            else None
        )

    def is_failure(self, value: Tree) -> bool:
        """Says whether returning a value tells the caller that something went wrong."""
        value, number = ex.bare(value), ex.number(value)
        if self.is_void:
            return True
        if value == facts.TRUE:
            return not (self.is_pointer or self._is_truth or self._zero_fails())
        if ex.callee(value) or _SUCCEEDS.search(value.leaves()[-1] if value.leaves() else ""):
            return value in self._on_null and not value.is_leaf
        if self.is_pointer or self._is_truth:
            return number == 0 or (value in self._on_null and number is None)
        if not ex.is_constant(value):
            return False
        if number is None and not self._is_of_its_family(value):
            return False
        if number is None:
            return bool(_FAILS.search(value.leaves()[-1])) or value in self._on_null
        if number == 0:
            return self._zero_fails()
        if number < 0 and self._errnos and value not in self._constants:
            return False
        if number < 0:
            is_known = any((ex.number(c) or 0) < 0 or ex.is_a(c, ex.UNARY) for c in self._constants)
            return is_known or (
                bool(_SIGNED.fullmatch(self._code.returns))
                and not self._zero_fails()
                and not self._uses_names()
            )
        is_used = (
            (value in self._constants and any(map(ex.is_null, self._constants)))
            or value == self._habit
            or self._code.tree.children[0].label == "main"
        )
        return is_used and value != self._last and not self._zero_fails() and not self._negatives()

    def suits(self, value: Tree, of_memory: bool) -> bool:
        """Says whether an error's name does not speak of another cause than a null pointer's."""
        value = ex.bare(value)
        if not ex.is_constant(value) or ex.number(value) is not None or self.is_pointer:
            return True
        name = value.leaves()[-1]
        if exits.speaks_of_memory(value) or (of_memory and self._out_of_memory()):
            return of_memory and exits.speaks_of_memory(value)
        alike = [
            b for b in exits.bailouts(self._code) if ex.sounds_like_allocator(b.origin) == of_memory
        ]
        is_usual = any(name in action.leaves() for bailout in alike for action in bailout.actions)
        return is_usual or bool(
            _ANY_FAILURE.search(name) or (_INVALID.search(name) and not of_memory)
        )

    def failures(self) -> list[Tree]:
        """Lists the values with which it could give up, likeliest first."""
        names = self._out_of_memory()
        plain = (
            [ex.NULL]
            if self.is_pointer
            else [Tree("false")] * self._is_truth + [Tree("-1"), Tree("1"), ex.ZERO]
        )
        plain = plain[::-1] if self._code.tree.children[0].label == "main" else plain
        options = [*names, *self._on_null, *filter(None, [self._habit]), *self._constants, *plain]
        options = [v for v in options if not (self.is_pointer and v == ex.ZERO)]
        return [
            value
            for value in dict.fromkeys(options)
            if ex.is_constant(value) and self.is_failure(value)
        ]

    def successes(self) -> list[Tree]:
        """Lists the constants that it returns otherwise."""
        return [value for value in dict.fromkeys(self._constants) if not self.is_failure(value)]

    def _out_of_memory(self) -> list[Tree]:
        """Returns the names for a failed allocation in the family of its own errors."""
        own = [c for c in self._constants if exits.speaks_of_memory(c)]
        enomem = [
            c.transform(lambda n: Tree("ENOMEM") if n.label.isupper() else n)
            for c in self._errnos[:1]
        ]
        stems = {
            c.label[: end.end()]
            for c in self._constants
            if c.is_leaf
            for end in re.finditer("_", c.label)
        }
        names = (
            stem + ending
            for stem in sorted(stems, key=lambda stem: (-len(stem), stem))
            for ending in _MEMORY_ENDINGS
        )
        return own or enomem or [Tree(name) for name in names if self._symbols.has(name)][:1]

    def _is_of_its_family(self, value: Tree) -> bool:
        """A name must be like the function's other ones, in its sign and in how it starts."""
        known = [*self._constants, *filter(None, [self._habit])]

        def family(constant: Tree) -> tuple[bool, str]:
            name = constant.leaves()[-1]
            return constant.is_leaf, "errno" if _ERRNO.fullmatch(name) else name.partition("_")[0]

        is_exit = value.label == "EXIT_FAILURE" and self._code.tree.children[0].label == "main"
        return family(value) in map(family, known) or is_exit

    def _negatives(self) -> bool:
        return any((ex.number(c) or 0) < 0 or ex.is_a(c, ex.UNARY) for c in self._constants)

    def _uses_names(self) -> bool:
        return any(
            c.is_leaf
            and ex.number(c) is None
            and (_FAILS.search(c.label) or _SUCCEEDS.search(c.label))
            for c in self._constants
        )

    def _zero_fails(self) -> bool:
        if self._negatives() or self._uses_names():
            return False
        numbers = {ex.number(value) for value in self._constants}
        is_said = any(ex.number(value) == 0 for value in self._on_null)
        if ex.number(self._last) == 0:
            return is_said and 1 in numbers and not any(ex.number(v) == 1 for v in self._on_null)
        return (
            is_said
            or ex.number(self._last) == 1
            or (self._habit == ex.ZERO and bool(numbers) and not numbers - {0, 1})
        )
