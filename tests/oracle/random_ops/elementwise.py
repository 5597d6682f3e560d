"""Generators for the ops that work an element at a time."""

import numpy as np

from .draw import (
    ANY,
    BOOL,
    COMPLEX,
    COMPLEX64,
    DOUBLE,
    FLOAT,
    FLOATING,
    INDEX,
    INEXACT,
    INTEGER,
    NUMBER,
    REAL,
    SIGNED,
    STRING,
    Call,
    generates,
)

EVERYTHING = (-(2**63), 2**64)


def numbers(d, shape, dtype, low=-4, high=4):
    return d.with_special_values(d.array(shape, dtype, low, high))


def operands(d, usual, first=(-4, 4), second=(-4, 4)):
    shape, dtype = d.shape(0, 5), d.dtype(usual)
    return [numbers(d, d.broadcastable(shape), dtype, *span) for span in (first, second)]


@generates("Floor Ceil Rint IsNan IsInf IsFinite", FLOATING)
@generates("Neg", FLOATING + SIGNED)
@generates("ZerosLike OnesLike", ANY)
@generates("Conj", COMPLEX)
@generates("Invert", INTEGER)
@generates("LogicalNot", [BOOL])
def exact_unary(d, usual):
    return Call(numbers(d, d.shape(), d.dtype(usual), -100, 100))


@generates("Round")
def to_nearest(d):
    # TensorFlow's kernel turns every integer into 0, which is why tf.round does not call it.
    return Call(numbers(d, d.shape(), d.pick(*FLOATING), -100, 100)).either_zero()


@generates("Relu Relu6")
def relu(d):
    # TensorFlow leaves open what becomes of NaN.
    x = d.array(d.shape(), d.dtype(REAL), -9, 9)
    return Call(d.with_special_values(x, [0, 6, np.inf, -np.inf])).either_zero()


@generates("Abs Sign Square", SIGNED + INEXACT, 100, 0)
@generates("Sqrt Rsqrt Reciprocal Inv", INEXACT, 100, 0)
@generates("Exp Sinh Cosh Tanh Sigmoid", INEXACT, 10, 0)
@generates("Expm1 Log Log1p Sin Cos Tan Asinh Acosh Atan", INEXACT, 10, 0.1)
@generates("Asin Acos Atanh", INEXACT, 1.1, 0.1)
@generates("Erf Erfc Softplus Softsign", FLOATING, 8, 0)
@generates("Elu Selu", FLOATING, 8, 1)
def unary(d, usual, limit, floor):
    x = numbers(d, d.shape(), d.dtype(usual), -limit, limit)
    return Call(x).summed(1 if x.dtype in COMPLEX else floor)


@generates("Erfinv")
def inverse_error_function(d):
    # TensorFlow rounds (1 + x) / 2 first, which costs it the digits of what lies near 1.
    x = d.array(d.shape(), d.dtype(FLOATING), -0.99, 0.99)
    return Call(d.with_special_values(x, [0, 1, -1, 1.5, np.inf, np.nan])).summed(0.1)


@generates("Lgamma Digamma")
def gamma(d):
    return Call(numbers(d, d.shape(), d.dtype(FLOATING), 0.01, 30)).summed(1)


@generates("LeakyRelu", 1)
@generates("LeakyReluGrad", 2)
def leaky(d, count):
    shape, dtype = d.shape(), d.dtype(FLOATING)
    inputs = [d.array(shape, dtype) for _ in range(count)]
    return Call(*inputs, alpha=d.pick(0.2, 0.0, -1.0, 3.0)).rounded()


@generates("Real Imag Angle ComplexAbs")
def part(d):
    x = d.array(d.shape(), d.pick(*COMPLEX))
    return Call(x, Tout=FLOAT if x.dtype == COMPLEX64 else DOUBLE).rounded()


@generates("Complex")
def from_parts(d):
    shape, dtype = d.shape(), d.pick(FLOAT, DOUBLE)
    parts = [numbers(d, d.broadcastable(shape), dtype) for _ in range(2)]
    return Call(*parts, Tout=COMPLEX[dtype == DOUBLE])


@generates("Add", [*NUMBER, STRING])
@generates("AddV2 Sub Mul", NUMBER)
def exact_arithmetic(d, usual):
    x, y = operands(d, usual, (-100, 100), (-100, 100))
    return Call(x, y).rounded() if d.op == "Mul" and x.dtype in COMPLEX else Call(x, y)


@generates("SquaredDifference", NUMBER, 0)
@generates("DivNoNan MulNoNan Xdivy Atan2", INEXACT, 0)
@generates("Xlogy Xlog1py", INEXACT, 1)
def arithmetic(d, usual, floor):
    inputs = operands(d, usual, (-100, 100), (-100, 100))
    return Call(*inputs).rounded(floor)


