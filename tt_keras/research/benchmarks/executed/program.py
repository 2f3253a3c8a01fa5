"""A generated program, with its warning and its correct version."""

import dataclasses
import enum
from collections.abc import Mapping

# The text of each file, by its name.
Sources = Mapping[str, str]

# Every program runs once with each list of arguments, in a folder that holds `DATA_FILE`.
# Between them, the arguments reach every exit of every control-flow idiom.
ARGUMENTS = (("alpha,12", "#note,3", " plain"), ("!bad,4", "beta,7", "far too long a line,9"))
DATA_FILE, DATA = "settings.conf", "width=80\n# a comment\nheight=24\n"


class Flaw(enum.StrEnum):
    """What is wrong with a program. Each value is the title of a row in the report."""

    LEAK = "Leak on one exit"
    LEAKS = "Leak on several exits"
    MEMBER = "Member that a destructor forgets"
    NULL = "Missing null test"
    DESCRIPTOR = "Missing descriptor test"
    REALLOC = "realloc that loses its pointer"
    USE_AFTER_FREE = "Use after free"
    DOUBLE_FREE = "Double free"
    UNSET = "Unset variable"
    NONE = "None: the warning is false"


@dataclasses.dataclass(frozen=True)
class Program:
    """One project with at most one flaw.

    Attributes:
        name: Its split, seed and number, which are enough to generate it again.
        flaw: Its flaw.
        idioms: The names of those that it is composed of.
        sources: The files that are given to be repaired.
        reference: The same files without the flaw.
        library: Files that are linked in, and that the repair does not get to see.
        log: An analyzer's output on `sources`.
    """

    name: str
    flaw: Flaw
    idioms: tuple[str, ...]
    sources: Sources
    reference: Sources
    library: Sources
    log: str
