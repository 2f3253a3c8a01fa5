"""The trained models that ship in the package. Each is a model folder with a model card."""

import pathlib

# The preset that reads the warnings of analyzers.
FOR_WARNINGS = "c_warnings"


def folders() -> dict[str, pathlib.Path]:
    """Maps each preset's name to its folder."""
    manifests = sorted(pathlib.Path(__file__).parent.glob("*/model.json"))
    return {manifest.parent.name: manifest.parent for manifest in manifests}
