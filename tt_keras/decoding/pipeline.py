"""Bracketed trees in and out, in one TensorFlow graph. The tools and the export both run it."""

import tensorflow as tf

from tt_keras.config import DecodingConfig
from tt_keras.data.forest import Forest, expand
from tt_keras.data.notation import print_brackets, read_brackets
from tt_keras.data.tables import VocabularyTables, source_batch
from tt_keras.decoding import outputs
from tt_keras.decoding.beam_search import beam_search
from tt_keras.decoding.outputs import Ranked
from tt_keras.layers.base import MASKED, Tensor
from tt_keras.models import TreeTransformer
from tt_keras.trees import Vocabulary
from tt_keras.trees.status import Status
from tt_keras.trees.vocabulary import PAD_ID

# A request is searched in batches of similar trees with at most this many nodes, padding included.
_BATCH_NODES = 6000
_BATCH_TREES = 64


class Pipeline:
    """Reads, splits, encodes, searches, joins and prints.

    Args:
        model: The model.
        vocabulary: Its vocabulary.
        config: The search's settings.
        max_nodes: The limit on a source, after its unknown labels are spelled out.

    Attributes:
        tables: The vocabulary's lookup table, which an export must track.
        places: The length of each input's list of outputs.
    """

    def __init__(
        self, model: TreeTransformer, vocabulary: Vocabulary, config: DecodingConfig, max_nodes: int
    ) -> None:
        self.model, self.config, self.max_nodes = model, config, max_nodes
        self.tables = VocabularyTables(vocabulary)
        self.places = config.beam_size + config.correction

    def read(self, texts: Tensor) -> tuple[Forest, Tensor]:
        """Returns the split trees of `[batch]` strings that are within the limits, and a status."""
        forest, status = read_brackets(texts, self.config.max_bytes)
        forest = self.tables.split(forest)
        too_large = forest.sizes(tf.size(texts)) > self.max_nodes
        status = tf.where(too_large, Status.TOO_LARGE.value, status)
        return forest.keep(~tf.gather(too_large, forest.rows)), status

    def __call__(self, texts: Tensor, min_confidence: Tensor, search_all: Tensor) -> Ranked:
        """Decodes `[batch]` strings. A correction model returns one that it cannot read as it is.

        Args:
            texts: Trees in bracket notation.
            min_confidence: An edit below this comes after the source in the list.
            search_all: Whether to search even those inputs that will certainly be kept.
        """
        forest, status = self.read(texts)
        count, shape = tf.size(texts), [tf.size(texts), self.places]
        sizes = forest.sizes(count)
        starts, order = tf.cumsum(sizes, exclusive=True), tf.argsort(sizes, direction="DESCENDING")
        readable = tf.math.count_nonzero(sizes, dtype=tf.int32)
        fallback = (tf.range(self.places) == 0) & self.config.correction
        blank = tf.fill(shape, "")
        trees = tf.where(fallback, texts[:, None], blank)

        def decode_batch(done: Tensor, results: Ranked) -> tuple[Tensor, Ranked]:
            length = tf.clip_by_value(
                _BATCH_NODES // tf.gather(sizes, order[done]), 1, _BATCH_TREES
            )
            rows = order[done : tf.minimum(done + length, readable)]
            numbers, nodes = expand(tf.gather(starts, rows), tf.gather(sizes, rows))
            batch = forest.take(nodes)._replace(rows=numbers)
            ranked = self._decode(batch, tf.size(rows), min_confidence, search_all)
            columns = zip(results, ranked, strict=True)
            merged = (tf.tensor_scatter_nd_update(old, rows[:, None], new) for old, new in columns)
            return done + length, Ranked(*merged)

        results = Ranked(trees, tf.fill(shape, MASKED), tf.zeros(shape), blank, status)
        # Batches must not overlap, or memory would grow with the request.
        return tf.while_loop(
            lambda done, _: done < readable, decode_batch, (0, results), parallel_iterations=1
        )[1]

    def _decode(
        self, forest: Forest, count: Tensor, min_confidence: Tensor, search_all: Tensor
    ) -> Ranked:
        model, config = self.model, self.config
        limits = tf.cast(
            tf.cast(forest.sizes(count), tf.float32) * config.max_steps_per_node, tf.int32
        )
        limits += config.max_extra_steps
        floor = tf.where(search_all, 0.0, min_confidence) if config.correction else None
        source = model.encode(source_batch(forest, count), training=False)
        finished = beam_search(model, source, limits, config.beam_size, floor)

        actions = tf.where(finished.scores[..., None] > MASKED / 2, finished.actions, PAD_ID)
        written = outputs.apply_actions(
            forest, actions, model.vocabulary_size, model.first_parent_id
        )
        printed = self._print(written, count * config.beam_size)
        trees, origins, has_leaves = (tf.reshape(x, [count, config.beam_size]) for x in printed)
        faults = tf.where(has_leaves, Status.OK.value, Status.NO_LEAVES.value)
        # One step short of the limit, the search already forbids a new parent.
        at_limit = tf.math.count_nonzero(actions, 2, dtype=tf.int32) >= limits[:, None] - 1
        faults = tf.where(at_limit, Status.LENGTH_LIMIT.value, faults)
        if not config.correction:
            return outputs.rank_transductions(trees, origins, faults, finished)
        unchanged = self._print(forest, count)[:2]
        return outputs.rank_corrections(trees, origins, faults, finished, unchanged, min_confidence)

    def _print(self, forest: Forest, count: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns each split tree's notation, its origins, and whether it has leaves."""
        forest = self.tables.join(forest)
        origins = tf.strings.as_string(forest.origins)
        origins = tf.strings.unsorted_segment_join(origins, forest.rows, count, " ")
        return print_brackets(forest, count), origins, forest.keep(forest.is_leaf).sizes(count) > 0
