"""What the Tree-Transformer and the sequence baselines share."""

import dataclasses
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import keras
from keras import ops

from tt_keras import files
from tt_keras.config import Config, DecodingConfig, ModelConfig
from tt_keras.data.features import SOURCE_KEYS, STATES_KEY
from tt_keras.errors import InputError
from tt_keras.layers.base import Tensor, mask_to_bias
from tt_keras.model_folder import ModelFolder
from tt_keras.models import weights
from tt_keras.models.source import Source, right_siblings
from tt_keras.trees import Tree, Vocabulary
from tt_keras.trees.vocabulary import PAD_ID


class Transducer(keras.Model):
    """A model that the trainer can train, and that the beam search can run step by step.

    A subclass has an `encoder` with an `embedding`, and besides `call` the methods
    `project_memory`, `empty_cache`, `step` and `embed_actions`, like `TreeTransformer`.

    Args:
        vocabulary: The labels that the model knows.
        options: Its sizes and rates.
        settings: Sections of a config besides `model`.
    """

    ARCHITECTURE: ClassVar[str] = ""
    encoder: Any
    adapters: Sequence[Any] = ()

    def __init__(
        self,
        vocabulary: Vocabulary,
        options: ModelConfig,
        settings: Mapping[str, Any] | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary = vocabulary
        self.vocabulary_size, self.first_parent_id = len(vocabulary), vocabulary.first_parent_id
        self.d_model, self.copy_actions = options.d_model, options.copy_actions
        options = dataclasses.replace(options, architecture=self.ARCHITECTURE)
        self.settings = dataclasses.replace(Config().updated(settings or {}), model=options)
        self._decoder: Any = None
        # Under mixed precision, ids that come as floats would be rounded.
        self.autocast = False

    @classmethod
    def from_settings(cls, config: Config, vocabulary: Vocabulary, **kwargs: Any) -> Self:
        """Builds a model with fresh weights from what `tt_keras.load_config` returns."""
        if config.model.architecture != cls.ARCHITECTURE or config.model.fused:
            raise InputError(f"this model is no {cls.__name__}. Use tt_keras.models.load or build.")
        model = cls(vocabulary, **cls.arguments_from(config), **kwargs)
        model.build()
        return model

    @staticmethod
    def arguments_from(config: Config) -> dict[str, Any]:
        """Returns the constructor's arguments besides the vocabulary."""
        sections = config.to_stored()
        options = sections.pop("model")
        del options["architecture"], options["fused"]
        return {**options, "settings": sections}

    @classmethod
    def from_preset(cls, name: files.PathLike | ModelFolder, **kwargs: Any) -> Self:
        """Loads a preset, such as `c`, or a model folder. `kwargs` are Keras's, such as `dtype`."""
        folder = name if isinstance(name, ModelFolder) else ModelFolder.open(name)
        model = cls.from_settings(folder.config, folder.vocabulary, **kwargs)
        arrays = weights.read_arrays(folder.weights)
        with files.located(folder.weights):
            weights.assign(arrays, weights.named_weights(model))
        return model

    def save_to_preset(self, path: files.PathLike) -> None:
        """Writes a model folder, which `from_preset` and every command's `--model` can open."""
        self.require_weights()
        folder = ModelFolder(pathlib.Path(path), self.settings, self.vocabulary)
        folder.write()
        weights.write_arrays(folder.weights, weights.named_weights(self))

    def require_weights(self) -> None:
        """Raises `InputError` if the model has not been built."""
        if not self.weights:
            raise InputError("the model has no weights yet. Train it or load it first.")

    def generate(self, trees: Iterable[Tree | str]) -> list[Tree]:
        """Returns the best output for each tree, by beam search. It needs the TensorFlow backend.

        `tt_keras.TreeDecoder.from_model` also gives statuses, scores and n-best lists.

        Raises:
            InputError: A tree is malformed. So is one past the limits, unless the model corrects.
        """
        from tt_keras.decoder import TreeDecoder

        self._decoder = self._decoder or TreeDecoder.from_model(self)
        return self._decoder.best_trees(trees)

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        """Encodes `source_tokens`, `source_parents` and `source_siblings`."""
        tokens, parents, siblings = ids = [ops.cast(inputs[key], "int32") for key in SOURCE_KEYS]
        if self.settings.model.pretrained and STATES_KEY not in inputs:
            raise ValueError(f"this model needs {STATES_KEY}, from tt_keras.pretrained.leaves")
        extra = {STATES_KEY: inputs[STATES_KEY]} if self.settings.model.pretrained else {}
        inputs = dict(zip(SOURCE_KEYS, ids, strict=True)) | extra
        # The copy drops the Keras mask, which would only repeat the bias in every layer.
        memory = ops.reshape(
            self.encoder(inputs, training=training), (*ops.shape(tokens), self.d_model)
        )
        bias = mask_to_bias(tokens != PAD_ID)[:, None, None, :]
        return Source(memory, bias, tokens, parents, right_siblings(siblings))

    def for_search(self, config: DecodingConfig) -> Any:
        """Returns what the beam search steps with."""
        return self

    def token_logits(self, states: Tensor) -> Tensor:
        """Scores the vocabulary for `[batch, steps, d_model]`, by the shared embeddings."""
        table = ops.transpose(ops.cast(self.encoder.embedding.embeddings, states.dtype))
        logits = ops.matmul(ops.reshape(states, (-1, self.d_model)), table)
        logits = ops.reshape(logits, (*ops.shape(states)[:2], self.vocabulary_size))
        possible = ops.arange(self.vocabulary_size) != PAD_ID
        return ops.cast(logits, "float32") + mask_to_bias(possible)

    def compute_mask(self, inputs: Mapping[str, Tensor], previous_mask: Any = None) -> Tensor:
        return ops.not_equal(inputs["target_actions"], PAD_ID)

    def compute_output_spec(
        self, inputs: Mapping[str, Tensor], training: bool | None = None
    ) -> Tensor:
        actions = None if self.copy_actions else self.vocabulary_size
        return keras.KerasTensor((*inputs["target_actions"].shape, actions), "float32")

    def get_config(self) -> dict[str, Any]:
        return {
            **keras.layers.Layer.get_config(self),
            **self.arguments_from(self.settings),
            "vocabulary": self.vocabulary.get_config(),
        }

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**{**config, "vocabulary": Vocabulary.from_config(config["vocabulary"])})