@generates("Div TruncateDiv", NUMBER)
@generates("RealDiv", INEXACT)
@generates("FloorDiv FloorMod", REAL)
@generates("Mod TruncateMod", [FLOAT, DOUBLE, *INDEX])
def division(d, usual):
    x, y = operands(d, usual, (-100, 100), (-9, 9))
    if y.dtype in INTEGER and d.chance(0.9):
        y[y == 0] = 3
    return Call(x, y).rounded()


@generates("Pow")
def power(d):
    x, y = operands(d, INEXACT + SIGNED, (-3, 3), (d.pick(0, 0, -3), 4))
    return Call(x, y).rounded(1 if x.dtype in COMPLEX else 0)


@generates("Maximum Minimum")
def extreme(d):
    return Call(*operands(d, REAL)).either_zero()


@generates("Less LessEqual Greater GreaterEqual", REAL)
@generates("LogicalAnd LogicalOr", [BOOL])
def comparison(d, usual):
    return Call(*operands(d, usual))


@generates("Equal NotEqual")
def equality(d):
    return Call(*operands(d, ANY, (0, 2), (0, 2)), incompatible_shape_error=d.chance(0.8))


@generates("BitwiseAnd BitwiseOr BitwiseXor", EVERYTHING)
@generates("LeftShift RightShift", (-2, 70))
def bitwise(d, second):
    shape, dtype = d.shape(), d.pick(*INTEGER)
    return Call(d.array(shape, dtype, *EVERYTHING), d.array(d.broadcastable(shape), dtype, *second))


@generates("TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad", INEXACT)
@generates("ReluGrad Relu6Grad", REAL)
@generates("EluGrad SeluGrad SoftplusGrad SoftsignGrad", FLOATING)
def gradient(d, usual):
    shape, dtype = d.shape(), d.dtype(usual)
    return Call(d.array(shape, dtype, -8, 8), d.array(shape, dtype, -8, 8)).summed(4)


@generates("AddN")
def add_n(d):
    shape, dtype = d.shape(large=30_000), d.dtype(NUMBER)
    return Call([d.array(shape, dtype) for _ in range(d.pick(1, 2, 3, 10))]).summed(10)


@generates("ClipByValue")
def clip(d):
    shape, dtype = d.shape(), d.dtype(REAL)
    low, high = (d.array(d.pick(shape, []), dtype, *span) for span in ((-3, 0), (1, 3)))
    return Call(d.array(shape, dtype), low, high).either_zero()


@generates("Select")
def select(d):
    shape, dtype = d.shape(), d.dtype()
    condition = d.array(d.pick(shape, shape[:1], []), BOOL)
    return Call(condition, d.array(shape, dtype), d.array(shape, dtype))


@generates("SelectV2")
def select_v2(d):
    shape, dtype = d.shape(), d.dtype()
    return Call(*(d.array(d.broadcastable(shape), t) for t in (BOOL, dtype, dtype)))


@generates("Cast")
def cast(d):
    source, target = d.dtype([*NUMBER, BOOL]), d.dtype([*NUMBER, BOOL])
    # A float that an integer cannot hold has no specified result.
    if source in INEXACT and target in INTEGER:
        x = d.array(d.shape(), source, -100 if target in SIGNED else 0, 100)
    else:
        x = numbers(d, d.shape(), source, *d.pick((-2, 2), (-70_000, 70_000), EVERYTHING))
    # Between these two, TensorFlow's truncation clears all the digits and part of the exponent.
    truncates = d.chance(0.2) and (source, target) != (DOUBLE, COMPLEX64)
    return Call(x, DstT=target, Truncate=truncates)


@generates("Bitcast")
def bitcast(d):
    source, target = d.pick(*NUMBER), d.pick(*INTEGER)
    ratio = target.itemsize // source.itemsize
    return Call(d.array(d.shape(0, 3) + [ratio] * (ratio > 1), source), type=target)


@generates("CheckNumerics CheckNumericsV2")
def check_numerics(d):
    return Call(numbers(d, d.shape(), d.dtype(FLOATING)), message="x")


@generates("Assert")
def assertion(d):
    data = [d.array(d.shape(large=100), d.dtype()) for _ in range(d.int(1, 3))]
    return Call(np.array(d.chance(0.7)), data, summarize=d.int(0, 5))


@generates("BiasAdd", True)
@generates("BiasAddV1", False)
def bias_add(d, has_format):
    x = d.tensor(2, 5, NUMBER)
    attrs = {"data_format": d.pick("NHWC", "NCHW")} if has_format else {}
    channels = x.shape[1 if "NCHW" in attrs.values() else -1]
    return Call(x, d.array([channels], x.dtype), **attrs).rounded()
