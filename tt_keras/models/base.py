"""What the Tree-Transformer and the sequence baselines share."""

import dataclasses
import pathlib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from tt_keras import files
from tt_keras.config import Config, DecodingConfig, ModelConfig
from tt_keras.data.features import SOURCE_KEYS, TARGET_KEYS
from tt_keras.decoding.base_decoder import BaseDecoder
from tt_keras.decoding.interface import Steps
from tt_keras.errors import InputError
from tt_keras.layers.base import Tensor, without_mask
from tt_keras.layers.paper import padding_bias, token_table
from tt_keras.layers.ragged import TakesRagged, padded, padding_mask, to_padded
from tt_keras.layers.source import Source, right_siblings
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder, describe_presets
from tt_keras.system.backend import require_tensorflow_backend
from tt_keras.trees import Tree, Vocabulary


class _Presets:
    """A property of a model's class, as in KerasHub."""

    def __get__(self, _: object, owner: type["Transducer"]) -> dict[str, dict[str, str]]:
        return describe_presets(owner.ARCHITECTURE)


class Transducer(TakesRagged, keras.Model):
    """A model that the trainer can train, and that the beam search can run step by step.

    A subclass has an `encoder` with an `embedding`, and besides `call` the methods of
    `decoding.interface.Steps`.

    Args:
        vocabulary: The labels that the model knows.
        options: Its sizes and rates.
        settings: Sections of a config besides `model`.
        others: The arguments of a subclass's next base class, such as `PaperModel`.

    Attributes:
        settings: The whole `Config`.
        presets: Of the class too: the `description` and the `front_end` of each shipped model.
    """

    ARCHITECTURE: ClassVar[str] = ""
    presets = _Presets()
    encoder: Any

    def __init__(
        self,
        vocabulary: Vocabulary,
        options: ModelConfig,
        settings: Mapping[str, Any] | None,
        *others: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*others, **kwargs)
        self.vocabulary = vocabulary
        self.vocabulary_size, self.first_parent_id = len(vocabulary), vocabulary.first_parent_id
        self.d_model, self.copy_actions = options.d_model, options.copy_actions
        options = dataclasses.replace(options, architecture=self.ARCHITECTURE)
        self.settings = dataclasses.replace(Config().updated(settings or {}), model=options)
        self._generator: BaseDecoder | None = None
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
        sections, options = config.to_stored(), config.to_dict()["model"]
        del sections["model"], options["architecture"], options["fused"]
        return {**options, "settings": sections}

    @classmethod
    def from_preset(cls, name: files.PathLike | ModelFolder, **kwargs: Any) -> Self:
        """Loads a preset, a model folder or `hf://owner/name`. `kwargs` are Keras's."""
        folder = name if isinstance(name, ModelFolder) else ModelFolder.open(name)
        model = cls.from_settings(folder.config, folder.vocabulary, **kwargs)
        arrays = weights.read_arrays(folder.weights)
        with files.located(folder.weights):
            weights.assign(arrays, weights.named_weights(model))
        return model

    def save_to_preset(self, path: files.PathLike) -> None:
        """Writes a model folder, which `from_preset` and every command's `--model` can open.

        It gets a model card as `README.md`, unless it has one that someone wrote or edited.
        """
        arrays = self.plain_weights()
        folder = ModelFolder(pathlib.Path(path), self.settings, self.vocabulary)
        folder.write()
        weights.write_arrays(folder.weights, arrays)
        folder.write_card(arrays)

    def plain_weights(self) -> dict[str, np.ndarray]:
        """Returns its weights by name and in order, with any layer's LoRA update merged in."""
        self.require_weights()
        merged: dict[int, Tensor | None] = {}
        for layer in self._flatten_layers():
            if layer.quantization_mode:
                raise InputError(f"{layer.path} is quantized, which a model folder cannot hold")
            if getattr(layer, "lora_enabled", False):
                name = "embeddings" if isinstance(layer, keras.layers.Embedding) else "kernel"
                merged |= {id(getattr(layer, f"lora_{name}_{side}")): None for side in "ab"}
                merged[id(getattr(layer, f"_{name}"))] = getattr(layer, name)
        named = ((k, merged.get(id(x), x)) for k, x in weights.named_weights(self).items())
        return {name: ops.convert_to_numpy(x) for name, x in named if x is not None}

    def quantize(self, *arguments: Any, **options: Any) -> None:
        """Refuses, and leaves the model as it was."""
        raise NotImplementedError(
            "this model cannot be quantized: its output shares the table of embeddings, and Keras "
            "cannot quantize that use of it"
        )

    def export(
        self,
        filepath: files.PathLike,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        input_signature: Any = None,
        **kwargs: Any,
    ) -> None:
        """Exports `call`, for batches of any size. `tt_keras.export` exports the search instead."""
        spec = keras.InputSpec(dtype="int32", shape=(None, None))
        keys = (*SOURCE_KEYS, *(TARGET_KEYS if self.copy_actions else TARGET_KEYS[:-1]))
        signature = input_signature or [dict.fromkeys(keys, spec)]
        self.require_weights()
        if format != "tf_saved_model" or not self.settings.model.pretrained:
            super().export(filepath, format, verbose, signature, **kwargs)
            return
        # A pretrained encoder is no layer, so Keras would not find its tables.
        archive = keras.export.ExportArchive()
        archive.track(self)
        archive._tf_trackable.pretrained = self.load_pretrained()
        archive.add_endpoint("serve", self.__call__, signature, **kwargs)
        archive.write_out(filepath, verbose=verbose is not False)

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
        require_tensorflow_backend("generate")
        from tt_keras.decoding import in_process

        if not self.built:
            self.build()
        self._generator = self._generator or BaseDecoder(
            self.settings, self.vocabulary, lambda: in_process.search_with(self)
        )
        return self._generator.best_trees(trees)

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        """Encodes `source_tokens`, `source_parents` and `source_siblings`."""
        inputs = padded(inputs)
        tokens, parents, siblings = ids = [ops.cast(inputs[key], "int32") for key in SOURCE_KEYS]
        inputs = {**inputs, **dict(zip(SOURCE_KEYS, ids, strict=True))}
        memory = without_mask(self.encoder(inputs, training=training))
        return Source(memory, padding_bias(tokens), tokens, parents, right_siblings(siblings))

    def load_pretrained(self, options: ModelConfig | None = None, dtype: str = "") -> Any:
        """Reads the pretrained encoder now, and not at its first use. Returns it, or else None.

        Args:
            options: The model's own, with another `pretrained` if the encoder has moved.
            dtype: That of the encoder's matrix products from now on, if not the model's.
        """
        return None

    def for_search(self, config: DecodingConfig) -> Steps:
        """Returns what the beam search steps with."""
        return self

    def token_table(self) -> Tensor:
        """Returns the shared embeddings as the output layer's `[d_model, vocabulary]`."""
        return token_table(self.encoder.embedding)

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        return super().compute_loss(x, to_padded(y), y_pred, to_padded(sample_weight), training)

    def compute_metrics(
        self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor = None
    ) -> dict[str, Tensor]:
        return super().compute_metrics(x, to_padded(y), y_pred, to_padded(sample_weight))

    def compute_mask(self, inputs: Mapping[str, Tensor], previous_mask: Any = None) -> Tensor:
        return padding_mask(inputs["target_actions"])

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
