"""Trees in and trees out, from a trained model."""

import copy
import functools
import pathlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tt_keras import files, presets
from tt_keras.config import CLIENT_SETTINGS, Config
from tt_keras.decoding.base_decoder import BaseDecoder
from tt_keras.errors import InputError
from tt_keras.inference import graph_cache, runtime
from tt_keras.inference.result_cache import CachedSearch, ResultCache
from tt_keras.store import description
from tt_keras.store.model_folder import ModelFolder
from tt_keras.system.backend import require_tensorflow_backend
from tt_keras.trees.results import Search

if TYPE_CHECKING:
    from tt_keras.models import Transducer


class TreeDecoder(BaseDecoder):
    """Decodes trees by beam search. Get one from `load`, `connect` or `from_model`.

    Attributes:
        cache: Where it keeps its results between runs, if anywhere.
        fingerprint: With a cache, a digest of its weights and of the settings of its search.
    """

    cache: ResultCache | None = None
    fingerprint = ""

    @property
    def is_loaded(self) -> bool:
        """Whether its model is in memory yet."""
        search = self._search
        return search.is_loaded if isinstance(search, CachedSearch) else search is not None

    @classmethod
    def load(
        cls,
        model: files.PathLike,
        overrides: Iterable[str] = (),
        set_up: runtime.SetUp = runtime.PLAIN,
        cache: ResultCache | None = None,
    ) -> "TreeDecoder":
        """Opens a preset, a model folder or an export.

        Args:
            model: The preset's name, `hf://owner/name`, or the folder. Of an export's versions, the
                latest is taken.
            overrides: Settings such as `beam_size=12`.
            set_up: How the program prepares for TensorFlow, which is loaded at the first search.
            cache: Such as `ResultCache.of_user()`. With one, no tree is decoded twice.
        """
        is_preset = isinstance(model, str) and model in presets.folders()
        if not is_preset and (export := description.find_export(pathlib.Path(model))):
            stored, vocabulary = description.read_description(export)
            config = _exported(stored, overrides)
            load = functools.partial(graph_cache.load_export, export, set_up)
            identify = functools.partial(graph_cache.export_fingerprint, export)
        else:
            folder = ModelFolder.open(model)
            config, vocabulary = folder.config.for_use(overrides), folder.vocabulary
            load = functools.partial(graph_cache.load_search, folder, config, set_up)
            identify = functools.partial(graph_cache.folder_fingerprint, folder, config)
        if not cache:
            return cls(config, vocabulary, load)
        own, fingerprint = copy.copy(cache), identify()

        def load_the_same() -> Search:
            search = load()
            # A trainer may have written other weights since.
            if identify() != fingerprint:
                own.close()
            return search

        decoder = cls(config, vocabulary, lambda: CachedSearch(load_the_same, fingerprint, own))
        decoder.cache, decoder.fingerprint = own, fingerprint
        return decoder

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
    require_tensorflow_backend("the search")
    from tt_keras.decoding import in_process

    return in_process.search_with(model, config)


def _exported(config: Config, overrides: Iterable[str]) -> Config:
    """Applies overrides to an export's config. Only what the client does is not fixed."""
    changed = config.for_use(overrides)
    for key, fixed in config.differences(changed).items():
        if key.removeprefix("decoding.") not in CLIENT_SETTINGS:
            raise InputError(f"this export has {key}={fixed}. Export again to change it.")
    return changed
