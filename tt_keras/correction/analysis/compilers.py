"""Reads the text that gcc, Clang, clang-tidy, cppcheck and Infer print."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.correction.analysis import kinds
from tt_keras.correction.analysis.drafts import Draft, Note
from tt_keras.correction.analysis.folders import Folders, locate
from tt_keras.text.diagnostic import Diagnostic, Place

SUFFIXES = r"[ch](?:pp|xx|\+\+)?|cc|hh|inc|inl|def|[yl]"

_PLACE = r"(?P<path>\S.*?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
_SEVERITY = r"(?P<severity>fatal error|error|warning|note|style|performance|portability)"
_HEAD = re.compile(rf"\s*{_PLACE}: {_SEVERITY}(?:: ?inconclusive)?: (?P<message>.*)")
_OLD_CPPCHECK = re.compile(
    rf"(?P<places>\[.+?:\d{{1,9}}\]): \({_SEVERITY}(?:, inconclusive)?\) (?P<message>.*)"
)
_TAG = re.compile(r" \[(-W[\w+=,#-]+|[A-Za-z][\w.,+-]+)\]$")
_INFER_TYPE = re.compile(
    r"(?P<words>[A-Z][A-Z\d]+(?:_[A-Z\d]+)+|[A-Z][a-z]+(?: [A-Z][a-z\d]*){1,4})"
    r"|[A-Z][\w ]*\((?P<id>[A-Z][A-Z\d_]+)\)"
)
# These are warnings that the user made errors, and the analysis goes on after them.
_PROMOTED = re.compile(r"-Werror|.*,-warnings-as-errors")
_C_FILE = re.compile(rf"\.(?:{SUFFIXES})$", re.IGNORECASE)
_NAMED = r"['\u2018](?P<name>[^'\u2019]+)['\u2019]"
_FUNCTION = re.compile(rf"(?:(?P<path>\S.*): )?In function {_NAMED}[:,]$")
_CONTEXT = re.compile(r"In file included from |\s+(?:inlined )?from |<built-in>: note|\.{4,}$")
_EVENTS = re.compile(rf"[^\w'\u2018]*(?:{_NAMED}: )?events? \d+(?:-\d+)?(?: \(depth \d+\))?$")
_SOURCE = re.compile(r"\s*(?:[|│] *)?(?P<line>\d{1,9}) \|(?P<text>.*)")
_EVENT_FILE = re.compile(rf"\s*[|│]?{_PLACE}:$")
_DRAWING = re.compile(r"\s*(?:[|│]|[<+][-+]|[┌└<]─|\+\+\+ \|)")
_LABEL = re.compile(r"(?:(?<=[|│>])|(?<=  )|(?<=[|│] ))\((\d{1,6})\) ")
_CARET = re.compile(r"[ \t~]*\^[ ~^]*$")
_EVENT_NUMBER = re.compile(r"^\(\d+\) ")


def read(lines: Iterable[str], bases: Sequence[str]) -> Iterator[Diagnostic]:
    """Yields the warnings and errors among a log's lines.

    Args:
        lines: Without colours or time stamps.
        bases: The folders that relative paths may start from, the likeliest first.
    """
    folders = Folders(bases)
    block: _Block | None = None
    scope: re.Match[str] | None = None
    previous = ""
    for line in lines:
        head = _HEAD.match(line) if ": " in line else None
        if head and head["severity"] == "note":
            if block:
                block.add_note(_place(head), head["message"])
        elif (draft := heading(line)) and draft.place.line:
            yield from [block.finish()] if block else []
            block = _Block(draft, folders.candidates(), scope)
        elif "In function" in line and (found := _FUNCTION.match(line)):
            scope = found
        elif not (block and block.take(line, previous)) and not _CONTEXT.match(line):
            # gcc names a function only once, and other output may mean that another run began.
            scope = None
            folders.follow(line)
        previous = line
    yield from [block.finish()] if block else []


def heading(line: str) -> Draft | None:
    """Returns the warning or the error that starts on a line. Its own line may be 0."""
    if head := _HEAD.match(line) if ": " in line else None:
        return None if head["severity"] == "note" else _started(head)
    return _old_cppcheck(line)


class _Block:
    """A warning and the lines that follow it: its source, its notes and gcc's drawn events."""

    def __init__(self, draft: Draft, folders: list[str], scope: re.Match[str] | None) -> None:
        self._draft, self._folders, self._scope = draft, folders, scope
        self._events: dict[int, Note] = {}
        self._event_function = ""
        self._in_events = False
        # What the source lines that come next belong to: the warning, a note or an event.
        self._shown = draft.place
        self._is_own_source = True
        self._margin = 0
        self._lines_since_head = 0

    def add_note(self, place: Place, text: str) -> None:
        """Takes a note. One that tells where a macro was used moves the warning or event there."""
        draft = self._draft
        self._shown, self._lines_since_head = place, 0
        if text.startswith(("in definition of macro", "expanded from macro")):
            self._is_own_source = False
        elif not text.startswith("in expansion of macro"):
            self._is_own_source = False
            draft.notes.append(Note(place, _EVENT_NUMBER.sub("", text)))
        elif self._events:
            last = max(self._events)
            self._events[last] = self._events[last]._replace(place=place)
        elif draft.notes:
            draft.notes[-1] = draft.notes[-1]._replace(place=place)
        else:
            draft.place, draft.quoted, self._is_own_source = place, "", True

    def take(self, line: str, previous: str) -> bool:
        """Takes any other line, and says whether it belongs to this warning."""
        draft = self._draft
        self._lines_since_head += 1
        if draft.tool == "infer":
            if self._lines_since_head == 1 and line.startswith("  "):
                draft.message = line
            return False
        if source := _SOURCE.match(line):
            self._shown = Place(self._shown.path, int(source["line"]))
            self._margin = source.start("text")
            if self._is_own_source and self._shown.line == draft.place.line:
                draft.quoted, self._is_own_source = source["text"].removeprefix(" "), False
        elif events := _EVENTS.match(line):
            self._in_events, self._is_own_source = True, False
            self._event_function = events["name"] or ""
        elif self._in_events and (moved := _EVENT_FILE.match(line)):
            self._shown = _place(moved)
        elif _DRAWING.match(line):
            self._take_labels(line)
        elif self._lines_since_head == 2 and _CARET.match(line):
            if self._is_own_source:
                draft.quoted, self._is_own_source = previous, False
        else:
            return False
        return True

    def _take_labels(self, line: str) -> None:
        labels = list(_LABEL.finditer(line)) if self._in_events else []
        for label, end in zip(labels, [*map(re.Match.start, labels[1:]), None], strict=False):
            place = self._shown._replace(column=max(0, label.start() - self._margin))
            text = re.sub(r"^[^\w'\u2018.]+", "", line[label.end() : end])
            self._events.setdefault(int(label[1]), Note(place, text))

    def finish(self) -> Diagnostic:
        """Returns the warning, with its files found."""
        draft = self._draft
        if self._scope and not draft.tool and self._scope["path"] in (None, draft.place.path):
            draft.tool = "gcc"
        draft.function = self._function()
        path, folder = locate(draft.place.path, self._folders, draft.place.line, draft.quoted)
        paths = {draft.place.path: path}
        notes = [*draft.notes, *(note for _, note in sorted(self._events.items()))]
        for name in {place.path for place, _ in notes} - paths.keys():
            paths[name], _ = locate(name, [folder, *self._folders])
        draft.place = draft.place._replace(path=path)
        draft.notes = [Note(p._replace(path=paths[p.path]), text) for p, text in notes if p.line]
        return draft.finish()

    def _function(self) -> str:
        draft, scope = self._draft, self._scope
        if not scope or draft.tool != "gcc" or scope["path"] not in (None, draft.place.path):
            return ""
        # gcc's later passes name the function that uses a macro, at the macro's own line.
        is_macro = draft.quoted.lstrip().startswith("#") or draft.quoted.endswith("\\")
        if is_macro or self._event_function not in ("", scope["name"]):
            return ""
        # A copy that the optimiser made is called `parse.part.0`.
        name = scope["name"].partition(".")[0]
        return name if name.isidentifier() else ""


