import collections
import itertools
import tracemalloc

import numpy as np
import pytest
import tensorflow as tf
from helpers import batch_of, chain, formula_pairs

from tt_keras import InputError, Vocabulary
from tt_keras.config import DataConfig
from tt_keras.corpora.example import Example
from tt_keras.data import batches, buckets, records
from tt_keras.data.folder import DataFolder, Part
from tt_keras.data.prepare import prepare
from tt_keras.system import parallel

FORMULAS = [Example(str(s), (str(t),)) for s, t in formula_pairs("simplify", 200).items()]


@pytest.fixture(autouse=True)
def small_buckets_in_this_process(monkeypatch):
    monkeypatch.setattr(buckets, "_EXAMPLES_PER_BUCKET", 40)
    monkeypatch.setattr(buckets, "_LINES_PER_WRITE", 100)
    monkeypatch.setattr(batches, "_WINDOW_SHARDS", 2)
    monkeypatch.setattr(parallel, "ordered_map", lambda function, items, _: map(function, items))


def write(path, examples, notes=None, max_nodes=1000, **options):
    config, note = DataConfig(max_nodes=max_nodes, align=False), lambda *note: notes.append(note)
    prepare((("train", example) for example in examples), path, config, note, **options)


def prepared(path, examples, **options):
    write(path, examples, **options)
    return DataFolder(path)


def test_tensorflow_reads_our_records(tmp_path):
    values = {"a": [0, -1, 127, 128, 2**31 - 1], "empty": []}
    records.write_shard(tmp_path / "shard", [records.encode_example(values, {"rate": 0.5})])
    (record,) = tf.data.TFRecordDataset(str(tmp_path / "shard"), "GZIP")
    features = tf.train.Example.FromString(record.numpy()).features.feature
    assert {key: list(features[key].int64_list.value) for key in values} == values
    assert features["rate"].float_list.value == [0.5]


def rows_of(batch):
    nodes, steps = (
        np.count_nonzero(batch[key], axis=1) for key in ("source_tokens", "target_actions")
    )
    return [
        tuple(
            tuple(batch[key][i, : (nodes if key.startswith("source") else steps)[i]])
            for key in sorted(batch)
        )
        for i in range(len(nodes))
    ]


@pytest.mark.parametrize("copy_actions", [False, True])
def test_a_pass_holds_each_pair_once_and_keeps_the_budget(tmp_path, copy_actions):
    data = prepared(tmp_path, FORMULAS)
    whole = batch_of([(e.source, *e.targets) for e in FORMULAS], copy_actions, data.vocabulary)
    stream = batches.BatchStream(data.shards("train"), copy_actions, 100, [0])
    one_pass = itertools.takewhile(lambda _: stream.position[0] < 3, stream)
    for found in map(list, [one_pass, batches.each_once(data.shards("train"), copy_actions, 100)]):
        assert all(len(x) == 1 or x.size <= 100 for batch in found for x in batch.values())
        assert sorted(row for batch in found for row in rows_of(batch)) == sorted(rows_of(whole))


def test_groups_hold_each_pair_once_with_little_padding_and_a_mix_of_targets(tmp_path, monkeypatch):
    def example(number):
        words = " ".join(str(number).zfill(20 + number % 7))
        return Example(f"(S {words})", (f"(S {words}{' x' * (number % 2 * number % 40)})",))

    examples = list(map(example, range(600)))
    monkeypatch.setattr(batches, "_WINDOW_SHARDS", 1000)
    data = prepared(tmp_path, examples)
    stream = batches.BatchStream(data.shards("train"), True, 600, [0], groups=4)
    found = list(itertools.takewhile(lambda _: stream.position[0] < 1, stream))
    parts = [part for batch in found for part in batches.divide(batch, 1)]
    rows = [row for part in parts for row in rows_of(part)]
    assert len(rows) == len(set(rows)) == len(examples)
    assert all(x.size <= 150 for part in parts for x in part.values())
    for key in ("source_tokens", "target_actions"):
        assert sum((p[key] == 0).sum() for p in parts) < 0.1 * sum(p[key].size for p in parts)
    assert all(batch["target_actions"].shape[1] > 1 for batch in found[:-1])


