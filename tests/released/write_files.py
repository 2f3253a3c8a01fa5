"""Writes a tiny file of each stored format, and what each must give, into one archive.

Usage: python write_files.py ARCHIVE, with the released commit and its tests on the path. See
README.md.
"""

import contextlib
import io
import itertools
import json
import pathlib
import runpy
import shutil
import sys
import tarfile
import tempfile

import helpers
import juliet_miniature
import numpy as np

from tt_keras.tools import (
    cli,
    correct,
    decode,
    english_experiment,
    experiment,
    export,
    parse,
    prepare,
    train,
)

TINY = ["d_model=12", "d_ff=8", "num_heads=3", "beam_size=2", "max_extra_steps=4"]
TRAINING = ["batch_tokens=200", "warmup_steps=2", "cooldown_steps=0", "checkpoint_every=2"]
EXTENSIONS = ["num_layers=2", "namesakes=true", "locator=true", "dropout=0.1"]
TREES = ["(+ a (neg b))", "(* (neg (neg x)) y)", "(S dog cat)"]
EXPECTED = {}


def settings(*lists):
    return [f"--set={setting}" for setting in itertools.chain(*lists)]


def run(tool, *flags):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as printed:
        try:
            tool.run(flags)
        except SystemExit as stop:
            assert stop.code == 0, flags
    return {"flags": flags, "printed": printed.detach().getvalue().decode()}


def decoded(model):
    return run(decode, f"--model={model}", "--input=trees.txt", "--n_best=2", "--format=json")


def data_and_models():
    pairs = helpers.formula_pairs("toy", 60).items()
    pathlib.Path("pairs.tsv").write_text("".join(f"{old}\t{new}\n" for old, new in pairs))
    pathlib.Path("trees.txt").write_text("".join(f"{tree}\n" for tree in TREES))
    EXPECTED["data"] = run(prepare, "--corpus=trees", "--input=pairs.tsv", "--output_dir=data")
    flags = "--config=toy", "--data_dir=data", *settings(TINY, TRAINING, EXTENSIONS, ["samples=0"])
    run(train, *flags, "--model_dir=model", "--set=steps=2")
    shutil.copytree("model", "resumed")
    run(train, *flags, "--model_dir=resumed", "--set=steps=4")
    shutil.copy("resumed/weights.npz", "resumed.npz")
    shutil.rmtree("resumed")
    EXPECTED["training"], EXPECTED["model"] = flags, decoded("model")
    run(export, "--model=model", "--export_dir=export")
    EXPECTED["export"] = decoded("export")


def pretrained_model():
    import keras

    import tt_keras

    class Folders:
        def mktemp(self, name):
            pathlib.Path(name).mkdir()
            return pathlib.Path(name)

    tests = runpy.run_path(str(helpers.ROOT / "tests/pretrained/test_pretrained.py"))
    tests["roberta"].__wrapped__(Folders())
    own = ["pretrained=roberta", "pretrained_width=8", "adapted_layers=1", "adapter_rank=2"]
    config = tt_keras.load_config("toy", [*TINY, *own])
    model = tt_keras.TreeTransformer.from_settings(config, helpers.VOCABULARY)
    for weight in model.weights:
        weight.assign(keras.random.normal(weight.shape, stddev=0.3))
    model.save_to_preset("pretrained")
    model.save("pretrained.keras")
    EXPECTED["pretrained"] = decoded("pretrained")


