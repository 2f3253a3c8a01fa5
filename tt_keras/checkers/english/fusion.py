"""Joins a corrector to a language model, and chooses the weight: the paper's +Mon-Ens."""

import dataclasses
import pathlib
from collections.abc import Callable, Sequence

from tt_keras import files
from tt_keras.checkers.english.prose_scores import correct_tokens, score_whole
from tt_keras.config import LANGUAGE_MODELS
from tt_keras.corpora.m2 import Annotated
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.store import weights
from tt_keras.store.model_folder import MANIFEST, ModelFolder

ALPHAS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)


def check_fusable(model: ModelFolder, language_model: ModelFolder, path: pathlib.Path) -> None:
    """Refuses models that do not fit together, and a folder that holds anything but such a pair."""
    options = model.config.model
    if options.copy_actions or options.fused or options.architecture not in LANGUAGE_MODELS:
        raise InputError(
            f"{model.path}: only a Transformer without copy actions, and without a language model "
            "yet, can take one"
        )
    if language_model.config.model.architecture != (
        wanted := LANGUAGE_MODELS[options.architecture]
    ):
        raise InputError(f"{language_model.path}: expected model.architecture={wanted}")
    if language_model.vocabulary.fingerprint != model.vocabulary.fingerprint:
        raise InputError(f"{language_model.path}: has another vocabulary than {model.path}")
    if differences := language_model.config.shape_differences(model.config):
        raise InputError(f"{language_model.path}: differs from {model.path} in {min(differences)}")
    if (path / MANIFEST).exists() and not ModelFolder.read(path).config.model.fused:
        raise InputError(f"{path}: holds another model. Name a new folder.")


def fuse(
    model: ModelFolder,
    language_model: ModelFolder,
    path: files.PathLike,
    alphas: Sequence[float],
    gold: Sequence[Annotated],
    note: Callable[[str], None],
) -> ModelFolder:
    """Writes a model folder that holds both, with the first alpha that scores best on `gold`.

    A language model favours short outputs, and MaxMatch would reward it for cutting sentences.
    So those count as no correction here.
    """
    check_fusable(model, language_model, path := pathlib.Path(path))
    arrays = {
        f"{part}/{name}": array
        for part, member in [("corrector", model), ("language_model", language_model)]
        for name, array in weights.read_arrays(member.weights).items()
    }

    def with_alpha(alpha: float) -> ModelFolder:
        config = model.config.updated({"model": {"fused": True}, "decoding": {"lm_weight": alpha}})
        return dataclasses.replace(model, path=path, config=config)

    folders = list(map(with_alpha, alphas))
    folders[0].write()
    weights.write_arrays(folders[0].weights, arrays)
    scores = []
    for alpha in alphas if gold else ():
        decoder = TreeDecoder.load(path, [f"lm_weight={alpha}"])
        outputs = correct_tokens(decoder, [item.tokens for item in gold])
        found = score_whole(gold, outputs)
        scores.append(found["f_score"])
        note(
            f"alpha {alpha:g}: F0.5 {100 * scores[-1]:.2f}, "
            f"precision {100 * found['precision']:.2f}, recall {100 * found['recall']:.2f}"
        )
    best = folders[scores.index(max(scores)) if scores else 0]
    best.write()
    return best
