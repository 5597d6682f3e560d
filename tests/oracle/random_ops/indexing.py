"""Generators for the ops that gather, scatter, search and take diagonals."""

import numpy as np

from .draw import (
    BOOL,
    DOUBLE,
    FLOAT,
    FLOATING,
    INDEX,
    INT32,
    INTEGER,
    NUMBER,
    REAL,
    SHORT,
    Call,
    generates,
)


def terms(x):
    """The size of a sum of as many numbers from Draw.array as `x` has rows."""
    return 4 * (1 + len(np.atleast_1d(x))) ** 0.5


@generates("Gather")
def gather(d):
    x = d.array(d.shape(1, large=5_000), d.dtype())
    return Call(x, d.indices(d.shape(0, 2, large=30), len(x)))


@generates("GatherV2")
def gather_v2(d):
    x = d.array(d.shape(1, large=5_000), d.dtype())
    axis = d.int(0, x.ndim - 1)
    shared = d.pick(0, d.int(0, axis))
    indices = d.indices([*x.shape[:shared], *d.shape(0, 2, large=30)], x.shape[axis])
    return Call(x, indices, d.index(d.signed([axis], x.ndim)[0]), batch_dims=shared)


def index_tuples(d, shape, least=1):
    """Tuples of positions along the first axes of `shape`, and the shape of what they pick."""
    outer, depth = d.shape(least, 2, large=30), d.int(least, len(shape))
    tuples = d.numbers.integers(0, np.maximum(shape[:depth], 1), [*outer, depth])
    return d.index(tuples), outer + shape[depth:]


@generates("GatherNd")
def gather_nd(d):
    shape = d.shape(1, large=5_000)
    return Call(d.array(shape, d.dtype()), index_tuples(d, shape, 0)[0])


@generates("ScatterNd TensorScatterUpdate TensorScatterAdd TensorScatterSub")
@generates("TensorScatterMin TensorScatterMax")
def scatter_nd(d):
    shape, dtype = d.shape(1, large=5_000), d.dtype(NUMBER)
    tuples, picked = index_tuples(d, shape)
    updates = d.array(picked, dtype)
    if d.op == "ScatterNd":
        return Call(tuples, updates, d.index(shape, tuples.dtype)).summed(20)
    return Call(d.array(shape, dtype), tuples, updates).summed(20)


def segment_data(d, usual):
    # Products must stay finite.
    return d.array(d.shape(1, 3, large=300 if "Prod" in d.op else 50_000), d.dtype(usual), -1.5, 1)


@generates("SegmentSum SegmentMean SegmentProd", NUMBER)
@generates("SegmentMin SegmentMax", REAL)
def sorted_segments(d, usual):
    x = segment_data(d, usual)
    if d.op == "SegmentMean" and x.dtype in INTEGER:
        # TensorFlow's count of the rows wraps around in the data's dtype.
        x = x[: np.iinfo(x.dtype).max]
    return Call(x, np.sort(d.indices([len(x)], d.size()))).summed(terms(x))


@generates("UnsortedSegmentSum UnsortedSegmentProd", NUMBER)
@generates("UnsortedSegmentMin UnsortedSegmentMax", REAL)
def unsorted_segments(d, usual):
    x, count = segment_data(d, usual), d.size()
    ids = d.array(x.shape[: d.int(0, x.ndim)], d.pick(*INDEX), -1, count - 1)
    call = Call(x, ids, d.index(count))
    # An empty segment has the limit of the dtype, which widening would change.
    return call.summed(terms(ids.ravel())) if usual is NUMBER else call.either_zero()


@generates("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN")
@generates("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments")
@generates("SparseSegmentSqrtNWithNumSegments")
def sparse_segments(d):
    x, length, count = segment_data(d, FLOATING), d.size(), d.size(1)
    total = [d.index(count + d.int(0, 2))] if "With" in d.op else []
    ids = np.sort(d.indices([length], count))
    return Call(x, d.indices([length], len(x)), ids, *total).summed(5)


@generates("OneHot")
def one_hot(d):
    depth, dtype = d.size(), d.dtype()
    indices = d.array(d.shape(0, 3, large=10_000), d.dtype(INDEX), -1, depth)
    on, off = d.array([], dtype), d.array([], dtype)
    return Call(indices, d.index(depth, INT32), on, off, axis=d.int(-1, indices.ndim))


@generates("Where")
def where(d):
    return Call(d.with_special_values(d.array(d.shape(), d.dtype([BOOL, *NUMBER]), 0, 1)))


@generates("Unique UniqueWithCounts")
def unique(d):
    values = d.with_special_values(d.array([d.size(1)], d.dtype(), -100, 100))
    if values.dtype in SHORT:
        # TensorFlow hashes their bits, and so misses that -0 equals 0.
        values[values == 0] = 0
    x = values[d.indices(d.shape(1, 1, large=5_000), len(values))]
    return Call(x, out_idx=d.pick(*INDEX))


