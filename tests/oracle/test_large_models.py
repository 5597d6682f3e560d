"""Keras's image classifiers at full size. They are slow, so they need --full."""

import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(autouse=True)
def only_when_asked(request):
    if not request.config.getoption("--full"):
        pytest.skip("needs --full")


@pytest.mark.parametrize("name", ["ResNet50", "MobileNetV2"])
def test_gives_tensorflows_results_in_little_memory(run, name, tmp_path):
    tf.keras.utils.set_random_seed(0)
    model = getattr(tf.keras.applications, name)(weights=None, classifier_activation=None)
    images = np.random.default_rng(0).normal(size=(2, 224, 224, 3)).astype(np.float32)
    # With the statistics that it starts with, the signal would die out or blow up.
    for layer in model.layers:
        if isinstance(layer, tf.keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)
    model.export(str(tmp_path / "model"), verbose=False)
    wanted = model(images).numpy()
    assert np.abs(wanted[0] - wanted[1]).max() > 0.01

    np.save(tmp_path / "x.npy", images)
    peak = int(run("saved_models", "run", *(tmp_path / n for n in ("model", "x.npy", "y.npy"))))
    got = np.load(tmp_path / "y.npy")
    weights = sum(weight.numpy().nbytes for weight in model.weights)
    error = np.abs(got - wanted).max() / np.abs(wanted).max()
    print(f"{name}: {weights / 1e6:.1f} MB, peak {peak / 1e6:.1f} MB, error {error:.1e}")
    assert error < 2e-4
    assert peak <= 2.5 * weights
