"""Each library reads the checkpoints that the other one writes."""

import os

import numpy as np
import pytest
from random_ops.draw import ANY, BFLOAT16, BOOL, STRING
from random_ops.workers import Refusal, TensorFlow, Worker


@pytest.fixture(scope="module")
def libraries(build):
    """By name, functions that run a list of calls and give the results of the last."""
    worker = Worker(build / "lib/compat/libtensorflow.so")

    def ours(*call):
        worker.send(call)
        return worker.receive()

    def runner(run):
        def run_all(calls):
            replies = [run(*call) for call in calls]
            assert not [reply for reply in replies if isinstance(reply, Refusal)]
            return replies[-1]

        return run_all

    yield {"ours": runner(ours), "theirs": runner(TensorFlow().run)}
    worker.close()


@pytest.fixture(params=[("ours", "theirs"), ("theirs", "ours")], ids="-to-".join)
def writer_and_reader(request, libraries):
    return [libraries[name] for name in request.param]


def text(*items):
    return np.array([os.fsencode(item) for item in items], STRING)


def save(op, path, parts):
    names, slices, values = zip(*parts, strict=True)
    return op, [text(path).reshape(()), text(*names), text(*slices), list(values)], {}


def restore(path, parts):
    names, slices, values = zip(*parts, strict=True)
    inputs = [text(path).reshape(()), text(*names), text(*slices)]
    return "RestoreV2", inputs, {"dtypes": [value.dtype for value in values]}


def sample(shape, dtype):
    numbers = np.random.default_rng(0).integers(0, 100, shape)
    if dtype == STRING:
        return text(*("x\0" * n for n in numbers.flat)).reshape(shape)
    return np.asarray(numbers % 2 if dtype == BOOL else numbers).astype(dtype)


def whole_tensors(dtypes):
    return [
        (f"{dtype}/{shape}", "", sample(shape, dtype))
        for dtype in dict.fromkeys(dtypes)
        for shape in [(), (2, 3), (0, 2)]
    ]


def assert_restored(reader, path, parts):
    for got, (name, _, wanted) in zip(reader([restore(path, parts)]), parts, strict=True):
        np.testing.assert_array_equal(got, wanted, err_msg=name, strict=True)


def test_bundles_have_tensorflows_bytes(libraries, tmp_path):
    parts = whole_tensors(ANY)
    for name, library in libraries.items():
        library([save("SaveV2", tmp_path / name, parts)])
    data = {(tmp_path / f"{name}.data-00000-of-00001").read_bytes() for name in libraries}
    assert len(data) == 1
    assert_restored(libraries["theirs"], tmp_path / "ours", parts)
    assert_restored(libraries["ours"], tmp_path / "theirs", parts)


@pytest.mark.parametrize("op", ["SaveV2", "SaveSlices"])
def test_shards_and_slices(libraries, writer_and_reader, tmp_path, op):
    writer, reader = writer_and_reader
    # The keys of these slices have numbers of one, two and three bytes.
    matrix, words = sample((9000, 5), np.dtype("float32")), sample((3, 2), STRING)
    shards = [
        [("m", "9000 5 0,70:-", matrix[:70]), ("w", "3 2 -:0,1", words[:, :1])],
        [("m", "9000 5 70,8930:0,2", matrix[70:, :2]), ("w", "3 2 -:1,1", words[:, 1:])],
        [("m", "9000 5 70,8930:2,3", matrix[70:, 2:])],
    ]
    if op == "SaveV2":
        paths, path = [tmp_path / f"c_temp/part{i}" for i in range(3)], tmp_path / "c"
        merge = [("MergeV2Checkpoints", [text(*paths), text(path).reshape(())], {})]
    else:
        paths = [tmp_path / f"c-0000{i}-of-00003" for i in range(3)]
        path, merge = tmp_path / "c-?????-of-00003", []
    writer([save(op, *shard) for shard in zip(paths, shards, strict=True)] + merge)
    wanted = [("m", "", matrix), ("m", "9000 5 60,20:1,3", matrix[60:80, 1:4])]
    # TensorFlow writes slices of strings to a bundle, but cannot join them.
    if op != "SaveV2" or reader is libraries["ours"]:
        wanted.append(("w", "", words))
    assert_restored(reader, path, wanted)


def test_version_1(writer_and_reader, tmp_path):
    writer, reader = writer_and_reader
    # TensorFlow cannot read the others in this format.
    lacking = [BFLOAT16, *map(np.dtype, ["uint16", "uint32", "uint64"])]
    parts = [p for p in whole_tensors(d for d in ANY if d not in lacking) if p[2].size]
    writer([save("SaveSlices", tmp_path / "c", parts)])
    assert_restored(reader, tmp_path / "c", parts)


def test_an_index_of_several_blocks(writer_and_reader, tmp_path):
    writer, reader = writer_and_reader
    parts = [(f"{i}{'n' * 1000}", "", np.array(i, "int32")) for i in range(600)]
    writer([save("SaveV2", tmp_path / "c", parts)])
    assert_restored(reader, tmp_path / "c", parts[::20])


def test_tensorflow_reads_a_bundle_whose_last_shard_does_not_exist(libraries, tmp_path):
    """A crash while a checkpoint is replaced may leave one."""
    parts = [("x", "", np.array(7, "int32"))]
    libraries["ours"]([save("SaveV2", tmp_path / "c", parts)])
    index = bytearray((tmp_path / "c.index").read_bytes())
    assert index[3:5] == b"\x08\x01"
    index[4] = 2
    end = index.index(b"\0\0\0\0\1\0\0\0\0") + 9
    index[end : end + 4] = masked_crc32c(index[:end]).to_bytes(4, "little")
    (tmp_path / "c.index").write_bytes(index)
    (tmp_path / "c.data-00000-of-00001").rename(tmp_path / "c.data-00000-of-00002")
    assert_restored(libraries["theirs"], tmp_path / "c", parts)


def masked_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (crc & 1) * 0x82F63B78
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
