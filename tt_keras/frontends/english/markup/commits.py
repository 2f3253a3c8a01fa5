"""What git, and not the writer, puts into the message of a commit."""

import re

from tt_keras.frontends.english import prose

_SCISSORS = re.compile(r"(?s)(?<![^\r\n])\S -{24} >8 -{24}.*")
_TEMPLATE = re.compile(r"(?<![^\r\n])# Please enter (?:the|a) commit message")
_COMMENT = re.compile(r"(?<![^\r\n])#[^\r\n]*")
_TRAILER = re.compile(r"(?<![^\r\n])[A-Z][a-z]+(?:-\w+)*-(?i:by|id|to): [^\r\n]*")


def masked(text: str) -> str:
    """Blanks the trailers, and in a message that git has prepared, its comments and its diff."""
    if _SCISSORS.search(text) or _TEMPLATE.search(text):
        text = prose.blank_out(_COMMENT, prose.blank_out(_SCISSORS, text))
    return prose.blank_out(_TRAILER, text)
