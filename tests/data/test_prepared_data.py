import collections

import pytest
import tensorflow as tf
from helpers import chain, formula_pairs

from tt_keras import InputError
from tt_keras.config import DataConfig
from tt_keras.corpora.example import Example
from tt_keras.data import records
from tt_keras.data.batches import read_batches
from tt_keras.data.folder import DataFolder
from tt_keras.data.prepare import prepare


def prepared(path, examples, **options):
    report = prepare({"train": examples, "valid": [], "test": []}, path, DataConfig(**options))
    return DataFolder(path), report


def test_tensorflow_reads_our_records(tmp_path):
    values = {"a": [0, -1, 127, 128, 2**31 - 1], "empty": []}
    records.write_shard(tmp_path / "shard", [records.encode_example(values, {"rate": 0.5})])
    (record,) = tf.data.TFRecordDataset(str(tmp_path / "shard"), "GZIP")
    features = tf.train.Example.FromString(record.numpy()).features.feature
    assert {key: list(features[key].int64_list.value) for key in values} == values
    assert features["rate"].float_list.value == [0.5]


@pytest.mark.parametrize("copy_actions", [False, True])
def test_batches_hold_each_pair_once_and_keep_the_budget(tmp_path, copy_actions):
    pairs = formula_pairs("simplify", 200)
    data, _ = prepared(tmp_path, [Example(str(s), (str(t),)) for s, t in pairs.items()])
    sizes = collections.Counter()
    for batch in read_batches(data.shards("train"), copy_actions, 100):
        rows = len(batch["source_tokens"])
        assert rows == 1 or max(tf.size(value) for value in batch.values()) <= 100
        sizes.update(tf.math.count_nonzero(batch["source_tokens"], 1).numpy())
    assert sizes == collections.Counter(source.size for source in pairs)


def test_training_draws_each_pair_at_its_rate(tmp_path):
    examples = [Example("(S a)", ("a",), rate=3), Example("(S b)", ("a",), rate=0.5)]
    data, _ = prepared(tmp_path, examples)
    (batch,) = read_batches(data.shards("train"), False, 16_000, seed=0).take(1)
    share = (batch["source_tokens"][:, 1].numpy() == 2 + ord("a")).mean()
    assert share == pytest.approx(3 / 3.5, abs=0.03)


def test_a_pair_past_the_limit_is_reported_and_left_out(tmp_path):
    examples = [Example("(S a)", ("a",)), Example(str(chain(50)), ("a",), origin="pairs.tsv:2")]
    _, report = prepared(tmp_path, examples, max_nodes=20)
    assert report.too_large == ["pairs.tsv:2: 51 nodes is past data.max_nodes=20"]


def test_a_truncated_shard_is_refused_by_name(tmp_path):
    data, _ = prepared(tmp_path, [Example("(S a)", ("a",))])
    shard = tmp_path / "train-00000.tfrecord.gz"
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"train-00000\.tfrecord\.gz: truncated"):
        data.shards("train")
