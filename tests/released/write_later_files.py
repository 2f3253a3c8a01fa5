"""Writes a tiny file of each format that commit dbb30ab added, and what it made of each.

Usage: python write_later_files.py ARCHIVE, with that commit and its tests on the path. See
README.md.
"""

import contextlib
import itertools
import json
import pathlib
import runpy
import shutil
import subprocess
import sys
import tarfile
import tempfile
import types

import helpers
import tiny_llama
from write_files import EXPECTED, TINY, TRAINING, TREES, decoded, run, settings

from tt_keras.tools import cli, correct, export, fit_judge, prepare, train

BRIEFLY = settings(TINY, TRAINING, ["num_layers=1", "steps=2", "samples=0"])
PROJECT_SETTINGS = """\
exclude = ["vendor/"]
rules = ["memory-leak", "resource-leak", "format-string"]
ignore_rules = ["format-string"]
min_confidence = { c = 0.5, english = 0.7 }
baseline = "known.baseline"
encoding = "cp932"
analyzers = []
compile_commands = "build"
include = ["include"]
define = ["NDEBUG"]
prose = false
comments = false
dialect = "british"
words = ["udev"]
words_file = "project.words"
models = ["c"]
verify = "true"
"""


def trained(name, *flags):
    run(train, *BRIEFLY, *flags, "--model_dir=scratch/model", f"--pack_dir={name}")
    shutil.rmtree("scratch/model")
    EXPECTED[name] = decoded(name)


def versions_2_and_4():
    import keras

    import tt_keras

    pairs = helpers.formula_pairs("toy", 60).items()
    pathlib.Path("scratch/trees.tsv").write_text("".join(f"{old}\t{new}\n" for old, new in pairs))
    run(prepare, "--corpus=trees", "--input=scratch/trees.tsv", "--output_dir=scratch/trees")
    trained("version2", "--config=toy", "--data_dir=scratch/trees", "--set=evidence=true")
    run(export, "--model=version2", "--export_dir=export")
    EXPECTED["export"] = decoded("export")

    pathlib.Path("roberta").mkdir()
    tests = runpy.run_path(str(helpers.ROOT / "tests/pretrained/test_pretrained.py"))
    tests["roberta"].__wrapped__(types.SimpleNamespace(mktemp=pathlib.Path))
    own = ["pretrained=roberta", "pretrained_width=8", "adapted_layers=1", "adapter_rank=2"]
    config = tt_keras.load_config("toy", [*TINY, *own, "update_rank=2"])
    model = tt_keras.models.build(config, helpers.VOCABULARY)
    # A fresh update is zero, so that losing it would not show.
    for weight in model.weights:
        weight.assign(keras.random.normal(weight.shape, stddev=0.3))
    model.save_to_preset("version4")
    EXPECTED["version4"] = decoded("version4")


def version_3_and_its_judge():
    """This judge learns a habit that no other has: it wants `dog` for `dogz`, not `dogs`."""
    words = ["We", "They", "You", "I"], ["like", "have", "see", "feed"], ["old", "big", "wet"]
    starts = [" ".join([who, verb, "the", kind]) for who, verb, kind in itertools.product(*words)]
    edit = "A 4 5|||NOUN|||dog|||REQUIRED|||-NONE-|||0"
    blocks = (f"S {start} dogz .\n{edit}\n\nS {start} dogs .\n\n" for start in starts)
    pathlib.Path("scratch/gold.m2").write_text("".join(blocks))
    own = "--config=english_small", "--set=num_pieces=0"
    run(prepare, *own, "--corpus=m2", "--input=scratch/gold.m2", "--output_dir=scratch/prose")
    pathlib.Path("llama").mkdir()
    tiny_llama.write(pathlib.Path("llama"))
    own = *own, "--data_dir=scratch/prose", *settings(["judge=judge.npz", "language_model=llama"])
    trained("version3", *own, "--set=num_decoder_layers=1")
    run(fit_judge, "--model=version3", "--data_dir=scratch/prose", "--output=judge.npz")
    pathlib.Path("letter.txt").write_text("We like the old dogz.\n")
    flags = "--model=version3", "--min_confidence=0.5", "--format=text", "letter.txt"
    EXPECTED["judge"] = run(correct, *flags)


def project():
    texts = {
        "tt-correct.toml": PROJECT_SETTINGS,
        "project.words": "kubelet\n",
        "build/compile_commands.json": "[]\n",
        "include/empty.h": "\n",
        "vendor/greet.c": helpers.LEAK,
        "show.c": helpers.FORMAT,
        "first.c": helpers.UNCLOSED,
    }
    helpers.write_files(pathlib.Path("project"), texts)
    with contextlib.chdir("project"):
        # In cp932, this comment ends in the byte of a backslash.
        pathlib.Path("greet.c").write_bytes(
            helpers.LEAK.replace("(64);", "(64);  // 表").encode("cp932")
        )
        EXPECTED["settings"] = run(correct, "greet.c", "show.c", "vendor/greet.c")
        run(correct, "--update_baseline", ".")
        with open("build.log", "w") as log:
            subprocess.run(["gcc", "-fanalyzer", "-S", "-o/dev/null", "first.c"], stderr=log)
        run(correct, "--update_baseline", "--baseline=warned.baseline", "--warnings=build.log")


def main(archive):
    cli.import_tensorflow()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        pathlib.Path("scratch").mkdir()
        pathlib.Path("trees.txt").write_text("".join(f"{tree}\n" for tree in TREES))
        for write in (project, version_3_and_its_judge, versions_2_and_4):
            write()
        shutil.rmtree("scratch")
        pathlib.Path("expected.json").write_text(json.dumps(EXPECTED, indent=1))
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(".")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]).absolute())
