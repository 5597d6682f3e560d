"""Graphs with frames, TensorArrays and reference variables run as in TensorFlow's sessions."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from old_models import MODELS, random_model, v1
from random_ops.workers import Refusal
from tensorflow.python.grappler import tf_optimizer

RANDOM_MODELS = 3


@pytest.fixture(autouse=True)
def frames():
    v1.disable_control_flow_v2()
    yield
    v1.enable_control_flow_v2()


@pytest.fixture(scope="module")
def replies_here(build):
    """Gives the C library's replies to the runs of a GraphDef."""
    library = build / "lib/compat/libtensorflow.so"
    with subprocess.Popen(
        [sys.executable, "-c", "import session_runner; session_runner.serve()", library],
        cwd=Path(__file__).parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:

        def ask(graph_def, runs):
            pickle.dump((graph_def.SerializeToString(), runs), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield ask


def by_name(fetches, feeds):
    values = {x.name: np.array(value, x.dtype.as_numpy_dtype) for x, value in feeds.items()}
    return values, [x.name for x in fetches]


def record(make):
    """The model's graph, its runs, and what TensorFlow replies to them."""
    with tf.Graph().as_default() as graph:
        runs = [by_name(*run) for run in make()]
        runs.insert(0, ({}, [v1.global_variables_initializer().name]))
    config = v1.ConfigProto(inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    replies = []
    with v1.Session(graph=graph, config=config) as session:
        for feeds, names in runs:
            try:
                replies.append([np.array(x) for x in session.run(names, feeds) if x is not None])
            except tf.errors.OpError as error:
                replies.append(Refusal(error.error_code, error.message))
    return graph, runs, replies


def shuffled(graph):
    graph_def = graph.as_graph_def()
    nodes = list(graph.as_graph_def().node)
    del graph_def.node[:]
    graph_def.node.extend(nodes[i] for i in np.random.default_rng(0).permutation(len(nodes)))
    return graph_def


def optimized(graph, runs):
    meta_graph = v1.MetaGraphDef(graph_def=graph.as_graph_def())
    kept = {name.split(":")[0] for feeds, names in runs for name in (*feeds, *names)}
    meta_graph.collection_def["train_op"].node_list.value[:] = sorted(kept)
    config = v1.ConfigProto()
    options = config.graph_options.rewrite_options
    options.optimizers.extend(["pruning", "constfold", "arithmetic", "loop", "dependency"])
    return tf_optimizer.OptimizeGraph(config, meta_graph)


def check(replies_here, make, optimize):
    graph, runs, replies = record(make)
    forms = {"as built": graph.as_graph_def(), "shuffled": shuffled(graph)}
    assert not {"While", "If", "StatelessWhile", "StatelessIf"} & {
        node.op for node in forms["as built"].node
    }
    if optimize:
        forms["optimized"] = optimized(graph, runs)
    for form, graph_def in forms.items():
        actuals = replies_here(graph_def, runs)
        for (_, names), actual, wanted in zip(runs, actuals, replies, strict=True):
            where = f"{form}, {names}: {actual}, not {wanted}"
            assert isinstance(actual, Refusal) == isinstance(wanted, Refusal), where
            if isinstance(wanted, Refusal):
                assert actual.code == wanted.code, where
                continue
            for x, y in zip(actual, wanted, strict=True):
                np.testing.assert_allclose(x, y, rtol=1e-4, atol=1e-5, err_msg=where, strict=True)


@pytest.mark.parametrize("make", MODELS)
def test_models_agree(replies_here, make):
    check(replies_here, make, optimize=False)


@pytest.mark.parametrize("number", range(RANDOM_MODELS))
def test_random_programs_agree(replies_here, pytestconfig, number):
    check(
        replies_here, lambda: random_model([pytestconfig.getoption("seed"), number]), optimize=True
    )
