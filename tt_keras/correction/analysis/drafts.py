"""A static analyzer's warning while it is being read, from text or from SARIF."""

import dataclasses
import re
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.correction.analysis import kinds, spelling, subjects
from tt_keras.text.diagnostic import Diagnostic, Place, Role

# Infer and CodeQL tell in the message itself what other tools tell in notes.
_EVENT = re.compile(
    r"(?:(?:allocated|invalidated) (?:by|to) .*?(?:on|at)|originating from|last assigned on"
    r"|from the call to .*? on) line (?P<line>\d{1,9})"
    r"|^The result of this call"
)


class Note(NamedTuple):
    """A note or an event, whose place has no role yet."""

    place: Place
    text: str


@dataclasses.dataclass
class Draft:
    """What a log says of one warning. Most attributes are those of `Diagnostic`.

    Attributes:
        cwes: Its numbers in the Common Weakness Enumeration.
        is_fatal: Whether it is an error after which the tool does not analyze the file.
    """

    place: Place
    message: str
    tool: str = ""
    check: str = ""
    quoted: str = ""
    function: str = ""
    notes: list[Note] = dataclasses.field(default_factory=list)
    cwes: list[int] = dataclasses.field(default_factory=list)
    is_fatal: bool = False

    def finish(self) -> Diagnostic:
        """Works out the kind, the subject and the roles from the tool's words."""
        message = on_one_line(self.message)
        notes = [Note(place, on_one_line(text)) for place, text in self.notes]
        notes += _events_in(message, self.place)
        kind = kinds.kind_of(self.check, message, self.quoted, self.cwes)
        related = []
        for place, text in notes:
            is_echo = place == self.place and text in ("", message)
            role = Role.STEP if is_echo else kinds.role_of(kind, message, text)
            # A loop can free at the very place where it next uses the pointer.
            if place != self.place or role is not Role.STEP:
                related.append(place._replace(role=role))
        return Diagnostic(
            *self.place[:3],
            kind=kind,
            subject=subjects.subject_of(kind, message, (text for _, text in notes), self.quoted),
            message=message,
            tool=self.tool,
            check=self.check,
            related=tuple(dict.fromkeys(related)),
            quoted=spelling.legible(self.quoted),
            function=self.function,
        )


def _events_in(message: str, place: Place) -> Iterator[Note]:
    for event in _EVENT.finditer(message):
        yield Note(Place(place.path, int(event["line"])) if event["line"] else place, event[0])


def on_one_line(text: str) -> str:
    """Makes a tool's words safe to print, with straight quotes."""
    straight = spelling.legible(text).replace("\N{LEFT SINGLE QUOTATION MARK}", "'")
    straight = straight.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return "".join(filter(str.isprintable, " ".join(straight.split())))
