"""Generators for the ops on strings."""

import numpy as np

from .draw import BOOL, COMPLEX, DOUBLE, FLOAT, INDEX, INEXACT, REAL, STRING, Call, generates


def strings(d, text):
    shape = d.shape(large=500)
    return np.array([text() for _ in range(np.prod(shape, dtype=int))], STRING).reshape(shape)


@generates("AsString")
def as_string(d):
    limit = d.pick(1, 1000, 60_000)
    x = d.array(d.shape(large=500), d.dtype([*REAL, *COMPLEX, BOOL]), -limit, limit)
    attrs = d.pick({}, {"width": d.int(0, 12), "fill": d.pick("", "0", " ", "-", "+")})
    if x.dtype in INEXACT or d.chance(0.1):
        attrs |= {"precision": d.int(-1, 9), **d.pick({}, {"scientific": True}, {"shortest": True})}
    return Call(d.with_special_values(x), **attrs)


@generates("StringJoin")
def string_join(d):
    shape = d.shape(large=500)
    parts = [d.array(d.pick(shape, shape, []), STRING) for _ in range(d.int(1, 3))]
    return Call(parts, separator=d.pick("", ", "))


@generates("StringToHashBucketFast")
def hash_bucket(d):
    texts = strings(d, lambda: d.random.randbytes(d.int(0, d.pick(20, 70, 300))))
    return Call(texts, num_buckets=d.pick(1, 10, 2**40 + 1, 2**63 - 1))


@generates("StringToNumber")
def string_to_number(d):
    dtype = d.pick(FLOAT, DOUBLE, *INDEX)
    if d.chance():
        odd = ["", " 7 ", "+7", "-0", "0x1F", "1e3", "1e999", "inf", "-Infinity", "nan", "7a", "."]
        odd += [".5", "5.", "- 1", "2147483648", "-9223372036854775808", "9223372036854775808"]
        return Call(np.array(d.pick(*odd).encode(), STRING), out_type=dtype)
    number = (
        (lambda: d.int(-(2**31), 2**31 - 1)) if dtype in INDEX else (lambda: d.random.gauss(0, 1e3))
    )
    return Call(strings(d, lambda: str(number()).encode()), out_type=dtype)
