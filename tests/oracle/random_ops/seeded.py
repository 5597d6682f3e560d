"""Generators for the stateless random ops."""

import numpy as np

from .draw import FLOATING, INDEX, INT32, UINT32, UINT64, Call, generates


def anything(d, shape, dtype):
    return d.array(shape, dtype, -(2**63), 2**64)


def stream(d):
    """The shape, and a seed or else a key, a counter and the algorithm."""
    shape = d.index(d.shape(large=30_000))
    if not d.op.endswith("V2"):
        return [shape, anything(d, [2], d.pick(*INDEX))]
    counter = anything(d, [2], UINT64) if d.chance() else np.full(2, 2**64 - 3, UINT64)
    return [shape, anything(d, [1], UINT64), counter, d.index(d.pick(1, 3), INT32)]


@generates("StatelessRandomUniform StatelessRandomUniformV2", FLOATING)
@generates(
    "StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2", [*INDEX, UINT32, UINT64]
)
def uniform(d, usual):
    return Call(*stream(d), dtype=d.dtype(usual))


@generates("StatelessRandomNormal StatelessRandomNormalV2")
@generates("StatelessTruncatedNormal StatelessTruncatedNormalV2")
def normal(d):
    return Call(*stream(d), dtype=d.dtype(FLOATING)).rounded(1)


@generates("StatelessRandomUniformInt StatelessRandomUniformIntV2")
def uniform_int(d):
    dtype = d.pick(*INDEX)
    ends = np.sort(anything(d, [2], dtype) if d.chance() else d.array([2], dtype))
    return Call(*stream(d), *map(np.array, ends))


@generates("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg")
def key_and_counter(d):
    return Call(anything(d, [2], d.pick(*INDEX)))
