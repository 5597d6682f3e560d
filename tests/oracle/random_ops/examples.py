"""Generators for the ops that parse Example, SequenceExample and TensorProto messages."""

import math
from dataclasses import dataclass

import numpy as np

from .draw import DTYPE_NUMBERS, FLOAT, INDEX, INT64, STRING, Call, generates


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def sized(field, payload):
    return varint(field * 8 + 2) + varint(len(payload)) + payload


def feature_message(d, values):
    if values.dtype == STRING:
        return sized(1, b"".join(sized(1, text) for text in values))
    is_float = values.dtype == FLOAT
    items = [x.tobytes() if is_float else varint(int(x)) for x in values]
    if items and d.chance(0.8):
        payload = sized(1, b"".join(items))
    else:
        payload = b"".join((b"\x0d" if is_float else b"\x08") + item for item in items)
    return sized(2 if is_float else 3, payload)


@dataclass
class Feature:
    key: str
    dtype: np.dtype
    # None unless it is dense.
    shape: tuple | None
    may_be_missing: bool

    def default(self, d):
        if self.shape[:1] == (None,):
            return d.array([], self.dtype)
        return d.array(self.shape if self.may_be_missing else [0], self.dtype)

    def message(self, d):
        count = d.int(0, 3)
        if self.shape is not None:
            count = math.prod(count if n is None else n for n in self.shape)
        dtype = d.pick(FLOAT, INT64, STRING) if d.chance(0.003) else self.dtype
        return feature_message(d, d.array([count + d.chance(0.003)], dtype, -(2**40), 2**40))


class Section:
    """The sparse, dense and ragged features of an Example, or its feature lists."""

    def __init__(self, d, has_ragged=False, has_padded=False, is_lists=False):
        def features(kind, shape=lambda: None):
            dtypes = [d.pick(FLOAT, INT64, STRING) for _ in range(d.int(0, 2))]
            return [Feature(f"{kind}{i}", t, shape(), d.chance()) for i, t in enumerate(dtypes)]

        def dense_shape():
            return (None,) * (has_padded and d.chance(0.4)) + d.pick((), (1,), (3,), (2, 2))

        self.d, self.is_lists = d, is_lists
        self.sparse, self.dense = features("sparse"), features("dense", dense_shape)
        self.ragged = features("ragged") if has_ragged else []
        self.defaults = [feature.default(d) for feature in self.dense]
        self.has_ragged = has_ragged

    def message(self):
        d, entries = self.d, []
        unwanted = Feature("other", FLOAT, None, True)
        for feature in [*self.sparse, *self.dense, *self.ragged, unwanted]:
            if d.chance(0.3 if feature.may_be_missing or feature.shape is None else 0.01):
                continue
            value = feature.message(d)
            if self.is_lists:
                value = b"".join(sized(1, feature.message(d)) for _ in range(d.int(0, 3)))
            elif feature.shape is None and d.chance(0.1):
                value = b""
            entries.append(sized(1, sized(1, feature.key.encode()) + sized(2, value)))
        d.random.shuffle(entries)
        return sized(1 + self.is_lists, b"".join(entries))

    def num_outputs(self):
        per_dense, per_ragged = (2, 3) if self.is_lists else (1, 2)
        return 3 * len(self.sparse) + per_dense * len(self.dense) + per_ragged * len(self.ragged)

    def outer_splits(self, first_output):
        """The positions of the results that mean nothing for a single message."""
        end = first_output + self.num_outputs() - self.is_lists * len(self.ragged)
        return [*range(end - len(self.ragged), end)]

    def key_vectors(self):
        return [strings([f.key for f in kind]) for kind in (self.sparse, self.dense, self.ragged)]

    def key_lists(self):
        return [[strings(f.key) for f in kind] for kind in (self.sparse, self.dense)]

    def key_attrs(self, prefix=""):
        return {
            f"{prefix}sparse_keys": [f.key for f in self.sparse],
            f"{prefix}dense_keys": [f.key for f in self.dense],
        }

    def optional_keys(self):
        return [f.key for f in self.dense if f.may_be_missing]

    def attrs(self, prefix=""):
        attrs = {
            "sparse_types": [f.dtype for f in self.sparse],
            "dense_shapes": [f.shape for f in self.dense],
        }
        if self.is_lists:
            attrs["dense_types"] = [f.dtype for f in self.dense]
        if self.has_ragged:
            attrs["ragged_value_types"] = [f.dtype for f in self.ragged]
            attrs["ragged_split_types"] = [self.d.pick(*INDEX) for _ in self.ragged]
        return {prefix + name: value for name, value in attrs.items()}


