"""Which kind of flaw a tool's warning is about, and what happened at each of its notes."""

import re
from collections.abc import Iterable

from tt_keras.text.diagnostic import Kind, Role

# Each entry has gcc's and Clang's names first, then cppcheck's, CodeQL's and Infer's.
_CHECKS = {
    Kind.LEAK: """
        analyzer-malloc-leak cplusplus.NewDeleteLeaks
        memleak leakReturnValNotUsed leakNoVarFunctionCall
        cpp/memory-never-freed cpp/memory-may-not-be-freed MEMORY_LEAK MEMORY_LEAK_C""",
    Kind.RESOURCE_LEAK: """
        analyzer-file-leak analyzer-fd-leak analyzer-va-list-leak valist.Unterminated
        resourceLeak va_end_missing
        cpp/file-never-closed cpp/file-may-not-be-closed cpp/descriptor-never-closed
        cpp/descriptor-may-not-be-closed RESOURCE_LEAK PULSE_RESOURCE_LEAK""",
    Kind.REALLOC: """
        bugprone-suspicious-realloc-usage memleakOnRealloc
        cpp/memory-leak-on-failed-call-to-realloc""",
    Kind.NULL: """
        analyzer-null-dereference analyzer-possible-null-dereference analyzer-null-argument
        analyzer-possible-null-argument analyzer-deref-before-check null-dereference nonnull
        analyzer-fd-use-without-check
        core.NullDereference core.NonNullParamChecker core.NullPointerArithm unix.cstring.NullArg
        nullPointer nullPointerRedundantCheck nullPointerOutOfMemory nullPointerOutOfResources
        nullPointerArithmetic nullPointerArithmeticRedundantCheck nullPointerArithmeticOutOfMemory
        ctunullpointer ctunullpointerOutOfMemory ctunullpointerOutOfResources
        cpp/missing-null-test cpp/inconsistent-null-check cpp/redundant-null-check-simple
        NULL_DEREFERENCE NULLPTR_DEREFERENCE NULL_ARGUMENT""",
    Kind.USE_AFTER_FREE: """
        analyzer-use-after-free analyzer-fd-use-after-close use-after-free
        deallocuse deallocret useClosedFile cpp/use-after-free USE_AFTER_FREE USE_AFTER_DELETE""",
    Kind.DOUBLE_FREE: """
        analyzer-double-free analyzer-double-fclose analyzer-fd-double-close
        doubleFree deallocDealloc cpp/double-free""",
    Kind.BAD_FREE: """
        analyzer-free-of-non-heap analyzer-mismatching-deallocation free-nonheap-object
        mismatched-dealloc mismatched-new-delete unix.MismatchedDeallocator
        autovarInvalidDeallocation mismatchAllocDealloc invalidFree cpp/new-free-mismatch""",
    Kind.UNINITIALISED: """
        analyzer-use-of-uninitialized-value uninitialized maybe-uninitialized
        sometimes-uninitialized conditional-uninitialized core.uninitialized.ArraySubscript
        core.uninitialized.Assign core.uninitialized.Branch core.uninitialized.UndefReturn
        uninitvar legacyUninitvar uninitdata uninitStructMember ctuuninitvar
        cpp/uninitialized-local cpp/not-initialised UNINITIALIZED_VALUE
        PULSE_UNINITIALIZED_VALUE""",
    Kind.FORMAT: "format-security cpp/non-constant-format cpp/tainted-format-string",
    Kind.FORMAT_TYPE: """
        invalidPrintfArgType_sint invalidPrintfArgType_uint invalidPrintfArgType_float
        invalidScanfArgType_int invalidScanfArgType_float""",
    Kind.BOUNDS: """
        analyzer-out-of-bounds array-bounds stringop-overflow stringop-overread fortify-source
        aggressive-loop-optimizations security.ArrayBound security.ArrayBoundV2
        unix.cstring.OutOfBounds arrayIndexOutOfBounds arrayIndexOutOfBoundsCond negativeIndex
        bufferAccessOutOfBounds ctuArrayIndex cpp/static-buffer-overflow cpp/overflow-buffer
        BUFFER_OVERRUN_L1 BUFFER_OVERRUN_L2""",
    Kind.SIZE: """
        analyzer-allocation-size alloc-size sizeof-pointer-memaccess sizeof-array-argument
        sizeof-pointer-div memset-elt-size unix.MallocSizeof unix.cstring.BadSizeArg
        bugprone-sizeof-expression bugprone-misplaced-operator-in-strlen-in-alloc
        pointerSize mismatchSize sizeofwithsilentarraypointer incompleteArrayFill
        cpp/suspicious-sizeof cpp/allocation-too-small cpp/suspicious-allocation-size
        cpp/no-space-for-terminator""",
    Kind.UNBOUNDED: """
        format-overflow security.insecureAPI.strcpy security.insecureAPI.gets
        invalidscanf invalidScanfFormatWidth
        cpp/unbounded-write cpp/overrunning-write cpp/very-likely-overrunning-write""",
    Kind.ASSIGNMENT: "bugprone-assignment-in-if-condition cpp/assign-where-compare-meant",
    Kind.FALLTHROUGH: "implicit-fallthrough",
}
_BY_CHECK = {check: kind for kind, checks in _CHECKS.items() for check in checks.split()}
# The SARIF of Clang's compiler names a diagnostic, where its text names the option for it.
_CLANG_OPTIONS = {
    name: option
    for option, names in {
        "alloc-size": "warn_alloc_size",
        "array-bounds": "warn_array_index_exceeds_bounds warn_array_index_precedes_bounds",
        "format-overflow": "warn_format_overflow",
        "format-security": "warn_format_nonliteral_noargs",
        "fortify-source": """warn_fortify_source_overflow warn_fortify_source_size_mismatch
            warn_fortify_strlen_overflow""",
        "free-nonheap-object": "warn_free_nonheap_object",
        "implicit-fallthrough": "warn_unannotated_fallthrough",
        "nonnull": "warn_null_arg",
        "null-dereference": "warn_indirection_through_null",
        "parentheses": "warn_condition_is_assignment",
        "sizeof-array-argument": "warn_sizeof_array_param",
        "sizeof-pointer-div": "warn_division_sizeof_ptr",
        "sizeof-pointer-memaccess": "warn_sizeof_pointer_expr_memaccess",
        "uninitialized": "warn_uninit_var warn_sometimes_uninit_var warn_maybe_uninit_var",
    }.items()
    for name in names.split()
}
# With these, cppcheck and clang-tidy say that they could not read a file.
GAVE_UP = frozenset(
    """syntaxError unknownMacro internalAstError internalError cppcheckError cppcheckLimit
    preprocessorErrorDirective instantiationError unhandledChar noValidConfiguration
    includeNestedTooDeeply missingFile clang-diagnostic-error""".split()
)
_PREFIX = re.compile(r"^(?:-W|clang-diagnostic-|clang-analyzer-)?(?:alpha\.)?")

