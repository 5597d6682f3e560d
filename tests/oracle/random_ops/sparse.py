"""Generators for the ops on sparse and ragged tensors."""

import math

import numpy as np

from .draw import (
    ANY,
    COMPLEX,
    DOUBLE,
    FLOAT,
    FLOATING,
    INDEX,
    INT32,
    INT64,
    NUMBER,
    REAL,
    STRING,
    Call,
    generates,
)


def longs(values):
    return np.array(values, INT64)


def small_shape(d, low=1, high=3, least=0):
    return [min(d.size(least), 5) for _ in range(d.int(low, high))]


def sparse(d, shape, dtype, in_order=True):
    indices = np.argwhere(d.numbers.random(shape) < d.pick(0, 0.3, 0.3, 0.6, 1))
    if not in_order and d.chance():
        indices = d.numbers.permutation(indices)
    return [longs(indices), d.array([len(indices)], dtype), longs(shape)]


def row_splits(d, rows):
    return np.cumsum([0] + [d.pick(0, 1, 2, 3, 4) for _ in range(rows)]).tolist()


def nested_splits(d, levels):
    nested = [row_splits(d, min(d.size(), 5))]
    while len(nested) < levels:
        nested.append(row_splits(d, nested[-1][-1]))
    return nested


@generates("SparseReorder")
def reorder(d):
    return Call(*sparse(d, small_shape(d), d.dtype(), in_order=False)).fragile()


@generates("SparseFillEmptyRows")
def fill_empty_rows(d):
    dtype = d.dtype()
    return Call(*sparse(d, small_shape(d), dtype, in_order=False), d.array([], dtype))


@generates("SparseFillEmptyRowsGrad")
def fill_empty_rows_grad(d):
    size = d.size()
    return Call(longs(d.some(range(size))), d.array([size], d.dtype(NUMBER))).summed(50)


@generates("SparseReshape")
def reshape(d):
    indices, _, shape = sparse(d, small_shape(d, 1, 4), FLOAT, in_order=False)
    sizes = d.numbers.permutation(shape).tolist()
    cut = d.int(0, len(sizes))
    wanted = [math.prod(sizes[:cut]), *sizes[cut:]]
    if d.chance():
        wanted[d.int(0, len(wanted) - 1)] = -1
    return Call(indices, shape, longs(wanted))


@generates("SparseConcat")
def concat(d):
    shape, dtype = small_shape(d), d.dtype()
    axis, parts = d.axis(len(shape)), []
    for _ in range(d.int(2, 3)):
        shape[axis] = d.int(0, 4)
        parts.append(sparse(d, shape, dtype))
    return Call(*map(list, zip(*parts, strict=True)), concat_dim=axis).fragile()


