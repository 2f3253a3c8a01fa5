import itertools

import numpy as np
import pytest
from tt_keras.tools import export, train

from tt_keras import TreeDecoder
from tt_keras.data.folder import DataFolder
from tt_keras.model_folder import ModelFolder
from tt_keras.scoring import calibration


def platt(p, slope, offset):
    return 1 / (1 + np.exp(-offset) * ((1 - p) / p) ** slope)


def test_the_fit_recovers_the_curve_that_made_the_marks():
    rng = np.random.default_rng(0)
    confidences = rng.uniform(0.01, 0.999, 8000)
    right = rng.random(8000) < platt(confidences, 0.5, -1)
    assert calibration.fit(confidences, right) == pytest.approx((0.5, -1), abs=0.06)


def test_a_few_sure_edits_say_nothing_for_doubtful_ones():
    slope, offset = calibration.fit(np.linspace(0.9, 0.999, 25), [True] * 24 + [False])
    assert platt(0.02, slope, offset) < 0.2 < 0.85 < platt(0.95, slope, offset)


def test_misleading_confidences_keep_their_order_and_get_the_base_rate():
    slope, offset = calibration.fit(np.linspace(0.1, 0.9, 400), [True] * 200 + [False] * 200)
    assert slope > 0
    assert platt(0.5, slope, offset) == pytest.approx(0.5, abs=0.01)


def test_fine_tuning_calibrates_and_the_export_keeps_it(toy, tmp_path, command):
    flags = f"--init_from={toy}/model", f"--data_dir={toy}/data", f"--model_dir={tmp_path}/m"
    settings = "steps=1", "samples=0", "calibration_examples=100", "calibration_slope=9"
    assert "calibrated on" in command(train, *flags, *(f"--set={x}" for x in settings)).err
    decoding = ModelFolder.open(tmp_path / "m").config.decoding
    assert decoding.is_calibrated and decoding.calibration_slope != 9
    command(export, f"--model={tmp_path}/m", f"--export_dir={tmp_path}/e")
    raw = TreeDecoder.load(tmp_path / "m", ["calibration_slope=1", "calibration_offset=0"])
    exported = TreeDecoder.load(tmp_path / "e")
    changed = (e.source for e in DataFolder(toy / "data").stream("test") if not e.is_correct)
    for source in itertools.islice(changed, 5):
        before, after = (d.decode([source], 0)[0].hypotheses[0] for d in (raw, exported))
        expected = platt(before.confidence, decoding.calibration_slope, decoding.calibration_offset)
        assert (after.text, after.confidence) == (before.text, pytest.approx(expected, abs=1e-3))
        around = (min(1, after.confidence + step) for step in (-1e-3, 1e-3))
        assert [exported.decode([source], x)[0].text for x in around] == [after.text, source]

    listed = [d.decode([source], 0, search_all=True)[0].hypotheses for d in (raw, exported)]
    edge = platt(0.01, decoding.calibration_slope, decoding.calibration_offset)
    low = [(a, b) for a, b in zip(*listed, strict=True) if a.confidence < 0.01 and a.text != source]
    assert low
    assert [b.confidence for _, b in low] == pytest.approx(
        [100 * edge * a.confidence for a, _ in low], rel=0.01
    )
