"""Repairs C in which a comment such as `/* !leak p */` marks the line of each warning.

The comment `// here` marks where the subject was acquired.
"""

import re

from tt_keras.correction.repairing.run import Run
from tt_keras.text.diagnostic import Diagnostic, Kind, Place, Role

HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
# This shows where the file puts its braces.
HEADERS += "void idle(void)\n{\n    while (0) {\n    }\n}\n"

_MARK = re.compile(r" */\* !(\w+) ?(.*?) \*/")


def without_marks(text):
    return _MARK.sub("", text)


def mend(folder, source, decoder=None, others=(), headers=HEADERS):
    """Returns the repaired text without its headers, and the accounts."""
    path, text = folder / "main.c", headers + source
    path.write_bytes(without_marks(text).encode())
    for name, content in dict(others).items():
        (folder / name).write_text(content)
    lines = enumerate(text.splitlines(), 1)
    acquired = tuple(
        Place(str(path), n, 0, Role.ACQUIRED) for n, line in lines if "// here" in line
    )
    run = Run([str(path)], decoder)
    run.report(
        Diagnostic(str(path), number, 0, Kind[kind.upper()], subject, subject, related=acquired)
        for number, line in enumerate(text.splitlines(), 1)
        for kind, subject in _MARK.findall(line)
    )
    [file] = run.finish(suggestions=True).files
    return file.correction.text.removeprefix(headers), file.correction.accounts


def versions(marked):
    """Splits lines that start with `+` or `-` into a text before a repair, and one after it."""
    lines = marked.lstrip("\n").splitlines(keepends=True)
    before, after = (
        "".join(line[1:] if line[0] == sign else line for line in lines if line[0] != other)
        for sign, other in ("-+", "+-")
    )
    return before, without_marks(after)
