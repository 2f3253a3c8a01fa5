import itertools

import numpy as np
import pytest

from tt_keras import TreeDecoder
from tt_keras.data.folder import DataFolder
from tt_keras.scoring import calibration
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import export, train


def platt(p, slope, offset):
    return 1 / (1 + np.exp(-offset) * ((1 - p) / p) ** slope)


def test_on_a_large_sample_the_fit_is_the_likeliest_curve():
    rng = np.random.default_rng(0)
    confidences = rng.uniform(0.01, 0.999, 8000)
    right = rng.random(8000) < platt(confidences, 0.5, -1)
    features, best = (
        np.stack([np.log(confidences / (1 - confidences)), np.ones(8000)], 1),
        np.zeros(2),
    )
    for _ in range(10):  # Newton's method.
        p = platt(confidences, *best)
        best += np.linalg.solve(features.T * p * (1 - p) @ features, features.T @ (right - p))
    assert calibration.fit(confidences, right) == pytest.approx(best, abs=0.002)


def test_a_few_sure_edits_say_nothing_for_doubtful_ones():
    slope, offset = calibration.fit(np.linspace(0.9, 0.999, 25), [True] * 24 + [False])
    assert platt(0.02, slope, offset) < 0.2 < 0.85 < platt(0.95, slope, offset)


def test_misleading_confidences_keep_their_order_and_get_the_base_rate():
    slope, offset = calibration.fit(np.linspace(0.1, 0.9, 400), [True] * 200 + [False] * 200)
    assert slope > 0
    assert platt(0.5, slope, offset) == pytest.approx(0.5, abs=0.01)


def test_fine_tuning_calibrates_and_the_export_keeps_it(toy, toy_decoder, tmp_path, command):
    flags = f"--init_from={toy}/model", f"--data_dir={toy}/data", f"--model_dir={tmp_path}/m"
    settings = "steps=1 learning_rate_scale=0 calibration_examples=100 calibration_slope=9".split()
    assert "calibrated on" in command(train, *flags, *(f"--set={x}" for x in settings)).err
    decoding = ModelFolder.open(tmp_path / "m").config.decoding
    assert decoding.is_calibrated and decoding.calibration_slope != 9
    command(export, f"--model={tmp_path}/m", f"--export_dir={tmp_path}/e")
    exported = TreeDecoder.load(tmp_path / "e")

    def expected(raw):
        curve = platt(max(raw, 0.01), decoding.calibration_slope, decoding.calibration_offset)
        return curve * min(1, raw / 0.01)

    sources = [e.source for e in itertools.islice(DataFolder(toy / "data").stream("test"), 20)]
    listed = (decoder.decode(sources, 0, search_all=True) for decoder in (toy_decoder, exported))
    doubtful = 0
    for source, before, after in zip(sources, *listed, strict=True):
        raw, found = ([h for h in x.hypotheses if h.text != source] for x in (before, after))
        wanted = [expected(h.confidence) for h in raw]
        assert [h.confidence for h in found] == pytest.approx(wanted, rel=0.01, abs=1e-9)
        if found and after.status == "ok" and 1e-4 < (p := found[0].confidence) < 0.99:
            doubtful += 1
            around = 0.95 * p, min(1.05 * p, (1 + p) / 2)
            assert [exported.decode([source], x)[0].text for x in around] == [found[0].text, source]
    assert doubtful
