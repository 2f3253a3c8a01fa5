"""Writes the function under test and its caller, in both versions at once."""

import dataclasses
import random
import re
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, TypeVar

from tt_keras.research.benchmarks.executed.idioms import (
    MEMORY,
    Caller,
    Catalogue,
    Category,
    Convention,
    Handover,
    Idiom,
    Resource,
)
from tt_keras.research.benchmarks.executed.program import Flaw
from tt_keras.research.benchmarks.executed.wording import Check

Chosen = TypeVar("Chosen", bound=Idiom)

_EITHER = re.compile(r"@<(.*?)@\|(.*?)@>", re.DOTALL)
_EXIT = re.compile(r"(?:if \(((?:[^;{}@](?!if \())*)\) )?@(fail|done)\b")
_FUNCTIONS = "handle_line parse_entry load_item apply_option scan_request import_row".split()
_VARIABLES = {
    Category.STRING: "copy buf line scratch",
    Category.ARRAY: "counts cells table",
    Category.OBJECT: "rec item node",
    Category.STREAM: "in fp file",
    Category.DIRECTORY: "dir folder",
    Category.DESCRIPTOR: "fd handle",
}


def either(correct: str, flawed: str) -> str:
    """Returns code that differs between the versions. It cannot be nested."""
    return f"@<{correct}@|{flawed}@>"


def version(code: str, is_flawed: bool) -> str:
    """Keeps one side of each `either`."""
    return _EITHER.sub(r"\2" if is_flawed else r"\1", code)


class Variable(NamedTuple):
    """A local that owns a resource."""

    name: str
    resource: Resource

    def spell(self, code: str) -> str:
        """Puts its name into an idiom's code."""
        return code.replace("$p", self.name)

    @property
    def release(self) -> str:
        """The statement that releases it."""
        return self.spell(self.resource.release)

    @property
    def value(self) -> str:
        """An `int` expression that reads it."""
        return self.spell(self.resource.value)

    @property
    def leak(self) -> Check:
        """The check that reports its leak."""
        if self.resource.category in MEMORY:
            return Check.MEMORY_LEAK
        is_descriptor = self.resource.category is Category.DESCRIPTOR
        return Check.DESCRIPTOR_LEAK if is_descriptor else Check.STREAM_LEAK


