"""Reading users' files, and writing files so that a crash loses nothing."""

import codecs
import contextlib
import gzip
import hashlib
import io
import itertools
import json
import os
import pathlib
import shutil
import sys
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, NamedTuple, cast

from tt_keras.errors import InputError

PathLike = str | os.PathLike[str]
STDIN = "-"
_CHUNK = 2**20
# What `replacing` calls its scratch files.
SCRATCH_PATTERN = f".{'[0-9a-f]' * 12}.tmp"
# Latin-1 takes any bytes, so Beautiful Soup never goes on to an XML declaration or to chardet.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]


class Encoding(NamedTuple):
    """How a file's text was stored: a codec, and the byte order mark before it, if any."""

    codec: str = "utf-8"
    mark: bytes = b""

    @property
    def is_wide(self) -> bool:
        """Whether this is UTF-16 or UTF-32."""
        return self.codec.startswith(("utf-16", "utf-32"))

    def encode(self, text: str) -> bytes:
        """Stores text the same way."""
        return self.mark + text.encode(self.codec)


def decode(data: bytes, codec: str = "") -> tuple[str, Encoding]:
    """Reads bytes as text, such that `encoding.encode(text) == data`.

    A byte order mark decides the encoding. Without one it is `codec` if that is given. Otherwise it
    is UTF-8, or else Windows-1252 or Latin-1, which pass other 8-bit encodings through unchanged.

    Raises:
        InputError: The data is binary, or contradicts its byte order mark or the codec.
    """
    from bs4.dammit import UnicodeDammit

    stated = stated_encoding(data, codec)
    body = data.removeprefix(stated.mark)
    # UnicodeDammit would pass over a stated encoding that does not fit, and it warns of no text.
    if stated.is_wide or (codec and not stated.mark) or not body:
        return _decoded_as(body, stated), stated
    _refuse_binary(data)
    found = UnicodeDammit(data, user_encodings=_ENCODINGS)
    return cast(str, found.unicode_markup), Encoding(str(found.original_encoding), stated.mark)


def stated_encoding(data: bytes, codec: str = "") -> Encoding:
    """Returns the encoding that a byte order mark names, or else `codec`, or else UTF-8."""
    from bs4.dammit import EncodingDetector

    # It sees no mark in fewer than four bytes.
    head = data[:4].ljust(4)
    rest, marked = EncodingDetector.strip_byte_order_mark(head)
    return Encoding(codec_named(marked or codec or "utf-8"), head.removesuffix(rest))


def codec_named(name: str) -> str:
    """Returns Python's name for an encoding of text, or raises `InputError`."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding '{name}'. Try one such as cp932 or cp1251.") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def _decoded_as(body: bytes, encoding: Encoding) -> str:
    try:
        text = body.decode(encoding.codec)
        if text.encode(encoding.codec) != body:
            raise InputError(f"it would not be written back the same in {encoding.codec}")
    except UnicodeError as error:
        place = len(encoding.mark) + getattr(error, "start", 0)
        raise InputError(f"not valid {encoding.codec} (at byte {place})") from None
    return text


def _refuse_binary(data: bytes, start: int = 0) -> None:
    if b"\0" in data:
        place = start + data.index(0)
        raise InputError(f"binary, or UTF-16 without a byte order mark (NUL at byte {place})")


def display_name(path: PathLike) -> str:
    """Names a file in a message."""
    return "<stdin>" if path == STDIN else os.fspath(path)


@contextlib.contextmanager
def located(place: PathLike) -> Iterator[None]:
    """Puts a place, such as `pairs.tsv:17`, before the message of any input or system error."""
    with system_errors(place):
        try:
            yield
        except InputError as error:
            raise InputError(f"{display_name(place)}: {error}") from None


@contextlib.contextmanager
def system_errors(place: PathLike) -> Iterator[None]:
    """Like `located`, around code whose input errors already name their place."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{display_name(place)}: {error.strerror or error}") from None


