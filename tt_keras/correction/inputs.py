"""From the paths that a user names to a report on each file."""

import dataclasses
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from tt_keras import files
from tt_keras.checkers.interface import Listing, Project
from tt_keras.correction import preset_choice, settings
from tt_keras.correction.batch import Source
from tt_keras.correction.corrector import MAX_TEXT_LENGTH, Corrector
from tt_keras.correction.reports import FileReport
from tt_keras.errors import InputError
from tt_keras.frontends.base import Note
from tt_keras.system import git
from tt_keras.system.selection import Selection
from tt_keras.text.lines import Lines
from tt_keras.text.silencing import Silence

_FILES_PER_BATCH = 32
Tell = Callable[[object], None]


def listed(
    named: Sequence[str],
    wanted: Callable[[str], bool],
    selection: Selection,
    fail: Tell,
) -> list[str]:
    """Replaces each folder by its `wanted` files, and lists each file once."""
    paths: dict[str, str] = {}
    for name in named:
        if os.path.isdir(name):
            found = list(filter(wanted, selection.walk(name, fail)))
        else:
            found = [name] if name == files.STDIN or not selection.excludes(name) else []
        for path in found:
            paths.setdefault(os.path.realpath(path), path)
    return list(paths.values())


class Job(NamedTuple):
    """How to correct files.

    Attributes:
        model_for: Returns what stands for a file's model, or raises `InputError`.
        load: Opens the model that this stands for, once.
        listing: Which candidates to list.
        since: If given, only what has changed is corrected.
        unread: If given, it gets the bytes of a file that cannot be read as text.
        codec_for: Returns a file's encoding, or nothing if the user has named none.
    """

    model_for: Callable[[str], Any]
    load: Callable[[Any], Corrector]
    listing: Listing = "best"
    since: git.Since | None = None
    unread: IO[bytes] | None = None
    codec_for: Callable[[str], str] = lambda _: ""


class _File(NamedTuple):
    model: Any
    source: Source
    path: str
    encoding: files.Encoding


def correct_files(paths: Iterable[str], job: Job, fail: Tell) -> Iterator[FileReport]:
    """Yields a report on each file that can be read, and gives `fail` the error of any other."""
    paths = list(paths)
    on_disk = [path for path in paths if path != files.STDIN]
    # Folders may differ in their settings, and still be one project.
    projects: dict[str, Project | None] = {}

    def readable() -> Iterator[_File]:
        for path in paths:
            try:
                model, codec = job.model_for(path), job.codec_for(path)
                text, encoding = _read(path, job.unread, codec)
                source = Source(text, path, earlier_text(path, job.since, codec))
                yield _File(model, source, path, encoding)
            except InputError as error:
                fail(error)

    for model, group in itertools.groupby(readable(), key=lambda file: file.model):
        given, kept = itertools.tee(_in_batches(group))
        sources = ([file.source for file in batch] for batch in given)
        corrector = job.load(model)
        if (name := corrector.front_end) not in projects:
            projects[name] = corrector.checker.project(on_disk)
        corrected = corrector.correct_batches(sources, None, job.listing, projects[name])
        for corrections, batch in zip(corrected, kept, strict=True):
            for file, correction in zip(batch, corrections, strict=True):
                yield FileReport(file.path, file.source.text, file.encoding, correction)


def with_unknown_rules(report: FileReport) -> FileReport:
    """Adds a note for each name in an `ignore[...]` that is no rule, and so silences nothing."""
    if "tt-correct" not in report.text:
        return report
    known, notes = [*preset_choice.rules(), "skipped"], list(report.correction.notes)
    for line, name in Silence(report.text, Lines(report.text)).named:
        try:
            settings.check_names("rule", re.findall(r"^\w[\w-]*$", name), known)
        except InputError as error:
            notes.append(Note(line, "comment", str(error)))
    return dataclasses.replace(
        report, correction=dataclasses.replace(report.correction, notes=sorted(notes))
    )


def _in_batches(found: Iterator[_File]) -> Iterator[list[_File]]:
    while batch := list(itertools.islice(found, _FILES_PER_BATCH)):
        yield batch


def _read(path: str, unread: IO[bytes] | None, codec: str) -> tuple[str, files.Encoding]:
    with files.located(path), files.opened(path) as file:
        data = file.read(MAX_TEXT_LENGTH + 1)
        try:
            if len(data) > MAX_TEXT_LENGTH:
                raise InputError(f"larger than the limit of {MAX_TEXT_LENGTH:,} bytes")
            return files.decode(data, codec)
        except InputError:
            while unread and data:
                unread.write(data)
                data = file.read(MAX_TEXT_LENGTH)
            raise


def earlier_text(path: str, since: git.Since | None, codec: str = "") -> str:
    """Returns what a changed file held, or nothing if that is unknown or cannot be read."""
    data = since.earlier(path) if since else b""
    try:
        return files.decode(data, codec)[0] if len(data) <= MAX_TEXT_LENGTH else ""
    except InputError:
        return ""
