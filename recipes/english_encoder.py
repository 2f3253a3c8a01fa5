"""A model together with its frozen RoBERTa, in `keras.ops` and on padded rows, for any backend.

`tt_keras.pretrained` computes the same in TensorFlow, from the trees alone.
"""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from tt_keras.data.features import STATES_KEY
from tt_keras.layers.base import Tensor, mask_to_bias
from tt_keras.pretrained import checkpoint

_KERNELS = """attention.self.query attention.self.key attention.self.value attention.output.dense
    intermediate.dense output.dense""".split()


class WithEncoder(keras.Model):
    """Takes the rows of `english_rows.py`, and gives what `model` does. Only `model` trains.

    Args:
        model: A `TreeTransformer` with adapters and updates in all its pretrained layers.
        pretrained: The name or the folder of its encoder.
    """

    def __init__(self, model: Any, pretrained: str) -> None:
        super().__init__(dtype=model.dtype_policy, autocast=False)
        self.model, found = model, checkpoint.load(pretrained)
        self._config, self._depth = dict(found.config), model.settings.model.pretrained_layers
        wanted = ("embeddings.", *(f"encoder.layer.{n}." for n in range(self._depth)))
        self.frozen = {}
        for name, array in found.weights.items():
            if name.startswith(wanted):
                is_kernel = name.removesuffix(".weight").endswith(tuple(_KERNELS))
                dtype = self.compute_dtype if is_kernel else "float32"
                self.frozen[name] = keras.Variable(
                    array, dtype=dtype, trainable=False, autocast=False
                )
        self.built = True

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        return self.model({**inputs, STATES_KEY: self.states(inputs)}, training=training)

    def states(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Returns `[batch, nodes, width]`: for each node, the mean state of its word's parts."""
        owners, words = inputs["sub_word_words"], inputs["node_words"][..., None]
        states = self._encoded(inputs["sub_word_ids"], mask_to_bias(owners != 0)[:, None, None])
        shares = ops.cast(ops.logical_and(words == owners[:, None], words > 0), states.dtype)
        return ops.matmul(shares, states) / ops.maximum(ops.sum(shares, -1, keepdims=True), 1)

    def _encoded(self, ids: Tensor, bias: Tensor) -> Tensor:
        (batch, length), heads = ops.shape(ids), self._config["num_attention_heads"]
        words, places, types = (
            self.frozen[f"embeddings.{x}_embeddings.weight"]
            for x in ("word", "position", "token_type")
        )
        first = self._config["pad_token_id"] + 1
        states = ops.take(words, ids, axis=0) + places[first : first + length] + types[0]
        states = self._norm("embeddings", ops.reshape(states, (batch * length, -1)))
        for n in range(self._depth):
            query, key, value = (
                ops.reshape(self._dense(n, kernel, states), (batch, length, heads, -1))
                for kernel in range(3)
            )
            logits = ops.einsum("bqhd,bnhd->bhqn", query * query.shape[-1] ** -0.5, key)
            weights = ops.cast(ops.softmax(ops.cast(logits, "float32") + bias), value.dtype)
            mixed = ops.reshape(ops.einsum("bhqn,bnhd->bqhd", weights, value), ops.shape(states))
            branches = self.model.adapters[2 * n](states), self._dense(n, 3, mixed)
            states = self._norm(f"encoder.layer.{n}.attention.output", states, *branches)
            inner = ops.gelu(self._dense(n, 4, states), approximate=False)
            branches = self.model.adapters[2 * n + 1](states), self._dense(n, 5, inner)
            states = self._norm(f"encoder.layer.{n}.output", states, *branches)
        return ops.reshape(states, (batch, length, -1))

    def _dense(self, layer: int, kernel: int, inputs: Tensor) -> Tensor:
        name = f"encoder.layer.{layer}.{_KERNELS[kernel]}"
        product = ops.matmul(inputs, ops.transpose(self.frozen[f"{name}.weight"]))
        update = self.model.kernel_updates[len(_KERNELS) * layer + kernel](inputs)
        return product + update + ops.cast(self.frozen[f"{name}.bias"], product.dtype)

    def _norm(self, name: str, *summands: Tensor) -> Tensor:
        states = sum(ops.cast(x, "float32") for x in summands)
        states = states - ops.mean(states, -1, keepdims=True)
        variance = ops.mean(ops.square(states), -1, keepdims=True)
        states = states * ops.rsqrt(variance + self._config["layer_norm_eps"])
        scale, shift = (self.frozen[f"{name}.LayerNorm.{x}"] for x in ("weight", "bias"))
        return ops.cast(states * scale + shift, self.compute_dtype)
