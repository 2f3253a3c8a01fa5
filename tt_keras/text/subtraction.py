"""Parts one list of edits from a longer one that includes its changes."""

from collections.abc import Sequence

from tt_keras.text.edits import Edit, apply_edits


def subtracted(text: str, whole: Sequence[Edit], part: Sequence[Edit]) -> list[Edit] | None:
    """Returns the edits that, together with `part`, change a text as `whole` does.

    They overlap none of `part`, and sorting both lists by place gives their one right order. The
    result is None if `whole` changes what `part` has written.
    """
    merged, rest = [edit for edit in part if edit not in whole], []
    for edit in (edit for edit in whole if edit not in part):
        wide = _with_spaces(text, edit)
        inside = [x for x in merged if wide.start <= x.start and x.end <= wide.end]
        if not (left := _peeled(text, wide, inside) if inside else edit):
            return None
        if left.replacement != text[left.start : left.end]:
            rest.append(left)
    both = sorted([*part, *rest], key=lambda edit: (edit.start, edit.end))
    return rest if apply_edits(text, both) == apply_edits(text, whole) else None


def _with_spaces(text: str, edit: Edit) -> Edit:
    """Widens an edit over the white space around it, which two lists may share out differently."""
    start, end = edit.start, edit.end
    while start and text[start - 1].isspace():
        start -= 1
    while text[end : end + 1].isspace():
        end += 1
    return Edit(start, end, text[start : edit.start] + edit.replacement + text[edit.end : end])


def _peeled(text: str, edit: Edit, inside: Sequence[Edit]) -> Edit | None:
    """Takes some edits off the two ends of one that holds them."""
    start, end, new, left = edit.start, edit.end, edit.replacement, list(inside)
    while left:
        head = text[start : left[0].start] + left[0].replacement
        tail = left[-1].replacement + text[left[-1].end : end]
        if new.startswith(head):
            start, new = left.pop(0).end, new.removeprefix(head)
        elif new.endswith(tail):
            end, new = left.pop().start, new.removesuffix(tail)
        else:
            return None
    if start < end or not new:
        return Edit(start, end, new)
    # Two insertions at one place have no order, so this one takes in a neighbouring character.
    if start == inside[-1].end and edit.replacement.endswith(new):
        return Edit(start, end + 1, new + text[end : end + 1]) if end < len(text) else None
    return Edit(start - 1, end, text[start - 1] + new) if start else None
