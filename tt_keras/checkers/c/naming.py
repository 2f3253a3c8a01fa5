"""Names a repair of C by the pattern of its tokens. The model itself gives no diagnosis."""

from collections.abc import Callable

from tt_keras.text.changes import OTHER, Change, Rule

_FREES = {"free", "delete"}
_CLOSES = {"fclose", "close", "closedir", "pclose"}
_ALLOCATES = {"malloc", "calloc", "realloc", "alloca", "new"}
_UNBOUNDED = {"strcpy", "strcat", "sprintf", "vsprintf", "gets", "wcscpy", "wcscat"}
_ONE = {"+", "-", "1"}


def _is_format(change: Change) -> bool:
    prints = any(name.lower().endswith(("printf", "syslog")) for name in change.context)
    formats = any(token.startswith(('"%s', '"%ls')) for token in change.added)
    had_one = any(token.startswith('"') for token in change.removed)
    return prints and formats and not had_one and "if" not in change.added


def _is_off_by_one(change: Change) -> bool:
    changed = {*change.removed, *change.added}
    return changed in ({"<", "<="}, {">", ">="}) or ("1" in changed and {"1"} < changed <= _ONE)


def _is_size(change: Change) -> bool:
    sized = "sizeof" in {*change.context, *change.added} or _ALLOCATES & change.context
    return bool(sized) and not {";", "="} & {*change.removed, *change.added}


def _is_initializer(change: Change) -> bool:
    return "=" in change.added and not change.removed and ";" not in change.added


# The first that fits names the repair.
_PATTERNS: list[tuple[Rule, Callable[[Change], object]]] = [
    (
        Rule("assignment-in-condition", "This assigns where it may mean to compare."),
        lambda c: (set(c.removed), set(c.added)) == ({"="}, {"=="}),
    ),
    (
        Rule("missing-break", "This case may fall through by mistake."),
        lambda c: not c.removed and set(c.added) == {"break", ";"},
    ),
    (
        Rule("unbounded-copy", "This may write past the end of a buffer."),
        lambda c: _UNBOUNDED & c.removed.keys(),
    ),
    (Rule("format-string", "Data is used as a format."), _is_format),
    (
        Rule("null-check", "This pointer may be NULL."),
        lambda c: "if" in c.added and {"NULL", "nullptr", "!"} & c.added.keys(),
    ),
    (Rule("missing-check", "This value may need a check."), lambda c: "if" in c.added),
    (
        Rule("mismatched-free", "This may not match how the memory was allocated."),
        lambda c: _FREES & c.added.keys() and _FREES & c.removed.keys(),
    ),
    (Rule("memory-leak", "This memory may never be freed."), lambda c: _FREES & c.added.keys()),
    (Rule("resource-leak", "This file may never be closed."), lambda c: _CLOSES & c.added.keys()),
    (
        Rule("extra-free", "This may release something twice, or while it is still in use."),
        lambda c: (_FREES | _CLOSES) & c.removed.keys(),
    ),
    (
        Rule("use-after-free", "This may be used after it is released."),
        lambda c: (_FREES | _CLOSES) & c.moved.keys() and not (c.added or c.removed),
    ),
    (Rule("off-by-one", "This bound may be off by one."), _is_off_by_one),
    (Rule("missing-initializer", "This variable may be read before it is set."), _is_initializer),
    (Rule("wrong-size", "This size may not be that of the object."), _is_size),
]
_LOST_POINTER = Rule("lost-pointer", "This loses the old block if the reallocation fails.")
_FORMAT_TYPE = Rule("format-type", "This conversion does not fit the type of its argument.")
RULES = [*(rule for rule, _ in _PATTERNS), _LOST_POINTER, _FORMAT_TYPE, OTHER]
BY_ID = {rule.id: rule for rule in RULES}


def rule_for(change: Change) -> Rule:
    """Returns the rule that a repair is reported under."""
    return next((rule for rule, fits in _PATTERNS if fits(change)), OTHER)
