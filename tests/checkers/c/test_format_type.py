"""Conversions that do not fit their arguments, in the words of three analyzers."""

import pytest

from tt_keras.correction.analysis import logs
from tt_keras.correction.repairing.run import Run

GCC = "format '%{}' expects argument of type 'int', but argument {} has type {} [-Wformat=]"
CLANG = "format specifies type 'int' but the argument has type {} [-Wformat]"
CPPCHECK = "%d in format string (no. {}) requires 'int' but the argument type is '{}'. [{}]"
PRINTED, SCANNED = "invalidPrintfArgType_sint", "invalidScanfArgType_int"
SIZE = "'size_t' {aka 'long unsigned int'}"


def repaired(folder, call, message):
    path = folder / "a.c"
    path.write_text(f"void f(void)\n{{\n    {call};\n}}\n")
    run = Run([str(path)], None)
    run.report(logs.parse(f"{path}:3:5: warning: {message}\n"))
    [file] = run.finish(suggestions=True).files
    [result] = file.correction.accounts
    return file.correction.text.split('"')[1], result.is_repaired and not result.unproved


@pytest.mark.parametrize(
    ("call", "message", "expected", "is_fix"),
    [
        ('printf("%s%% %-4d", s, n)', GCC.format("d", 3, SIZE), "%s%% %-4zu", True),
        ('fprintf(f, "%x", n)', GCC.format("x", 3, "'long unsigned int'"), "%lx", True),
        ('printf("%d", n)', CLANG.format("'long long'"), "%lld", True),
        ('printf("%d %d", m, n)', CPPCHECK.format(2, "signed long", PRINTED), "%d %ld", True),
        ('printf("%d", n)', CPPCHECK.format(1, "size_t {aka unsigned long}", PRINTED), "%zu", True),
        ('scanf("%d", &n)', CPPCHECK.format(1, "unsigned short *", SCANNED), "%hu", True),
        ('printf("%d", n)', CPPCHECK.format(1, "unsigned int", PRINTED), "%u", False),
        (
            'printf("%d", n)',
            GCC.format("d", 2, "'uint64_t' {aka 'long unsigned int'}"),
            "%d",
            False,
        ),
        ('printf("%d", n)', GCC.format("d", 2, "'char *'"), "%d", False),
        ('printf("%d", n)', GCC.format("d", 2, "'double'"), "%d", False),
        ('printf("%m %d %d", m, n)', GCC.format("d", 3, "'long int'"), "%m %d %ld", True),
        ('sprintf(s, "%d", n)', GCC.format("d", 3, "'long int'"), "%ld", False),
        ('printf("%d", m - n)', GCC.format("d", 2, SIZE), "%zu", False),
        ('printf("%+d", n)', GCC.format("d", 2, SIZE), "%+zu", False),
        ('printf("%hhx", n)', CLANG.format("'int'"), "%x", False),
        ('printf("%lld", n)', CLANG.format("'long'"), "%ld", False),
        ('printf("%d", (int)n)', CLANG.format("'long'"), "%d", False),
        ('scanf("%i", &n)', CPPCHECK.format(1, "size_t *", SCANNED), "%zu", False),
        ('scanf("%d", name)', CPPCHECK.format(1, "char *", SCANNED), "%d", False),
        ('printf("%d %d", m, n)', CLANG.format("'long'"), "%d %d", False),
    ],
)
def test_a_conversion_gets_the_length_of_its_argument(call, message, expected, is_fix, tmp_path):
    assert repaired(tmp_path, call, message) == (expected, is_fix)
