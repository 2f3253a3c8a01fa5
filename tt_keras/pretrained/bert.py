"""BERT's forward pass, over sentences laid end to end.

keras-hub has this model too, but does not import on every Keras that we support.
"""

from collections.abc import Mapping

import tensorflow as tf

from tt_keras.data.forest import Tensor
from tt_keras.errors import InputError
from tt_keras.pretrained.checkpoint import Checkpoint
from tt_keras.pretrained.interface import Adapters, FrozenEncoder

_EMBEDDINGS = (
    "word_embeddings.weight",
    "position_embeddings.weight",
    "token_type_embeddings.weight",
)
_SUBLAYERS = """attention.self.query attention.self.key attention.self.value attention.output.dense
    attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm""".split()
# A table of words with more numbers than this is kept in float16. It is over half of the weights.
_LARGE_TABLE = 10_000_000


class Bert(FrozenEncoder):
    """The first `num_layers` of a checkpoint, or all of them for 0.

    Its matrix products are in `dtype`, and it computes all else in float32.
    """

    def __init__(self, checkpoint: Checkpoint, num_layers: int, dtype: tf.DType) -> None:
        super().__init__(name=checkpoint.config["model_type"])
        config = checkpoint.config
        for key, only in {"hidden_act": "gelu", "position_embedding_type": "absolute"}.items():
            if config.get(key, only) != only:
                raise InputError(f"its {key} is {config[key]}, and not {only}")
        self.num_layers = num_layers or config["num_hidden_layers"]
        if self.num_layers > config["num_hidden_layers"]:
            raise InputError(f"has {config['num_hidden_layers']} layers, not {num_layers}")
        self.width, self._heads = config["hidden_size"], config["num_attention_heads"]
        # oneDNN compiles its kernels of bfloat16 for each shape, so the shapes are rounded up.
        self._count_unit, self._length_unit = (32, 8) if dtype == tf.bfloat16 else (1, 1)
        self._epsilon = config["layer_norm_eps"]
        self._first_position = self._first_position_of(checkpoint)
        self.max_length = config["max_position_embeddings"] - self._first_position
        parts = [f"encoder.layer.{n}.{part}" for n in range(self.num_layers) for part in _SUBLAYERS]
        names = [
            f"{part}.{kind}"
            for part in ("embeddings.LayerNorm", *parts)
            for kind in ("weight", "bias")
        ]
        self._kernels = [part for part in parts if not part.endswith("LayerNorm")]
        dtypes = {f"{part}.weight": dtype for part in self._kernels}
        if checkpoint.weights[table := f"embeddings.{_EMBEDDINGS[0]}"].size > _LARGE_TABLE:
            dtypes[table] = tf.float16
        self.inner_width = len(checkpoint.weights["encoder.layer.0.intermediate.dense.bias"])
        with tf.init_scope():
            self._weights = {
                name: tf.Variable(
                    tf.cast(checkpoint.weights[name], dtypes.get(name, tf.float32)),
                    trainable=False,
                )
                for name in (*names, *(f"embeddings.{name}" for name in _EMBEDDINGS))
            }

    @property
    def named_variables(self) -> Mapping[str, tf.Variable]:
        return self._weights

    @staticmethod
    def _first_position_of(checkpoint: Checkpoint) -> int:
        return 0

    def __call__(
        self,
        ids: Tensor,
        rows: Tensor,
        positions: Tensor,
        adapters: Adapters = (),
        updates: Adapters = (),
    ) -> Tensor:
        branches = iter([*[None] * (2 * self.num_layers - len(adapters)), *adapters])

        def residual(inputs: Tensor) -> Tensor:
            adapter = next(branches)
            return inputs if adapter is None else inputs + tf.cast(adapter(inputs), tf.float32)

        updated = dict(zip(reversed(self._kernels), reversed(updates), strict=False))

        def dense(name: str, inputs: Tensor) -> Tensor:
            outputs, update = self._dense(name, inputs), updated.get(name)
            return outputs if update is None else outputs + tf.cast(update(inputs), tf.float32)

        # Only attention needs the sentences side by side, with padding.
        cells, count = tf.stack([rows, positions], 1), tf.size(ids)
        shape = tf.reduce_max(cells, 0) + 1
        shape += -shape % [1, self._length_unit]
        found = tf.scatter_nd(cells, tf.range(1, count + 1), shape)
        spare = [0, -count % self._count_unit]
        ids, cells = tf.pad(ids, [spare]), tf.pad(cells, [spare, [0, 0]])
        words, places, types = (self._weights[f"embeddings.{name}"] for name in _EMBEDDINGS)
        states = tf.cast(tf.gather(words, ids), tf.float32)
        states += tf.gather(places, cells[:, 1] + self._first_position)
        states = self._norm("embeddings.LayerNorm", states + types[0])
        bias, index = tf.where(found > 0, 0.0, -1e9)[:, None, None], tf.maximum(found - 1, 0)
        size = self.width // self._heads

        def by_head(flat: Tensor) -> Tensor:
            return tf.transpose(
                tf.gather(tf.reshape(flat, [-1, self._heads, size]), index), [0, 2, 1, 3]
            )

        for layer in (f"encoder.layer.{number}" for number in range(self.num_layers)):
            query, key, value = (
                by_head(dense(f"{layer}.{name}", states)) for name in _SUBLAYERS[:3]
            )
            attention = tf.nn.softmax(tf.matmul(query * size**-0.5, key, transpose_b=True) + bias)
            mixed = tf.gather_nd(tf.transpose(attention @ value, [0, 2, 1, 3]), cells)
            states = residual(states) + dense(
                f"{layer}.attention.output.dense", tf.reshape(mixed, [-1, self.width])
            )
            states = self._norm(f"{layer}.attention.output.LayerNorm", states)
            inner = _gelu(dense(f"{layer}.intermediate.dense", states))
            states = residual(states) + dense(f"{layer}.output.dense", inner)
            states = self._norm(f"{layer}.output.LayerNorm", states)
        return states[:count]

    def _dense(self, name: str, inputs: Tensor) -> Tensor:
        kernel = self._weights[f"{name}.weight"]
        product = tf.matmul(tf.cast(inputs, kernel.dtype), kernel, transpose_b=True)
        return tf.cast(product, tf.float32) + self._weights[f"{name}.bias"]

    def _norm(self, name: str, inputs: Tensor) -> Tensor:
        inputs -= tf.reduce_mean(inputs, -1, keepdims=True)
        inputs *= tf.math.rsqrt(
            tf.reduce_mean(tf.square(inputs), -1, keepdims=True) + self._epsilon
        )
        return inputs * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(inputs: Tensor) -> Tensor:
    """`tf.nn.gelu` goes through `erfc`, which takes a CPU several times as long."""
    return (tf.math.erf(inputs * 0.5**0.5) * 0.5 + 0.5) * inputs
