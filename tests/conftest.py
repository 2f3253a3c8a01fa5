import gc
import io
import os
import pathlib
import sys
from typing import NamedTuple

import hypothesis
import pytest
from helpers import formula_pairs, prose_decoder

from tt_keras.tools import cli

SLOW_FOLDERS = {"inference", "layers", "pretrained", "released", "research", "training"}

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
# Tracing a graph makes millions of objects, and collecting at the default pace costs a tenth of it.
gc.set_threshold(100_000)
cli.import_tensorflow()


def pytest_configure():
    import tensorflow as tf

    # This must come before TensorFlow's first op.
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 4)
    # Optimising a graph takes seconds, which a tiny model never repays. The cached search, an
    # export in a `Session` and every new process still run as they do for users.
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps the tests of each costly fixture in one process of `pytest -n 2 --dist loadgroup`."""
    for item in items:
        shares_a_model = {"toy", "c_corrector", "c_export"}.intersection(item.fixturenames)
        item.add_marker(pytest.mark.xdist_group("models" if shares_a_model else item.path.stem))
    # The long files start first, so that neither process is left with one at the end.
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TT_KERAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_results(own_cache):
    """Tests share the graphs, but none sees the results of another."""
    pathlib.Path(os.environ["TT_KERAS_CACHE"], "results.sqlite").unlink(missing_ok=True)


class Outcome(NamedTuple):
    status: int
    out: bytes
    err: str

    @property
    def text(self):
        return self.out.decode()


@pytest.fixture
def command(capsysbinary, monkeypatch):
    """Runs a tool in this process, as in `command(decode, "--model=m", stdin=b"(a)")`."""

    def run(tool, *arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsysbinary.readouterr()
        with pytest.raises(SystemExit) as stop:
            tool.run([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return Outcome(stop.value.code, out, err.decode())

    return run


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A folder with `pairs.tsv`, its prepared `data`, and a `model` trained with the toy config."""
    from tt_keras.tools import prepare, train

    folder = tmp_path_factory.mktemp("toy")
    pairs = formula_pairs("toy", 3000).items()
    (folder / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    for tool, flags in [
        (prepare, ["--corpus=trees", f"--input={folder}/pairs.tsv", f"--output_dir={folder}/data"]),
        (train, ["--config=toy", f"--data_dir={folder}/data", f"--model_dir={folder}/model"]),
    ]:
        with pytest.raises(SystemExit, match="0"):
            tool.run(flags)
    return folder


@pytest.fixture(scope="session")
def toy_decoder(toy):
    from tt_keras import TreeDecoder

    return TreeDecoder.load(toy / "model")


@pytest.fixture(scope="session")
def c_corrector():
    from tt_keras import Corrector

    return Corrector.load("c")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty current folder, in which the commands correct English without a download."""
    from tt_keras.tools import model_flags

    def load(model, overrides, cache, real=model_flags.load):
        return (
            prose_decoder(overrides=overrides)
            if model == "english"
            else real(model, overrides, cache)
        )

    monkeypatch.setattr(model_flags, "load", load)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"