def opened(path: PathLike) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Opens a file for reading, or standard input for `-`."""
    return contextlib.nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")


def read_bytes(path: PathLike) -> bytes:
    """Reads a file, or standard input for `-`."""
    with located(path), opened(path) as file:
        return file.read()


def digest(path: PathLike) -> str:
    """Returns a digest of a file of any size."""
    with located(path), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def read_text(path: PathLike) -> str:
    """Reads a text file in any encoding that `decode` knows."""
    data = read_bytes(path)
    with located(path):
        return decode(data)[0]


class TextFile(contextlib.ExitStack):
    """A text file of any size, in any encoding that `decode` knows. Use it in a `with`.

    It is unpacked if its name ends in `.gz`. The whole file must be in one encoding, which its
    first megabyte with more than ASCII in it decides.

    Iterating gives its lines from the start, without their LF, CRLF or CR ends.
    """

    def __init__(self, path: PathLike) -> None:
        super().__init__()
        self.name = display_name(path)
        with located(path), contextlib.ExitStack() as stack:
            file = stack.enter_context(opened(path))
            if path == STDIN or not file.seekable():
                file, pipe = stack.enter_context(tempfile.TemporaryFile()), file
                shutil.copyfileobj(pipe, file)
            if self.name.endswith(".gz"):
                file = stack.enter_context(cast(IO[bytes], gzip.GzipFile(fileobj=file)))
            try:
                self._encoding = _encoding_of(file)
                _check_text(file, self._encoding)
            except (EOFError, zlib.error):
                raise InputError("not a whole gzip file") from None
            self._text = stack.enter_context(io.TextIOWrapper(file, self._encoding.codec))
            self.enter_context(stack.pop_all())

    def __iter__(self) -> Iterator[str]:
        self._text.seek(len(self._encoding.mark))
        # Files get joined, byte order marks and all.
        return (line.removesuffix("\n").removeprefix("\ufeff") for line in self._text)


def _encoding_of(file: IO[bytes]) -> Encoding:
    """Asks `decode` about a sample, since the file may not fit in memory."""
    stated = stated_encoding(file.read(4))
    if stated.is_wide:
        return stated
    file.seek(len(stated.mark))
    while (sample := file.read(_CHUNK)) and sample.isascii():
        pass
    _refuse_binary(sample, file.tell() - len(sample))
    # The sample must not end inside a character of UTF-8, whose later bytes start with 0b10.
    rest = itertools.takewhile(lambda byte: byte >> 6 == 0b10, file.read(3))
    sample += bytes(rest)
    # A space keeps a later stretch from seeming to start with a byte order mark.
    return stated._replace(codec=decode(b" " + sample)[1].codec)


def _check_text(file: IO[bytes], encoding: Encoding) -> None:
    """Refuses a file before its first line is used, if a later one cannot be read."""
    file.seek(len(encoding.mark))
    decoder = codecs.getincrementaldecoder(encoding.codec)()
    try:
        while chunk := file.read(_CHUNK):
            if not encoding.is_wide:
                _refuse_binary(chunk, file.tell() - len(chunk))
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        place = file.tell() - len(error.object) + error.start
        raise InputError(
            f"not valid {encoding.codec} (at byte {place}), although it starts so. "
            "Save all of it in one encoding."
        ) from None


def read_lines(path: PathLike) -> list[str]:
    """Reads all lines of a `TextFile`."""
    with TextFile(path) as file:
        return list(file)


def walk(
    folder: str,
    on_error: Callable[[InputError], None],
    keeps: Callable[[str], bool] = lambda _: True,
) -> Iterator[str]:
    """Yields the plain files below a folder in order, except hidden ones and symbolic links.

    `keeps` is asked about each other file and folder.
    """

    def report(error: OSError) -> None:
        on_error(InputError(f"{error.filename}: {error.strerror}"))

    def is_wanted(parent: str, name: str) -> bool:
        path = os.path.join(parent, name)
        return not name.startswith(".") and not os.path.islink(path) and keeps(path)

    for parent, folders, names in os.walk(folder, onerror=report):
        folders[:] = sorted(name for name in folders if is_wanted(parent, name))
        paths = (os.path.join(parent, name) for name in sorted(names) if is_wanted(parent, name))
        yield from filter(os.path.isfile, paths)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[pathlib.Path]:
    """Yields a scratch path, which takes the place of `path` in one step if all goes well.

    A symbolic link is followed. An existing file's mode is kept, and its owner where allowed.
    """
    target = pathlib.Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        scratch.touch(mode=0o600 if target.exists() else 0o666, exist_ok=False)
        yield scratch
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            with contextlib.suppress(PermissionError, AttributeError):
                os.chown(scratch, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: PathLike, data: bytes) -> None:
    """Writes a file atomically."""
    with located(path), replacing(path) as scratch:
        scratch.write_bytes(data)


def rewrite(path: PathLike, data: bytes) -> None:
    """Like `write_bytes` for a user's own file, whose hard links must go on sharing it.

    Such a file is overwritten where it is, and meanwhile a copy of it stays beside it.

    Raises:
        InputError: The file is read-only, even to a user who could write to it all the same.
    """
    with located(path):
        status = os.stat(path) if os.path.exists(path) else None
        if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise InputError("read-only, so not rewritten")
    if not status or status.st_nlink == 1:
        write_bytes(path, data)
        return
    copy = f"{path}.{uuid.uuid4().hex[:6]}.orig"
    with located(path), open(path, "r+b") as file:
        shutil.copy2(path, copy)
        try:
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"{error.strerror}. What it held is in {copy}") from None
        os.unlink(copy)


def write_versioned(path: PathLike, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Writes a JSON object that names its format and version."""
    stored = {"format": f"tt-keras {kind}", "version": version, **content}
    write_bytes(path, (json.dumps(stored, indent=1) + "\n").encode())


def read_versioned(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Reads what `write_versioned` wrote, and refuses another format or a later version."""
    try:
        stored = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    if not isinstance(stored, dict) or stored.get("format") != f"tt-keras {kind}":
        raise InputError(f"{path}: not a tt-keras {kind} file")
    with located(path):
        check_version(stored, kind, version)
    return stored


def check_version(stored: Mapping[str, Any], kind: str, version: int) -> None:
    """Refuses something that a later release stored."""
    if stored.get("version") not in range(1, version + 1):
        raise InputError(
            f"{kind} format {stored.get('version')}, but this release reads up to {version}. "
            "Upgrade tt-keras."
        )
