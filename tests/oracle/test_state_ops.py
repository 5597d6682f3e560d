"""Seeded random sequences of calls with state give TensorFlow's results, and fail where it does."""

import itertools

import numpy as np
import pytest
from random_ops.draw import (
    ANY,
    BFLOAT16,
    BOOL,
    COMPLEX,
    DOUBLE,
    FLOAT,
    HALF,
    INDEX,
    INEXACT,
    INT32,
    INT64,
    REAL,
    STRING,
    UINT64,
)
from random_ops.workers import Refusal
from state_runner import Named, TensorFlowWithVariables, run_in_c_library

DRAWS = 30
NAMES = (f"v{number}" for number in itertools.count())
FLOATS = [FLOAT, DOUBLE, HALF, BFLOAT16]
# The relative error that one rounding may have.
ROUNDING = {HALF: 2**-11, BFLOAT16: 2**-8, FLOAT: 2**-24, DOUBLE: 2**-53}


def pick(random, choices):
    return choices[random.integers(len(choices))]


def values(random, shape, dtype, low=1, high=9):
    x = random.uniform(low, high, shape)
    if dtype == STRING:
        return np.char.encode(x.astype(str)).astype(STRING)
    if dtype in COMPLEX:
        x = x + 0.3j * random.uniform(low, high, shape)
    return np.asarray(x > 5 if dtype == BOOL else x).astype(dtype)


def some_shape(random, least_rank=0):
    return random.integers(1, 6, random.integers(least_rank, 4)).tolist()


def assign(variable, value, **attrs):
    return "AssignVariableOp", [variable, value], attrs


def read(variable):
    return "ReadVariableOp", [variable], {"dtype": variable.dtype}


def lifetimes(random):
    dtype = pick(random, ANY)
    v = Named(next(NAMES), dtype)
    for _ in range(12):
        x = values(random, pick(random, [[], [0], [2], [2, 3]]), dtype)
        calls = [
            assign(v, x),
            assign(v, x, validate_shape=True),
            ("VarIsInitializedOp", [v], {}),
            ("VariableShape", [v], {"out_type": pick(random, INDEX)}),
            ("DestroyResourceOp", [v], {"ignore_lookup_error": random.random() < 0.5}),
            ("DisableCopyOnRead", [v], {}),
        ]
        if dtype not in [BOOL, STRING]:
            calls += [(f"Assign{op}VariableOp", [v, x], {}) for op in ["Add", "Sub"]]
        yield pick(random, calls)
        yield read(v)


def rows(random):
    dtype, shape = pick(random, ANY), some_shape(random, 1)
    v = Named(next(NAMES), dtype)
    ops = ["Update"]
    ops += ["Add", "Sub", "Mul", "Div"] if dtype not in [BOOL, STRING] else []
    ops += ["Min", "Max"] if dtype in REAL else []
    for op in ops:
        indices = random.integers(0, shape[0], some_shape(random)[:2], pick(random, INDEX))
        updates = values(random, pick(random, [[], [*indices.shape, *shape[1:]]]), dtype, 1, 3)
        yield assign(v, values(random, shape, dtype, 20, 99))
        yield f"ResourceScatter{op}", [v, indices, updates], {}
        yield read(v)
        yield "ResourceGather", [v, indices], {"dtype": dtype}
    batch = int(random.integers(len(shape)))
    indices = random.integers(0, shape[batch], [*shape[:batch], 2])
    yield "ResourceGather", [v, indices], {"dtype": dtype, "batch_dims": batch}
    yield "ResourceGather", [v, np.array([shape[0]])], {"dtype": dtype}
    yield "ResourceScatterUpdate", [v, np.array([-1]), values(random, [], dtype)], {}


def tuples(random):
    dtype, shape = pick(random, [*FLOATS, *INDEX]), some_shape(random, 1)
    v = Named(next(NAMES), dtype)
    yield assign(v, values(random, shape, dtype))
    for op in ["Update", "Add", "Sub", "Min", "Max"]:
        depth = random.integers(1, len(shape) + 1)
        indices = random.integers(0, shape[:depth], [random.integers(0, 5), depth])
        updates = values(random, [len(indices), *shape[depth:]], dtype)
        yield f"ResourceScatterNd{op}", [v, indices, updates], {}
        yield read(v)
        yield "ResourceGatherNd", [v, indices], {"dtype": dtype}
    outside = [v, np.array([[0], [9]]), values(random, [2, *shape[1:]], dtype)]
    yield "ResourceScatterNdAdd", outside, {"bad_indices_policy": "IGNORE"}
    yield read(v)
    yield "ResourceScatterNdAdd", outside, {}


