"""Seeded random sequences of calls on tables give TensorFlow's results, and fail where it does."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from random_ops.draw import BOOL, DOUBLE, FLOAT, INT32, INT64, STRING, Draw
from random_ops.workers import Refusal
from state_runner import Made, TensorFlowWithVariables, run_in_c_library

DRAWS = 25
NAMES = (f"table{number}" for number in itertools.count())
# Those for which TensorFlow has every kind of table.
PAIRS = [(INT32, FLOAT), (INT32, INT32), (INT64, DOUBLE), (INT64, INT64)]
PAIRS += [(STRING, BOOL), (STRING, FLOAT), (STRING, INT64)]


def keys_of(numbers, dtype):
    numbers = np.asarray(numbers)
    if dtype != STRING:
        return numbers.astype(dtype)
    return np.array([b"key number %d" % n for n in numbers.flat], STRING).reshape(numbers.shape)


def handle(op, key, value, *marks, **attrs):
    dtypes = {"key_dtype": key, "value_dtype": value}
    return Made(op, list(marks), {"shared_name": next(NAMES), **dtypes, **attrs})


def export(table):
    dtypes = {"Tkeys": table.attrs["key_dtype"], "Tvalues": table.attrs["value_dtype"]}
    return "LookupTableExportV2", [table], dtypes


def immutable(d, _):
    key, value = d.pick(*PAIRS, (INT64, STRING), (STRING, STRING))
    table = handle("HashTableV2", key, value)
    shape = d.shape(0, 2)
    default = d.array(d.pick([], [], shape if all(shape) else [], [9]), value)
    find = "LookupTableFindV2", [table, keys_of(d.indices(shape, 20), key), default], {}
    yield from [find, ("LookupTableSizeV2", [table], {})]
    size = d.int(1, 9)
    for _ in range(2):
        numbers = d.numbers.permutation(20)[: size + d.chance(0.2)]
        entries = [keys_of(numbers, key), d.array([len(numbers)], value)]
        yield d.pick("InitializeTableV2", "LookupTableImportV2"), [table, *entries], {}
    yield from [find, export(table), ("LookupTableInsertV2", [table, *entries], {})]


def mutable(d, _):
    (key, value), item = d.pick(*PAIRS), d.pick((), (1,), (3,))
    table = handle("MutableHashTableV2", key, value)
    if item:
        table = handle("MutableHashTableOfTensorsV2", key, value, value_shape=item)
    for _ in range(8):
        keys = keys_of(d.indices([d.size()], 20), key)
        values = d.array([len(keys), *item], value)
        yield d.pick(
            *[("LookupTableInsertV2", [table, keys, values], {})] * 3,
            ("LookupTableImportV2", [table, keys, values], {}),
            ("LookupTableRemoveV2", [table, keys], {}),
            ("LookupTableFindV2", [table, keys, d.pick(values, d.array(item, value))], {}),
            ("LookupTableSizeV2", [table], {}),
        )
    yield export(table)


def dense(d, _):
    """The buckets must be equal too, since checkpoints hold them."""
    (key, value), item, key_shape = d.pick(*PAIRS), d.pick((), (1,), (3,)), d.pick([], [], [2])
    marks = [keys_of(np.full(key_shape, number), key) for number in (-100, -101)]
    attrs = {"value_shape": item, "initial_num_buckets": 4, "max_load_factor": d.pick(0.5, 0.8)}
    table = handle("MutableDenseHashTableV2", key, value, *marks, **attrs)

    def some_keys():
        return keys_of(d.array([d.size(1), *key_shape], INT64, -9, 9), key)

    # After a removal, TensorFlow may insert a key that it has once more.
    for op in ["LookupTableInsertV2"] * 3 + ["LookupTableRemoveV2"]:
        keys = some_keys()
        values = [d.array([len(keys), *item], value)] * ("Insert" in op)
        yield from [(op, [table, keys, *values], {}), export(table)]
        yield "LookupTableFindV2", [table, some_keys(), d.array(item, value)], {}
    yield "LookupTableSizeV2", [table], {}
    yield "LookupTableFindV2", [table, marks[0][None], d.array(item, value)], {}


def text_files(d, folder):
    path = folder / next(NAMES)
    delimiter, ending = d.pick("\t", ","), d.pick("\n", "\r\n")
    lines = [delimiter.join([f" word {i}", str(7 * i), f"{i}.5"]) for i in range(d.int(1, 5))]
    lines[-1] = d.pick(*lines[-1:] * 9, "", "short")
    path.write_bytes((ending.join(lines) + d.pick("", ending)).encode())
    key_index, key = d.pick((-2, STRING), (-1, INT64), (0, STRING), (1, INT64), (1, INT32))
    choices = [(1, INT32), (2, FLOAT)]
    if key != INT32:
        choices += [(-1, INT64), (-1, INT64), (1, INT64), (-2, STRING), (0, INT64), (-1, INT32)]
    value_index, value = d.pick(*choices)
    table = handle("HashTableV2", key, value)
    attrs = {"key_index": key_index, "value_index": value_index, "delimiter": delimiter}
    attrs |= {"vocab_size": d.pick(-1, -1, 2), "offset": d.pick(0, 3)}
    fill = "InitializeTableFromTextFileV2", [table, np.array(bytes(path), STRING)], attrs
    yield from [fill, export(table)]


def comparable(call, reply):
    if isinstance(reply, Refusal):
        return "refused"
    if call[0] == "LookupTableExportV2" and "Dense" not in call[1][0].op:
        reply = [x[np.argsort(reply[0])] for x in reply]
    return [(x.dtype, x.shape, x.tolist()) for x in reply]


@pytest.mark.parametrize("sequence", [immutable, mutable, dense, text_files])
def test_random_sequences_agree(build, pytestconfig, tmp_path, sequence):
    draws = [Draw("table", pytestconfig.getoption("seed"), number) for number in range(DRAWS)]
    calls = [call for draw in draws for call in sequence(draw, tmp_path)]
    tensorflow, compared = TensorFlowWithVariables(), 0
    for call, ours in zip(calls, run_in_c_library(build, calls), strict=True):
        theirs = tensorflow.run(*call)
        assert comparable(call, ours) == comparable(call, theirs), f"{call}\n{ours}\n{theirs}"
        compared += not isinstance(theirs, Refusal)
    assert compared >= len(calls) // 3, "too few calls gave values to compare"


def test_old_ops_share_a_table_by_the_name_of_its_node(run, tmp_path):
    with tf.Graph().as_default() as graph:
        words = tf.compat.v1.placeholder(tf.string, [None], "words")
        table = tf.raw_ops.HashTable(key_dtype=tf.string, value_dtype=tf.int64, name="table")
        alias = tf.raw_ops.HashTable(key_dtype=tf.string, value_dtype=tf.int64, shared_name="table")
        table.op._set_attr("use_node_name_sharing", tf.compat.v1.AttrValue(b=True))
        ids = np.array([4, 5])
        fill = tf.raw_ops.InitializeTable(table_handle=table, keys=["a", "b"], values=ids)
        with tf.control_dependencies([fill]):
            tf.raw_ops.LookupTableFind(
                table_handle=alias, keys=words, default_value=np.int64(-1), name="ids"
            )
    with tf.compat.v1.Session(graph=graph) as session:
        wanted = session.run("ids:0", {words: ["b", "c"]})
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    np.save(tmp_path / "words.npy", np.array([b"b", b"c"]))
    feed = f"words={tmp_path / 'words.npy'}"
    printed = run("unified", "run", tmp_path / "model.pb", "--input", feed, "--output", "ids")
    assert str(wanted.tolist()) in printed
