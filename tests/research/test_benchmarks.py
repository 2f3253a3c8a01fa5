"""The benchmark's arithmetic and its table. No test asserts a time."""

import pathlib
import sys
import types

import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, tiny_model

from tt_keras import InputError, Tree, TreeDecoder
from tt_keras.config import load_config
from tt_keras.corpora.example import Example
from tt_keras.research.benchmarks import commands, readers, sentences
from tt_keras.research.benchmarks.measuring import training_flops
from tt_keras.tools import benchmark
from tt_keras.trees.results import Decoded, Hypothesis
from tt_keras.trees.status import Status


@pytest.mark.parametrize("copy_actions", [False, True])
def test_the_flop_count_equals_the_products_in_the_graph(copy_actions):
    model = tiny_model(copy_actions=copy_actions, d_model=64, d_ff=96, num_heads=1)
    batch = batch_of([("(S (NP a dog) (VP b cat))", "(S (NP dog) (VP b c cat))")], copy_actions)
    graph = tf.function(lambda: model(batch), autograph=False).get_concrete_function().graph
    products = [
        op for op in graph.get_operations() if op.type in ("MatMul", "BatchMatMulV2", "Einsum")
    ]
    # With one tree and one head, each dimension is in exactly two of a product's three tensors.
    sizes = [
        [tensor.shape.num_elements() for tensor in (*op.inputs, *op.outputs)] for op in products
    ]
    forward = sum(2 * (a * b * c) ** 0.5 for a, b, c in sizes)
    counted = training_flops(model.settings.model, len(VOCABULARY), [batch])
    assert counted == pytest.approx(3 * forward, rel=0.002)


def test_the_table_has_ratios_and_peak_memory(toy, command):
    flags = f"--model={toy}/model", f"--data_dir={toy}/data", "--inputs=2", "--repeats=1"
    header, _, *rows = command(benchmark, "--suite=search", *flags).text.splitlines()
    cells = dict(zip(header.split(" | "), rows[-1].replace(",", "").split(" | "), strict=True))
    assert cells["Compared with"] == "ours without copy actions"
    assert float(cells["Ratio"]) == pytest.approx(
        float(cells["Ours"]) / float(cells["Theirs"]), rel=0.02
    )
    assert float(cells["Peak MB |"].rstrip(" |")) > 100


def test_sentences_with_and_without_errors_are_timed_apart():
    seen = []

    def search(texts, *_):
        seen.append([" ".join(Tree.from_brackets(text).leaves()) for text in texts])
        return [Decoded(Status.OK, [Hypothesis(text, 0.0, 1.0)]) for text in texts]

    pairs = [("(S It is .)", "(S It is .)"), ("(S It are .)", "(S It is .)")]
    data = types.SimpleNamespace(examples=lambda _: [Example(a, (b,)) for a, b in pairs])
    decoder = TreeDecoder(load_config("english_small"), VOCABULARY, lambda: search)
    rows = sentences.correcting(decoder, data, inputs=5, repeats=1)
    assert [row.work for row in rows] == ["Sentences with errors", "Correct sentences"]
    assert seen == 2 * [["It are ."]] + 2 * [["It is ."]]
    with pytest.raises(InputError, match="needs a model of English"):
        sentences.correcting(TreeDecoder.load("c"), data, inputs=5, repeats=1)


def test_each_command_is_timed_on_a_new_file_and_beside_the_first(tmp_path, command, monkeypatch):
    seen = []

    def cost(words, variables):
        path = pathlib.Path(words[-1])
        seen.append(
            path.read_text() if path.is_file() and "tt_keras" in " ".join(words[:3]) else None
        )
        return commands.Cost(8.0 if words[1] == "-c" else 2.0, 100.0)

    assert commands._cost([sys.executable, "-c", "b'x' * 200_000_000"], {}).megabytes > 200
    monkeypatch.setattr(commands, "_cost", cost)
    text = command(benchmark, "--suite=commands", f"--data_dir={tmp_path}", "--repeats=1").text
    assert "| A new small C file with a flaw | 2.00 | 0.250 | 100 |" in text
    assert len(set(filter(None, seen))) == 6
    given = [f"--data_dir={tmp_path}", "--documents=a.md,b.md", "--against=old"]
    text = command(benchmark, "--suite=commands", "--repeats=1", *given).text
    assert "| The other release on the documents | 2.00 | 1.000 | 100 |" in text


def test_a_model_with_a_locator_has_a_twin_that_does_not_copy(tmp_path):
    from tt_keras.research.benchmarks import decoding

    decoder = TreeDecoder(
        load_config("toy", ["copy_actions=true", "locator=true"]), VOCABULARY, list
    )
    decoding._without_copying(decoder, [("(S cat)", "(S dog)")], str(tmp_path))
    twin = TreeDecoder.load(tmp_path).config.model
    assert (twin.copy_actions, twin.locator) == (False, False)


def test_the_readers_benchmark_places_its_log_and_reads_each_format(command, monkeypatch, tmp_path):
    monkeypatch.setattr(readers, "_COUNT", 1)
    monkeypatch.chdir(tmp_path)
    assert [x.path for x in readers._log_reader(2)()] == ["app0/main.c", "app1/main.c"]
    assert all(readers._document_reader(*given, 1)() for given in readers._DOCUMENTS.values())
    rows = command(benchmark, "--suite=readers", "--repeats=1").text.splitlines()
    assert len(rows) == 3 + len(readers._DOCUMENTS)
