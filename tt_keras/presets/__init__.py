"""The trained models that ship in the package. Each is a model folder with a model card."""

import pathlib


def folders() -> dict[str, pathlib.Path]:
    """Maps each preset's name to its folder."""
    manifests = sorted(pathlib.Path(__file__).parent.glob("*/model.json"))
    return {manifest.parent.name: manifest.parent for manifest in manifests}