def _place(found: re.Match[str]) -> Place:
    return Place(found["path"], int(found["line"]), int(found["column"] or 0))


def _started(head: re.Match[str]) -> Draft | None:
    draft = Draft(_place(head), head["message"].rstrip())
    is_error = head["severity"].endswith("error")
    if tag := _TAG.search(draft.message):
        draft.tool, draft.check = _named(tag[1])
        draft.message = re.sub(r"(?: \[CWE-\d+\])+$", "", draft.message[: tag.start()])
        is_compilers = draft.check.startswith(("-W", "clang-diagnostic-"))
        draft.is_fatal = draft.check in kinds.GAVE_UP or (
            is_error and is_compilers and not _PROMOTED.match(tag[1])
        )
    elif infer := _INFER_TYPE.fullmatch(draft.message):
        draft.tool, draft.check = "infer", infer["id"] or infer["words"].upper().replace(" ", "_")
    else:
        draft.is_fatal = is_error and not draft.message.endswith("[-Werror]")
    # make, bison's kin and documentation tools print warnings of the same shape.
    is_about_code = tag or _C_FILE.search(draft.place.path) or (draft.check and is_error)
    return draft if is_about_code else None


def _named(tag: str) -> tuple[str, str]:
    """Returns the tool, if its way of naming a check shows it, and the check."""
    if tag.startswith("-Werror,"):
        return "clang", tag.split(",")[1]
    if tag.startswith("-W"):
        is_gcc = tag.startswith("-Wanalyzer-") or "=" in tag
        return "gcc" if is_gcc else "", tag.replace("-Werror=", "-W").partition("=")[0]
    names = tag.split(",")
    if "-" in names[0]:
        # An alias such as `cert-arr39-c` may come first.
        known = (name for name in names if name.startswith(("clang-", "bugprone-")))
        return "clang-tidy", next(known, names[0])
    return "clang" if "." in tag else "cppcheck", names[0]


def _old_cppcheck(line: str) -> Draft | None:
    if not (found := _OLD_CPPCHECK.match(line)):
        return None
    pairs = re.findall(r"\[(.+?):(\d{1,9})\](?: -> |$)", found["places"])
    places = [Place(path, int(number)) for path, number in pairs if int(number)]
    if not places:
        return None
    notes = [Note(place, "") for place in places[:-1]]
    is_fatal = bool(re.match(r"syntax error|Internal error|.* unknown macro", found["message"]))
    return Draft(places[-1], found["message"], "cppcheck", notes=notes, is_fatal=is_fatal)
