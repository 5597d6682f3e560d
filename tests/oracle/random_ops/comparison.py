"""Runs a call in both libraries, and says how their answers differ."""

import re

import numpy as np

from .differences import ONLY_TENSORFLOW_REFUSES, ONLY_WE_REFUSE
from .draw import BFLOAT16, COMPLEX64, COMPLEX128, DOUBLE, FLOAT, HALF, INEXACT, SHORT
from .workers import CRASHED, Refusal

# The error allowed, relative to the result plus the call's floor, and the least normal number.
TOLERANCES = {
    HALF: (3 * 2.0**-10, 2.0**-14),
    BFLOAT16: (3 * 2.0**-7, 2.0**-126),
    **dict.fromkeys([FLOAT, COMPLEX64], (1e-5, 2.0**-126)),
    **dict.fromkeys([DOUBLE, COMPLEX128], (1e-12, 2.0**-1022)),
}
NOT_FOUND, UNIMPLEMENTED, INTERNAL = 5, 12, 13


def each_array(function, inputs):
    return [each_array(function, x) if isinstance(x, list) else function(x) for x in inputs]


def describe(op, call):
    def brief(x):
        return f"{x.dtype}{list(x.shape)}" + (f"={x.tolist()}" if 0 < x.size <= 8 else "")

    layout = " as NCHW" if call.images else ""
    return f"{op}({each_array(brief, call.inputs)}, {call.attrs}){layout}".replace("'", "")


def our_request(op, call):
    if not call.images:
        return op, call.inputs, call.attrs

    def moved(items, width=1):
        return [*items[:width], *items[-width:], *items[width:-width]]

    inputs, attrs = list(call.inputs), dict(call.attrs)
    for i in call.images:
        x = inputs[i]
        inputs[i] = np.array(moved(x), x.dtype) if x.ndim == 1 else np.moveaxis(x, -1, 1)
    for name, value in attrs.items():
        if isinstance(value, list):
            attrs[name] = moved(value, 2 if name == "explicit_paddings" else 1)
    attrs["data_format"] = "".join(moved(attrs["data_format"]))
    return op, inputs, attrs


def difference(got, want, call):
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    if got.dtype not in INEXACT:
        right = got == want
    else:
        wide = COMPLEX128 if got.dtype.kind == "c" else DOUBLE
        a, b = got.astype(wide), want.astype(wide)
        right = a == b
        if call.floor is not None:
            relative, least = TOLERANCES[got.dtype]
            right |= np.isfinite(b) & (abs(a - b) <= relative * (abs(b) + call.floor) + least)
        elif call.zeros_have_signs:
            for part in (np.real, np.imag):
                right &= np.signbit(part(a)) == np.signbit(part(b))
        right |= np.isnan(a) & np.isnan(b)
    if np.all(right):
        return None
    at = np.unravel_index(np.argmin(right), got.shape)
    count = got.size - np.count_nonzero(right)
    return f"differs in {count} places; at {list(map(int, at))}: {got[at]!r}, not {want[at]!r}"


def is_listed(table, op, call, message):
    whole = f"{message} in {describe(op, call)}"
    return any(re.fullmatch(ops, op) and re.search(text, whole, re.DOTALL) for ops, text in table)


def compare(op, call, ours, tensorflow):
    """Returns whether there were values to compare, and what is wrong, if anything."""
    flat = [x for item in call.inputs for x in (item if isinstance(item, list) else [item])]
    short = next((x.dtype for x in flat if x.dtype in SHORT), None) if call.widened else None
    ours.send(our_request(op, call))
    tensorflow.send((op, call.inputs, call.attrs))
    got, want = ours.receive(), tensorflow.receive()

    if isinstance(got, Refusal):
        if got == CRASHED or got.code == INTERNAL:
            return False, got.message
        agreed = isinstance(want, Refusal) or is_listed(ONLY_WE_REFUSE, op, call, got.message)
        return False, None if agreed else f"only we refuse: {got.message}"
    if isinstance(want, Refusal):
        has_no_answer = want == CRASHED or want.code in (NOT_FOUND, UNIMPLEMENTED)
        agreed = has_no_answer or is_listed(ONLY_TENSORFLOW_REFUSES, op, call, want.message)
        return False, None if agreed else f"only TensorFlow refuses: {want.message}"

    if call.is_fragile and call.is_spoiled:
        return False, None
    if short is not None:
        wide = each_array(lambda x: x.astype(FLOAT) if x.dtype == short else x, call.inputs)
        tensorflow.send((op, wide, call.attrs))
        want = [y.astype(x.dtype) for x, y in zip(want, tensorflow.receive(), strict=True)]
    if call.images and call.gives_images:
        got[0] = np.moveaxis(got[0], 1, -1)
    if len(got) != len(want):
        return True, f"there are {len(got)} results, not {len(want)}"
    for i in range(call.compared or len(want)):
        if i not in call.unset and (fault := difference(got[i], want[i], call)):
            return True, f"result {i} {fault}"
    return True, None
