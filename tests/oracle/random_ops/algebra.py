"""Generators for reductions, products, losses, linear algebra and Fourier transforms."""

import math

import numpy as np

from .draw import (
    BOOL,
    COMPLEX,
    COMPLEX64,
    DOUBLE,
    FLOAT,
    FLOATING,
    INDEX,
    INEXACT,
    INT32,
    INTEGER,
    NUMBER,
    REAL,
    Call,
    generates,
)


def terms(count, size=4):
    """The size of a sum of `count` random terms."""
    return size * (1 + count) ** 0.5


def factors(d, usual):
    """Numbers whose long products neither vanish nor overflow."""
    dtype = d.dtype(usual)
    x = d.array(d.shape(large=2_000), dtype, *((-1, 1) if dtype in INTEGER else (-0.05, 0.05)))
    return np.array(x + dtype.type(1)) if dtype in INEXACT else x


@generates("Sum Mean Prod", NUMBER)
@generates("Max Min", REAL)
@generates("All Any", [BOOL])
def reduction(d, usual):
    x = factors(d, usual) if d.op == "Prod" else d.array(d.shape(0, 5), d.dtype(usual))
    axes = d.signed(d.some(range(x.ndim)), x.ndim)
    call = Call(
        x, d.index(axes[0] if len(axes) == 1 and d.chance() else axes), **d.flags("keep_dims")
    )
    return (
        call.summed(terms(math.prod(x.shape[i] for i in axes)))
        if usual is NUMBER
        else call.either_zero()
    )


@generates("ArgMax ArgMin")
def position(d):
    # Distinct in every dtype, since TensorFlow does not say which of equals it finds.
    shape = d.shape(1)
    axis = d.axis(len(shape))
    shape[axis] = min(shape[axis], 127)
    x = d.numbers.random(shape).argsort(axis).astype(d.pick(*REAL))
    return Call(x, d.index(axis), output_type=d.pick(*INDEX))


@generates("Cumsum Cumprod")
def scan(d):
    x = factors(d, NUMBER) if d.op == "Cumprod" else d.array(d.shape(1), d.dtype(NUMBER))
    axis = d.axis(max(x.ndim, 1))
    floor = 10 * terms(max(x.shape, default=1))
    return Call(x, d.index(axis), **d.flags("exclusive reverse")).summed(floor)


@generates("L2Loss")
def l2_loss(d):
    return Call(d.array(d.shape(large=20_000), d.dtype(FLOATING), -1, 1)).summed(0)


@generates("BiasAddGrad")
def bias_gradient(d):
    dy = d.array(d.shape(2, 5), d.dtype(NUMBER))
    return Call(dy, data_format=d.pick("NHWC", "NCHW")).summed(terms(dy.size))


@generates("Softmax", 0.001)
@generates("LogSoftmax", 10)
def softmax(d, floor):
    x = d.array(d.shape(1, large=30_000), d.dtype(FLOATING), -8, 8)
    return Call(d.with_special_values(x, [0, 1, -np.inf])).summed(floor)


@generates("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits")
def cross_entropy(d):
    shape, dtype = d.shape(2, 2, large=30_000), d.dtype(FLOATING)
    if d.op.startswith("Sparse"):
        labels = d.indices(shape[:1], shape[1])
    else:
        labels = d.array(d.broadcastable(shape), dtype, 0, 1)
    return Call(d.array(shape, dtype), labels).summed(4)


@generates("MatMul BatchMatMul BatchMatMulV2")
def matmul(d):
    m, k, n = (d.int(1, 300) if d.is_large and d.chance(0.8) else d.size() for _ in range(3))
    batch = [] if d.op == "MatMul" else d.shape(0, 1 if d.is_large else 3, large=1)
    flags = d.flags("transpose_a transpose_b" if d.op == "MatMul" else "adj_x adj_y")
    dtype = d.dtype(INEXACT + INDEX)
    inputs = []
    for matrix, is_flipped in zip(([m, k], [k, n]), flags.values(), strict=True):
        outer = d.broadcastable(batch) if d.op == "BatchMatMulV2" else batch
        inputs.append(d.array(outer + (matrix[::-1] if is_flipped else matrix), dtype))
    return Call(*inputs, **flags).summed(terms(k, 16))


@generates("Einsum")
def einsum(d):
    sizes, batch = {label: min(d.size(), 5) for label in "abcD"}, d.shape(0, 2, large=1)
    dots, dtype = d.pick("", "", "..."), d.dtype(INEXACT + INDEX)
    words = [d.random.choices("abcD", k=d.int(0, 3)) for _ in range(d.int(1, 2))]
    result = d.some(sorted({label for word in words for label in word}))
    inputs = [
        d.array((d.broadcastable(batch) if dots else []) + [sizes[c] for c in word], dtype)
        for word in words
    ]
    equation = ",".join(dots + "".join(word) for word in words) + "->" + "".join(result) + dots
    return Call(inputs, equation=equation).summed(200)


def square_matrices(d):
    """Far from singular, with rows in any order so that solvers must pivot."""
    n = d.int(20, 90) if d.is_large else d.size()
    x = d.array([*d.shape(0, 2, large=1), n, n], d.pick(FLOAT, DOUBLE, *COMPLEX), -1, 1)
    return (x / (n + 1) + np.eye(n)).astype(x.dtype)


@generates("Cholesky")
def cholesky(d):
    x = square_matrices(d)
    return Call(x @ x.conj().swapaxes(-1, -2)).rounded(1)


@generates("MatrixInverse MatrixDeterminant MatrixSolve")
def solver(d):
    x = d.numbers.permutation(square_matrices(d), axis=-2)
    if d.op == "MatrixDeterminant":
        return Call(x).rounded(1)
    right = [d.array([*x.shape[:-1], d.size()], x.dtype)] if d.op == "MatrixSolve" else []
    return Call(x, *right, **d.flags("adjoint")).rounded(4)


@generates("MatrixTriangularSolve")
def triangular_solver(d):
    x = square_matrices(d)
    right = d.array([*d.broadcastable(list(x.shape[:-2])), x.shape[-1], d.size()], x.dtype)
    return Call(x, right, **d.flags("lower adjoint")).rounded(4)


@generates("FFT IFFT RFFT IRFFT", 1)
@generates("FFT2D IFFT2D RFFT2D IRFFT2D", 2)
@generates("FFT3D IFFT3D RFFT3D IRFFT3D", 3)
def fourier(d, rank):
    lengths = d.shape(rank, rank, least=1, large=3_000)
    batch, dtype = d.shape(0, 2, large=1), d.pick(*COMPLEX)
    real = FLOAT if dtype == COMPLEX64 else DOUBLE
    # TensorFlow's own error grows with the length where that is no power of two.
    floor = 10 * terms(math.prod(lengths))
    if "RFFT" not in d.op:
        return Call(d.array(batch + lengths, dtype)).rounded(floor)
    given = [n + d.pick(0, 0, 2) for n in lengths]
    if d.op.startswith("RFFT"):
        x, attrs = d.array(batch + given, real), {"Tcomplex": dtype}
    else:
        given[-1] = given[-1] // 2 + 1
        x, attrs = d.array(batch + given, dtype), {"Treal": real}
    # For an empty input, TensorFlow hands back memory that it has not written.
    return Call(x, d.index(lengths, INT32), **attrs).rounded(floor).fragile()
