"""Bytes that are not UTF-8, which a log keeps as the file system's names do: as surrogates."""

import re

_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def legible(text: str) -> str:
    """Reads each stray byte as Windows-1252, which has the letters of Latin-1."""
    return _STRAY_BYTE.sub(
        lambda found: found[0].encode(errors="surrogateescape").decode("cp1252", "replace"), text
    )
