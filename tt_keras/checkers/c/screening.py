"""Finds the functions that show a sign of a flaw in their own file. Most show none."""

import functools
from collections.abc import Iterable, Iterator, Sequence

from tt_keras.checkers.c import rules
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.interface import Decoder, Text
from tt_keras.config import Config
from tt_keras.decoding.base_decoder import fits
from tt_keras.frontends.base import Unit
from tt_keras.frontends.c import document
from tt_keras.system import parallel
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Vocabulary

# For each function, by its first byte, a kind for each rule that sees a sign. A function that is
# past the model's limits is left out.
Signs = dict[int, list[Kind]]

# Less text than this is done before other processes have started.
_MIN_SHARED_LENGTH = 100_000


def signs(texts: Sequence[Text], decoder: Decoder) -> Iterator[Signs]:
    """Screens some files. If there is much to do, all cores start on it at once."""
    model, files = (decoder.config, decoder.vocabulary), list(map(_whole_file, texts))
    shared = sorted(filter(None, files), key=lambda file: -len(file.text))
    is_much = len(shared) > 1 and sum(len(file.text) for file in shared) >= _MIN_SHARED_LENGTH
    if not (is_much and (pool := parallel.shared_pool())):
        return (_of_units(text.document.units, text.content, *model) for text in texts)
    started = {x: pool.submit(_of_a_text, x.text, x.filename, *model) for x in shared}
    return (
        started[file].result() if file else _of_units(text.document.units, text.content, *model)
        for text, file in zip(texts, files, strict=True)
    )


def _whole_file(text: Text) -> document.File | None:
    """Returns a text's file, if all its functions are to be checked."""
    first = next(iter(text.document.units), None)
    if isinstance(first, document.Function) and first.file.functions == text.document.units:
        return first.file
    return None


def _of_a_text(text: str, filename: str | None, config: Config, vocabulary: Vocabulary) -> Signs:
    units = document.read(text, vocabulary, filename, config.data.max_nodes).units
    return _of_units(units, text, config, vocabulary)


def _of_units(units: Iterable[Unit], text: str, config: Config, vocabulary: Vocabulary) -> Signs:
    scope, found = Scope.of(text).alone, Signs()
    for unit in (x for x in units if isinstance(x, document.Function)):
        if fits(unit.tree, config, vocabulary):
            function = FunctionAnalysis(unit.raw, scope)
            found[unit.node.start_byte] = [
                kind
                for rule, kind in _rules().items()
                # In C++, a constructor can take what a destructor releases.
                if not unit.file.cpp or {*rule.harms} <= {Harm.UNSET}
                if rule.is_worth_a_look(function.code) and rule.shows_a_sign(function)
            ]
    return found


@functools.cache
def _rules() -> dict[rules.Rule, Kind]:
    return {rule: kind for kind, rule in rules.by_kind({}).items()}