# These checks report several kinds, so the message decides, as it does where no check is named.
_MIXED = frozenset(
    """parentheses unix.Malloc unix.Stream unix.SimpleStream cplusplus.NewDelete core.CallAndMessage
    core.UndefinedBinaryOperatorResult core.VLASize""".split()
)
_BY_MESSAGE = {
    Kind.REALLOC: r"Common realloc mistake",
    Kind.RESOURCE_LEAK: r"[Rr]esource leak|never closed|^leak of (FILE|file descriptor)",
    Kind.LEAK: r"^Potential (leak of|memory leak)|^Memory leak|^leak of '",
    Kind.DOUBLE_FREE: r"Attempt to (free|delete|release) (already )?released|freed twice"
    r"|^Closing a previously closed|^double[- ]'|^Deallocating a deallocated",
    Kind.USE_AFTER_FREE: r"after it is (freed|released|deallocated)|already closed|^use after '"
    r"|^Used file that is not opened",
    Kind.BAD_FREE: r"^Argument to \S+ is |should (be|not be) deallocated|^Mismatching (alloc|addr)"
    r"|^Deallocation of an? ",
    Kind.UNINITIALISED: r"[Uu]ninitiali[sz]ed|garbage value|but not initialized",
    Kind.NULL: r"[Nn]ull pointer dereference|pointer might be NULL|pointer is null"
    r"|^dereference of (possibly-)?NULL",
    Kind.BOUNDS: r"^Array .* out of bounds|^Buffer is accessed out of bounds",
    Kind.SIZE: r"^Size of pointer .* used instead",
    Kind.FORMAT: r"^format not a string literal and no|string literal \(potentially insecure",
    Kind.ASSIGNMENT: r"assignment (used as truth value|as a condition)",
}
_BY_CWE = {
    Kind.LEAK: (401,),
    Kind.RESOURCE_LEAK: (773, 775),
    Kind.NULL: (476, 690),
    Kind.USE_AFTER_FREE: (416,),
    Kind.DOUBLE_FREE: (415, 1341),
    Kind.BAD_FREE: (590, 761, 762),
    Kind.UNINITIALISED: (457,),
    Kind.FORMAT: (134,),
    Kind.BOUNDS: (125, 193, 787, 788),
    Kind.SIZE: (131, 467),
    Kind.UNBOUNDED: (120,),
    Kind.ASSIGNMENT: (481,),
    Kind.FALLTHROUGH: (484,),
}
UNBOUNDED_CALL = re.compile(r"(?<![a-zA-Z])(?:strcpy|stpcpy|strcat|v?sprintf|gets)(?![a-zA-Z])")