class Writer:
    """Tracks what the function owns, so that each exit releases it and follows the convention.

    Attributes:
        idioms: The names of those used so far.
        helpers: Their top-level definitions, in order.
        declarations: Those at the top of the function.
        caller: What `main` adds to its call.
        warning: The check that fires at the mark `@warn`, and its subject.
    """

    def __init__(
        self, rng: random.Random, catalogue: Catalogue, suits: Callable[[Convention], bool]
    ) -> None:
        self.rng, self.catalogue = rng, catalogue
        self.idioms: list[str] = []
        self.helpers: list[str] = []
        self.convention = self.choose([x for x in catalogue.conventions if suits(x)])
        self.declarations = ["int total = 0;"]
        if self.convention.label:
            self.declarations.append(f"{self.convention.returns}rc = {self.convention.failure};")
        self.caller = Caller()
        self.warning = Check.MEMORY_LEAK, ""
        self._name = rng.choice(_FUNCTIONS)
        self._declares_first = bool(self.convention.label) or rng.random() < 0.4
        self._always_braces, self._compares_null = rng.random() < 0.3, rng.random() < 0.5
        self._body: list[str] = []
        self._acquired: list[Variable] = []
        self._owned: list[Variable] = []

    def choose(self, idioms: Sequence[Chosen]) -> Chosen:
        """Picks an idiom, and adds its helpers."""
        idiom = self.rng.choice(idioms)
        self.idioms.append(idiom.name)
        self.define(*idiom.helpers)
        return idiom

    def resource(self, categories: Container[Category] = tuple(Category)) -> Resource:
        """Picks a resource."""
        return self.choose([x for x in self.catalogue.resources if x.category in categories])

    def define(self, *helpers: str) -> None:
        """Adds top-level definitions, each once."""
        self.helpers += [helper for helper in helpers if helper not in self.helpers]

    def write(
        self,
        code: str,
        forgets: Variable | None = None,
        at: Container[str] = ("fail", "done"),
        why: str = "bad input",
    ) -> None:
        """Adds statements, and expands each `@fail` and `@done` in them into an exit.

        Args:
            code: The statements.
            forgets: What the flawed version does not release at those exits.
            at: The kinds of exit that forget it.
            why: What an error exit reports.
        """

        def expanded(found: re.Match[str]) -> str:
            test, kind = found.groups()
            correct = self._branch(test, self._exit(kind, why))
            if not forgets or kind not in at or (kind == "fail" and self.convention.is_fatal):
                return correct
            return either(correct, self._branch(test, self._exit(kind, why, forgets)))

        self._body.append(_EXIT.sub(expanded, " ".join(code.split())))

    def acquire(
        self, resource: Resource, mark: str = "", tested: str = "both", name: str = ""
    ) -> Variable:
        """Acquires a resource, with a test for failure in `both` versions, `correct` or `none`."""
        self.define(*resource.helpers)
        taken = {variable.name for variable in self._acquired}
        names = [x for x in _VARIABLES[resource.category].split() if x not in taken]
        variable = Variable(name or self.rng.choice(names), resource)
        declared = resource.type + variable.name
        if self._declares_first:
            first = f" = {resource.empty}" if self.convention.label else ""
            self.declarations.append(f"{declared}{first};")
        target = variable.name if self._declares_first else declared
        self._body.append(f"{mark}{target} = {resource.acquire};")
        why = "out of memory" if resource.category in MEMORY else "cannot open"
        test = self._branch(self.is_empty(variable), self._exit("fail", why))
        self._body.append({"both": test, "correct": either(test, ""), "none": ""}[tested])
        self._acquired.append(variable)
        self._owned.append(variable)
        return variable

    def is_empty(self, variable: Variable) -> str:
        """Returns the test that an acquisition has failed."""
        if variable.resource.category is Category.DESCRIPTOR:
            return f"{variable.name} < 0"
        return f"{variable.name} == NULL" if self._compares_null else f"!{variable.name}"

    def use(self, variable: Variable, mark: str = "") -> None:
        """Fills a resource and reads it."""
        self.write(f"{mark}{variable.spell(variable.resource.fill)} total += {variable.value};")

    def borrow(self, variable: Variable) -> str:
        """Mostly borrows a resource. Returns an expression that reads it, through the loan."""
        fitting = [x for x in self.catalogue.borrows if x.category is variable.resource.category]
        if not fitting or self.rng.random() < 0.3:
            return variable.value
        borrow = self.choose(fitting)
        self.declarations.append(borrow.declaration)
        self.write(variable.spell(borrow.take))
        return variable.spell(borrow.value)

    def flow(self) -> str:
        """Picks control flow with early exits, and returns its code for `write`."""
        flow = self.choose(self.catalogue.flows)
        self.declarations.append(flow.declaration)
        return flow.code

    def hand_over(self, variable: Variable, handover: Handover, mark: str = "") -> None:
        """Passes a resource on. A clean-up then finds its variable empty."""
        self.caller = handover.caller
        self.write(mark + variable.spell(handover.statement), why="cannot store it")
        self.disown(variable)

    def disown(self, variable: Variable) -> None:
        """Notes that later exits are not to release a resource."""
        self._owned.remove(variable)
        if self.convention.label:
            self.write(f"{variable.name} = {variable.resource.empty};")

    def failure(self, why: str, without: str = "") -> str:
        """Returns a block with an error exit, for `either`. It need not release one variable."""
        lost = {variable.release for variable in self._owned if variable.name == without}
        return f"{{ {' '.join(x for x in self._exit('fail', why) if x not in lost)} }}"

    def helper_exit(self, undo: str, value: str) -> str:
        """Returns the body of an `if` with which a helper gives up for lack of memory."""
        if self.convention.is_fatal:
            return self.convention.report.replace("$why", '"out of memory"')
        return f"{{ {undo} return {value}; }}" if undo else f"return {value};"

    def finish(
        self, forgets: Variable | None = None, warns_at: Variable | None = None, mark: str = ""
    ) -> None:
        """Writes the last exit.

        Args:
            forgets: What the flawed version does not release, which is warned of at the exit.
            warns_at: The variable at whose release the warning is.
            mark: One for the exit.
        """
        label, success = self.convention.label, self.convention.success
        self.write('printf("%s: %d\\n", text, total);')
        if label:
            self.write(f"rc = {success}; {label}:")
        for variable in reversed(self._acquired if label else self._owned):
            release = ("@warn " if variable == warns_at else "") + variable.release
            if label and variable.resource.category is Category.DESCRIPTOR:
                release = f"if ({variable.name} >= 0) {release}"
            elif label and variable.resource.category not in MEMORY:
                release = f"if ({variable.name}) {release}"
            self.write(either(release, "") if variable == forgets else release)
        last = f"return {'rc' if label else success};" if success else ""
        self.write(("@warn " if forgets else mark) + last)

    @property
    def function(self) -> str:
        """The definition of the function under test."""
        parameters = ", ".join(filter(None, ["const char *text", self.caller.parameter]))
        body = " ".join([*self.declarations, *self._body])
        return f"{self.convention.returns}{self._name}({parameters}) {{ {body} }}"

    @property
    def main(self) -> str:
        """A `main` that calls it for each argument, and goes on after a failure."""
        convention, caller = self.convention, self.caller
        call = f"{self._name}({', '.join(filter(None, ['argv[i]', caller.argument]))});"
        if convention.success:
            call = f"{convention.returns}result = {call}"
        if convention.failed:
            call += f""" if ({convention.failed}) {{ fprintf(stderr, "%s: failed\\n", argv[i]);
                status = 1; continue; }}"""
        done = 'printf("ok %d\\n", result);' if convention.success == "total" else 'puts("ok");'
        return f"""int main(int argc, char **argv) {{ int i, status = 0; {caller.declaration}
            for (i = 1; i < argc; i++) {{ {call} {done} {caller.after_call} }}
            {caller.at_end} return status; }}"""

    def _exit(self, kind: str, why: str, forgets: Variable | None = None) -> list[str]:
        convention, fails = self.convention, kind == "fail"
        report = convention.report.replace("$why", f'"{why}"')
        statements = [report] if fails and report else []
        if fails and convention.is_fatal:
            return statements
        if convention.label and not forgets:
            result = [] if fails else [f"rc = {convention.success};"]
            return [*statements, *result, f"goto {convention.label};"]
        statements += [x.release for x in reversed(self._owned) if x != forgets]
        leave = f"return {convention.failure if fails else convention.success}".strip()
        return [*statements, f"@warn {leave};" if forgets else f"{leave};"]

    def _branch(self, test: str | None, statements: Sequence[str]) -> str:
        code = " ".join(statements)
        if test is None:
            return code
        mark, _, rest = code.rpartition("@warn ")
        if self.convention.macro and mark + rest == f"return {self.convention.failure};":
            return f"{code.removesuffix(rest)}{self.convention.macro}({test});"
        needs_braces = self._always_braces or len(statements) > 1
        return f"if ({test}) {{ {code} }}" if needs_braces else f"if ({test}) {code}"


def any_convention(_: Convention) -> bool:
    """Suits a recipe that works under all conventions."""
    return True


def returns_failure(convention: Convention) -> bool:
    """Whether error exits return to the caller."""
    return not convention.is_fatal


def is_fatal(convention: Convention) -> bool:
    """Whether error exits end the program."""
    return convention.is_fatal


def jumps(convention: Convention) -> bool:
    """Whether all exits share a clean-up."""
    return bool(convention.label)


def never_jumps(convention: Convention) -> bool:
    """Whether each exit cleans up by itself."""
    return not convention.label


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A way to write a function with one flaw.

    Attributes:
        flaw: That flaw.
        write: Writes the body, and sets `Writer.warning`.
        suits: Whether it works under a convention.
        weight: How often it is drawn, against other recipes.
    """

    flaw: Flaw
    write: Callable[[Writer], None]
    suits: Callable[[Convention], bool] = any_convention
    weight: int = 1

    @property
    def name(self) -> str:
        """Its name among a program's idioms."""
        return self.write.__name__.strip("_").replace("_", " ")