def strings(texts):
    if isinstance(texts, str):
        return np.array(texts.encode(), STRING)
    return np.array([text.encode() for text in texts], STRING)


def serialized(d, shape, *sections):
    def message():
        whole = b"".join(section.message() for section in sections)
        return whole[:-1] if d.chance(0.005) else whole

    return np.array([message() for _ in range(math.prod(shape))], STRING).reshape(shape)


def names(d, shape):
    return d.array(d.pick(shape, [0]), STRING)


@generates("ParseExample")
def parse_example(d):
    features, shape = Section(d, has_padded=True), [d.size()]
    inputs = serialized(d, shape, features), names(d, shape), *features.key_lists()
    return Call(*inputs, features.defaults, **features.attrs())


@generates("ParseExampleV2")
def parse_example_v2(d):
    features, shape = Section(d, has_ragged=True, has_padded=True), d.pick([], [d.size()])
    inputs = serialized(d, shape, features), names(d, shape), *features.key_vectors()
    call = Call(*inputs, features.defaults, num_sparse=len(features.sparse), **features.attrs())
    return call.without(() if shape else features.outer_splits(0)).fragile()


@generates("ParseSingleExample")
def parse_single_example(d):
    features = Section(d, has_padded=True)
    attrs = {"num_sparse": len(features.sparse), **features.key_attrs(), **features.attrs()}
    return Call(serialized(d, [], features), features.defaults, **attrs)


def sequence(d, has_ragged=False):
    context, lists = Section(d, has_ragged), Section(d, has_ragged, is_lists=True)
    return context, lists, context.attrs("context_") | lists.attrs("feature_list_")


def numbers(context, lists):
    return {
        "Ncontext_sparse": len(context.sparse),
        "Nfeature_list_sparse": len(lists.sparse),
        "Nfeature_list_dense": len(lists.dense),
    }


@generates("ParseSequenceExample")
def parse_sequence_example(d):
    (context, lists, attrs), shape = sequence(d), [d.size()]
    attrs |= context.key_attrs("context_") | lists.key_attrs("feature_list_")
    attrs |= numbers(context, lists) | {"Ncontext_dense": len(context.dense)}
    attrs["feature_list_dense_missing_assumed_empty"] = lists.optional_keys()
    return Call(serialized(d, shape, context, lists), names(d, shape), context.defaults, **attrs)


@generates("ParseSequenceExampleV2")
def parse_sequence_example_v2(d):
    (context, lists, attrs), shape = sequence(d, has_ragged=True), d.pick([], [d.size()])
    outer_splits = context.outer_splits(0) + lists.outer_splits(context.num_outputs())
    return (
        Call(
            serialized(d, shape, context, lists),
            names(d, shape),
            *context.key_vectors(),
            *lists.key_vectors(),
            np.array([feature.may_be_missing for feature in lists.dense], bool),
            context.defaults,
            **attrs,
            **numbers(context, lists),
        )
        .without(() if shape else outer_splits)
        .fragile()
    )


@generates("ParseSingleSequenceExample")
def parse_single_sequence_example(d):
    context, lists, attrs = sequence(d)
    return Call(
        serialized(d, [], context, lists),
        strings(lists.optional_keys()),
        *context.key_lists(),
        *lists.key_lists(),
        context.defaults,
        strings("name"),
        **attrs,
    )


@generates("ParseTensor")
def parse_tensor(d):
    x = d.tensor()
    shape = b"".join(sized(2, b"\x08" + varint(n)) for n in x.shape)
    values = b"".join(sized(8, s) for s in x.flat) if x.dtype == STRING else sized(4, x.tobytes())
    message = b"\x08" + varint(DTYPE_NUMBERS[x.dtype]) + sized(2, shape) + values
    return Call(np.array(message, STRING), out_type=FLOAT if d.chance(0.1) else x.dtype)