def slices(random):
    dtype, shape = pick(random, [FLOAT, INT64, BOOL, STRING]), some_shape(random, 1)
    v = Named(next(NAMES), dtype)
    yield assign(v, values(random, shape, dtype))
    for _ in range(4):
        count = random.integers(1, len(shape) + 1)
        begin, end = random.integers(-6, 7, [2, count])
        strides = random.choice([1, 1, 2, -1, -2], count)
        first, last = random.integers(0, 2**count, 2).tolist()
        index = tuple(
            slice(None if first >> i & 1 else b, None if last >> i & 1 else e, step)
            for i, (b, e, step) in enumerate(zip(begin, end, strides, strict=True))
        )
        sliced = np.empty(shape)[index].shape
        value = values(random, sliced[random.integers(len(shape) + 1) :], dtype)
        masks = {"begin_mask": first, "end_mask": last}
        yield "ResourceStridedSliceAssign", [v, begin, end, strides, value], masks
        yield read(v)


# The inputs of each update (v: a variable, s: a scalar in (0, 1), p: a negative one, g: the
# gradient, i: its indices), its switch, and the dtypes of TensorFlow's kernels.
OPTIMIZERS = {
    "ApplyGradientDescent": ("vsg", None, INEXACT),
    "ApplyMomentum": ("vvsgs", "use_nesterov", INEXACT),
    "ApplyKerasMomentum": ("vvsgs", "use_nesterov", INEXACT),
    "ApplyAdam": ("vvvssssssg", "use_nesterov", INEXACT),
    "ApplyAdamWithAmsgrad": ("vvvvssssssg", None, FLOATS),
    "ApplyAdaMax": ("vvvsssssg", None, [FLOAT, DOUBLE, HALF]),
    "ApplyAdagradV2": ("vvssg", "update_slots", INEXACT),
    "ApplyAdadelta": ("vvvsssg", None, INEXACT),
    "ApplyRMSProp": ("vvvssssg", None, INEXACT),
    "ApplyCenteredRMSProp": ("vvvvssssg", None, INEXACT),
    "ApplyFtrlV2": ("vvvgssssp", "multiply_linear_by_lr", FLOATS),
    "ApplyFtrl": ("vvvgsssp", "multiply_linear_by_lr", [FLOAT, DOUBLE]),
    "ApplyAdagrad": ("vvsg", "update_slots", INEXACT),
    "ApplyProximalAdagrad": ("vvsssg", None, [FLOAT, DOUBLE]),
    "ApplyProximalGradientDescent": ("vsssg", None, [FLOAT, DOUBLE]),
    "SparseApplyMomentum": ("vvsgis", "use_nesterov", INEXACT),
    "SparseApplyAdagradV2": ("vvssgi", "update_slots", FLOATS),
    "SparseApplyKerasMomentum": ("vvsgis", "use_nesterov", INEXACT),
}


def optimizers(random):
    for op, (roles, switch, dtypes) in OPTIMIZERS.items():
        dtype = pick(random, dtypes)
        shape = some_shape(random, roles.count("i"))
        indices = random.integers(0, [*shape, 1][0], random.integers(0, 7), pick(random, INDEX))
        variables = [Named(next(NAMES), dtype) for _ in range(roles.count("v"))]
        for number, v in enumerate(variables):
            # The second is small, so that the centred variance is positive.
            yield assign(v, values(random, shape, dtype, *([0.1, 0.5] if number == 1 else [1, 2])))
        grad_shape = [len(indices), *shape[1:]] if "i" in roles else shape
        others = {
            "g": values(random, grad_shape, dtype, -1, 1),
            "i": indices,
            "p": np.array(pick(random, [-0.5, -0.7]), dtype),
        }
        inputs = variables + [
            others.get(role, np.array(random.uniform(0.2, 0.8), dtype))
            for role in roles.lstrip("v")
        ]
        yield f"Resource{op}", inputs, {switch: random.random() < 0.5} if switch else {}
        yield from map(read, variables)
        spoiled = [*inputs]
        spoiled[roles.index("g")] = values(random, [7, 7], dtype)
        yield f"Resource{op}", spoiled, {}


def some_seeds(random):
    return {"seed": int(random.integers(-(2**62), 2**62)), "seed2": int(random.integers(0, 3))}


