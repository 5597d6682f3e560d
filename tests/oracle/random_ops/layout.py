"""Generators for the ops that make, read and change shapes, and that move elements."""

import math

import numpy as np

from .draw import BOOL, FLOATING, INDEX, INT8, INT32, INT64, NUMBER, REAL, Call, generates


@generates("Identity StopGradient PreventGradient Snapshot Rank")
def of_anything(d):
    return Call(d.tensor())


@generates("Shape Size")
def shape_reader(d):
    return Call(d.tensor(), out_type=d.pick(*INDEX))


@generates("IdentityN ShapeN")
def of_several(d):
    dtype = d.dtype()
    return Call([d.array(d.shape(), dtype) for _ in range(d.int(1, 3))])


@generates("EnsureShape")
def ensure_shape(d):
    x = d.tensor()
    return Call(x, shape=tuple(d.pick(n, n, None) for n in x.shape))


@generates("Fill")
def fill(d):
    return Call(d.index(d.shape()), d.array([], d.dtype()))


@generates("Range")
def number_range(d):
    dtype = d.dtype(FLOATING + INDEX)
    start, limit = d.int(-50, 50), d.int(-50, 50)
    step = d.pick(1, 2, 7, 1.5) * (1 if limit >= start else -1)
    return Call(
        *(np.array(v).astype(dtype if dtype in REAL else INT32) for v in (start, limit, step))
    )


@generates("Reshape")
def reshape(d):
    x = d.tensor()
    shape = d.random.sample(x.shape, x.ndim)
    cut = d.int(0, x.ndim)
    shape[:cut] = [math.prod(shape[:cut])]
    if d.chance():
        shape[d.axis(len(shape))] = -1
    return Call(x, d.index(shape))


@generates("ExpandDims")
def expand_dims(d):
    x = d.tensor()
    return Call(x, d.index(d.axis(x.ndim + 1)))


@generates("Squeeze")
def squeeze(d):
    x = d.tensor()
    return Call(
        x, squeeze_dims=d.signed(d.some([i for i, n in enumerate(x.shape) if n == 1]), x.ndim)
    )


@generates("BroadcastTo")
def broadcast_to(d):
    shape = d.shape(0, 5)
    return Call(d.array(d.broadcastable(shape), d.dtype()), d.index(shape))


@generates("BroadcastArgs BroadcastGradientArgs")
def two_shapes(d):
    shape, dtype = d.shape(), d.pick(*INDEX)
    return Call(*(d.index(d.broadcastable(shape), dtype) for _ in range(2)))


@generates("InvertPermutation")
def invert_permutation(d):
    return Call(d.index(d.numbers.permutation(d.shape(1, 1)[0])))


@generates("Transpose ConjugateTranspose")
def transpose(d):
    x = d.tensor(0, 6)
    return Call(x, d.index(d.numbers.permutation(x.ndim)))