@generates("TopKV2")
def top_k(d):
    x = d.tensor(1, 3, REAL)
    k = d.int(0, x.shape[-1])
    return Call(x, d.index(k), index_type=d.pick(*INDEX))


@generates("InTopK InTopKV2")
def in_top_k(d):
    x = d.with_special_values(d.array(d.shape(2, 2), FLOAT))
    targets, k = d.indices([len(x)], x.shape[1] + 1), d.int(0, 4)
    return (
        Call(x, targets, k=k) if d.op == "InTopK" else Call(x, targets, d.index(k, targets.dtype))
    )


@generates("UpperBound LowerBound")
def bound(d):
    rows, dtype = d.size(), d.pick(*REAL)
    table, values = (d.array([rows, *d.shape(1, 1, large=3_000)], dtype) for _ in range(2))
    table = np.sort(table.astype(DOUBLE)).astype(dtype)
    return Call(table, values, out_type=d.pick(*INDEX)).fragile()


@generates("Bucketize")
def bucketize(d):
    x = d.with_special_values(d.array(d.shape(), d.dtype([FLOAT, DOUBLE, *INDEX])))
    return Call(x, boundaries=sorted(d.int(-8, 8) / 2 for _ in range(d.size())))


@generates("Bincount DenseBincount")
def bincount(d):
    is_dense, bins = d.op == "DenseBincount", d.size()
    x = d.indices(d.shape(1, 2, large=10_000), bins + 2, None if is_dense else INT32)
    weights = d.array(d.pick(x.shape, [0]), d.dtype([FLOAT, DOUBLE, *INDEX]))
    attrs = {"binary_output": weights.size == 0 and d.chance()} if is_dense else {}
    return Call(x, d.index(bins, x.dtype), weights, **attrs).rounded(terms(x.ravel()) * 10)


@generates("DynamicPartition")
def dynamic_partition(d):
    x, count = d.tensor(), d.int(1, 4)
    return Call(x, d.indices(x.shape[: d.int(0, x.ndim)], count, INT32), num_partitions=count)


@generates("DynamicStitch ParallelDynamicStitch")
def dynamic_stitch(d):
    # Every row is written once: TensorFlow leaves the others as it finds them.
    order = d.index(d.numbers.permutation(d.shape(1, 1, large=1_000)[0]), INT32)
    indices = np.split(order, sorted(d.int(0, len(order)) for _ in range(d.int(0, 2))))
    row, dtype = d.shape(0, 2, large=100), d.dtype()
    return Call(indices, [d.array([len(part), *row], dtype) for part in indices])


@generates("SparseToDense")
def sparse_to_dense(d):
    shape, dtype = d.shape(1, 3, large=10_000), d.dtype([*REAL, BOOL])
    positions = d.index(np.argwhere(d.array(shape, BOOL)))
    values = d.array(d.pick([], [len(positions)]), dtype)
    default = d.array([], dtype)
    sizes = d.index(shape, positions.dtype)
    return Call(positions, sizes, values, default, **d.flags("validate_indices"))


@generates("MatrixBandPart")
def band_part(d):
    x, dtype = d.tensor(2), d.pick(*INDEX)
    return Call(x, *(d.index(d.int(-1, n), dtype) for n in x.shape[-2:]))


@generates("MatrixDiag MatrixDiagV2 MatrixDiagV3 MatrixDiagPart MatrixDiagPartV2")
@generates("MatrixDiagPartV3 MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def diagonals(d):
    is_first = not d.op.endswith(("V2", "V3"))
    x = d.array(d.shape(2, least=0 if is_first else 1, large=20_000), d.dtype([*NUMBER, BOOL]))
    *batch, rows, columns = x.shape
    low, high = sorted(
        0 if is_first else d.int(max(1 - rows, -9), min(columns - 1, 9)) for _ in range(2)
    )
    length = min(rows + min(high, 0), columns - max(low, 0))
    band = d.array(batch + [high - low + 1] * (high > low) + [length], x.dtype)
    k = d.index(d.pick(low, [low], [low, low]) if low == high else [low, high], INT32)
    sizes = [d.index(n, INT32) for n in d.pick((rows, columns), (-1, -1), (rows, -1))]
    padding = d.array([], x.dtype)
    if "Set" in d.op:
        inputs, later = [x, band], [k]
    elif "Part" in d.op:
        inputs, later = [x], [k, padding]
    else:
        inputs, later = [band[..., :300] if is_first else band], [k, *sizes, padding]
    align = {"align": f"{d.pick('LEFT', 'RIGHT')}_{d.pick('LEFT', 'RIGHT')}"}
    return Call(*inputs, *([] if is_first else later), **(align if "V3" in d.op else {}))
