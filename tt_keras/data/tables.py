"""A vocabulary in TensorFlow ops: the twins of `Vocabulary.split` and `Vocabulary.join`."""

import tensorflow as tf
import tensorflow_text

from tt_keras.data.features import SOURCE_KEYS, padding_value
from tt_keras.data.forest import Forest, Tensor, expand, following, relatives, subtree_ends
from tt_keras.data.notation import as_utf8
from tt_keras.trees import NO_NODE, Tree, Vocabulary
from tt_keras.trees.pieces import SPLITTABLE
from tt_keras.trees.vocabulary import FIRST_BYTE_ID, PIECES, UNKNOWN_PARENT, piece_label

_UNKNOWN = -1


def spellings_of(vocabulary: Vocabulary) -> list[bytes]:
    """Returns the bytes that each token stands for."""
    labels = (vocabulary.action(i).label for i in range(len(vocabulary)))
    spellings = [label.encode(errors="surrogatepass") for label in labels]
    spellings[FIRST_BYTE_ID : FIRST_BYTE_ID + 256] = [bytes([byte]) for byte in range(256)]
    return spellings


class VocabularyTables(tf.Module):
    """Turns labels into token ids and back, spelling out those that the vocabulary lacks."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(name="vocabulary")
        self._first_parent_id = vocabulary.first_parent_id
        self._pieces_id = vocabulary.token_id(Tree(PIECES, []))
        self._parent_id = vocabulary.token_id(Tree(UNKNOWN_PARENT, []))
        labels = [vocabulary.action(i).label for i in range(len(vocabulary))]
        spellings = spellings_of(vocabulary)
        # One table holds both kinds of label. Parents' keys start with a bracket, and leaves' with
        # a space.
        ids = {
            b" " + spellings[i]: i
            for i in range(FIRST_BYTE_ID, self._first_parent_id)
            if vocabulary.has_leaf(labels[i])
        }
        ids |= {b"(" + spellings[i]: i for i in range(self._parent_id + 1, len(vocabulary))}
        with tf.init_scope():
            entries = tf.lookup.KeyValueTensorInitializer(list(ids), list(ids.values()))
            self._ids = tf.lookup.StaticHashTable(entries, _UNKNOWN)
            self._spellings = tf.constant(spellings)
            self._tokenizer = None
            if pieces := vocabulary.pieces:
                self._tokenizer = tensorflow_text.SentencepieceTokenizer(pieces.model)
                leaves = (Tree(piece_label(meaning)) for meaning in pieces.meanings)
                self._piece_ids = tf.constant(list(map(vocabulary.token_id, leaves)))

    @property
    def handles(self) -> list[Tensor]:
        """The resources that a traced function captures."""
        owners = [self._ids, *([self._tokenizer._model_resource] if self._tokenizer else [])]
        return [owner.resource_handle for owner in owners]

    def split(self, forest: Forest) -> Forest:
        """Replaces string labels by token ids. A spelled label's pieces all keep its origin."""
        leaf_ids = self._ids.lookup(" " + forest.labels)
        ids = tf.where(forest.is_leaf, leaf_ids, self._ids.lookup("(" + forest.labels))
        # A node becomes up to three parts: `<parent>`, then its label or `<pieces>`, then pieces.
        wrapped = tf.cast(~forest.is_leaf & (ids == _UNKNOWN), tf.int32)
        ids = tf.where(ids == _UNKNOWN, leaf_ids, ids)
        pieces = self._pieces(tf.where(ids == _UNKNOWN, forest.labels, ""))
        counts = tf.cast(pieces.row_lengths(), tf.int32)
        # Part -1 is `<parent>`, 0 is the label, and the pieces count from 1.
        nodes, parts = expand(-wrapped, wrapped + 1 + counts)
        piece_ids = tf.concat([[0], pieces.values], 0)
        places = tf.gather(tf.cumsum(counts, exclusive=True), nodes) + tf.maximum(parts, 0)
        tokens = tf.gather(tf.where(ids == _UNKNOWN, self._pieces_id, ids), nodes)
        tokens = tf.where(parts > 0, tf.gather(piece_ids, places), tokens)
        tokens = tf.where(parts < 0, self._parent_id, tokens)
        forest = forest.take(nodes)
        depths = forest.depths + tf.gather(wrapped, nodes) + tf.minimum(parts, 1)
        return forest._replace(depths=depths, labels=tokens, is_leaf=tokens < self._first_parent_id)

    def _pieces(self, labels: Tensor) -> tf.RaggedTensor:
        """Returns the token ids that spell each label."""

        def by_bytes(texts: Tensor) -> tf.RaggedTensor:
            return tf.cast(tensorflow_text.ByteSplitter().split(texts), tf.int32) + FIRST_BYTE_ID

        if self._tokenizer is None:
            return by_bytes(labels)
        splittable = tf.strings.regex_full_match(labels, SPLITTABLE)
        found = self._tokenizer.tokenize(tf.where(splittable, labels, ""))
        found = found.with_values(tf.gather(self._piece_ids, found.values))
        return tf.concat([found, by_bytes(tf.where(splittable, "", labels))], axis=1)

    def join(self, forest: Forest) -> Forest:
        """Undoes `split`. It accepts any trees that a model can write."""
        spelled, count = forest.labels == self._pieces_id, tf.size(forest.labels)
        opened = tf.cast(spelled, tf.int32)
        closed = tf.math.unsorted_segment_sum(opened, subtree_ends(forest.depths), count + 1)[:-1]
        outer = tf.cumsum(opened, exclusive=True) == tf.cumsum(closed)
        spellings = tf.gather(self._spellings, forest.labels)
        spellings = tf.where(forest.is_leaf | (outer & ~spelled), spellings, "")
        owners = tf.cumsum(tf.cast(outer, tf.int32)) - 1
        forest = forest._replace(is_leaf=forest.is_leaf | spelled).keep(outer)
        labels = as_utf8(tf.strings.unsorted_segment_join(spellings, owners, tf.size(forest.rows)))

        wrapped = forest.labels == self._parent_id
        has_child = following(forest.depths, 0) > forest.depths
        named = wrapped & has_child & following(forest.is_leaf, False)
        labels = tf.where(named, following(labels, ""), tf.where(wrapped, "", labels))
        return forest._replace(labels=labels).keep(~tf.concat([[False], named], 0)[:-1])


def source_batch(forest: Forest, count: Tensor) -> dict[str, Tensor]:
    """Pads `count` split trees into the `[count, nodes]` features that the encoder reads."""
    starts = tf.range(tf.size(forest.rows)) - forest.positions(count)
    local = [tf.where(found < 0, NO_NODE, found - starts) for found in relatives(forest.depths)]
    return {
        key: tf.RaggedTensor.from_value_rowids(
            values, forest.rows, count, validate=False
        ).to_tensor(padding_value(key))
        for key, values in zip(SOURCE_KEYS, [forest.labels, *local], strict=True)
    }
