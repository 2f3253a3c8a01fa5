"""A report of a flaw met at run time, and which of its stack frames are the program's own."""

import dataclasses
import os
import re
from typing import NamedTuple

from tt_keras.correction.analysis import kinds
from tt_keras.text.diagnostic import NOWHERE, Diagnostic, Kind, Place, Role

_RUNTIME_FUNCTION = re.compile(
    r"_+(?:interceptor_|[almt]san|sanitizer|libc_|GI_|IO_|dl_|nl_|vg[rw]|start$)|operator (?:new|d)"
    r"|.*@GLIBC|\(below main\)"
)
_RUNTIME_FILE = re.compile(
    r"libsanitizer/|compiler-rt/|sysdeps/|glibc|^/usr/include/|vg_replace_|_fortified\.h$|\.S$"
    r"|^(?:\.\.?/)*(?:csu|libio|stdio-common|nptl)/|^(?:stdio2|pthread_create|msort)\.[ch]$"
)
# With the C library's debugging symbols installed, its frames look like the program's.
_LIBRARY = frozenset(
    """malloc calloc realloc reallocarray free memalign posix_memalign aligned_alloc strdup strndup
    wcsdup asprintf vasprintf getline getdelim realpath getcwd scandir opendir fdopendir closedir
    opendir_tail readdir fopen fopen64 fdopen freopen fclose popen tmpfile open open64 openat creat
    socket accept dup dup2 pipe close read write send recv fread fwrite fgets fputs puts gets
    fputc fgetc putc getc putchar fflush fseek ftell printf fprintf sprintf snprintf vprintf
    vfprintf vsprintf vsnprintf sscanf fscanf new_do_write outstring_func buffered_vfprintf strlen
    strnlen strcpy stpcpy strncpy strcat strncat strcmp strncmp strcasecmp strchr strrchr strstr
    strtok strtok_r strtol strtoul strtod atoi atol memcpy memmove memset memcmp memchr qsort
    qsort_r bsearch getaddrinfo gaih_inet regcomp setlocale exit abort raise printf_common
    start_thread clone""".split()
)


class Frame(NamedTuple):
    """One call in a stack. Without debugging symbols its place has the line 0."""

    function: str
    place: Place

    @property
    def is_own(self) -> bool:
        """Whether it has a line of source, outside the runtime and the C library."""
        path = self.place.path
        is_reserved = self.function.startswith("__") and not os.path.isabs(path)
        return bool(self.place.line) and not (
            is_reserved
            or self.function in _LIBRARY
            or _RUNTIME_FUNCTION.match(self.function)
            or _RUNTIME_FILE.search(path)
        )


@dataclasses.dataclass
class Report:
    """One report of a sanitizer or of Valgrind.

    Attributes:
        stacks: Each with the role of its frames. The first is where the flaw was met.
    """

    tool: str
    check: str
    kind: Kind
    message: str
    stacks: list[tuple[Role, list[Frame]]] = dataclasses.field(
        default_factory=lambda: [(Role.CALLER, [])]
    )

    def add(self, frame: Frame) -> None:
        """Adds an outer frame to the latest stack."""
        self.stacks[-1][1].append(frame)

    def finish(self) -> Diagnostic | None:
        """Returns the warning, at `NOWHERE` if its stack has none of the program's lines."""
        frames = self.stacks[0][1]
        depth = next((depth for depth, frame in enumerate(frames) if frame.is_own), None)
        message = "".join(filter(str.isprintable, self.message))
        if depth is None:
            return (
                Diagnostic(NOWHERE, 0, 0, self.kind, "", message, self.tool, self.check)
                if frames
                else None
            )
        is_copy = any(kinds.UNBOUNDED_CALL.search(frame.function) for frame in frames[:depth])
        related = [
            frame.place._replace(role=role)
            for role, stack in self.stacks
            for frame in stack
            if frame.is_own
        ]
        function = frames[depth].function
        return Diagnostic(
            *frames[depth].place[:3],
            kind=Kind.UNBOUNDED if self.kind is Kind.BOUNDS and is_copy else self.kind,
            message=message,
            tool=self.tool,
            check=self.check,
            related=tuple(related[1:]),
            function=function if function.isidentifier() else "",
        )


def is_near_null(address: str) -> bool:
    """Whether a hexadecimal address is that of a member or an element of a null pointer."""
    return int(address, 16) < 4096
