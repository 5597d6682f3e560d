"""Graphs that TensorFlow wrote run here, and give its eager numbers."""

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

RANDOM = np.random.default_rng(1)
WIDTH = 16


def dense(inputs, outputs):
    weights = tf.Variable(RANDOM.normal(size=(inputs, outputs)) / inputs**0.5, dtype=tf.float32)
    bias = tf.Variable(RANDOM.normal(size=outputs), dtype=tf.float32)
    return lambda x: tf.nn.bias_add(x @ weights, bias)


def mlp():
    hidden, logits = dense(WIDTH, 32), dense(32, 10)
    return lambda x: tf.nn.softmax(logits(tf.nn.relu(hidden(x[:, 0]))))


def attention():
    query, key, value, merge = (dense(WIDTH, WIDTH) for _ in range(4))

    def heads(x):
        return tf.transpose(tf.reshape(x, [tf.shape(x)[0], -1, 2, WIDTH // 2]), [0, 2, 1, 3])

    def block(x):
        scores = tf.matmul(heads(query(x)), heads(key(x)), transpose_b=True) / (WIDTH / 2) ** 0.5
        mixed = tf.transpose(tf.nn.softmax(scores) @ heads(value(x)), [0, 2, 1, 3])
        y = x + merge(tf.reshape(mixed, tf.shape(x)))
        mean, variance = tf.nn.moments(y, [-1], keepdims=True)
        return (y - mean) * tf.math.rsqrt(variance + 1e-5)

    return block


def nested():
    @tf.function(autograph=False)
    def halves(x):
        tf.debugging.Assert(tf.reduce_max(x) < 100, ["too large"])
        return tf.split(tf.tanh(x), 2, axis=-1)

    @tf.function(autograph=False)
    def swap(x, scale):
        return tf.concat(halves(x)[::-1], axis=-1) * scale

    return lambda x: swap(swap(x, tf.constant(3.0)), 0.5)


def graph_of(model, frozen):
    traced = tf.function(lambda x: model(x), autograph=False).get_concrete_function(
        tf.TensorSpec([None, None, WIDTH], name="x")
    )
    return (convert_variables_to_constants_v2(traced) if frozen else traced).graph.as_graph_def()


@pytest.mark.parametrize(("make", "frozen"), [(mlp, True), (attention, True), (nested, False)])
def test_runs_with_the_same_numbers(run, tmp_path, make, frozen):
    model = make()
    graph = graph_of(model, frozen)
    assert frozen or len(graph.library.function) >= 3
    (tmp_path / "model.pb").write_bytes(graph.SerializeToString())
    (tmp_path / "model.pbtxt").write_text(text_format.MessageToString(graph))
    run("unified", "export", tmp_path / "model.pb", "--inline", "-o", tmp_path / "again.pb")
    x = RANDOM.normal(size=(3, 5, WIDTH)).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    expected = model(tf.constant(x)).numpy()

    for name in ["model.pb", "model.pbtxt", "again.pb"]:
        saved = tmp_path / f"{name}.npz"
        run("unified", "run", tmp_path / name, "--input", f"x={tmp_path}/x.npy", "--save", saved)
        with np.load(saved) as results:
            assert list(results) == ["Identity"]
            np.testing.assert_allclose(
                results["Identity"], expected, rtol=1e-5, atol=1e-5, strict=True
            )
