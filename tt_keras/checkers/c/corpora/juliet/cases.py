"""Reads one Juliet test case, and pairs its bad functions with their good versions."""

import collections
import dataclasses
import pathlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.checkers.c.corpora.juliet.dead_code import remove_dead_code
from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.slots import Slots
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.trees import Tree

FILE_NAME = re.compile(r"((CWE\d+)_\w+?_(\d\d))([a-e]|_bad|_good\w+)?\.(c|cpp)")
# Its branches are random rather than dead, so its bad function can hold the fix.
RANDOM_FLOW = 12

_MARKER = re.compile(r"bad|good(?:G2B|B2G)?\d*", re.IGNORECASE)
_TELLING_NAME = re.compile(r"bad(?!_alloc)|good|CWE\d", re.IGNORECASE)
_TYPE_NAME = re.compile(
    r"_(char|wchar_t|short|int64_t|int64|int|long|unsigned|size_t|float|double|struct|class"
    r"|twointsstruct|twointsclass)(?=_|$)",
    re.IGNORECASE,
)
_UNTRUSTED_INPUT = frozenset(
    "recv fgets fgetws fscanf fwscanf GETENV getenv rand RAND32 RAND64".split()
)
_FLAG_FLOWS = (21, 22)
_DEAD_BRANCH = '"Benign, fixed string"'


class Target(NamedTuple):
    """A good version of a bad function.

    Attributes:
        tree: In bracket notation, with the bad function's slots.
        kind: `goodB2G` (a safe sink), `goodG2B` (a harmless source) or `good`.
        drops_input: Whether it only puts a constant in the place of untrusted input.
    """

    tree: str
    kind: str
    drops_input: bool


@dataclasses.dataclass
class Function:
    """A function without its dead code, and the ways in which the suite writes it.

    Attributes:
        tree: In bracket notation.
        is_bad: Whether it belongs to the flawed half of its test case.
        origin: Its file and name.
        flows: The flow variants that it occurs in.
        targets: The good versions that differ from it.
        spellings: The function with its dead code, each with the good versions that share that.
    """

    tree: str
    is_bad: bool
    origin: str
    flows: set[int]
    targets: list[Target]
    spellings: dict[str, list[Target]]

    def merge(self, other: "Function") -> None:
        """Takes in another occurrence of the same function."""
        self.flows |= other.flows
        self.targets = list(dict.fromkeys(self.targets + other.targets))
        for tree, targets in other.spellings.items():
            self.spellings[tree] = list(dict.fromkeys(self.spellings.get(tree, []) + targets))


class Definition(NamedTuple):
    """A bad or a good function in one file.

    Attributes:
        origin: Its file and name.
        role: What its name has in common with its twins' names.
        marker: `bad`, or which good version it is, such as `goodG2B1`.
        original: Its tree, with real names.
        clean: The same without dead code.
        conditions: The conditions that were removed.
        body_span: Where its body is, in the bytes of `without_labels(text)`.
    """

    origin: str
    role: str
    marker: str
    original: Tree
    clean: Tree
    conditions: list[str]
    body_span: tuple[int, int]

    @property
    def kind(self) -> str:
        """The marker without its number."""
        return self.marker.rstrip("0123456789")


def family_of(case: str) -> str:
    """Returns a test case's name without its flow number and type names."""
    cwe, _, variant = case[: -len("_01")].partition("__")
    return cwe + "_" + _TYPE_NAME.sub("", "_" + variant)


def read_case(
    paths: Sequence[pathlib.Path], cache: dict[object, Tree], problems: list[str]
) -> Iterator[Function]:
    """Yields the functions in one test case's files, and adds to `problems` those it skips."""
    name = FILE_NAME.fullmatch(paths[0].name)
    assert name is not None
    flow = int(name[3])
    definitions = [d for path in paths for d in definitions_in(path, cache, problems)]
    # In these flows a global flag picks the branch. Where the suite inverts it, that is no fix.
    inverted = {d.marker for d in definitions if flow in _FLAG_FLOWS and _has_dead_branch(d)}
    versions = collections.defaultdict(list)
    for definition in definitions:
        if definition.marker != "bad" and definition.marker not in inverted:
            versions[definition.role].append(definition)
    for definition in definitions:
        is_bad = definition.marker == "bad"
        goods = versions[definition.role] if is_bad else []
        tree, targets = _pair(definition.clean, [(good.clean, good.kind) for good in goods])
        spellings = {}
        if definition.original != definition.clean:
            alike = [(g.original, g.kind) for g in goods if g.conditions == definition.conditions]
            spellings = dict([_pair(definition.original, alike)])
        yield Function(tree, is_bad, definition.origin, {flow}, targets, spellings)


def _has_dead_branch(definition: Definition) -> bool:
    return _DEAD_BRANCH in definition.original.leaves()


def without_labels(text: str) -> str:
    """Drops `good` and `bad` from a file's strings, and `main`, which only calls both halves."""
    main = r"(?s)#ifdef INCLUDEMAIN.*?#endif /\* OMITBAD \*/\s+return 0;\s+}\s+#endif"
    telling = r'"[^"\n]*(?i:bad|good)[^"\n]*"'
    return re.sub(telling, lambda match: _MARKER.sub("it", match[0]), re.sub(main, "", text))


def definitions_in(
    path: pathlib.Path, cache: dict[object, Tree] | None = None, problems: list[str] | None = None
) -> Iterator[Definition]:
    """Yields one file's bad and good functions, and adds to `problems` those it skips."""
    parts, problems = FILE_NAME.fullmatch(path.name), [] if problems is None else problems
    assert parts is not None
    case, flow, text = parts[1], int(parts[3]), without_labels(files.read_text(path))
    for node in syntax.definitions(syntax.parse(text.encode(), cpp=path.suffix == ".cpp")):
        if node.type != "function_definition" or node.has_error:
            problems.append(f"{path.name}:{node.start_point.row + 1}: cannot parse this function")
            continue
        full_name = text_of(syntax.name_node(node))
        name = full_name.replace(case, "")
        marker = _MARKER.search(name) or _MARKER.search(path.name.removeprefix(case))
        role = _role(name)
        is_dispatcher = role == "*" and marker is not None and marker[0] == "good"
        if marker and not is_dispatcher and name != "main":
            tree = syntax.function_tree(node, cache)
            clean, conditions = remove_dead_code(tree, flow)
            marker_name = marker[0][0].lower() + marker[0][1:]
            yield Definition(
                f"{path.name}:{full_name}",
                role,
                marker_name,
                tree,
                clean,
                conditions,
                node.children[-1].byte_range,
            )


def _role(name: str) -> str:
    """Returns what a function's name has in common with its twins' names."""
    role = _MARKER.sub("*", name).replace("_", "").lower()
    return re.sub(r"vasink[bg]$", "vasink", role)


def is_telling(name: str) -> bool:
    """Says whether a name gives away which half of a test case it belongs to."""
    return syntax.is_name(name) and bool(_TELLING_NAME.search(name))


def _pair(function: Tree, versions: Sequence[tuple[Tree, str]]) -> tuple[str, list[Target]]:
    slots = Slots(function, lambda name: not is_telling(name))
    targets = []
    for version, marker in dict.fromkeys(versions):
        tree = slots.abstract_target(version)
        if tree != slots.tree:
            lost = _UNTRUSTED_INPUT.intersection(function.leaves()).difference(version.leaves())
            targets.append(Target(tree.to_brackets(), marker, marker == "goodG2B" and bool(lost)))
    return slots.tree.to_brackets(), targets