def block(d, shape):
    return longs([d.int(0, n + 1) // 2 for n in shape]), longs([d.int(0, 6) for _ in shape])


@generates("SparseSlice")
def sparse_slice(d):
    shape = small_shape(d)
    return Call(*sparse(d, shape, d.dtype(), in_order=False), *block(d, shape))


@generates("SparseSliceGrad")
def sparse_slice_grad(d):
    shape = small_shape(d)
    indices, (start, size) = sparse(d, shape, FLOAT)[0], block(d, shape)
    inside = indices[np.all((indices >= start) & (indices < start + size), axis=1)] - start
    return Call(d.array([len(inside)], d.dtype(NUMBER)), indices, start, inside)


@generates("SparseTensorDenseMatMul")
def matmul(d):
    attrs, dtype = d.flags("adjoint_a adjoint_b"), d.dtype([*FLOATING, *COMPLEX, INT32])
    rows, inner, columns = d.size(), d.size(), d.size()
    a = sparse(d, [inner, rows] if attrs["adjoint_a"] else [rows, inner], dtype, in_order=False)
    b = d.array([columns, inner] if attrs["adjoint_b"] else [inner, columns], dtype)
    return Call(d.index(a[0]), *a[1:], b, **attrs).summed(50)


@generates("SparseTensorDenseAdd")
def dense_add(d):
    shape, dtype, index = small_shape(d), d.dtype(NUMBER), d.pick(*INDEX)
    indices, values, _ = sparse(d, shape, dtype, in_order=False)
    return Call(d.index(indices, index), values, d.index(shape, index), d.array(shape, dtype))


@generates("SparseAdd")
def add(d):
    shape, dtype = small_shape(d, least=1), d.dtype([FLOAT, DOUBLE, *INDEX, *COMPLEX])
    threshold = np.array(d.int(0, 3), np.zeros([], dtype).real.dtype if dtype in NUMBER else FLOAT)
    return Call(*sparse(d, shape, dtype), *sparse(d, shape, dtype), threshold)


@generates("SparseAddGrad")
def add_grad(d):
    shape = small_shape(d, least=1)
    a, b = sparse(d, shape, FLOAT)[0], sparse(d, shape, FLOAT)[0]
    union = np.unique(np.concatenate([a, b]), axis=0)
    both = {*map(tuple, a)} & {*map(tuple, b)}
    kept = union[np.array([tuple(row) not in both or d.chance() for row in union], bool)]
    return Call(d.array([len(kept)], d.dtype([FLOAT, DOUBLE, *INDEX])), a, b, kept).fragile()


@generates("SparseReduceSum SparseReduceSumSparse", NUMBER)
@generates("SparseReduceMax SparseReduceMaxSparse", REAL)
def reduce(d, dtypes):
    shape = small_shape(d, least=1)
    axes = d.index(d.signed(d.some(range(len(shape))), len(shape)), INT32)
    x = sparse(d, shape, d.dtype(dtypes), in_order=False)
    return Call(*x, axes, **d.flags("keep_dims")).summed(50)


@generates("SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad")
@generates("SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2")
def segment_grad(d):
    # Without indices, TensorFlow leaves the result unset.
    grad, count, rows = d.array(small_shape(d, least=1), d.dtype(FLOATING)), d.size(1), d.size(1)
    ids = np.sort(d.indices([count], len(grad)))
    return Call(grad, d.indices([count], rows), ids, d.index(rows, INT32)).summed(50)


@generates("SparseBincount RaggedBincount")
def bincount(d):
    if d.op == "RaggedBincount":
        splits = longs(row_splits(d, d.size()))
        rows, count = [splits], splits[-1]
    else:
        indices, _, shape = sparse(d, small_shape(d, 1, 2), FLOAT)
        rows, count = [indices, shape], len(indices)
    values = d.indices([count], 6)
    weights = d.array([d.pick(0, count)], d.dtype([FLOAT, DOUBLE, *INDEX]))
    size = d.index(d.int(0, 7), values.dtype)
    return Call(rows[0], values, *rows[1:], size, weights, **d.flags("binary_output")).summed(10)


def columns(d, rows):
    """Sparse ones as three lists, and then the dense."""
    parts = [sparse(d, [rows, d.int(1, 3)], d.pick(INT64, STRING)) for _ in range(d.int(0, 2))]
    dense = [
        d.array([rows, d.int(1, 2)], d.pick(INT64, STRING)) for _ in range(d.int(not parts, 2))
    ]
    return [*([part[i] for part in parts] for i in range(3)), dense]


def hashing(d):
    return {**d.flags("hashed_output"), "num_buckets": d.pick(0, 1000), "hash_key": d.int(0, 2**40)}


@generates("SparseCross")
def cross(d):
    attrs = hashing(d)
    dtype = INT64 if attrs["hashed_output"] else STRING
    return Call(*columns(d, d.size()), **attrs, out_type=dtype, internal_type=INT64).fragile()


@generates("SparseCrossV2")
def cross_v2(d):
    return Call(*columns(d, d.size()), np.array(d.pick(b"", b"_X_"), STRING)).fragile()


@generates("SparseCrossHashed")
def cross_hashed(d):
    settings = longs(d.pick(0, 1000)), np.array(d.chance()), longs([d.int(0, 2**40), 7])
    return Call(*columns(d, d.size()), *settings).fragile()


@generates("RaggedCross")
def ragged_cross(d):
    rows, attrs, index = d.size(1), hashing(d), d.pick(*INDEX)
    splits = [d.index(row_splits(d, rows), index) for _ in range(d.int(0, 2))]
    values = [d.array([each[-1]], d.pick(INT64, STRING)) for each in splits]
    others = columns(d, rows)
    letters = "R" * len(splits) + "S" * len(others[0]) + "D" * len(others[3])
    attrs["input_order"] = "".join(d.random.sample(letters, len(letters)))
    attrs["out_values_type"] = INT64 if attrs["hashed_output"] else STRING
    return Call(values, splits, *others, **attrs, out_row_splits_type=index).fragile()


def ragged(d, dtypes=ANY):
    nested, index = nested_splits(d, d.int(1, 3)), d.pick(*INDEX)
    values = d.array([nested[-1][-1], *small_shape(d, 0, 2, least=1)], d.dtype(dtypes))
    return [d.index(splits, index) for splits in nested], values


@generates("RaggedTensorToTensor")
def to_tensor(d):
    nested, values = ragged(d)
    types = [d.pick("ROW_SPLITS", "VALUE_ROWIDS") for _ in nested]
    partitions = [
        splits if kind == "ROW_SPLITS" else np.repeat(np.arange(len(splits) - 1), np.diff(splits))
        for splits, kind in zip(nested, types, strict=True)
    ]
    if types[0] == "VALUE_ROWIDS":
        types, partitions = ["FIRST_DIM_SIZE", *types], [len(nested[0]) - 1, *partitions]
    item = list(values.shape[1:])
    shape = [d.pick(-1, d.int(0, 5)) for _ in range(len(nested) + 1)] + [
        d.pick(-1, n) for n in item
    ]
    return Call(
        d.index(d.pick(-1, shape, shape)),
        values,
        d.array(d.pick([], [d.pick(1, n) for n in item]), values.dtype),
        [d.index(partition, nested[0].dtype) for partition in partitions],
        row_partition_types=types,
    ).fragile()


@generates("RaggedTensorToSparse")
def to_sparse(d):
    return Call(*ragged(d))


@generates("RaggedGather")
def ragged_gather(d):
    nested, values = ragged(d)
    indices = d.indices(small_shape(d, 0, 3), len(nested[0]) - 1)
    return Call(nested, values, indices, OUTPUT_RAGGED_RANK=indices.ndim + len(nested) - 1)


@generates("RaggedRange")
def ragged_range(d):
    rows, dtype = d.size(), d.dtype([FLOAT, DOUBLE, *INDEX])
    starts, limits = (d.array(d.pick([], [rows]), dtype, -9, 9) for _ in range(2))
    deltas = d.array(d.pick([], [rows]), dtype, *d.pick((0.3, 3), (-3, -1)))
    return Call(starts, limits, deltas, Tsplits=d.pick(*INDEX))
