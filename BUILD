load("@bazel_skylib//rules:copy_file.bzl", "copy_file")
load("@rules_python//python:py_binary.bzl", "py_binary")
load("@rules_python//python:py_library.bzl", "py_library")
load("@rules_python//python:py_test.bzl", "py_test")

package(default_visibility = ["//visibility:public"])

licenses(["notice"])

exports_files([
    "LICENSE",
    "requirements-lock.txt",
])

COMMANDS = [
    "benchmark",
    "correct",
    "decode",
    "english-experiment",
    "evaluate",
    "experiment",
    "export",
    "fit-judge",
    "fuse",
    "lsp",
    "parse",
    "prepare",
    "serve",
    "train",
]

# As in the wheel, tools/ goes inside the package.
MOVED_SOURCES = glob(["tools/*.py"])

[copy_file(
    name = "copy_" + path.replace("/", "_"),
    src = path,
    out = "tt_keras/" + path,
) for path in MOVED_SOURCES]

py_library(
    name = "library",
    srcs = glob(["tt_keras/**/*.py"]) + ["tt_keras/" + path for path in MOVED_SOURCES],
    data = glob([
        "tt_keras/checkers/english/*.npz",
        "tt_keras/configs/*.yaml",
        "tt_keras/frontends/english/*.md",
        "tt_keras/frontends/english/*.npz",
        "tt_keras/presets/*/*.json",
        "tt_keras/presets/*/*.md",
        "tt_keras/presets/*/*.npz",
        "tt_keras/servers/*.yaml",
    ]) + ["tt_keras/py.typed"],
    imports = ["."],
    deps = [
        "@tt_keras_pypi//absl_py",
        "@tt_keras_pypi//apted",
        "@tt_keras_pypi//beautifulsoup4",
        "@tt_keras_pypi//breame",
        "@tt_keras_pypi//cachetools",
        "@tt_keras_pypi//docutils",
        "@tt_keras_pypi//flask",
        "@tt_keras_pypi//google_crc32c",
        "@tt_keras_pypi//huggingface_hub",
        "@tt_keras_pypi//jsonschema",
        "@tt_keras_pypi//keras",
        "@tt_keras_pypi//lemminflect",
        "@tt_keras_pypi//libclang",
        "@tt_keras_pypi//lsprotocol",
        "@tt_keras_pypi//markdown_it_py",
        "@tt_keras_pypi//matplotlib",
        "@tt_keras_pypi//mdit_py_plugins",
        "@tt_keras_pypi//ml_dtypes",
        "@tt_keras_pypi//numpy",
        "@tt_keras_pypi//pathspec",
        "@tt_keras_pypi//prometheus_client",
        "@tt_keras_pypi//protobuf",
        "@tt_keras_pypi//pygls",
        "@tt_keras_pypi//pygments",
        "@tt_keras_pypi//pylatexenc",
        "@tt_keras_pypi//rapidfuzz",
        "@tt_keras_pypi//requests",
        "@tt_keras_pypi//ruamel_yaml",
        "@tt_keras_pypi//sacrebleu",
        "@tt_keras_pypi//safetensors",
        "@tt_keras_pypi//sentencepiece",
        "@tt_keras_pypi//symspellpy",
        "@tt_keras_pypi//tensorboard",
        "@tt_keras_pypi//tensorflow",
        "@tt_keras_pypi//tensorflow_serving_api",
        "@tt_keras_pypi//tensorflow_text",
        "@tt_keras_pypi//tokenizers",
        "@tt_keras_pypi//tqdm",
        "@tt_keras_pypi//tree_sitter",
        "@tt_keras_pypi//tree_sitter_c",
        "@tt_keras_pypi//tree_sitter_cpp",
        "@tt_keras_pypi//tree_sitter_javascript",
        "@tt_keras_pypi//tree_sitter_python",
        "@tt_keras_pypi//urllib3",
        "@tt_keras_pypi//waitress",
        "@tt_keras_pypi//werkzeug",
    ],
)

[py_binary(
    name = "tt-" + command,
    srcs = ["tt_keras/tools/%s.py" % command.replace("-", "_")],
    data = [
        "examples/code-scanning.yml",
        "examples/inventory.c",
        "examples/letter.md",
        "examples/neovim.lua",
    ] if command == "correct" else [],
    main = "tt_keras/tools/%s.py" % command.replace("-", "_"),
    deps = [":library"],
) for command in COMMANDS]

[py_binary(
    name = "example_" + path[len("examples/"):-len(".py")],
    srcs = [path],
    main = path,
    deps = [":library"],
) for path in glob(["examples/*.py"])]

# These test what pip installs, or the repository itself.
NOT_FOR_BAZEL = [
    "tests/released/test_documented.py",
    "tests/test_docs.py",
    "tests/test_integrations.py",
    "tests/test_packaging.py",
]

TESTS = glob(
    ["tests/**/test_*.py"],
    exclude = NOT_FOR_BAZEL,
)

py_library(
    name = "test_support",
    testonly = True,
    srcs = glob(
        ["tests/**/*.py"],
        exclude = ["tests/**/test_*.py"],
    ),
    data = glob(
        [
            "docs/*",
            "examples/*",
            "recipes/*",
            "tests/**",
        ],
        exclude = [
            "**/*.pyc",
            "tests/**/*.py",
        ],
    ) + [
        ".pre-commit-hooks.yaml",
        "pyproject.toml",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":library",
        "@tt_keras_pypi//hypothesis",
        "@tt_keras_pypi//jax",
        "@tt_keras_pypi//markdown",
        "@tt_keras_pypi//nltk",
        "@tt_keras_pypi//openapi_spec_validator",
        "@tt_keras_pypi//pytest",
        "@tt_keras_pypi//pytest_lsp",
        "@tt_keras_pypi//pytest_xdist",
        "@tt_keras_pypi//pyyaml",
        "@tt_keras_pypi//tree_sitter_java",
        "@tt_keras_pypi//tree_sitter_sql",
    ],
)

# `tests/trees/test_tree.py` is the target `//:trees_test_tree`.
[py_test(
    name = path[len("tests/"):-len(".py")].replace("/", "_"),
    size = "large",
    srcs = [
        "tests/bazel_main.py",
        path,
    ],
    args = [path],
    legacy_create_init = False,
    main = "tests/bazel_main.py",
    deps = [":test_support"],
) for path in TESTS]
