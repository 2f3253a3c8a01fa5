"""The training data of the `c` preset, made from the filtered `family` training split alone."""

import collections
import dataclasses
import random
from collections.abc import Iterable

from tt_keras.checkers.c.corpora.juliet import cases, suite
from tt_keras.checkers.c.corpora.juliet.restyle import restyle
from tt_keras.corpora.example import Example, Splits, split_of
from tt_keras.trees import Tree

# Each part's share of a pass over the data.
SHARES = {
    "bad": 0.35,
    "bad with dead code": 0.06,
    "bad restyled": 0.19,
    "correct": 0.19,
    "correct with dead code": 0.05,
    "correct restyled": 0.16,
}
_STYLES_PER_FUNCTION = 10
# Of a family's rate, 0 would keep its size's share, and 1 would make all families equal.
_FAMILY_BALANCE = 0.6
_MAX_BYSTANDER_CHARACTERS = 700


def preset_splits(corpus: suite.Suite) -> Splits:
    """Returns the filtered `family` splits, with the preset's mixture as the training split."""
    splits = suite.split(corpus.examples(filtered=True), "family")
    rng = random.Random(0)
    bad = [(family, f) for family, f in corpus.bad if split_of(family) == "train"]
    correct = [(family, f) for family, f in corpus.correct if split_of(family) == "train"]
    bystanders = [
        Tree.from_brackets(f.tree)
        for _, f in correct
        if 1 in f.flows and len(f.tree) < _MAX_BYSTANDER_CHARACTERS and _stands_alone(f.tree)
    ]
    parts: dict[str, list[Example]] = {name: [] for name in SHARES}
    for family, function in bad + correct:
        part = "bad" if function.is_bad else "correct"
        for source, good in [(function.tree, function.targets), *function.spellings.items()]:
            targets = _best(good) if function.is_bad else (source,)
            if not targets:
                continue
            example = Example(source, targets, family, function.origin)
            if source != function.tree:
                parts[f"{part} with dead code"].append(example)
                continue
            parts[part].append(example)
            if _shows_its_flaw(function):
                parts[f"{part} restyled"] += _restyled(example, bystanders, rng)
    held_out = {example.source for name in ("valid", "test") for example in splits[name]}
    total = len(parts["bad"]) / SHARES["bad"]
    splits["train"] = [
        example
        for name, examples in parts.items()
        for example in _rated(
            [e for e in examples if e.source not in held_out], total * SHARES[name]
        )
    ]
    return splits


def _best(targets: Iterable[cases.Target]) -> tuple[str, ...]:
    """Prefers making the sink safe, such as a `free`, to changing the source, such as `alloca`."""
    kinds = suite.usable(targets, filtered=True)
    return tuple(tree for tree, kind in kinds.items() if kind != "goodG2B") or tuple(kinds)


def _stands_alone(tree: str) -> bool:
    return tree.startswith("(function SELF void (signature) ") and "(return" not in tree


def _shows_its_flaw(function: cases.Function) -> bool:
    """Says whether the function holds all that matters: source and sink, or a sink to make safe."""
    if function.is_bad and 1 not in function.flows:
        return 41 in function.flows and any(t.kind == "goodB2G" for t in function.targets)
    return 1 in function.flows or (41 in function.flows and "Sink" in function.origin)


def _restyled(example: Example, bystanders: list[Tree], rng: random.Random) -> list[Example]:
    trees = [Tree.from_brackets(text) for text in (example.source, *example.targets)]
    examples = []
    for _ in range(_STYLES_PER_FUNCTION):
        bystander = rng.choice(bystanders) if bystanders and rng.random() < 0.2 else None
        source, *targets = (tree.to_brackets() for tree in restyle(trees, bystander, rng))
        if (source in targets) == example.is_correct:
            examples.append(dataclasses.replace(example, source=source, targets=tuple(targets)))
    return examples


def _rated(examples: list[Example], total: float) -> list[Example]:
    """Sets rates that favour small families and give `total` draws, split among the targets."""
    sizes = collections.Counter(example.family for example in examples)
    weights = [sizes[example.family] ** -_FAMILY_BALANCE for example in examples]
    scale = total / sum(weights) if examples else 0
    return [
        dataclasses.replace(example, rate=round(scale * weight / len(example.targets), 6))
        for example, weight in zip(examples, weights, strict=True)
    ]
