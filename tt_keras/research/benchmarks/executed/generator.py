"""Draws programs from a seed."""

import random

from tt_keras.research.benchmarks.executed import development, held_out, layout, recipes, scenarios
from tt_keras.research.benchmarks.executed.program import Flaw, Program
from tt_keras.research.benchmarks.executed.wording import log_of
from tt_keras.research.benchmarks.executed.writer import Recipe, Writer, version

_DEVELOPMENT = (*recipes.RECIPES, *scenarios.RECIPES)
DEVELOPMENT_IDIOMS = development.CATALOGUE.names | {recipe.name for recipe in _DEVELOPMENT}
HELD_OUT_IDIOMS = held_out.CATALOGUE.names | {recipe.name for recipe in held_out.RECIPES}


def generate(count: int, seed: int = 0, is_held_out: bool = False) -> list[Program]:
    """Returns programs, each of which depends only on the seed, the split and its own number.

    A held-out program has at least one held-out idiom. A development program has none.
    """
    split = "held_out" if is_held_out else "development"
    return [_draw(f"{split}-{seed}-{number}", is_held_out) for number in range(count)]


def _draw(name: str, is_held_out: bool) -> Program:
    rng = random.Random(name)
    catalogue, choices = development.CATALOGUE, list(_DEVELOPMENT)
    if is_held_out:
        catalogue += held_out.CATALOGUE
        choices += held_out.RECIPES
    while True:
        (recipe,) = rng.choices(choices, [choice.weight for choice in choices])
        writer = Writer(rng, catalogue, recipe.suits)
        writer.idioms.insert(0, recipe.name)
        recipe.write(writer)
        if not is_held_out or HELD_OUT_IDIOMS.intersection(writer.idioms):
            return _assemble(name, recipe, writer)


def _assemble(name: str, recipe: Recipe, writer: Writer) -> Program:
    rng = writer.rng
    spread = rng.choice([layout.one_file, layout.modules])
    stem, indent = rng.choice(["config", "parser", "loader"]), rng.choice(["    ", "  ", "\t"])

    def marked(is_flawed: bool) -> dict[str, str]:
        helpers = [version(helper, is_flawed) for helper in writer.helpers]
        return spread(stem, helpers, version(writer.function, is_flawed), writer.main, indent)

    flawed = marked(True)
    sources, reference = (
        {file: layout.MARK.sub("", text) for file, text in files.items()}
        for files in (flawed, marked(False))
    )
    library = {}
    # Only correct programs have callees out of sight, so that every flaw can be proved and fixed.
    may_hide = layout.LIBRARY in flawed and not layout.MARK.search(flawed[layout.LIBRARY])
    if recipe.flaw is Flaw.NONE and may_hide and rng.random() < 0.5:
        library[layout.LIBRARY] = sources.pop(layout.LIBRARY)
        del reference[layout.LIBRARY]
    log = log_of(flawed, *writer.warning, rng)
    idioms = tuple(dict.fromkeys(writer.idioms))
    return Program(name, recipe.flaw, idioms, sources, reference, library, log)
