"""Trees in and trees out, from a trained model."""

import pathlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from tt_keras import files, presets
from tt_keras.config import CLIENT_SETTINGS, Config
from tt_keras.decoding.base_decoder import BaseDecoder
from tt_keras.errors import InputError
from tt_keras.store import description
from tt_keras.store.model_folder import ModelFolder
from tt_keras.trees.results import Search

if TYPE_CHECKING:
    from tt_keras.models import Transducer


class TreeDecoder(BaseDecoder):
    """Decodes trees by beam search. Get one from `load`, `connect` or `from_model`."""

    @classmethod
    def load(
        cls,
        model: files.PathLike,
        overrides: Iterable[str] = (),
        import_tensorflow: Callable[[], None] = lambda: None,
    ) -> "TreeDecoder":
        """Opens a preset, a model folder or an export.

        Args:
            model: The preset's name, or the folder. Of an export's versions, the latest is taken.
            overrides: Settings such as `beam_size=12`.
            import_tensorflow: Called just before TensorFlow is first needed, to set it up.
        """
        is_preset = isinstance(model, str) and model in presets.folders()
        if not is_preset and (export := description.find_export(pathlib.Path(model))):
            config, vocabulary = description.read_description(export)

            def load_export() -> Search:
                import_tensorflow()
                from tt_keras.exporting import saved_model

                return saved_model.load_search(export)

            return cls(_exported(config, overrides), vocabulary, load_export)

        folder = ModelFolder.open(model)
        config = folder.config.for_use(overrides)

        def load_folder() -> Search:
            import_tensorflow()
            from tt_keras import models
            from tt_keras.inference import graph_cache

            if config.model.pretrained:
                return _in_process(models.load(folder, dtype="float32"), config)
            return graph_cache.load_search(folder, config)

        return cls(config, folder.vocabulary, load_folder)

    @classmethod
    def from_model(cls, model: "Transducer", overrides: Iterable[str] = ()) -> "TreeDecoder":
        """Decodes with a Keras model's current weights."""
        config = model.settings.for_use(overrides)
        if not model.built:
            model.build()
        return cls(config, model.vocabulary, lambda: _in_process(model, config))

    @classmethod
    def connect(cls, url: str, overrides: Iterable[str] = (), **options: Any) -> "TreeDecoder":
        """Uses an export on TF Serving, with the options of `inference.client.Client`."""
        from tt_keras.inference.client import Client

        client = Client(url, **options)
        config, vocabulary = client.describe()
        return cls(_exported(config, overrides), vocabulary, lambda: client.search)


def _in_process(model: "Transducer", config: Config) -> Search:
    from tt_keras.decoding import in_process

    return in_process.search_with(model, config)


def _exported(config: Config, overrides: Iterable[str]) -> Config:
    """Applies overrides to an export's config. Only what the client does is not fixed."""
    changed = config.for_use(overrides)
    for key, fixed in config.differences(changed).items():
        if key.removeprefix("decoding.") not in CLIENT_SETTINGS:
            raise InputError(f"this export has {key}={fixed}. Export again to change it.")
    return changed
