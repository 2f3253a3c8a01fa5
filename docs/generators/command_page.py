"""Writes the reference of the commands from their usage and their flags."""

import html
import importlib
import importlib.metadata

from absl import flags


def page() -> str:
    """Returns a section for each command that the package installs."""
    commands = importlib.metadata.distribution("tt-keras").entry_points
    sections = [_section(x.name, x.module) for x in sorted(commands, key=lambda x: x.name)]
    return "\n\n".join(["# Commands", "Each command prints the same with `--help`.", *sections])


def _section(name: str, module_name: str) -> str:
    module = importlib.import_module(module_name)
    assert module.__doc__
    summary, usage, *rest = module.__doc__.strip().split("\n\n")
    rows = [_row(module.FLAGS[flag]) for flag in module.FLAGS]
    table = "\n".join(["| Flag | Meaning |", "|---|---|", *rows])
    return "\n\n".join([f"## {name}", summary, f"```text\n{usage}\n```", *rest, table])


def _row(flag: flags.Flag) -> str:
    # absl puts a flag's choices before its help, and a sentence on repeating it after.
    meaning = (flag.help or "").partition(";\n")[0]
    if meaning.startswith("<"):
        choices, _, meaning = meaning[1:].partition(">: ")
        meaning += " The choices are " + ", ".join(f"`{x}`" for x in choices.split("|")) + "."
    if flag.default not in (None, []) and flag.default is not False:
        default = ",".join(flag.default) if isinstance(flag.default, list) else flag.default
        meaning += f" The default is `{default}`."
    return f"| `--{flag.name}` | {html.escape(meaning, quote=False)} |"
