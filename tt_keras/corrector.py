"""Text in, edits out."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from tt_keras import files
from tt_keras.decoder import TreeDecoder
from tt_keras.decoding.results import Decoded
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.base import Edit, Note, Patch, Rejected, Unit, apply_edits
from tt_keras.frontends.clang.build import Build
from tt_keras.trees import Tree
from tt_keras.trees.status import Status

MAX_TEXT_LENGTH = 5_000_000


@dataclasses.dataclass(frozen=True)
class Correction:
    """A corrected text.

    Attributes:
        text: The text with all edits made.
        edits: In order, without overlaps. The edits of one repair share its confidence.
        notes: The parts that were skipped, and the includes that the repairs need.
    """

    text: str
    edits: list[Edit]
    notes: list[Note]


class Corrector:
    """Corrects text with a model and its front end.

    ```python
    result = Corrector.load("c").correct(source)
    ```

    Args:
        decoder: The model.
        build: Include paths and defines, for a model with the Clang front end.
        tokenized: For English: each line is one sentence, with spaces between its tokens.
    """

    def __init__(
        self, decoder: TreeDecoder, build: Build | None = None, tokenized: bool = False
    ) -> None:
        self.decoder, self.front_end = decoder, decoder.config.data.front_end
        self._read = registry.reader(self.front_end, build, tokenized)

    @classmethod
    def load(
        cls,
        model: files.PathLike,
        overrides: Iterable[str] = (),
        build: Build | None = None,
        tokenized: bool = False,
    ) -> "Corrector":
        """Opens a preset, a model folder or an export, with settings such as `beam_size=12`."""
        return cls(TreeDecoder.load(model, overrides), build, tokenized)

    @classmethod
    def connect(cls, url: str, **options: Any) -> "Corrector":
        """Uses an export on TF Serving, as in `connect("http://localhost:8501/v1/models/c")`.

        This needs no TensorFlow. The options are `timeout` in seconds, `retries` and `batch_size`.
        """
        return cls(TreeDecoder.connect(url, **options))

    def correct(
        self, text: str, filename: str | None = None, min_confidence: float | None = None
    ) -> Correction:
        """Corrects one text.

        Args:
            text: At most `MAX_TEXT_LENGTH` characters.
            filename: Its extension tells C from C++. Without one, the text does.
            min_confidence: The threshold for an edit, in the place of the model's own.
        """
        return self.correct_all([text], [filename], min_confidence)[0]

    def correct_all(
        self,
        texts: Sequence[str],
        filenames: Sequence[str | None] | None = None,
        min_confidence: float | None = None,
    ) -> list[Correction]:
        """Like `correct` for each text, but faster."""
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("expected text as str. tt_keras.files.decode turns bytes into text.")
        if any(len(text) > MAX_TEXT_LENGTH for text in texts):
            raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        if min_confidence is None:
            min_confidence = self.decoder.config.decoding.min_confidence
        read, vocabulary = self._read, self.decoder.vocabulary
        names = filenames or [None] * len(texts)
        documents = [read(text, vocabulary, name) for text, name in zip(texts, names, strict=True)]
        trees = [unit.tree for document in documents for unit in document.units]
        results = iter(self._decode(trees, min_confidence))
        corrections = []
        for text, document in zip(texts, documents, strict=True):
            patches = [self._patch(unit, next(results), min_confidence) for unit in document.units]
            edits = [edit for patch in patches for edit in patch.edits]
            notes = [*document.notes, *(note for patch in patches for note in patch.notes)]
            corrections.append(Correction(apply_edits(text, edits), edits, sorted(notes)))
        return corrections

    def _decode(self, trees: list[Tree], min_confidence: float) -> list[Decoded]:
        """Takes `decoding.passes` over the trees. Each later pass's edit goes first in its list."""
        results = self.decoder.decode(trees, min_confidence, progress=True)
        front_end = registry.FRONT_ENDS[self.front_end]
        reread, tokens = front_end.reread, front_end.tokens
        inputs, latest = trees, results
        rows: Sequence[int] = range(len(trees))
        if reread is None or self.decoder.config.decoding.passes == 1:
            return results
        for _ in range(self.decoder.config.decoding.passes - 1):
            rows = [
                row
                for row, x, found in zip(rows, inputs, latest, strict=True)
                if found.text != str(x)
            ]
            inputs = reread([results[row].hypotheses[0].tree for row in rows])
            latest = self.decoder.decode(inputs, min_confidence, progress=True)
            for row, tree, found in zip(rows, inputs, latest, strict=True):
                if found.text != str(tree):
                    status, earlier = results[row]
                    confidence = min(earlier[0].confidence, found.hypotheses[0].confidence)
                    best = dataclasses.replace(
                        found.hypotheses[0], confidence=confidence, origins=()
                    )
                    results[row] = Decoded(status, [best, *earlier])
        # A later pass can take back what an earlier one did.
        for row, (tree, (status, listed)) in enumerate(zip(trees, results, strict=True)):
            if status == Status.OK and tokens(listed[0].tree) == tokens(tree):
                results[row] = Decoded(status, [])
        return results

    def _patch(self, unit: Unit, result: Decoded, min_confidence: float) -> Patch:
        """Takes the best candidate that is confident enough, and that the front end accepts."""
        if result.status != Status.OK:
            reason = self.decoder.explain(str(unit.tree), result.status)
            return Patch([], [Note(unit.line, "skipped", f"skipped {unit.name}: {reason}")])
        for candidate in result.hypotheses:
            if candidate.confidence < min_confidence or candidate.tree == unit.tree:
                continue
            try:
                edits, notes = unit.patch(candidate.tree)
            except Rejected:
                continue
            confidence = round(candidate.confidence, 4)
            return Patch(
                [dataclasses.replace(edit, confidence=confidence) for edit in edits], notes
            )
        return Patch([], [])
