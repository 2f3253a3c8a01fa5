"""Trees in and trees out, from a trained model."""

import functools
from collections.abc import Callable, Iterable, Sequence

import tqdm

from tt_keras import files
from tt_keras.config import Config, apply_overrides
from tt_keras.decoding.results import Decoded
from tt_keras.errors import InputError
from tt_keras.model_folder import ModelFolder
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.status import Status

# Takes bracketed trees, a threshold, and whether to search even the inputs that will be kept.
Search = Callable[[Sequence[str], float, bool], list[Decoded]]

_TREES_PER_CALL = 128


class TreeDecoder:
    """Decodes trees by beam search. Use `load` to get one.

    Args:
        config: The model's settings.
        vocabulary: The model's vocabulary.
        make_search: Called once, when the first tree is decoded.
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, make_search: Callable[[], Search]
    ) -> None:
        self.config, self.vocabulary = config, vocabulary
        self._search = functools.cache(make_search)

    @classmethod
    def load(
        cls,
        model: files.PathLike,
        overrides: Iterable[str] = (),
        import_tensorflow: Callable[[], None] = lambda: None,
    ) -> "TreeDecoder":
        """Opens a preset or a model folder.

        Args:
            model: The preset's name, or the folder.
            overrides: Settings such as `beam_size=12`.
            import_tensorflow: Called just before TensorFlow is first needed, to set it up.
        """
        folder = ModelFolder.open(model)
        folder = ModelFolder(
            folder.path, apply_overrides(folder.config, overrides), folder.vocabulary
        )

        def make_search() -> Search:
            import_tensorflow()
            from tt_keras.decoding import local

            return local.LocalSearch(local.load_pipeline(folder))

        return cls(folder.config, folder.vocabulary, make_search)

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
        found: dict[str, Decoded] = {}
        hidden = None if progress and len(distinct) > _TREES_PER_CALL else True
        with tqdm.tqdm(None, "decoding", len(distinct), False, unit="tree", disable=hidden) as bar:
            for start in range(0, len(distinct), _TREES_PER_CALL):
                batch = distinct[start : start + _TREES_PER_CALL]
                found.update(
                    zip(batch, self._search()(batch, min_confidence, search_all), strict=True)
                )
                bar.update(len(batch))
        return [found[text] for text in texts]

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
