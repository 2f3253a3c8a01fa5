"""Packaging. `tools/` installs inside the `tt_keras` package."""

import pathlib
import runpy

import setuptools

ROOT = pathlib.Path(__file__).parent
COMMANDS = [
    "prepare",
    "train",
    "decode",
    "evaluate",
    "correct",
    "export",
    "serve",
    "benchmark",
    "experiment",
    "english-experiment",
    "fit-judge",
    "fuse",
    "lsp",
    "parse",
]
SERVE = [
    "flask>=3,<4",
    "jsonschema>=4.20,<5",
    "prometheus-client>=0.20,<1",
    "waitress>=3,<4",
    "werkzeug>=3,<4",
]
PLOTS = ["matplotlib>=3.9,<4"]

setuptools.setup(
    name="tt-keras",
    version=runpy.run_path(str(ROOT / "tt_keras/version.py"))["VERSION"],
    description="The Tree-Transformer in TensorFlow and Keras: it learns to correct trees.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    # On a disk that ignores case, the usual `build` would be Bazel's `BUILD`.
    options={"build": {"build_base": ".build"}},
    python_requires=">=3.11",
    classifiers=[f"Programming Language :: Python :: {v}" for v in ("3.11", "3.12", "3.13")],
    packages=[*setuptools.find_packages(include=["tt_keras*"]), "tt_keras.tools"],
    package_dir={"tt_keras.tools": "tools"},
    package_data={
        "tt_keras": ["py.typed"],
        "tt_keras.frontends.english": ["*.npz", "README.md"],
        "tt_keras.checkers.english": ["*.npz"],
        "tt_keras.servers": ["*.yaml"],
        "tt_keras.configs": ["*.yaml"],
        "tt_keras.presets": ["*/*"],
    },
    install_requires=[
        "absl-py>=2.1,<3",
        "apted>=1.0.3,<2",
        "beautifulsoup4>=4.13,<5",
        "breame>=0.1.2,<0.2",
        "cachetools>=5,<8",
        "docutils>=0.21,<1",
        "google-crc32c>=1.5,<2",
        "huggingface-hub>=0.30,<3",
        "keras>=3.15,<4",
        "lemminflect>=0.2.3,<0.3",
        "libclang>=18,<19",
        "lsprotocol>=2025",
        "markdown-it-py>=3,<5",
        "mdit-py-plugins>=0.4.1,<1",
        "ml-dtypes>=0.5,<1",
        # TensorFlow 2.22 sets an attribute on `np.issubdtype`, which NumPy 2.6 writes in C.
        "numpy>=2,<2.6",
        "pathspec>=0.12,<2",
        "protobuf>=5,<8",
        "pygls>=3,<4",
        "pygments>=2.17,<3",
        "pylatexenc>=2.10,<3",
        "rapidfuzz>=3,<4",
        "requests>=2.32,<3",
        "ruamel-yaml>=0.18,<0.20",
        "sacrebleu>=2.4,<3",
        "safetensors>=0.4,<1",
        "sentencepiece>=0.2,<0.3",
        "symspellpy>=6.9,<7",
        "tensorboard>=2.20,<3",
        "tensorflow>=2.22,<2.23",
        "tensorflow-serving-api>=2.20,<3",
        "tensorflow-text>=2.22,<2.23",
        "tokenizers>=0.20,<1",
        "tqdm>=4.66,<5",
        "tree-sitter>=0.25,<0.28",
        # A preset knows the node types of these grammars' releases.
        "tree-sitter-c>=0.24.2,<0.25",
        "tree-sitter-cpp>=0.23.4,<0.24",
        "tree-sitter-javascript>=0.23,<0.26",
        "tree-sitter-python>=0.23,<0.26",
        "urllib3>=2,<3",
    ],
    extras_require={
        "gpu": ["tensorflow[and-cuda]>=2.22,<2.23; sys_platform == 'linux'"],
        "serve": SERVE,
        "experiment": PLOTS,
        "benchmark": [
            "ctranslate2>=4,<5",
            "keras<3.16",
            "keras-hub>=0.32,<0.33",
            "codespell>=2,<3",
            "harper-py>=0.2,<0.3",
        ],
        "dev": [
            *SERVE,
            *PLOTS,
            *"build hypothesis import-linter jax mypy nltk openapi-spec-validator ruff uv".split(),
            *"ipykernel markdown mkdocs<2 mkdocs-material mkdocstrings-python nbclient".split(),
            *"pytest pytest-lsp pytest-xdist pyyaml tree-sitter-java tree-sitter-sql".split(),
            *"types-cachetools types-docutils types-jsonschema types-Pygments".split(),
            *"types-requests types-tqdm types-waitress".split(),
        ],
    },
    entry_points={
        "console_scripts": [f"tt-{c} = tt_keras.tools.{c.replace('-', '_')}:run" for c in COMMANDS]
    },
)
