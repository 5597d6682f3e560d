"""SavedModels that this library writes, in TensorFlow, LiteRT and ONNX Runtime."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
import tf2onnx.convert
from c_session import CSession

CONVERTIBLE = ["classifier", "tuned", "recurrent", "scanner"]
KERAS = Path(__file__).resolve().parents[3] / "shared/models/keras"
NO_KERAS = pytest.param(None, marks=pytest.mark.skip(reason=f"there is no {KERAS}"))


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved")
    run("saved_models", "write", path)
    return path


def calls_of(model):
    """For each signature, in order, the inputs and the outputs that this library gave."""
    calls = {}
    for name, array in np.load(model.with_suffix(".npz")).items():
        signature, side, key = name.split("/", 2)
        calls.setdefault(signature, {"in": {}, "out": {}})[side][key] = array
    assert calls
    return [(signature, call["in"], call["out"]) for signature, call in calls.items()]


def assert_close(got, wanted):
    assert sorted(got) == sorted(wanted)
    for key, array in wanted.items():
        if array.dtype.kind == "f":
            scale = np.abs(array).max(initial=0.01)
            np.testing.assert_allclose(got[key], array, 2e-4, 2e-5 * scale, strict=True)
        else:
            np.testing.assert_array_equal(got[key], array, strict=True)


def call_in_python(model, signature, inputs):
    outputs = model.signatures[signature](**{k: tf.constant(v) for k, v in inputs.items()})
    return {k: np.asarray(v.numpy(), v.dtype.as_numpy_dtype) for k, v in outputs.items()}


@pytest.mark.parametrize("name", [*CONVERTIBLE, "trainer"])
def test_python_loads_it(folder, name):
    model = tf.saved_model.load(folder / name)
    for signature, inputs, outputs in calls_of(folder / name):
        assert_close(call_in_python(model, signature, inputs), outputs)


def test_python_trains_it_and_saves_it_again(folder, run, tmp_path):
    model = tf.saved_model.load(folder / "tuned")
    assert sorted(v.name for v in model.variables) == ["conv/filter:0", "head:0"]
    [(signature, inputs, _)] = calls_of(folder / "tuned")
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model.signatures[signature](tf.constant(inputs["x"]))["output"])
    variables = list(model.trainable_variables)
    for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
        assert np.any(gradient)
        variable.assign_sub(0.1 * gradient)
    tf.saved_model.save(model, tmp_path / "again", signatures=model.signatures)
    np.save(tmp_path / "x.npy", inputs["x"])
    run("saved_models", "run", tmp_path / "again", tmp_path / "x.npy", tmp_path / "y.npy")
    assert_close({"output": np.load(tmp_path / "y.npy")}, call_in_python(model, signature, inputs))


def test_python_differentiates_its_loops(folder):
    model = tf.saved_model.load(folder / "scanner")
    [(signature, inputs, _)] = calls_of(folder / "scanner")
    x, [w] = tf.constant(inputs["x"]), model.variables
    with tf.GradientTape() as tape:
        loaded = model.signatures[signature](x=x)["last"]
    with tf.GradientTape() as other:
        unrolled = tf.zeros([1, 4])
        for row in x:
            unrolled = tf.tanh(unrolled @ w + row)
    assert_close({"w": tape.gradient(loaded, w)}, {"w": other.gradient(unrolled, w).numpy()})


@pytest.mark.parametrize("name", [*CONVERTIBLE, "trainer"])
def test_the_c_library_loads_it(folder, name):
    session = CSession(folder / name)
    for signature, inputs, outputs in calls_of(folder / name):
        assert_close(session.run(signature, inputs), outputs)


def test_its_saver_writes_what_python_loads(folder, tmp_path):
    model = shutil.copytree(folder / "trainer", tmp_path / "trainer")
    (train, inputs, _), (read, _, trained) = calls_of(folder / "trainer")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta = tf.compat.v1.saved_model.load(session, ["serve"], str(model))
        step, saver = meta.signature_def[train], meta.saver_def
        feeds = {step.inputs[key].name: value for key, value in inputs.items()}
        session.run(step.outputs["Loss/mean"].name, feeds)
        prefix = str(model / "variables/variables")
        session.run(saver.save_tensor_name, {saver.filename_tensor_name: prefix})
    assert_close(call_in_python(tf.saved_model.load(model), read, {}), trained)


@pytest.mark.parametrize("name", CONVERTIBLE)
def test_it_converts_to_litert(folder, name):
    content = tf.lite.TFLiteConverter.from_saved_model(str(folder / name)).convert()
    interpreter = tf.lite.Interpreter(model_content=content)
    for signature, inputs, outputs in calls_of(folder / name):
        assert_close(interpreter.get_signature_runner(signature)(**inputs), outputs)


@pytest.mark.parametrize("name", CONVERTIBLE)
def test_it_converts_to_onnx(folder, name, tmp_path, monkeypatch):
    path = str(tmp_path / "model.onnx")
    for signature, inputs, outputs in calls_of(folder / name):
        source = ["--saved-model", str(folder / name), "--signature_def", signature]
        monkeypatch.setattr(sys, "argv", ["tf2onnx", *source, "--output", path])
        tf2onnx.convert.main()
        results = onnxruntime.InferenceSession(path).run(list(outputs), inputs)
        assert_close(dict(zip(outputs, results, strict=True)), outputs)


def test_tables_and_assets_survive(run, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    module = tf.Module()
    module.note = tf.saved_model.Asset(str(tmp_path / "words.txt"))
    lines = tf.lookup.TextFileInitializer(module.note, tf.string, -2, tf.int64, -1)
    module.ids = tf.lookup.StaticHashTable(lines, -1)
    module.rows = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0, 0.0])
    module.rows.insert(["b"], [[1.0, 2.0]])
    module.dense = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, 0, "", "$", 4)
    module.dense.insert(["c"], [7])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def serve(words):
        found = {name: getattr(module, name).lookup(words) for name in ("ids", "rows", "dense")}
        return {**found, "note": tf.io.read_file(module.note)}

    tf.saved_model.save(module, tmp_path / "theirs", signatures=serve)
    inputs = {"words": np.array([b"b", b"c"], object)}
    wanted = call_in_python(tf.saved_model.load(tmp_path / "theirs"), "serving_default", inputs)
    run("saved_models", "copy", tmp_path / "theirs", tmp_path / "ours")
    shutil.rmtree(tmp_path / "theirs")
    (tmp_path / "words.txt").unlink()
    ours = tf.saved_model.load(tmp_path / "ours")
    assert_close(call_in_python(ours, "serving_default", inputs), wanted)
    CSession(tmp_path / "ours")


def test_defaults_survive(run, tmp_path):
    ten = tf.constant([10.0, 20.0])

    @tf.function(input_signature=[tf.TensorSpec([2], name=name) for name in ("x", "bias")])
    def serve(x, bias=ten):
        return {"y": x + bias}

    tf.saved_model.save(tf.Module(), tmp_path / "theirs", signatures=serve)
    run("saved_models", "copy", tmp_path / "theirs", tmp_path / "ours")
    for name in ("theirs", "ours"):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            graph = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path / name))
            signature = graph.signature_def["serving_default"]
            y = session.run(signature.outputs["y"].name, {signature.inputs["x"].name: [1, 2]})
        assert y.tolist() == [11, 22]
        defaults = {k: tf.make_ndarray(v).tolist() for k, v in signature.defaults.items()}
        assert defaults == {"bias": [10, 20]}


def recorded(arrays, name):
    """A string tensor is recorded as its bytes, with their lengths under a second name."""
    if f"{name}#lengths" not in arrays:
        return arrays[name]
    lengths = arrays[f"{name}#lengths"]
    pieces = np.split(arrays[name], np.cumsum(lengths)[:-1])
    return np.array([piece.tobytes() for piece in pieces], object).reshape(lengths.shape)


@pytest.mark.parametrize("name", sorted(p.name for p in KERAS.glob("*")) or [NO_KERAS])
def test_a_keras_model_survives_loading_and_saving(run, name, tmp_path):
    case = json.loads((KERAS / name / "case.json").read_text(encoding="utf-8"))
    arrays = np.load(KERAS / name / "io.npz")
    run("saved_models", "copy", KERAS / name / case["model"], tmp_path / "copy")
    model = tf.saved_model.load(tmp_path / "copy")
    for n, call in enumerate(case["calls"]):
        inputs = {key: recorded(arrays, f"{n}/in/{key}") for key in call["feeds"]}
        wanted = {key: recorded(arrays, f"{n}/out/{key}") for key in call["fetches"]}
        assert_close(call_in_python(model, call["signature"], inputs), wanted)
