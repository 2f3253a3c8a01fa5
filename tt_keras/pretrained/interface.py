"""What any pretrained encoder offers. `families` lists those that there are."""

import abc
from collections.abc import Callable, Mapping, Sequence

import tensorflow as tf

from tt_keras.data.forest import Tensor

Adapters = Sequence[Callable[[Tensor], Tensor]]


class Splitter(tf.Module, abc.ABC):
    """Splits words into an encoder's sub-words, in ops that TF Serving has.

    Attributes:
        marks: The ids that start and end a sentence.
        handles: The resources that a traced function captures of it.
    """

    marks: tuple[int, int]

    @property
    @abc.abstractmethod
    def handles(self) -> list[Tensor]: ...

    @abc.abstractmethod
    def __call__(self, words: Tensor) -> tf.RaggedTensor:
        """Returns `[words, None]` ids. A word starts with a space if one comes before it."""


class FrozenEncoder(tf.Module, abc.ABC):
    """Gives each sub-word of some sentences a state. Nothing in it trains.

    Attributes:
        num_layers: The layers in use.
        width: The width of its states.
        inner_width: That inside its feed-forward sublayers.
        max_length: The most sub-words in a sentence, with the two that mark its ends.
    """

    num_layers: int
    width: int
    inner_width: int
    max_length: int

    @property
    @abc.abstractmethod
    def named_variables(self) -> Mapping[str, tf.Variable]:
        """Its variables, by the names of the checkpoint's weights that they hold."""

    @abc.abstractmethod
    def __call__(
        self,
        ids: Tensor,
        rows: Tensor,
        positions: Tensor,
        adapters: Adapters = (),
        updates: Adapters = (),
    ) -> Tensor:
        """Returns `[sub-words, width]`, given each one's id, sentence and position in that.

        The adapters stand beside the last sublayers, one each, and the updates beside the last
        kernels: in each layer those of the queries, keys, values, merge, inner and outer step.
        """
