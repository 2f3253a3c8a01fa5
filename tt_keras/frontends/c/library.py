"""The standard library: the names that a repair may use, and their headers."""

from collections.abc import Container

from tt_keras.trees import Tree

_NAMES = {
    "assert.h": "assert",
    "ctype.h": """isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace
        isupper isxdigit tolower toupper""",
    "dirent.h": "closedir",
    "errno.h": "errno EDOM EILSEQ EINVAL ENOMEM ERANGE",
    "float.h": "DBL_EPSILON DBL_MAX DBL_MIN FLT_EPSILON FLT_MAX FLT_MIN",
    "inttypes.h": "imaxabs strtoimax strtoumax",
    "limits.h": """CHAR_BIT CHAR_MAX CHAR_MIN INT_MAX INT_MIN LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN
        SCHAR_MAX SCHAR_MIN SHRT_MAX SHRT_MIN UCHAR_MAX UINT_MAX ULLONG_MAX ULONG_MAX USHRT_MAX""",
    "math.h": "ceil exp fabs floor fmod isfinite isinf isnan log pow round sqrt sqrtf sqrtl",
    "netdb.h": "freeaddrinfo",
    "signal.h": "raise signal sig_atomic_t SIG_DFL SIG_ERR SIG_IGN SIGABRT SIGINT SIGTERM",
    "stdarg.h": "va_arg va_copy va_end va_list va_start",
    "stdbool.h": "bool false true",
    "stddef.h": "NULL offsetof ptrdiff_t size_t wchar_t",
    "stdint.h": """int8_t int16_t int32_t int64_t intmax_t intptr_t uint8_t uint16_t uint32_t
        uint64_t uintmax_t uintptr_t INT32_MAX INT32_MIN INT64_MAX INT64_MIN SIZE_MAX UINT32_MAX""",
    "stdio.h": """EOF FILE FILENAME_MAX clearerr fclose feof ferror fflush fgetc fgets fopen fprintf
        fputc fputs fread freopen fscanf fseek ftell fwrite getc getchar perror printf putc putchar
        puts remove rename rewind scanf snprintf sprintf sscanf stderr stdin stdout tmpfile vfprintf
        vprintf vsnprintf vsprintf fgetpos fsetpos setbuf setvbuf ungetc BUFSIZ SEEK_CUR SEEK_END
        SEEK_SET pclose""",
    "stdlib.h": """EXIT_FAILURE EXIT_SUCCESS RAND_MAX abort abs atof atoi atol bsearch calloc exit
        free getenv labs llabs malloc qsort rand realloc srand strtod strtol strtoll strtoul
        strtoull strtof system atexit atoll div ldiv mbstowcs wcstombs""",
    "string.h": """memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strcspn strdup
        strerror strlen strncat strncmp strncpy strndup strrchr strspn strstr strtok strcoll
        strpbrk strxfrm""",
    "time.h": "clock difftime mktime time time_t",
    "unistd.h": "close _exit",
    "wchar.h": """WEOF fgetwc fgetws fputwc fputws fwprintf fwscanf putwc putwchar swprintf swscanf
        vfwprintf vswprintf vwprintf wcscat wcschr wcscmp wcscpy wcslen wcsncat wcsncmp wcsncpy
        wcsrchr wcsstr wint_t wmemcpy wmemmove wmemset wprintf""",
}
HEADERS = {name: header for header, names in _NAMES.items() for name in names.split()}
# Several headers define the commonest names of stddef.h.
_ALSO_FROM = {
    "NULL": "locale.h stdio.h stdlib.h string.h time.h wchar.h",
    "size_t": "stdio.h stdlib.h string.h time.h wchar.h",
    "wchar_t": "stdlib.h wchar.h",
}

# What Juliet's fixes call, and the standard way to say it.
_ALIASES = {"printLine": "puts", "SNPRINTF": "snprintf", "GETENV": "getenv", "RAND32": "rand"}
PRINT_FORMATS = {
    "printLine": "%s",
    "printWLine": "%ls",
    "printIntLine": "%d",
    "printLongLine": "%ld",
    "printLongLongLine": "%lld",
    "printUnsignedLine": "%u",
    "printHexCharLine": "%02x",
    "printDoubleLine": "%g",
}


def is_included(name: str, includes: Container[str]) -> bool:
    """Says whether a header among `includes`, in its C or its C++ spelling, declares a name."""
    headers = [HEADERS[name], *_ALSO_FROM.get(name, "").split()]
    return any(h in includes or f"c{h.removesuffix('.h')}" in includes for h in headers)


def without_helpers(tree: Tree, known: Container[str]) -> Tree:
    """Replaces the calls of Juliet's helpers that are not `known` by standard ones."""

    def rewrite(node: Tree) -> Tree:
        if node.label != "call" or not node.children or node.children[0].label in known:
            return node
        helper, *arguments = node.children
        if helper.label in _ALIASES:
            return Tree("call", [_ALIASES[helper.label], *arguments])
        if helper.label in PRINT_FORMATS:
            return Tree("call", ["printf", f'"{PRINT_FORMATS[helper.label]}\\n"', *arguments])
        return node

    return tree.transform(rewrite)
