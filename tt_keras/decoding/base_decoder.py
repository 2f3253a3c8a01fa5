"""Feeds any search with batches of distinct trees, and explains its statuses. No TensorFlow."""

import threading
from collections.abc import Callable, Iterable

import tqdm

from tt_keras.config import Config
from tt_keras.errors import InputError
from tt_keras.system.background import stop_if_cancelled
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.results import NO_SCORE, Decoded, Hypothesis, Search
from tt_keras.trees.status import Status

_TREES_PER_CALL = 256


class BaseDecoder:
    """Decodes trees with a search that may run anywhere. `TreeDecoder` adds the ways to get one.

    Args:
        config: The model's settings.
        vocabulary: The model's vocabulary.
        make_search: Called once, when the first tree is decoded.
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, make_search: Callable[[], Search]
    ) -> None:
        self.config, self.vocabulary = config, vocabulary
        self._make_search, self._lock = make_search, threading.Lock()
        self._search: Search | None = None

    def decode(
        self,
        trees: Iterable[Tree | str],
        min_confidence: float | None = None,
        search_all: bool = False,
        progress: bool = False,
    ) -> list[Decoded]:
        """Returns a result for each tree, in order. A tree that cannot be read gets a status.

        Args:
            trees: Trees, or their bracket notation.
            min_confidence: The threshold for an edit, in the place of the model's own.
            search_all: List alternatives even for inputs that will be kept, which is slower.
            progress: Show a progress bar on a terminal.
        """
        if isinstance(trees, Tree | str):
            raise TypeError("decode takes a list of trees")
        if min_confidence is None:
            min_confidence = self.config.decoding.min_confidence
        if not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        texts = list(map(str, trees))
        distinct = sorted(dict.fromkeys(texts), key=len)
        min_listed = 0.0 if search_all else min_confidence
        # What is plainly too long need not be sent anywhere.
        limit = self.config.decoding.max_bytes
        found = {text: self._too_long(text) for text in distinct if len(text) > limit}
        distinct = [text for text in distinct if text not in found]
        hidden = None if progress and len(distinct) > _TREES_PER_CALL else True
        with tqdm.tqdm(None, "decoding", len(distinct), False, unit="tree", disable=hidden) as bar:
            for start in range(0, len(distinct), _TREES_PER_CALL):
                stop_if_cancelled()
                batch = distinct[start : start + _TREES_PER_CALL]
                found.update(
                    zip(batch, self._started()(batch, min_confidence, min_listed), strict=True)
                )
                bar.update(len(batch))
        return [found[text] for text in texts]

    def best_trees(self, trees: Iterable[Tree | str]) -> list[Tree]:
        """Returns only the answers, and raises `InputError` for an input that has none."""
        if isinstance(trees, Tree | str):
            raise TypeError("expected a list of trees")
        texts = list(map(str, trees))
        results = self.decode(texts)
        for number, (text, result) in enumerate(zip(texts, results, strict=True)):
            if result.status in (Status.EMPTY, Status.MALFORMED) or not result.hypotheses:
                raise InputError(f"tree {number}: {self.explain(text, result.status)}")
        return [result.hypotheses[0].tree for result in results]

    def explain(self, text: str, status: Status) -> str:
        """Says in words why an input got a status."""
        max_bytes, max_nodes = self.config.decoding.max_bytes, self.config.data.max_nodes
        if status == Status.TOO_LARGE:
            too_long = len(text.encode(errors="surrogatepass")) > max_bytes
            return (
                f"past the limit of {max_bytes:,} bytes"
                if too_long
                else f"past the limit of {max_nodes:,} nodes"
            )
        if status == Status.MALFORMED:
            try:
                Tree.from_brackets(text)
            except InputError as error:
                return str(error)
            return "not valid Unicode"
        return {
            Status.EMPTY: "holds no tree",
            Status.LENGTH_LIMIT: "the best output ran to the length limit",
            Status.NO_LEAVES: "the best output has no leaves",
        }.get(status, status.value)

    def _too_long(self, text: str) -> Decoded:
        unchanged = [Hypothesis(text, NO_SCORE, 0.0)] if self.config.decoding.correction else []
        return Decoded(Status.TOO_LARGE, unchanged)

    def _started(self) -> Search:
        with self._lock:
            self._search = self._search or self._make_search()
            return self._search


def fits(tree: Tree, config: Config, vocabulary: Vocabulary) -> bool:
    """Says whether a tree is within a model's limits, as the search would."""
    if tree.size > config.data.max_nodes or vocabulary.split(tree).size > config.data.max_nodes:
        return False
    return len(str(tree).encode(errors="surrogatepass")) <= config.decoding.max_bytes