_RELEASED = re.compile(
    r"^(freed|deleted|deallocated|closed) here|^first '\w+' here|^call to '\w+' here"
    r"|^Memory is released|memory was released|^Stream closed here"
    r"|^call to (free|delete|\w*close)$|invalidated by (call to )?`(free|delete)"
)
_ACQUIRED = re.compile(
    r"^(allocated|opened) here|^(\w+ )*socket created here|^this call could return NULL"
    r"|^region created on|^returned from '|^Memory is allocated|^Returned allocated memory"
    r"|^Stream opened here|^allocated (by|to) `"
)
_ACQUIRED_IN = {
    Kind.NULL: re.compile(
        r"initialized (to a null|here)|^Null pointer value stored|^Value assigned to"
        r"|^Assignment '.*assigned value is 0|^Assuming allocation function fails"
        r"|^(originating from|last assigned|from the call to|The result of this call)"
    ),
    Kind.UNINITIALISED: re.compile(r"declared (here|without an initial)|^initialize the variable"),
}


def kind_of(check: str, message: str, quoted: str = "", cwes: Iterable[int] = ()) -> Kind:
    """Tells what a warning is about.

    Args:
        check: The tool's name for it, or the empty string.
        message: The tool's words.
        quoted: Its line of source.
        cwes: Its numbers in the Common Weakness Enumeration, for a check that we do not know.
    """
    name = _CLANG_OPTIONS.get(check) or _PREFIX.sub("", check)
    # Earlier releases of Clang's compiler number their rules in SARIF.
    if not name or name.isdigit() or name in _MIXED:
        kind = next((k for k, words in _BY_MESSAGE.items() if re.search(words, message)), None)
    elif name == "format" and re.match(r"format (\S+ expects argument of|specifies) type", message):
        kind = Kind.FORMAT_TYPE
    else:
        kind = _BY_CHECK.get(name)
    if kind is None and name not in _MIXED:
        kind = next((k for cwe in cwes for k, numbers in _BY_CWE.items() if cwe in numbers), None)
    if kind is Kind.BOUNDS and UNBOUNDED_CALL.search(f"{message} {quoted}"):
        # gcc turns `strcpy` into `memcpy`, and cppcheck does not name the call.
        return kind if re.match(r"[Aa]rray ", message) else Kind.UNBOUNDED
    if kind is Kind.USE_AFTER_FREE and re.search("closed|not opened", message):
        return Kind.DOUBLE_FREE if re.search(r"\bf?close *\(", quoted) else kind
    if kind is Kind.FALLTHROUGH and "annotation" in message:
        return Kind.OTHER
    if kind is Kind.LEAK and re.search(r"'(fopen|fdopen|tmpfile|popen|open|socket)'", message):
        return Kind.RESOURCE_LEAK
    return kind or Kind.OTHER


def role_of(kind: Kind, message: str, note: str) -> Role:
    """Tells what happened at a note or an event of a warning."""
    if note in ("", message):
        # cppcheck gives the earlier place no words of its own.
        if kind in (Kind.DOUBLE_FREE, Kind.USE_AFTER_FREE):
            return Role.RELEASED
        return Role.ACQUIRED if kind is Kind.BAD_FREE else Role.STEP
    if kind is not Kind.BAD_FREE and _RELEASED.search(note):
        return Role.RELEASED
    if _ACQUIRED.search(note) or (kind in _ACQUIRED_IN and _ACQUIRED_IN[kind].search(note)):
        return Role.ACQUIRED
    return Role.STEP
