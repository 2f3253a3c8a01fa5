import tensorflow as tf
from helpers import ODD_LABELS, VOCABULARY, chain, pad, tree, trees
from hypothesis import given, settings
from hypothesis import strategies as st

from tt_keras import InputError
from tt_keras.data.features import source_features
from tt_keras.data.notation import print_brackets, read_brackets
from tt_keras.data.tables import VocabularyTables, source_batch

TABLES = VocabularyTables(VOCABULARY)
STRINGS = [tf.TensorSpec([None], tf.string)]
TEXTS = st.one_of(trees(ODD_LABELS).map(str), st.text("ab(()) \\\\se\té\x0c\n\x00", max_size=14))


@tf.function(input_signature=STRINGS)
def read(texts):
    forest, status = read_brackets(texts, 100_000)
    split = TABLES.split(forest)
    count = tf.size(texts)
    return status, forest, source_batch(split, count), print_brackets(TABLES.join(split), count)


def python_status(text):
    try:
        tree(text)
    except InputError as error:
        return "empty" if "found nothing" in str(error) else "malformed"
    return "ok"


@settings(max_examples=400)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_the_graphs_reader_equals_the_python_one(texts):
    status, forest, features, printed = read(texts)
    expected = list(map(python_status, texts))
    assert [s.decode() for s in status.numpy()] == expected
    parsed = [tree(text) if s == "ok" else None for text, s in zip(texts, expected, strict=True)]
    labels = [node.label.encode() for found in parsed if found for node in found.walk()]
    assert list(forest.labels.numpy()) == labels
    assert [text.decode() for text in printed.numpy()] == [str(found or "") for found in parsed]
    none = {key: [] for key in features}
    rows = [
        source_features(VOCABULARY.split(found), VOCABULARY) if found else none for found in parsed
    ]
    for key, values in pad(rows).items():
        assert features[key].numpy().tolist() == values.tolist()


def test_bytes_that_are_not_utf8_and_long_inputs_get_a_status():
    status = read([b"(a \xff)", b"(a " + b"b " * 60_000 + b")", b"(a b)"])[0]
    assert list(status.numpy()) == [b"malformed", b"too_large", b"ok"]


def test_depth_is_no_obstacle():
    text = str(chain(10_000))
    assert read([text])[3].numpy()[0].decode() == text
