"""Asks a pretrained language model how much likelier an edit makes a sentence.

It runs Llama's architecture in NumPy, so that a client without TensorFlow can use it too. The
weights stay in their file, and each is widened to float32 only while it is needed.

A sentence and its edited versions share their first sub-words. CTranslate2 cannot share those, so
with AVX2 it is no faster even in int8, where it also moves the gains by about one nat.
"""

import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  It gives NumPy bfloat16.
import numpy as np
import safetensors
import tokenizers
from rapidfuzz.distance import Postfix, Prefix

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.system import hub
from tt_keras.system.background import stop_if_cancelled

FILES = ("config.json", "tokenizer.json", "model.safetensors")
# An edit changes little about the sub-words that come later than so many after it.
_LOOK_AHEAD = 6
_TOKENS_A_BATCH, _WORDS_AT_A_TIME, _READS_AT_A_TIME = 1024, 4096, 30
_REMEDY = (
    f"put its {', '.join(FILES)} into a folder, and give --set=language_model=FOLDER. "
    "With --set=language_model= alone, none is used."
)


class Score(NamedTuple):
    """Log-probabilities around one edit.

    Attributes:
        gain: By how much the edited text is likelier.
        old: That of the sub-words that the edit takes away, or of the one after an insertion.
        new: The same for the edited text.
    """

    gain: float
    old: float
    new: float


class _Tree(NamedTuple):
    """A text and its edited versions, which share the sub-words before each edit.

    Attributes:
        ids: The text's sub-words, and then the branch of each version.
        parents: The place of the sub-word before each.
        windows: For each version, the places that it is scored on in the text, those in its branch,
            and how many of each are unchanged sub-words after the edit.
    """

    ids: list[int]
    parents: list[int]
    windows: list[tuple[range, range, int]]