def uniform_streams(random):
    seeds = some_seeds(random)
    for _ in range(3):
        shape = random.integers(0, 6, random.integers(0, 3), pick(random, INDEX))
        yield "RandomUniform", [shape], {"dtype": pick(random, FLOATS), **seeds}
        dtype = pick(random, INDEX)
        yield "RandomUniformInt", [shape, np.array(-3, dtype), np.array(1000, dtype)], seeds
        x = values(random, random.integers(0, 12, random.integers(0, 3)), FLOAT)
        yield "RandomShuffle", [x], seeds
        key, counter = (random.integers(0, 2**64, size, UINT64) for size in [1, 2])
        yield "StatelessShuffle", [x, key, counter, np.array(1, INT32)], {}


def normal_streams(random):
    attrs = {"dtype": pick(random, FLOATS), **some_seeds(random)}
    for _ in range(3):
        for op in ["RandomStandardNormal", "TruncatedNormal"]:
            yield op, [random.integers(0, 6, 2)], attrs


def choices(random):
    dtype, classes = pick(random, FLOATS), {"output_dtype": pick(random, INDEX)}
    seeds = some_seeds(random)
    for _ in range(3):
        # Few enough for one thread: TensorFlow's numbers depend on how it divides the rows.
        logits = values(random, random.integers([0, 1], [4, 7]), dtype, -2, 2)
        logits[random.random(logits.shape) < 0.2] = pick(random, [np.inf, -np.inf, np.nan])
        count = np.array(random.integers(0, 7), INT32)
        yield "Multinomial", [logits, count], classes | seeds
        yield "StatelessMultinomial", [logits, count, random.integers(0, 99, 2)], classes


def generators(random):
    v = Named(next(NAMES), INT64)
    # TensorFlow corrupts its heap on a state of more than three words.
    yield assign(v, random.integers(-(2**63), 2**63, pick(random, [2, 3, 3])))
    for _ in range(3):
        delta = random.integers(0, 2 ** int(random.integers(1, 65)), [], UINT64)
        yield "RngReadAndSkip", [v, np.array(pick(random, [1, 3]), INT32), delta], {}
        yield read(v)


def formats(random):
    # TensorFlow shows a complex number as a question mark.
    dtypes = [dtype for dtype in ANY if dtype not in COMPLEX]
    inputs = [
        values(random, random.integers(0, 9, random.integers(0, 4)), pick(random, dtypes))
        for _ in range(2)
    ]
    attrs = {"template": "a %s b %s", "summarize": int(random.integers(-1, 4))}
    yield "StringFormat", [inputs], attrs
    yield "StringFormat", [inputs[:1]], attrs


def check(actual, wanted, roundings):
    if isinstance(wanted, Refusal) or isinstance(actual, Refusal):
        assert isinstance(wanted, Refusal), actual
        assert isinstance(actual, Refusal), wanted
        return
    for x, y in zip(actual, wanted, strict=True):
        assert (x.dtype, x.shape) == (y.dtype, y.shape)
        if roundings and x.dtype in INEXACT:
            error = roundings * ROUNDING[y.real.dtype]
            np.testing.assert_allclose(x.astype(complex), y.astype(complex), error, error)
        else:
            np.testing.assert_array_equal(x, y)


@pytest.mark.parametrize(
    ("draw", "roundings"),
    [
        (lifetimes, 0),
        # For complex products and quotients.
        (rows, 16),
        (tuples, 0),
        (slices, 0),
        (optimizers, 16),
        (uniform_streams, 0),
        (normal_streams, 32),
        (choices, 0),
        (generators, 0),
        (formats, 0),
    ],
)
def test_random_sequences_agree(build, pytestconfig, draw, roundings):
    random = np.random.default_rng(pytestconfig.getoption("seed"))
    calls = [call for _ in range(DRAWS) for call in draw(random)]
    tensorflow = TensorFlowWithVariables()
    faults, compared = [], 0
    for number, (call, actual) in enumerate(
        zip(calls, run_in_c_library(build, calls), strict=True)
    ):
        wanted = tensorflow.run(*call)
        compared += not isinstance(wanted, Refusal)
        try:
            check(actual, wanted, roundings)
        except AssertionError as fault:
            faults.append(f"{call}\nafter {calls[number - 1]}\n{fault}")
    if faults:
        pytest.fail("\n\n".join([f"{len(faults)} of {len(calls)}", *faults[:5]]), pytrace=False)
    assert compared >= len(calls) // 3, "too few calls gave values to compare"
