"""Writes the comment that silences a finding."""

from collections.abc import Sequence

from tt_keras.correction.corrector import Corrector
from tt_keras.text.edits import Edit, apply_edits
from tt_keras.text.lines import Lines
from tt_keras.text.silencing import Silence


def comment_for(
    corrector: Corrector, text: str, filename: str, line: int, rules: Sequence[str]
) -> Edit | None:
    """Returns an insertion that silences some rules on a line, and changes no unit's tree.

    There is none in a format without comments.
    """
    before, place = corrector.trees(text, filename), Lines(text).start(line)
    remark = f"tt-correct: ignore[{', '.join(sorted(set(rules)))}]"
    for edit in corrector.language.comments(text, filename, line, remark):
        lines = Lines(edited := apply_edits(text, [edit]))
        moved = lines.number(place + len(edit.replacement) if edit.start <= place else place)
        silence = Silence(edited, lines)
        is_silenced = all(silence.covers([moved], rule) for rule in rules)
        if is_silenced and corrector.trees(edited, filename) == before:
            return edit
    return None
