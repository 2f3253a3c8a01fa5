"""Writes a page for each rule of C from the docstring of the module that repairs it."""

import inspect
import sys

from tt_keras.checkers.c import naming, rules
from tt_keras.checkers.c.rules.base import Rule

_OPENING = """# Rules

Each finding has a rule. Its name is what `--rules`, `--ignore_rules` and the comment
`tt-correct: ignore[...]` take. The repair of a warning has that warning's kind as its rule.
Without a warning, the rule comes from the tokens that the repair changes.
[English has rules of its own](../../english.md#the-rules).

| Rule of C | Message |
|---|---|
"""


def pages() -> dict[str, str]:
    """Returns the index and the rules' pages, by their places on the site."""
    repairing = {kind.value: rule for kind, rule in rules.by_kind({}).items()}
    index, found = _OPENING, {}
    for name, message in sorted((rule.id, rule.text) for rule in naming.RULES):
        if name in repairing:
            found[f"reference/rules/{name}.md"] = _page(name, message, repairing[name])
            index += f"| [`{name}`]({name}.md) | {message} |\n"
        else:
            index += f"| `{name}` | {message} Only a model writes such a repair. |\n"
    return {"reference/rules/index.md": index, **found}


def _page(name: str, message: str, rule: Rule) -> str:
    # A rule may extend another, as that for what we did not see acquired extends that for a leak.
    kinds = [kind for kind in reversed(type(rule).__mro__) if issubclass(kind, Rule)]
    modules = dict.fromkeys(x.__module__ for x in kinds if x.__module__ != Rule.__module__)
    parts = [f"# {name}", f'A finding of this rule says: "{message}"']
    for number, module in enumerate(modules):
        flaw, *fenced, proof = (inspect.getdoc(sys.modules[module]) or "").split("```")
        # A module that repairs several rules names each example's after its fence.
        examples = dict(block.split("\n", 1) for block in fenced[::2])
        parts += ["## Another case" if number else "## The flaw and its repair", flaw.strip()]
        parts += [f"```diff\n{examples.get(name) or examples['']}```", proof.strip()]
    return "\n\n".join(parts)