class LanguageModel:
    """A folder, or a model on the hub, whose `model_type` is `llama`."""

    def __init__(self, name: str) -> None:
        settings, words, self._path = hub.paths(name, FILES, _REMEDY)
        self._reads = 0
        try:
            self._config = json.loads(files.read_text(path := settings))
            self._tokenizer = tokenizers.Tokenizer.from_str(files.read_text(path := words))
            self._file = safetensors.safe_open(path := self._path, "numpy")
        # The tokenizers library raises nothing more precise.
        except Exception as error:
            raise hub.damaged(path, error) from None
        if self._config.get("model_type") != "llama" or self._config.get("rope_scaling"):
            raise InputError(f"{name}: expected a model_type of llama, without rope_scaling")

    def scores(self, questions: Sequence[tuple[str, Sequence[str]]]) -> list[list[Score]]:
        """Takes texts, each with its edited versions, and returns a score for each version."""
        trees = [self._tree(text, versions) for text, versions in questions]
        return [found for batch in _batches(trees) for found in self._scores(batch)]

    def _open(self, reads: int = 1) -> Any:
        """Returns the file. Opening it anew from time to time gives back the pages read so far."""
        self._reads += reads
        if self._reads > _READS_AT_A_TIME:
            self._file, self._reads = safetensors.safe_open(self._path, "numpy"), 0
        return self._file

    def _tree(self, text: str, versions: Sequence[str]) -> _Tree:
        old, *others = (
            [self._config["bos_token_id"], *self._tokenizer.encode(x, add_special_tokens=False).ids]
            for x in (text, *versions)
        )
        spans = []
        for new in others:
            start = Prefix.similarity(old, new)
            same = Postfix.similarity(old[start:], new[start:])
            spans.append((start, max(0, same - _LOOK_AHEAD), min(same, _LOOK_AHEAD)))
        ids = old[: len(old) - min(cut for _, cut, _ in spans)]
        tree = _Tree(ids, list(range(-1, len(ids) - 1)), [])
        for new, (start, cut, same) in zip(others, spans, strict=True):
            branch = range(len(ids), len(ids) + len(new) - cut - start)
            ids += new[start : len(new) - cut]
            tree.parents.extend([start - 1, *branch][: len(branch)])
            tree.windows.append((range(start, len(old) - cut), branch, same))
        return tree

    def _scores(self, trees: Sequence[_Tree]) -> Iterator[list[Score]]:
        stop_if_cancelled()
        starts = np.cumsum([0, *(len(tree.ids) for tree in trees)])
        ids = np.concatenate([tree.ids for tree in trees])
        parents = np.concatenate(
            [np.add(x.parents, n) for x, n in zip(trees, starts, strict=False)]
        )
        windows = (
            np.add([*old, *new], start)
            for tree, start in zip(trees, starts, strict=False)
            for old, new, _ in tree.windows
        )
        wanted, scores = np.unique(np.concatenate(list(windows))).astype(int), np.zeros(len(ids))
        states = self._states(ids, [_ancestry(tree.parents) for tree in trees])
        scores[wanted] = self._log_probabilities(states[parents[wanted]], ids[wanted])
        for tree, own in zip(trees, np.split(scores, starts[1:-1]), strict=True):
            found = []
            for *sides, same in tree.windows:
                old, new = (own[side.start : side.stop] for side in sides)
                changed = (float(x[: max(1, len(x) - same)].sum()) for x in (old, new))
                found.append(Score(float(new.sum() - old.sum()), *changed))
            yield found

    def _states(self, ids: np.ndarray, seen: Sequence[np.ndarray]) -> np.ndarray:
        """Runs sub-words that are laid end to end. `seen` says what each sees of its own text."""
        config = self._config
        heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
        size = config["hidden_size"] // heads
        positions = np.concatenate([own.sum(1) - 1 for own in seen])
        angles = positions[:, None, None] * config["rope_theta"] ** (-np.arange(0, size, 2) / size)
        turns = np.cos(angles, dtype=np.float32), np.sin(angles, dtype=np.float32)
        biases = [np.where(own, np.float32(0), np.float32(-1e9)) for own in seen]
        states = self._rows("model.embed_tokens.weight", ids)
        for layer in (f"model.layers.{number}" for number in range(config["num_hidden_layers"])):
            inputs = self._norm(f"{layer}.input_layernorm", states)
            query, key, value = (
                self._dense(f"{layer}.self_attn.{name}_proj", inputs).reshape(len(ids), count, size)
                for name, count in [("q", heads), ("k", shared), ("v", shared)]
            )
            query = _rotated(query, *turns).reshape(len(ids), shared, -1, size) * size**-0.5
            mixed = _attended(query, _rotated(key, *turns), value, biases)
            states += self._dense(f"{layer}.self_attn.o_proj", mixed)
            inputs = self._norm(f"{layer}.post_attention_layernorm", states)
            gate, inner = (self._dense(f"{layer}.mlp.{x}_proj", inputs) for x in ("gate", "up"))
            gate *= 0.5
            inner *= gate
            inner *= np.add(np.tanh(gate, out=gate), 1, out=gate)
            states += self._dense(f"{layer}.mlp.down_proj", inner)
        return self._norm("model.norm", states)

    def _log_probabilities(self, states: np.ndarray, ids: np.ndarray) -> np.ndarray:
        is_tied = self._config.get("tie_word_embeddings")
        name = "model.embed_tokens.weight" if is_tied else "lm_head.weight"
        totals, size = np.full(len(ids), -np.inf), self._config["vocab_size"]
        for start in range(0, size, _WORDS_AT_A_TIME):
            table = self._open(reads=6).get_slice(name)
            logits = states @ table[start : min(size, start + _WORDS_AT_A_TIME)].astype("f").T
            logits -= (top := logits.max(1))[:, None]
            totals = np.logaddexp(totals, top + np.log(np.exp(logits, out=logits).sum(1)))
        return np.asarray((states * self._rows(name, ids)).sum(1) - totals)

    def _rows(self, name: str, ids: np.ndarray) -> np.ndarray:
        table = self._open().get_slice(name)
        return np.concatenate([table[row : row + 1] for row in ids.tolist()]).astype(np.float32)

    def _dense(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return np.asarray(inputs @ self._weight(name).T)

    def _norm(self, name: str, inputs: np.ndarray) -> np.ndarray:
        squares = np.einsum("ij,ij->i", inputs, inputs)[:, None] / inputs.shape[1]
        return np.asarray(
            inputs / np.sqrt(squares + self._config["rms_norm_eps"]) * self._weight(name)
        )

    def _weight(self, name: str) -> np.ndarray:
        return np.asarray(self._open().get_tensor(f"{name}.weight"), np.float32)


@functools.cache
def load(name: str) -> LanguageModel:
    """Opens a model once."""
    return LanguageModel(name)


def _batches(trees: Sequence[_Tree]) -> Iterator[list[_Tree]]:
    totals = itertools.accumulate(len(tree.ids) for tree in trees)
    numbered = zip(totals, trees, strict=True)
    for _, batch in itertools.groupby(numbered, lambda item: item[0] // _TOKENS_A_BATCH):
        yield [tree for _, tree in batch]


def _ancestry(parents: Sequence[int]) -> np.ndarray:
    """Says for each sub-word which ones lead up to it, itself included."""
    seen = np.eye(len(parents), dtype=bool)
    for place, parent in enumerate(parents[1:], 1):
        seen[place] |= seen[parent]
    return seen


def _rotated(states: np.ndarray, cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
    first, second = np.split(states, 2, -1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)


def _attended(
    query: np.ndarray, key: np.ndarray, value: np.ndarray, biases: Sequence[np.ndarray]
) -> np.ndarray:
    """The queries are `[sub-words, key's heads, heads for each, size]`."""
    mixed, start = np.empty_like(query), 0
    for bias in biases:
        own = slice(start, start := start + len(bias))
        scores = query[own].transpose(1, 2, 0, 3) @ key[own].transpose(1, 2, 0)[:, None] + bias
        weights = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -60))
        weights /= weights.sum(-1, keepdims=True)
        mixed[own] = (weights @ value[own].transpose(1, 0, 2)[:, None]).transpose(2, 0, 1, 3)
    return mixed.reshape(len(mixed), -1)
