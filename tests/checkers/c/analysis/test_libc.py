"""The table of the C library, against the system's own headers."""

import re
import shutil
import subprocess

import pytest

from tt_keras.checkers.c.analysis import libc

HEADERS = """arpa/inet ctype dirent err fcntl fnmatch getopt grp inttypes libgen libintl locale
    malloc math netdb poll pthread pwd regex setjmp signal stdio stdlib string strings sys/epoll
    sys/eventfd sys/file sys/ioctl sys/mman sys/resource sys/select sys/socket sys/stat sys/time
    sys/wait syslog termios time unistd utime wchar""".split()
_POINTER = re.compile(r"\*|SOCKADDR_ARG|va_list|fd_set")


@pytest.fixture(scope="module")
def prototypes(tmp_path_factory):
    """Maps each function of the table that the headers declare to its result and its parameters."""
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    listing = tmp_path_factory.mktemp("libc") / "prototypes"
    source = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}.h>\n" for name in HEADERS)
    command = ["gcc", "-fsyntax-only", "-aux-info", listing, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    found = re.findall(r"\*/ extern (.*?)(\w+) \((.*)\);", listing.read_text())
    split = {name: (result, re.split(r", (?![^(]*\))", given)) for result, name, given in found}
    return {name: split[name] for name in libc.TABLE if name in split}


def test_the_headers_declare_nearly_all_of_it(prototypes):
    assert len(prototypes) > 0.9 * len(libc.TABLE)


def test_only_pointers_are_followed_and_only_writable_ones_are_written(prototypes):
    wrong = []
    for name, (_, parameters) in prototypes.items():
        for number, kind in enumerate(x for x in parameters if x not in ("...", "void")):
            role, is_pointer = libc.TABLE[name].role(number), bool(_POINTER.search(kind))
            is_followed = role in "rRwWuhcCekF" or (role == "f" and name != "close")
            is_constant = re.fullmatch(r"const [\w ]+\*", kind)
            if (
                (is_followed and not is_pointer)
                or (role in "wWu" and is_constant)
                or (role == "d" and kind != "int")
            ):
                wrong.append((name, number))
    assert not wrong


def test_no_pointer_is_passed_over_unless_the_function_has_a_model_or_takes_a_function(prototypes):
    plain = {x: its for x, its in prototypes.items() if libc.TABLE[x].result != libc.Result.SPECIAL}
    skipped = [
        (name, number)
        for name, (_, parameters) in plain.items()
        for number, kind in enumerate(parameters)
        if libc.TABLE[name].role(number) == "-" and kind.endswith("*") and "jmp_buf" not in kind
    ]
    assert not skipped


def test_a_pointer_is_never_taken_for_a_number(prototypes):
    numbers = {libc.Result[x] for x in ("NUMBER", "COUNT", "STATUS", "COUNT_OR_ERROR")}
    pointers = [name for name, (result, _) in prototypes.items() if "*" in result]
    assert not [name for name in pointers if libc.TABLE[name].result in numbers]


def test_what_is_acquired_is_a_descriptor_exactly_if_close_releases_it(prototypes):
    new = [name for name in prototypes if libc.TABLE[name].result == libc.Result.NEW]
    assert len(new) > 20
    for name in new:
        assert (prototypes[name][0].strip() == "int") == (libc.TABLE[name].release == "close"), name
