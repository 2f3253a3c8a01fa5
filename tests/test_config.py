import re

import pytest

from tt_keras import InputError
from tt_keras.config import Config, load_config, shipped_configs


def test_paper_base_is_the_papers_model():
    model = load_config("paper_base").model
    assert (model.num_layers, model.d_model, model.d_ff, model.num_heads) == (6, 512, 2048, 8)
    assert not (model.copy_actions or model.tree_heads or model.norm_first)


@pytest.mark.parametrize("name", shipped_configs())
def test_a_shipped_config_survives_being_stored(name):
    assert Config().updated(load_config(name).to_dict()) == load_config(name)


def test_a_file_extends_another_and_overrides_come_last(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: toy\nmodel:\n  d_ff: 7\n  d_model: 8\n")
    model = load_config(tmp_path / "mine.yaml", ["d_model=12"]).model
    assert (model.num_layers, model.d_ff, model.d_model) == (1, 7, 12)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.d_modle=8", "Did you mean 'model.d_model'"),
        ("steps=many", "must be a whole number"),
        ("dropout=1.5", "below 1"),
        ("d_model=30", "multiple of model.num_heads"),
        ("steps", "expected key=value"),
    ],
)
def test_a_bad_setting_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        load_config("toy", [override])


def test_a_trained_models_shape_cannot_be_overridden():
    with pytest.raises(InputError, match=r"model\.d_ff is fixed by training"):
        load_config("toy").for_use(["d_ff=9"])


def test_the_docstrings_explain_every_key_for_the_reference():
    for section in vars(Config()).values():
        assert set(re.findall(r"(?m)^ +(\w+): ", section.__doc__)) == set(vars(section))
