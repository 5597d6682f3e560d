"""Seeded random images, matrices and signals give TensorFlow's results."""

import numpy as np
import pytest
import tensorflow as tf

ops = tf.raw_ops
GRIDS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
DRAWS = 40


def numbers(random, shape, dtype):
    values = random.normal(size=shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * random.normal(size=shape)
    return values.astype(dtype)


def resizes(random):
    shape = [2, *random.integers(1, 24, 2), random.integers(1, 5)]
    images = random.integers(0, 256, shape).astype(random.choice(["uint8", "float32"]))
    size = random.integers(1, 24, 2).astype(np.int32)
    grid = random.choice(GRIDS)
    for op in [ops.ResizeNearestNeighbor, ops.ResizeBilinear, ops.ResizeBicubic]:
        yield op, {"images": images, "size": size, **grid}


def resize_gradients(random):
    grads, images = (numbers(random, [2, *random.integers(1, 12, 2), 3], "f4") for _ in range(2))
    grid = random.choice(GRIDS)
    yield ops.ResizeNearestNeighborGrad, {"grads": grads, "size": images.shape[1:3], **grid}
    for op in [ops.ResizeBilinearGrad, ops.ResizeBicubicGrad]:
        yield op, {"grads": grads, "original_image": images, **grid}


def pieces(random):
    images = numbers(random, [3, *random.integers(1, 12, 2), 2], "f4")
    crop = {
        "image": images,
        "boxes": (random.integers(-2, 13, [5, 4]) / 10).astype(np.float32),
        "box_ind": random.integers(0, 3, 5).astype(np.int32),
        "crop_size": random.integers(1, 8, 2).astype(np.int32),
    }
    for method in ["bilinear", "nearest"]:
        yield ops.CropAndResize, {**crop, "method": method, "extrapolation_value": 9}
    windows = {
        name: [1, *random.integers(1, 5, 2).tolist(), 1] for name in ["ksizes", "strides", "rates"]
    }
    yield ops.ExtractImagePatches, {"images": images, "padding": "SAME", **windows}


def suppression(random):
    dtype = random.choice([np.float16, np.float32])
    inputs = {
        "boxes": random.random([60, 4]).astype(dtype),
        "scores": (random.integers(-5, 30, 60) / 30).astype(dtype),
        "max_output_size": int(random.integers(0, 70)),
        "iou_threshold": dtype(random.random()),
        "score_threshold": dtype(random.choice([-1, 0.2])),
        "soft_nms_sigma": dtype(random.choice([0, 0.3])),
    }
    yield ops.NonMaxSuppressionV5, {**inputs, "pad_to_max_output_size": random.random() < 0.5}


def matrices(random):
    dtype = random.choice([np.float32, np.float64, np.complex64, np.complex128])
    n = random.choice([1, 2, 5, 18, 40])
    matrix = numbers(random, [2, n, n], dtype) / dtype(4 * n**0.5) + np.eye(n, dtype=dtype)
    shuffled = random.permutation(matrix, axis=1)
    rhs = numbers(random, [2, n, random.integers(1, 4)], dtype)
    adjoint, lower = (random.random(2) < 0.5).tolist()
    yield ops.Cholesky, {"input": matrix @ matrix.conj().swapaxes(1, 2)}
    yield ops.MatrixDeterminant, {"input": shuffled}
    yield ops.MatrixInverse, {"input": shuffled, "adjoint": adjoint}
    yield ops.MatrixSolve, {"matrix": shuffled, "rhs": rhs, "adjoint": adjoint}
    system = {"matrix": matrix[:, None], "rhs": rhs}
    yield ops.MatrixTriangularSolve, {**system, "lower": lower, "adjoint": adjoint}


def transforms(random):
    axes = random.integers(1, 4)
    suffix = ["", "2D", "3D"][axes - 1]
    lengths = random.integers(1, [300, 40, 8][axes - 1], axes).astype(np.int32)
    signal = numbers(random, [2, *(lengths + random.integers(0, 3, axes))], np.complex64)
    for name in ["FFT", "IFFT"]:
        yield getattr(ops, name + suffix), {"input": signal}
    yield getattr(ops, "RFFT" + suffix), {"input": signal.real, "fft_length": lengths}
    yield getattr(ops, "IRFFT" + suffix), {"input": signal, "fft_length": lengths}


# The error allowed, relative to the largest element of a result.
@pytest.mark.parametrize(
    ("draw", "tolerance"),
    [
        (resizes, 0),
        (resize_gradients, 1e-5),
        (pieces, 0),
        (suppression, 1e-6),
        (matrices, 1e-5),
        (transforms, 1e-6),
    ],
)
def test_random_calls_agree(run, tmp_path, draw, tolerance):
    random = np.random.default_rng(0)
    calls = [call for _ in range(DRAWS) for call in draw(random)]
    expected = {}
    with tf.Graph().as_default() as graph:
        names = [[y.name for y in tf.nest.flatten(op(**arguments))] for op, arguments in calls]
    for outputs, (op, arguments) in zip(names, calls, strict=True):
        expected.update(zip(outputs, tf.nest.flatten(op(**arguments)), strict=True))

    (tmp_path / "ops.pb").write_bytes(graph.as_graph_def().SerializeToString())
    fetches = [word for name in expected for word in ["--output", name]]
    run("unified", "run", tmp_path / "ops.pb", *fetches, "--save", tmp_path / "results.npz")
    with np.load(tmp_path / "results.npz") as results:
        for name, tensor in expected.items():
            wanted = tensor.numpy()
            allowed = tolerance * float(np.abs(wanted).max(initial=0))
            np.testing.assert_allclose(
                results[name], wanted, rtol=0, atol=allowed, err_msg=name, strict=True
            )
