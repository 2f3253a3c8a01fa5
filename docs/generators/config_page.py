"""Writes the reference of a model's config from `tt_keras/config.py` and the shipped files."""

import dataclasses
import itertools
import json
import pathlib
from typing import Any

import griffe

from tt_keras import config


def page() -> str:
    """Returns a table for each section, and one of the shipped configs."""
    sections = [_section(name, part) for name, part in vars(config.Config()).items()]
    rows = [f"| `{name}` | {_comment(path)} |" for name, path in config.shipped_configs().items()]
    shipped = "\n".join(["| Config | What it is |", "|---|---|", *rows])
    opening = "[Settings](../settings.md#a-models-config) says how to write and override a config."
    return "\n\n".join(["# A model's config", opening, *sections, "## Shipped configs", shipped])


def _section(name: str, part: Any) -> str:
    text, attributes = griffe.Docstring(part.__doc__).parse("google")
    fields = {field.name: field for field in dataclasses.fields(part)}
    rows = [_row(fields[key.name], key.description) for key in attributes.value]
    table = "\n".join(["| Key | Meaning |", "|---|---|", *rows])
    return f"## {name}\n\n{text.value}\n\n{table}"


def _row(field: dataclasses.Field[Any], meaning: str) -> str:
    if choices := field.metadata.get("choices"):
        meaning += " The choices are " + ", ".join(f"`{choice}`" for choice in choices) + "."
    meaning += f" The default is `{json.dumps(field.default)}`."
    return f"| `{field.name}` | {' '.join(meaning.split())} |"


def _comment(path: pathlib.Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    opening = itertools.takewhile(lambda line: line.startswith("#"), lines)
    return " ".join(line.lstrip("# ") for line in opening)