def keras_files():
    import keras
    import keras_harness

    import tt_keras
    from tt_keras.training.schedule import InverseSquareRoot

    folder = pathlib.Path("keras")
    folder.mkdir()
    for name, case in keras_harness.CASES.items():
        layer, model = keras_harness.functional(case)
        # Fresh norms and biases are all alike, so that a mix-up between them would not show.
        for weight in model.weights:
            weight.assign(keras.random.normal(weight.shape, stddev=0.3))
        inputs = keras_harness.inputs_for(model, case)
        (layer if isinstance(layer, keras.Model) else model).save(folder / f"{name}.keras")
        order = [list(weight.shape) for weight in layer.weights]
        np.savez(folder / name, outputs=keras_harness.outputs_of(model, case), **inputs)
        EXPECTED.setdefault("shapes", {})[name] = order

    no_dropout = [f"{kind}dropout=0" for kind in ("", "source_word_", "target_word_")]
    config = tt_keras.load_config("toy", [*TINY, *EXTENSIONS, *no_dropout])
    model = tt_keras.TreeTransformer.from_settings(config, helpers.VOCABULARY)
    batch = helpers.batch_of([keras_harness.SHORT, keras_harness.LONG], True)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(InverseSquareRoot(0.1, 2), epsilon=1e-3), loss)
    model.train_on_batch(batch, batch["target_actions"])
    model.save("compiled.keras")
    model.train_on_batch(batch, batch["target_actions"])
    np.savez("compiled", outputs=model(batch), **batch)

    texts = keras.Input((), dtype="string")
    tokenizer = keras.Model(texts, tt_keras.TreeTokenizer(helpers.VOCABULARY)(texts))
    tokenizer.save("tokenizer.keras")


def experiments():
    juliet_miniature.write_suite(pathlib.Path("juliet"))
    own = settings(TINY, ["num_layers=1", "steps=2", "checkpoint_every=2"])
    flags = "--output_dir=code", "--runs=family-neighbour,family-paper", *own
    EXPECTED["code"] = run(experiment, *flags, "--input=juliet") | {"flags": flags}
    shutil.rmtree("juliet")
    shutil.rmtree("code/family-paper")

    nouns = "dog cat bird fish cow ant bee hen".split()
    gold = (f"S The {n} go .\nA 2 3|||SVA|||goes|||REQUIRED|||-NONE-|||0\n\n" for n in nouns)
    pathlib.Path("gold.m2").write_text("".join(gold))
    pathlib.Path("text.txt").write_text("".join(f"The {noun} goes. We go.\n" for noun in nouns))
    flags = "--train=gold.m2", "--valid=gold.m2", "--test=gold.m2", "--monolingual=text.txt"
    own = "--output_dir=english", "--alphas=0.5", *own, "--set=num_pieces=30"
    EXPECTED["english"] = run(english_experiment, *flags, *own)
    shutil.move("english/paper_conll_mon_ens", "fused")
    EXPECTED["fused"] = decoded("fused")
    for folder in filter(pathlib.Path.is_dir, pathlib.Path("english").iterdir()):
        shutil.rmtree(folder)

    from tt_keras import Tree, Vocabulary

    tree = Tree.from_brackets("(S dogs goes \\( é)")
    for name, path in [("vocabulary 1", "data"), ("vocabulary 2", "fused")]:
        vocabulary = Vocabulary.load(f"{path}/vocabulary.json")
        ids = list(map(vocabulary.token_id, vocabulary.split(tree).walk()))
        EXPECTED[name] = {"path": f"{path}/vocabulary.json", "tree": str(tree), "ids": ids}


def parser_and_json():
    nouns, verbs = "dog cat bird fish cow ant bee".split(), "saw bit hid fed met".split()
    shape = "( (S (NP (DT the) (NN {})) (VP (VBD {}) (NP (DT a) (NN {})))) )\n"
    trees = itertools.starmap(shape.format, itertools.product(nouns, verbs, nouns))
    pathlib.Path("bank").write_text("".join(trees))
    run(parse, "--train=bank", "--parser=parser.npz")
    pathlib.Path("bank").unlink()
    pathlib.Path("sentence.txt").write_text("the hen saw a fox\n")
    EXPECTED["parser"] = run(parse, "--parser=parser.npz", "--input=sentence.txt")
    shutil.copy(helpers.EXAMPLES / "inventory.c", ".")
    EXPECTED["json"] = run(correct, "--format=json", "inventory.c")


def main(archive):
    cli.import_tensorflow()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for write in (data_and_models, pretrained_model, keras_files, experiments, parser_and_json):
            write()
        pathlib.Path("expected.json").write_text(json.dumps(EXPECTED, indent=1))
        for pattern in ("**/tensorboard/*", "**/*.log", "**/*.png"):
            for path in pathlib.Path().glob(pattern):
                path.unlink()
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(".")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]).absolute())
