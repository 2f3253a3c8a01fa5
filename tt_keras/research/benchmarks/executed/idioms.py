"""The kinds of idiom that programs are composed of.

C is written on one line, and `layout` breaks it. `$p` stands for the resource's variable. The
function under test has a parameter `text` and adds up what it reads in `int total`. A helper is one
top-level definition: a macro, a type, a static variable or a function.
"""

import dataclasses
import enum


class Category(enum.Enum):
    """What a resource is, which decides how it can be borrowed and handed over."""

    STRING = enum.auto()
    ARRAY = enum.auto()
    OBJECT = enum.auto()
    STREAM = enum.auto()
    DIRECTORY = enum.auto()
    DESCRIPTOR = enum.auto()


MEMORY = (Category.STRING, Category.ARRAY, Category.OBJECT)


@dataclasses.dataclass(frozen=True)
class Idiom:
    """A way to write one part of a program, and the helpers that it needs."""

    name: str
    helpers: tuple[str, ...] = dataclasses.field(default=(), kw_only=True)


@dataclasses.dataclass(frozen=True)
class Resource(Idiom):
    """A way to acquire and release something.

    Attributes:
        category: What it is.
        type: Its variable's type, spelled so that a name can follow at once.
        acquire: An expression that may fail.
        value: An `int` expression that reads it.
        fill: Statements that give it its content.
        release: A statement.
    """

    category: Category
    type: str
    acquire: str
    value: str
    fill: str = ""
    release: str = "free($p);"

    @property
    def empty(self) -> str:
        """The value of a variable that holds none."""
        return "-1" if self.category is Category.DESCRIPTOR else "NULL"


@dataclasses.dataclass(frozen=True)
class Borrow(Idiom):
    """A way to get at a resource without naming its variable.

    Attributes:
        category: The resources that it is for.
        declaration: Of the variables that it needs.
        take: Statements that borrow.
        value: An `int` expression that is valid only until the resource is released.
    """

    category: Category
    declaration: str
    take: str
    value: str


@dataclasses.dataclass(frozen=True)
class Caller:
    """What `main` adds to its call of the function under test.

    Attributes:
        parameter: One more parameter of that function.
        argument: What `main` passes for it.
        declaration: Of variables in `main`.
        after_call: Statements after each call that succeeds.
        at_end: Statements before `main` returns.
    """

    parameter: str = ""
    argument: str = ""
    declaration: str = ""
    after_call: str = ""
    at_end: str = ""


@dataclasses.dataclass(frozen=True)
class Handover(Idiom):
    """A way to pass on the ownership of a resource.

    Attributes:
        category: The resources that it is for.
        statement: It passes the resource on. At a `@fail` in it, that has not happened.
        caller: What `main` does for it.
        releases: Whether the resource is gone when the statement ends.
    """

    category: Category
    statement: str
    caller: Caller = Caller()
    releases: bool = False


@dataclasses.dataclass(frozen=True)
class Convention(Idiom):
    """A way to report failure.

    Attributes:
        returns: The function's type, spelled so that a name can follow at once.
        success: What it returns on success.
        failure: What it returns on failure.
        failed: The test of `result` that its caller makes, if it makes one.
        report: A statement that comes first in each error exit. `$why` is a string literal.
        is_fatal: Whether that statement ends the program.
        label: That of the clean-up which every exit jumps to, if there is one.
        macro: The name of a macro that returns `failure` if its argument holds.
    """

    returns: str
    success: str = ""
    failure: str = ""
    failed: str = ""
    report: str = ""
    is_fatal: bool = False
    label: str = ""
    macro: str = ""


@dataclasses.dataclass(frozen=True)
class Flow(Idiom):
    """Control flow with early exits.

    Attributes:
        code: Statements, in which `@fail` is an error exit and `@done` an early success. The
            first of `program.ARGUMENTS` must reach `@done` and the end, and never `@fail`.
        declaration: Of the variables that it needs.
    """

    code: str
    declaration: str = ""


@dataclasses.dataclass(frozen=True)
class Catalogue:
    """Idioms to choose from."""

    resources: tuple[Resource, ...]
    borrows: tuple[Borrow, ...]
    handovers: tuple[Handover, ...]
    conventions: tuple[Convention, ...]
    flows: tuple[Flow, ...]

    def __add__(self, other: "Catalogue") -> "Catalogue":
        return Catalogue(*(own + vars(other)[kind] for kind, own in vars(self).items()))

    @property
    def names(self) -> set[str]:
        """The names of all its idioms."""
        return {idiom.name for idioms in vars(self).values() for idiom in idioms}