@generates("Slice")
def block(d):
    x, dtype = d.tensor(), d.pick(*INDEX)
    begin = [d.int(0, n // 2) for n in x.shape]
    size = [d.pick(-1, d.int(0, n - b)) for n, b in zip(x.shape, begin, strict=True)]
    return Call(x, d.index(begin, dtype), d.index(size, dtype))


def numpy_index(d, shape, dtype):
    """The bounds and masks of a random index, and the shape of what it picks."""
    items = []
    for n in shape:
        bound = [d.pick(None, d.int(-n - 2, n + 2)) for _ in range(2)]
        is_position = n > 0 and d.chance(0.25)
        items.append(d.axis(n) if is_position else slice(*bound, d.pick(1, 1, 1, 2, 3, -1, -2)))
    start = d.int(0, len(items))
    if d.chance(0.3):
        items[start : d.int(start, len(items))] = [Ellipsis]
    elif d.chance(0.3):
        del items[start:]
    for _ in range(d.pick(0, 0, 1, 2)):
        items.insert(d.int(0, len(items)), None)

    tests = {
        "begin_mask": lambda i: isinstance(i, slice) and i.start is None,
        "end_mask": lambda i: isinstance(i, slice) and i.stop is None,
        "ellipsis_mask": lambda i: i is Ellipsis,
        "new_axis_mask": lambda i: i is None,
        "shrink_axis_mask": lambda i: isinstance(i, int),
    }
    masks = {k: sum(test(x) << i for i, x in enumerate(items)) for k, test in tests.items()}
    ranges = [slice(i, i + 1, 1) if isinstance(i, int) else i for i in items]
    rows = [
        (i.start or 0, i.stop or 0, i.step) if isinstance(i, slice) else (0, 0, 1) for i in ranges
    ]
    bounds = [d.index([row[i] for row in rows], dtype) for i in range(3)]
    return bounds, masks, list(np.broadcast_to(0, shape)[tuple(items)].shape)


@generates("StridedSlice StridedSliceGrad TensorStridedSliceUpdate")
def strided(d):
    x, dtype = d.tensor(), d.pick(*INDEX)
    bounds, masks, picked = numpy_index(d, x.shape, dtype)
    if d.op == "StridedSlice":
        return Call(x, *bounds, **masks)
    if d.op == "StridedSliceGrad":
        return Call(d.index(x.shape, dtype), *bounds, d.array(picked, x.dtype), **masks)
    return Call(x, *bounds, d.array(d.broadcastable(picked), x.dtype), **masks)


@generates("Concat ConcatV2 ConcatOffset")
def concat(d):
    shape, dtype = d.shape(1, large=40_000), d.dtype()
    axis = d.axis(len(shape))
    shapes = [list(shape) for _ in range(d.int(2, 4))]
    for part in shapes[1:]:
        part[axis] = d.int(0, shape[axis] + 1)
    if d.op == "ConcatOffset":
        return Call(d.index(axis, INT32), list(d.index(shapes)))
    parts = [d.array(part, dtype) for part in shapes]
    return Call(d.index(axis, INT32), parts) if d.op == "Concat" else Call(parts, d.index(axis))


@generates("Pack")
def pack(d):
    shape, dtype = d.shape(large=40_000), d.dtype()
    return Call([d.array(shape, dtype) for _ in range(d.int(1, 4))], axis=d.axis(len(shape) + 1))


@generates("Unpack Split SplitV")
def divide(d):
    shape, count = d.shape(1, large=40_000), d.int(1, 4)
    axis = d.axis(len(shape))
    sizes = [d.size() for _ in range(count)]
    shape[axis] = {"Unpack": count, "Split": count * shape[axis], "SplitV": sum(sizes)}[d.op]
    x = d.array(shape, d.dtype())
    if d.op == "Unpack":
        return Call(x, num=count, axis=axis)
    if d.op == "Split":
        return Call(d.index(axis, INT32), x, num_split=count)
    if count > 1 and d.chance():
        sizes[d.axis(count)] = -1
    return Call(
        x, d.index(sizes, d.pick(INT8, INT32, INT64)), d.index(axis, INT32), num_split=count
    )


@generates("Tile")
def tile(d):
    x = d.array(d.shape(large=10_000), d.dtype())
    return Call(x, d.index([d.pick(0, 1, 1, 1, 2, 2, 2, 3, 3) for _ in x.shape]))


def margins(d, limits):
    return d.index([[d.int(0, n), d.int(0, n)] for n in limits]).reshape(-1, 2)


@generates("Pad PadV2")
def pad(d):
    x = d.array(d.shape(large=30_000), d.dtype())
    value = [d.array([], x.dtype)] if d.op == "PadV2" else []
    return Call(x, margins(d, [d.pick(0, 3) for _ in x.shape]), *value)


@generates("MirrorPad MirrorPadGrad")
def mirror_pad(d):
    shape, mode = d.shape(least=1, large=20_000), d.pick("REFLECT", "SYMMETRIC")
    amounts = margins(d, [n - (mode == "REFLECT") for n in shape])
    if d.op == "MirrorPad":
        return Call(d.array(shape, d.dtype()), amounts, mode=mode)
    dy = d.array(amounts.sum(1) + np.array(shape, int), d.dtype(NUMBER))
    return Call(dy, amounts, mode=mode).summed(20)


@generates("Reverse ReverseV2")
def reverse(d):
    x = d.tensor()
    if d.op == "Reverse":
        return Call(x, d.array([x.ndim], BOOL))
    return Call(x, d.index(d.signed(d.some(range(x.ndim)), x.ndim)))


@generates("ReverseSequence")
def reverse_sequence(d):
    x = d.tensor(2)
    batch, sequence = d.random.sample(range(x.ndim), 2)
    lengths = d.indices([x.shape[batch]], x.shape[sequence] + 1)
    return Call(x, lengths, seq_dim=sequence, batch_dim=batch)


@generates("Roll")
def roll(d):
    x, shape = d.tensor(1), d.pick([], [1], [3])
    axes = d.array(shape, d.pick(*INDEX), -x.ndim, x.ndim - 1)
    return Call(x, d.array(shape, d.pick(*INDEX), -40, 40), axes)


@generates("SpaceToDepth DepthToSpace")
def depth(d):
    n, size = d.shape(4, 4, large=20_000), d.int(2, 3)
    factors = [1, size, size, 1] if d.op == "SpaceToDepth" else [1, 1, 1, size * size]
    call = Call(d.array(np.multiply(n, factors), d.dtype()), block_size=size, data_format="NHWC")
    return call.channels_first([0]) if d.chance() else call


@generates("SpaceToBatchND BatchToSpaceND SpaceToBatch BatchToSpace")
def batch(d):
    is_square = not d.op.endswith("ND")
    blocks = [d.int(2, 3)] * 2 if is_square else [d.int(1, 3) for _ in range(d.int(0, 3))]
    rank = 4 if is_square else len(blocks) + d.int(1, 2)
    shape = d.shape(rank, rank, large=10_000)
    spatial = slice(1, 1 + len(blocks))
    padded = np.multiply(shape[spatial], blocks).astype(int)
    amounts = margins(d, np.minimum(padded // 2, 3).tolist())
    if d.op.startswith("Space"):
        shape[spatial] = padded - amounts.sum(1)
    else:
        shape[0] *= math.prod(blocks)
    x = d.array(shape, d.dtype(REAL))
    return (
        Call(x, amounts, block_size=blocks[0]) if is_square else Call(x, d.index(blocks), amounts)
    )
