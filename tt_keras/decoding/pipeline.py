"""Bracketed trees in and out, in one TensorFlow graph. The tools and the export both run it."""

import tensorflow as tf

from tt_keras.config import Config, DecodingConfig
from tt_keras.data.forest import Forest
from tt_keras.data.notation import as_utf8, print_brackets, read_brackets
from tt_keras.data.tables import VocabularyTables
from tt_keras.decoding import outputs
from tt_keras.decoding.batching import encoded, in_batches
from tt_keras.decoding.beam_search import beam_search
from tt_keras.decoding.interface import Searchable
from tt_keras.decoding.outputs import Ranked
from tt_keras.layers.base import MASKED, Tensor
from tt_keras.scoring import calibration
from tt_keras.trees.status import Status
from tt_keras.trees.vocabulary import PAD_ID


class Pipeline:
    """Reads, splits, encodes, searches, joins and prints.

    Args:
        model: The model.
        config: The settings, if not the model's own.

    Attributes:
        tables: The vocabulary's lookup table, which an export must track.
        leaves: The pretrained encoder, or None. An export must track it too.
        places: The length of each input's list of outputs.
    """

    def __init__(self, model: Searchable, config: Config | None = None) -> None:
        config = config or model.settings
        self.model, self.config, self.max_nodes = model, config.decoding, config.data.max_nodes
        self.tables = VocabularyTables(model.vocabulary)
        self.leaves = model.load_pretrained(config.model)
        self.places = self.config.beam_size + (1 if self.config.correction else 0)

    def read(self, texts: Tensor) -> tuple[Forest, Tensor]:
        """Returns the split trees of `[batch]` strings that are within the limits, and a status."""
        forest, status = read_brackets(texts, self.config.max_bytes)
        forest = self.tables.split(forest)
        too_large = forest.sizes(tf.size(texts)) > self.max_nodes
        status = tf.where(too_large, Status.TOO_LARGE.value, status)
        return forest.keep(~tf.gather(too_large, forest.rows)), status

    def search(self, texts: Tensor, min_confidence: Tensor, min_listed: Tensor) -> Ranked:
        """Decodes `[batch]` strings. A correction model returns one that it cannot read as it is.

        Args:
            texts: Trees in bracket notation.
            min_confidence: `[batch]`. An edit below this comes after the source in the list.
            min_listed: `[batch]`. An edit below this too may be left out, which saves time.
        """
        forest, status = self.read(texts)
        if self.config.correction and self.config.is_calibrated:
            min_confidence, min_listed = (
                _calibrated(x, self.config, backwards=True) for x in (min_confidence, min_listed)
            )
        shape, floors = [tf.size(texts), self.places], tf.minimum(min_confidence, min_listed)
        blank = tf.fill(shape, "")
        falls_back = (tf.range(self.places) == 0) & self.config.correction
        trees = tf.where(falls_back, as_utf8(texts)[:, None], blank)

        def decode(batch: Forest, rows: Tensor) -> Ranked:
            return self._decode(batch, tf.gather(min_confidence, rows), tf.gather(floors, rows))

        unread = Ranked(trees, tf.fill(shape, MASKED), tf.zeros(shape), blank, status)
        return in_batches(forest, tf.size(texts), decode, unread)

    def embed(self, texts: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the mean of each tree's encoder states, or zeros, and a status."""
        forest, status = self.read(texts)

        def pool(batch: Forest, rows: Tensor) -> Tensor:
            source = encoded(self.model, batch, tf.size(rows))
            real = tf.cast(source.tokens != PAD_ID, tf.float32)[..., None]
            return tf.reduce_sum(tf.cast(source.memory, tf.float32) * real, 1) / tf.reduce_sum(
                real, 1
            )

        unread = tf.zeros([tf.size(texts), self.model.d_model])
        return in_batches(forest, tf.size(texts), pool, unread), status

    def _decode(self, forest: Forest, min_confidence: Tensor, floors: Tensor) -> Ranked:
        count = tf.size(floors)
        model, config = self.model, self.config
        limits = tf.cast(
            tf.cast(forest.sizes(count), tf.float32) * config.max_steps_per_node, tf.int32
        )
        limits += config.max_extra_steps
        source = encoded(model, forest, count)
        least = tf.minimum(floors, outputs.MIN_TWIN) if config.pool_twins else floors
        finished = beam_search(
            model.for_search(config),
            source,
            limits,
            config.beam_size,
            floors if config.correction else None,
            tf.math.log(least) if config.correction and config.absolute_confidence else None,
            config.step_bonus,
        )

        actions = tf.where(finished.scores[..., None] > MASKED / 2, finished.actions, PAD_ID)
        written = outputs.apply_actions(
            forest, actions, len(model.vocabulary), model.vocabulary.first_parent_id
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
        measure = config.absolute_confidence, config.pool_twins
        ranked = outputs.rank_corrections(
            trees, origins, faults, finished, unchanged, min_confidence, *measure
        )
        if not config.is_calibrated:
            return ranked
        raw, is_source = ranked.confidences, ranked.trees == unchanged[0][:, None]
        calibrated = _calibrated(raw, config)
        return ranked._replace(confidences=tf.where(is_source, raw, calibrated))

    def _print(self, forest: Forest, count: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns each split tree's notation, its origins, and whether it has leaves."""
        forest = self.tables.join(forest)
        origins = tf.strings.as_string(forest.origins)
        origins = tf.strings.unsorted_segment_join(origins, forest.rows, count, " ")
        return print_brackets(forest, count), origins, forest.keep(forest.is_leaf).sizes(count) > 0


def _calibrated(probability: Tensor, config: DecodingConfig, backwards: bool = False) -> Tensor:
    """Applies Platt scaling, with a straight line down to 0, or else undoes that."""

    def scaled(p: Tensor, slope: float, offset: float) -> Tensor:
        return tf.sigmoid(slope * (tf.math.log(p) - tf.math.log1p(-p)) + offset)

    slope, offset = config.calibration_slope, config.calibration_offset
    start, end = calibration.LOWEST, scaled(calibration.LOWEST, slope, offset)
    if backwards:
        slope, offset, start, end = 1 / slope, -offset / slope, end, start
    p = tf.clip_by_value(probability, 0.0, 1.0)
    return tf.where(p < start, p / start * end, scaled(p, slope, offset))