def test_a_mixture_keeps_its_weights_and_resumes_anywhere(tmp_path):
    folders = [prepared(tmp_path / "a", FORMULAS), prepared(tmp_path / "b", [Example("z", ("z",))])]

    def mixture():
        return batches.Mixture(
            [batches.BatchStream(f.shards("train"), True, 200, [0]) for f in folders], [3, 1]
        )

    first = mixture()
    positions, found = zip(
        *((first.position, rows_of(next(first))) for _ in range(40)), strict=True
    )
    assert collections.Counter(map(tuple, found)).most_common(1)[0][1] == 10
    for step in (0, 7, 22):
        resumed = mixture()
        resumed.position = positions[step]
        assert [rows_of(next(resumed)) for _ in found[step:]] == list(found[step:])


def test_training_draws_each_pair_at_its_rate(tmp_path):
    data = prepared(
        tmp_path, [Example("(S a)", ("a",), rate=3), Example("(S b)", ("a",), rate=0.5)]
    )
    stream = batches.BatchStream(data.shards("train"), False, 100, [0])
    drawn = collections.Counter(
        x for b in itertools.islice(stream, 400) for x in b["source_tokens"][:, 1]
    )
    assert drawn[2 + ord("a")] == 1200
    assert drawn[2 + ord("b")] == pytest.approx(200, abs=30)


def test_equal_sources_merge_wherever_they_stand(tmp_path):
    data = prepared(tmp_path, [Example("(S x)", ("a",)), *FORMULAS, Example("(S x)", ("b",))])
    assert [e.targets for e in data.stream("train") if e.source == "(S x)"] == [("a", "b")]


def test_parts_together_equal_the_whole(tmp_path):
    whole = prepared(tmp_path / "whole", FORMULAS)
    for number in (0, 2):
        write(tmp_path / "parts", FORMULAS, part=Part(number, 3))
    with pytest.raises(InputError, match="--shard=1/3 has not written"):
        DataFolder(tmp_path / "parts")
    with pytest.raises(InputError, match="other input"):
        prepared(tmp_path / "parts", FORMULAS[1:], part=Part(1, 3))
    parts = prepared(tmp_path / "parts", FORMULAS, part=Part(1, 3))
    assert parts.fingerprint == whole.fingerprint
    assert set(parts.examples("train")) == set(whole.examples("train")) == set(FORMULAS)


def test_what_preparing_allocates_stays_flat_at_ten_times_the_input(tmp_path):
    def peak(count):
        examples = (Example(f"(S {' '.join(str(n))} {'a ' * 20})", ("a",)) for n in range(count))
        tracemalloc.start()
        try:
            write(tmp_path / str(count), examples)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200) * 1.3 > peak(2000)


def test_a_vocabulary_grows_only_when_asked(tmp_path):
    base, examples = Vocabulary(["old"], ["Old"]), [Example(f"(New new {x})", ("a",)) for x in "ab"]
    assert prepared(tmp_path, examples, vocabulary=base).vocabulary.leaves == ("old",)
    grown = prepared(tmp_path, examples, vocabulary=base, grow=True).vocabulary
    assert (grown.leaves, grown.parents) == (("old", "new"), ("Old", "New"))


def test_a_pair_past_the_limit_is_reported_and_left_out(tmp_path):
    notes, large = [], Example(str(chain(50)), ("a",), origin="pairs.tsv:2")
    write(tmp_path, [Example("(S a)", ("a",)), large], notes, max_nodes=20)
    assert notes == [("pairs.tsv:2: 51 nodes", "past data.max_nodes=20, so left out")]


def test_a_failed_preparation_leaves_the_old_data(tmp_path):
    def broken():
        yield FORMULAS[0]
        raise InputError("broken")

    before = prepared(tmp_path, FORMULAS).fingerprint
    with pytest.raises(InputError, match="broken"):
        write(tmp_path, broken())
    assert DataFolder(tmp_path).fingerprint == before
    assert not list(tmp_path.glob(".*"))


def test_a_truncated_shard_and_another_vocabulary_are_refused_by_name(tmp_path):
    data, shard = (
        prepared(tmp_path, [Example("(S a)", ("a",))]),
        tmp_path / "train-00000.tfrecord.gz",
    )
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"train-00000\.tfrecord\.gz: truncated"):
        data.shards("train")
    Vocabulary(["other"], []).save(tmp_path / "vocabulary.json")
    with pytest.raises(InputError, match=r"vocabulary\.json: the shards were made with another"):
        DataFolder(tmp_path)


@pytest.mark.parametrize("name", ["data.json", "train.jsonl", "vocabulary.json", "model.json"])
def test_a_users_own_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match="Name another --output_dir"):
        write(tmp_path, FORMULAS)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}']
