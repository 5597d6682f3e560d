"""TensorFlow imports the files that we write, and gets our numbers."""

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import function_pb2

MODELS = ["attention", "nested", "namesakes", "checked", "constants"]
FORMATS = ["pb", "pbtxt", "inline.pb", "inline.pbtxt", "function.pb", "function.pbtxt"]


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported")
    run("write_models", path)
    return path


def read(path, message):
    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), message)
    message.ParseFromString(path.read_bytes())
    return message


def run_graph(graph_def, feeds, fetch):
    with tf.Graph().as_default():
        tf.import_graph_def(graph_def, name="")
        with tf.compat.v1.Session() as session:
            return session.run(fetch, feeds)


def caller_of(function):
    """A graph whose node Out has the function as its op."""
    graph = tf.compat.v1.GraphDef()
    graph.library.function.append(function)
    placeholder = graph.node.add(name="In/X", op="Placeholder")
    placeholder.attr["dtype"].type = function.signature.input_arg[0].type
    graph.node.add(name="Out", op=function.signature.name, input=["In/X"])
    return graph


def run_file(path, x):
    if ".function" in path.suffixes:
        graph = caller_of(read(path, function_pb2.FunctionDef()))
    else:
        graph = read(path, tf.compat.v1.GraphDef())
    return run_graph(graph, {"In/X:0": x}, "Out:0")


def test_the_demos_mlp(run, tmp_path):
    run("demo", tmp_path)
    graph = read(tmp_path / "mlp.pb", tf.compat.v1.GraphDef())
    result = run_graph(graph, {"pixels:0": np.load(tmp_path / "pixels.npy")}, "probabilities:0")
    np.testing.assert_allclose(result, np.load(tmp_path / "probabilities.npy"), rtol=1e-5)


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("model", MODELS)
def test_gives_the_same_numbers(folder, model, ending):
    result = run_file(folder / f"{model}.{ending}", np.load(folder / f"{model}.input.npy"))
    expected = np.load(folder / f"{model}.output.npy")
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize("ending", FORMATS[:4])
@pytest.mark.parametrize("model", ["looping", "scanning", "derivatives"])
def test_branches_loops_and_lists(folder, model, ending):
    test_gives_the_same_numbers(folder, model, ending)


@pytest.mark.parametrize("ending", ["pb", "inline.pbtxt"])
def test_variables_start_initialized_and_effects_keep_their_order(folder, ending):
    feeds = {"In/X:0": np.load(folder / "stateful.input.npy")}
    with tf.Graph().as_default():
        tf.import_graph_def(read(folder / f"stateful.{ending}", tf.compat.v1.GraphDef()), name="")
        with tf.compat.v1.Session() as session:
            results = [session.run("Out:0", feeds) for _ in range(3)]
    np.testing.assert_allclose(results, np.load(folder / "stateful.output.npy"), 1e-5, 1e-5)


@pytest.mark.parametrize("ending", FORMATS)
def test_effects_run(folder, ending):
    with pytest.raises(tf.errors.InvalidArgumentError, match="too large"):
        run_file(folder / f"checked.{ending}", np.full((1, 4), 200, np.float32))


@pytest.mark.parametrize("model", MODELS)
def test_both_encodings_hold_one_message(folder, model):
    binary = read(folder / f"{model}.pb", tf.compat.v1.GraphDef())
    assert binary == read(folder / f"{model}.pbtxt", tf.compat.v1.GraphDef())
