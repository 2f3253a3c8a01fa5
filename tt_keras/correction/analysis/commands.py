"""The options that each analyzer is run with."""

import re

from tt_keras.system.build import Flags

# A repair must not add any of these. Newer compilers would stop at them.
_MISTAKES = (
    "implicit-function-declaration",
    "int-conversion",
    "incompatible-pointer-types",
    "return-type",
)
_SHARED_WARNINGS = (
    "-Wformat",
    "-Wformat-security",
    "-Wuninitialized",
    "-Wsizeof-pointer-memaccess",
    *(option for name in _MISTAKES for option in (f"-W{name}", f"-Wno-error={name}")),
)
# Clang also stops at these, which old code is full of. A release may not know them all.
_TOLERATED = ("implicit-int", "incompatible-function-pointer-types", "return-mismatch")
_TIDY_CHECKS = (
    "-*",
    "clang-diagnostic-*",
    "clang-analyzer-core.*",
    "clang-analyzer-unix.*",
    "clang-analyzer-cplusplus.NewDelete*",
    "bugprone-suspicious-realloc-usage",
    "bugprone-misplaced-operator-in-strlen-in-alloc",
)
_C89 = re.compile(r"(?:c|gnu)(?:89|90)|iso9899:199[04].*")


def gcc(version: int, path: str, flags: Flags) -> list[str]:
    """Returns gcc's arguments. Its analyzer does not run under `-fsyntax-only`."""
    return [
        "-fanalyzer",
        *("-S", "-o", "/dev/null"),
        "-fdiagnostics-color=never",
        "-fdiagnostics-urls=never",
        "-fdiagnostics-path-format=separate-events",
        "-fmessage-length=0",
        *_SHARED_WARNINGS,
        # The analyzer finds the same, along paths that can be taken.
        "-Wno-maybe-uninitialized",
        "-Wdiscarded-qualifiers",
        *(["-Wuse-after-free=1"] if version >= 12 else []),
        *(["-fpermissive"] if version >= 14 else []),
        *_for_compiler(flags),
        path,
    ]


def clang_tidy(version: int, path: str, flags: Flags) -> list[str]:
    """Returns clang-tidy's arguments. `--config` and `--` keep it from reading the project's."""
    is_alpha = version < 19
    checks = [*_TIDY_CHECKS, *(["clang-analyzer-alpha.unix.Stream"] if is_alpha else [])]
    return [
        "--quiet",
        "--config={}",
        f"--checks={','.join(checks)}",
        *(["--allow-enabling-analyzer-alpha-checkers"] if is_alpha else []),
        path,
        "--",
        *_SHARED_WARNINGS,
        *(f"-Wno-error={name}" for name in _TOLERATED),
        "-Wno-unknown-warning-option",
        "-Wno-parentheses",
        *_for_compiler(flags),
    ]


def cppcheck(version: int, path: str, flags: Flags) -> list[str]:
    """Returns cppcheck's arguments. It knows the system's headers better without reading them."""
    prefixes = {"-I": "-I", "-iquote": "-I", "-include": "--include="}
    return [
        "--quiet",
        "--enable=warning",
        "--library=posix",
        "--inline-suppr",
        "--template={file}:{line}:{column}: {severity}: {message} [{id}]\\n{code}",
        "--template-location={file}:{line}:{column}: note: {info}\\n{code}",
        f"--language={'c++' if flags.is_cpp else 'c'}",
        *_cppcheck_standard(flags.standard),
        *(prefixes[option] + path for option, path in flags.paths if option in prefixes),
        *flags.macros,
        path,
    ]


def _for_compiler(flags: Flags) -> list[str]:
    # Only the newest compilers know C23 by that name, and all know it as C2x.
    standard = re.sub(r"^(c|gnu)23$", r"\g<1>2x", flags.standard)
    return [
        f"-x{'c++' if flags.is_cpp else 'c'}",
        *([f"-std={standard}"] if standard else []),
        *(["-Wdeclaration-after-statement"] if _C89.fullmatch(standard) else []),
        *(word for pair in flags.paths for word in pair),
        # It needs optimisation, and puts the C library's wrappers in the place of the calls.
        *(macro for macro in flags.macros if not macro.startswith("-D_FORTIFY_SOURCE")),
    ]


def _cppcheck_standard(standard: str) -> list[str]:
    name = "c89" if _C89.fullmatch(standard) else re.sub(r"^gnu", "c", standard)
    is_known = re.fullmatch(r"c(?:89|99|11)|c\+\+(?:03|11|14|17|20)", name)
    return [f"--std={name}"] if is_known else []
