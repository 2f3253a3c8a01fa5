"""The benchmark's arithmetic and its table. No test asserts a time."""

import pytest
import tensorflow as tf
from helpers import VOCABULARY, batch_of, tiny_model
from tt_keras.tools import benchmark

from tt_keras.benchmarks.measuring import training_flops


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
