"""Bracket notation in TensorFlow ops: the twins of `Tree.from_brackets` and `Tree.to_brackets`."""

import tensorflow as tf

from tt_keras.data.forest import Forest, Tensor, following
from tt_keras.trees import brackets
from tt_keras.trees.status import Status

# A token holds no space, so a space can mark what must not be unescaped twice.
_UNESCAPES = [
    (r"\\\\", " b"),
    (r"\\s", " s"),
    (r"\\([()])", r"\1"),
    (r"\\t", "\t"),
    (r"\\n", "\n"),
    (r"\\r", "\r"),
    (r"\\e", ""),
    (" b", r"\\"),
    (" s", " "),
]
# RE2 cannot look ahead, so every backslash is doubled, and the harmless ones are halved again.
_ESCAPES = [
    (r"\\", r"\\\\"),
    (r"\\(\\[^()\\stnre \t\n\r])", r"\1"),
    (r"([()])", r"\\\1"),
    (" ", r"\\s"),
    ("\t", r"\\t"),
    ("\n", r"\\n"),
    ("\r", r"\\r"),
    (r"\A\z", r"\\e"),
]


def read_brackets(texts: Tensor, max_bytes: int) -> tuple[Forest, Tensor]:
    """Reads `[batch]` strings. Returns the trees, and a `[batch]` status.

    A string whose status is not `ok` has no nodes in the forest.
    """
    count = tf.size(texts)
    too_long = tf.strings.length(texts) > max_bytes
    texts = tf.where(too_long, "", texts)
    not_utf8 = as_utf8(texts) != texts
    # TF.Text's `regex_split` would stop at a NUL.
    spaced = tf.strings.regex_replace(tf.where(not_utf8, "", texts), brackets.TOKEN.pattern, r"\0 ")
    split = tf.strings.split(tf.strings.regex_replace(spaced, r"[ \t\n\r]+", " "), " ")
    split = tf.ragged.boolean_mask(split, split != "")
    tokens, rows = split.values, tf.cast(split.value_rowids(), tf.int32)

    def total(values: Tensor) -> Tensor:
        return tf.math.unsorted_segment_sum(tf.cast(values, tf.int32), rows, count)

    opens, closes = tokens == "(", tokens == ")"
    changes = tf.cast(opens, tf.int32) - tf.cast(closes, tf.int32)
    unclosed = total(changes)
    depths = tf.cumsum(changes, exclusive=True) - tf.gather(
        tf.cumsum(unclosed, exclusive=True), rows
    )
    after_open = tf.concat([[False], opens], 0)[:-1] & (depths > 0)
    is_leaf = ~(opens | closes | after_open)
    faults = closes & ((depths <= 0) | after_open)
    roots = total((opens | is_leaf) & (depths == 0))
    malformed = (unclosed != 0) | (total(faults) > 0) | (roots != 1)

    status = tf.where(malformed, Status.MALFORMED.value, Status.OK.value)
    status = tf.where(split.row_lengths() == 0, Status.EMPTY.value, status)
    status = tf.where(not_utf8, Status.MALFORMED.value, status)
    status = tf.where(too_long, Status.TOO_LARGE.value, status)

    next_tokens = following(tokens, "")
    labels = tf.where(opens, tf.where(next_tokens == "(", "", next_tokens), tokens)
    forest = Forest(rows, depths, labels, is_leaf, rows)
    forest = forest.keep((opens | is_leaf) & tf.gather(status == Status.OK.value, rows))
    labels = _rewrite(forest.labels, _UNESCAPES)
    return forest._replace(labels=labels, origins=forest.positions(count)), status


def print_brackets(forest: Forest, count: Tensor) -> Tensor:
    """Writes `count` trees with string labels. One without nodes is the empty string."""
    closings = forest.depths + tf.cast(~forest.is_leaf, tf.int32) - following(forest.depths, 0)
    closers = tf.strings.reduce_join(tf.fill([tf.maximum(tf.reduce_max(closings), 0)], ")"))
    before = tf.where(forest.depths > 0, " ", "") + tf.where(forest.is_leaf, "", "(")
    after = tf.strings.substr(tf.reshape(closers, [1]), tf.zeros_like(closings), closings)
    parts = before + _rewrite(forest.labels, _ESCAPES) + after
    return tf.strings.unsorted_segment_join(parts, forest.rows, count)


def as_utf8(texts: Tensor) -> Tensor:
    """Replaces what is not valid UTF-8 with U+FFFD."""
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")


def _rewrite(labels: Tensor, rules: list[tuple[str, str]]) -> Tensor:
    distinct, places = tf.unique(labels)
    for pattern, replacement in rules:
        distinct = tf.strings.regex_replace(distinct, pattern, replacement)
    return tf.gather(distinct, places)
