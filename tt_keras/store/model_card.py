"""A model folder's `README.md`, in the form that the Hugging Face Hub reads."""

import hashlib
import pathlib
import re

from tt_keras import files
from tt_keras.config import Config
from tt_keras.version import VERSION

FILE = "README.md"
_SIGNATURE = re.compile(r"<!-- tt-keras (\w+) -->\n\Z")
_TEMPLATE = """\
---
library_name: tt-keras
tags:
- keras
- tree-transformer
---

# {name}

This model {task}. It was saved by tt-keras {version}, which implements the Tree-Transformer of
[Harer, Reale and Chin (2019)](https://arxiv.org/abs/1908.00449).

| Property | Value |
|---|---|
{rows}

`model.json` holds the whole config.

## Use it

For `MODEL`, give this folder, or `hf://owner/name` if it is on the Hub.

```python
import tt_keras

model = tt_keras.models.load("MODEL")
```

```sh
{command}
```
"""


def write(folder: pathlib.Path, config: Config, tokens: int, weights: int) -> None:
    """Writes the card of a model with so many tokens and weights, unless someone has written one.

    Our card ends with a digest of itself, which shows whether it has been edited since.
    """
    path = folder / FILE
    if path.exists() and not _is_ours(path):
        return
    model, data = config.model, config.data
    reads_text = data.front_end != "none"
    rows = {
        "Architecture": f"`{model.architecture}`",
        "Weights": f"{weights:,}",
        "Layers": model.num_layers,
        "Width": model.d_model,
        "Copy actions": "yes" if model.copy_actions else "no",
        "Pretrained encoder": "yes, which is not in this folder" if model.pretrained else "none",
        "Vocabulary": f"{tokens:,} tokens",
        "Input": f"`{data.grammar or data.front_end}` text" if reads_text else "trees in brackets",
        "Largest tree": f"{data.max_nodes:,} nodes",
    }
    text = (
        _TEMPLATE.format(
            name=folder.resolve().name,
            task="corrects trees" if config.decoding.correction else "turns trees into other trees",
            version=VERSION,
            rows="\n".join(f"| {name} | {value} |" for name, value in rows.items()),
            command="tt-correct --model=MODEL FILE"
            if reads_text
            else "tt-decode --model=MODEL < FILE",
        )
        .encode(errors="replace")
        .decode()
    )
    files.write_bytes(path, f"{text}<!-- tt-keras {_digest(text)} -->\n".encode())


def summary(folder: pathlib.Path) -> str:
    """Returns the first sentence below the title of a folder's card, or the empty string."""
    text = files.read_text(folder / FILE) if (folder / FILE).is_file() else ""
    found = re.search(r"(?ms)^# [^\n]*\n\s*(.*?\.)(\s|\Z)", text)
    return " ".join(found[1].split()) if found else ""


def _is_ours(path: pathlib.Path) -> bool:
    with files.located(path):
        text = path.read_bytes().decode(errors="replace")
    found = _SIGNATURE.search(text)
    return found is not None and found[1] == _digest(text[: found.start()])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
