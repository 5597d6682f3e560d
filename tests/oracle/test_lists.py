"""The list ops give TensorFlow's eager results, and fail where they fail there."""

import subprocess

import numpy as np
import pytest
import tensorflow as tf

ops = tf.raw_ops
STEPS = 250
FLOAT = {"element_dtype": tf.float32}


class Drawer:
    """Draws the ops that make lists, and those that use one. Most items are [2, 3]."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def tensor(self, *shape):
        return self.random.normal(size=shape).astype(np.float32)

    def item_shape(self):
        return self.pick([2, 3], [2, 3], [2, 3], [1, 3], [0, 3], [2, 1])

    def element_shape(self):
        return np.int32(self.pick(-1, [-1, -1], [-1, 3], [2, -1], [2, 3]))

    def indices(self, count):
        return self.random.integers(0, 5, count).astype(np.int32)

    def creation(self):
        shape = {"element_shape": self.element_shape()}
        count = self.pick(0, 1, 3, 4)
        rows = {"tensor": self.tensor(count, *self.item_shape()), **shape}
        scatter = {**rows, "indices": self.indices(count)}
        lengths = np.int64(self.pick([2, 2], [0, 1, 3], [4], [2, 1], [5, -1]))
        parts = {"tensor": self.tensor(4, 3), "element_shape": self.pick(-1, [-1, 3], [-1, 2])}
        return self.pick(
            (ops.EmptyTensorList, {**shape, **FLOAT, "max_num_elements": self.pick(-1, 0, 2)}),
            (ops.TensorListReserve, {**shape, **FLOAT, "num_elements": self.pick(count, 2, -1)}),
            (ops.TensorListFromTensor, rows),
            (ops.TensorListScatter, scatter),
            (ops.TensorListScatterV2, {**scatter, "num_elements": self.pick(-1, 3, 6)}),
            (ops.TensorListSplit, {**parts, "lengths": lengths}),
        )

    def use(self, size):
        index = {"index": self.pick(0, 0, 1, 2, 4)}
        item = self.tensor(*self.item_shape())
        grows = {"resize_if_index_out_of_bounds": self.pick(False, True)}
        wanted = {"element_shape": self.element_shape(), **FLOAT}
        # TensorFlow checks no shape of a single item that it gives, or of rows that it scatters.
        unchecked = {"element_shape": -1, **FLOAT}
        # Where that leaves a gap, it is filled with float32[0] tensors and not with unset items.
        rows = {"tensor": self.tensor(2, 2, 3), "indices": np.int32([size, size // 2])}
        lengths = np.int64(self.pick([], [1, 2, 0, 1, 1, 1, 1, 1]))
        return self.pick(
            (ops.TensorListPushBack, {"tensor": item}),
            (ops.TensorListSetItem, {**index, **grows, "item": item}),
            (ops.TensorListResize, {"size": self.pick(0, 1, 3, 5, -1)}),
            (ops.TensorListScatterIntoExistingList, rows),
            (ops.TensorListPopBack, unchecked),
            (ops.TensorListGetItem, {**index, **unchecked}),
            (ops.TensorListElementShape, {"shape_type": self.pick(tf.int32, tf.int64)}),
            (ops.TensorListStack, {**wanted, "num_elements": self.pick(-1, -1, 3)}),
            (ops.TensorListGather, {**wanted, "indices": self.indices(self.pick(0, 1, 2))}),
            (ops.TensorListConcatV2, {**wanted, "leading_dims": lengths}),
        )


def call(op, arguments, handle):
    """The op's outputs; a list comes first, and its length last."""
    outputs = tf.nest.flatten(
        op(**arguments, **({} if handle is None else {"input_handle": handle}))
    )
    if outputs[0].dtype == tf.variant:
        outputs.append(ops.TensorListLength(input_handle=outputs[0]))
    return outputs


def draw_program(seed):
    """A graph, the values of its tensors by name, and the tensors that fail."""
    drawer, graph = Drawer(seed), tf.Graph()
    lists, expected, failing = [], {}, []
    for step in range(STEPS):
        creates = not lists or step % 6 == 0
        eager_list, graph_list, size = (None, None, 0) if creates else drawer.pick(*lists[-8:])
        op, arguments = drawer.creation() if creates else drawer.use(size)
        try:
            with graph.as_default():
                tensors = call(op, arguments, graph_list)
        except ValueError:
            continue
        try:
            values = call(op, arguments, eager_list)
        except tf.errors.InvalidArgumentError:
            failing.append(tensors[-1].name)
            continue
        for tensor, value in zip(tensors, values, strict=True):
            if value.dtype != tf.variant:
                expected[tensor.name] = value.numpy()
                continue
            # This keeps TensorFlow's shape inference from refusing most wrong calls itself.
            with graph.as_default():
                hidden = ops.PlaceholderWithDefault(input=tensor, shape=[])
            lists.append((value, hidden, int(values[-1])))
    return graph, expected, failing


def check_run(run, path, expected, *inputs):
    fetches = [word for name in expected for word in ["--output", name]]
    run("unified", "run", path, *inputs, *fetches, "--save", path.with_suffix(".npz"))
    with np.load(path.with_suffix(".npz")) as results:
        for name, wanted in expected.items():
            np.testing.assert_array_equal(results[name], wanted, err_msg=name, strict=True)


@pytest.mark.parametrize("seed", range(3))
def test_random_programs_agree(run, build, tmp_path, seed):
    graph, expected, failing = draw_program(seed)
    assert len(expected) > STEPS // 3
    assert len(failing) > STEPS // 20
    path = tmp_path / "lists.pb"
    path.write_bytes(graph.as_graph_def().SerializeToString())
    check_run(run, path, expected)
    for name in failing:
        command = [build / "bin/unified", "run", path, "--output", name]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 1, f"{name} gives {result.stdout}"
        assert "TensorList" in result.stderr


def loops(x):
    grown = tf.while_loop(
        lambda i, _: i < tf.shape(x)[0],
        lambda i, array: (i + 1, array.write(i, x[: i + 1])),
        (0, tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)),
    )[1]
    optional = tf.cond(
        x[0, 0] < 100,
        lambda: ops.OptionalFromValue(components=[x]),
        ops.OptionalNone,
    )
    return [
        tf.map_fn(lambda row: row * row[0], x),
        tf.scan(tf.maximum, x, reverse=True),
        tf.foldl(tf.subtract, x),
        grown.concat(),
        ops.OptionalHasValue(optional=optional),
        *ops.OptionalGetValue(optional=optional, output_types=[x.dtype], output_shapes=[None]),
    ]


def test_tensorflows_loops_over_lists_run(run, tmp_path):
    traced = tf.function(loops, autograph=False).get_concrete_function(
        tf.TensorSpec([None, 3], name="x")
    )
    x = Drawer(0).tensor(5, 3)
    np.save(tmp_path / "x.npy", x)
    path = tmp_path / "loops.pb"
    path.write_bytes(traced.graph.as_graph_def().SerializeToString())
    expected = {y.name: value.numpy() for y, value in zip(traced.outputs, traced(x), strict=True)}
    check_run(run, path, expected, "--input", f"x={tmp_path}/x.npy")
