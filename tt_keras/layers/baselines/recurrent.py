"""An LSTM layer that is fast on a CPU."""

import keras
from keras import ops

from tt_keras.layers.base import Tensor, gather_nodes


class Recurrence(keras.layers.LSTM):
    """Keras's `LSTM` with `return_sequences`, as one fused op where TensorFlow has one.

    Keras's loop spends most of a small model's time between its ops, which would leave the baseline
    a fraction of the training that the others get.
    """

    def run(self, inputs: Tensor) -> Tensor:
        """Returns every step's output for `[batch, steps, width]`, from a state of zeros."""
        if keras.backend.backend() != "tensorflow" or self.compute_dtype != "float32":
            return self(inputs)
        import tensorflow as tf

        cell, steps = self.cell, tf.transpose(inputs, [1, 0, 2])
        start, no_peephole = tf.zeros([tf.shape(inputs)[0], self.units]), tf.zeros([self.units])
        # BlockLSTMV2 has Keras's order of gates, but TensorFlow gives it this op's gradient.
        outputs = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.shape(steps, tf.int64)[0],
            x=steps,
            cs_prev=start,
            h_prev=start,
            w=_reordered(ops.concatenate([cell.kernel, cell.recurrent_kernel])),
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            b=_reordered(ops.convert_to_tensor(cell.bias)),
            forget_bias=0.0,
            cell_clip=-1.0,
        ).h
        return tf.ensure_shape(tf.transpose(outputs, [1, 0, 2]), [*inputs.shape[:2], self.units])

    def run_backward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Like `run`, from each row's last real step to its first."""
        places = ops.arange(ops.shape(inputs)[1], dtype="int32")[None]
        order = ops.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
        return gather_nodes(self.run(gather_nodes(inputs, order)), order)

    def step(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Takes `[rows, width]` inputs and a `[rows, 2, units]` state one step further."""
        outputs, after = self.cell(inputs, ops.unstack(state, 2, axis=1))
        return outputs, ops.stack(after, axis=1)


def _reordered(gates: Tensor) -> Tensor:
    """Puts the cell's input before the forget gate."""
    admit, forget, cell, output = ops.split(gates, 4, axis=-1)
    return ops.concatenate([admit, cell, forget, output], axis=-1)
