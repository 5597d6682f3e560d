"""Our messages and op signatures against TensorFlow's."""

import subprocess
import sys

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from tensorflow.core.framework import graph_pb2, op_def_pb2, summary_pb2, variable_pb2
from tensorflow.core.protobuf import config_pb2, saved_model_pb2, trackable_object_graph_pb2
from tensorflow.python.framework import op_def_registry

# This library's C names are TensorFlow's too, so it needs a process of its own.
DUMP_OP_LIST = """
import ctypes, sys

class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t)]

library = ctypes.CDLL(sys.argv[1])
library.TF_GetAllOpList.restype = ctypes.POINTER(Buffer)
ops = library.TF_GetAllOpList().contents
sys.stdout.buffer.write(ctypes.string_at(ops.data, ops.length))
"""


@pytest.fixture(scope="module")
def our_pool(build):
    pool = descriptor_pool.DescriptorPool()
    files = descriptor_pb2.FileDescriptorSet.FromString(
        (build / "proto/descriptors.pb").read_bytes()
    )
    for file in files.file:
        pool.Add(file)
    return pool


def facts(field, declared):
    """All that decides how a field is encoded. We declare strings as bytes."""
    oneof = field.containing_oneof
    return {
        "name": field.name,
        "type": field.TYPE_BYTES if field.type == field.TYPE_STRING else field.type,
        "label": field.label,
        "packed": field.is_packed,
        "values": field.enum_type and {v.name: v.number for v in field.enum_type.values},
        "excludes": {f.name for f in oneof.fields if f != field} & declared if oneof else set(),
    }


def compare(ours, theirs, complete, seen):
    if (ours.full_name, theirs.full_name) in seen:
        return
    seen.add((ours.full_name, theirs.full_name))
    if complete:
        assert set(ours.fields_by_number) == set(theirs.fields_by_number), theirs.full_name
    for field in ours.fields:
        other = theirs.fields_by_number[field.number]
        declared = set(ours.fields_by_name)
        assert facts(field, declared) == facts(other, declared), other.full_name
        if field.message_type:
            compare(field.message_type, other.message_type, complete, seen)


@pytest.mark.parametrize(
    ("message", "complete"),
    [
        (graph_pb2.GraphDef, True),
        (op_def_pb2.OpList, True),
        (config_pb2.ConfigProto, False),
        (config_pb2.RunOptions, False),
        (config_pb2.RunMetadata, False),
        (summary_pb2.HistogramProto, True),
        (saved_model_pb2.SavedModel, False),
        (trackable_object_graph_pb2.TrackableObjectGraph, False),
        (variable_pb2.VariableDef, False),
    ],
)
def test_messages_match_field_for_field(our_pool, message, complete):
    theirs = message.DESCRIPTOR
    ours = our_pool.FindMessageTypeByName(f"unified.proto.{theirs.name}")
    compare(ours, theirs, complete, set())


def arguments(args):
    return [(a.name, a.type, a.type_attr, a.number_attr, a.type_list_attr) for a in args]


def attributes(op):
    return [
        (a.name, a.type, str(a.default_value), a.minimum if a.has_minimum else None)
        for a in op.attr
    ]


def allowed(attr):
    return {*attr.allowed_values.list.type, *attr.allowed_values.list.s}


def is_effect(op):
    """We also keep in order the ops that take a reference or read a file."""
    return op.is_stateful or any(a.is_ref for a in op.input_arg) or op.name == "ReadFile"


def differences(ours, theirs):
    for part, describe in {
        "inputs": lambda op: arguments(op.input_arg),
        "outputs": lambda op: arguments(op.output_arg),
        "attributes": attributes,
        "is_stateful": is_effect,
    }.items():
        if describe(ours) != describe(theirs):
            yield f"{ours.name} {part}: {describe(ours)}, not {describe(theirs)}"
    # Whatever we can write, TensorFlow must be able to read.
    limits = {attr.name: allowed(attr) for attr in theirs.attr}
    for attr in ours.attr:
        limit = limits.get(attr.name)
        if limit and not (allowed(attr) and allowed(attr) <= limit):
            yield f"{ours.name} {attr.name} allows {allowed(attr) - limit or 'anything'}"


def test_every_op_has_tensorflows_signature(build):
    command = [sys.executable, "-c", DUMP_OP_LIST, build / "lib/compat/libtensorflow.so"]
    ops = op_def_pb2.OpList.FromString(subprocess.check_output(command)).op
    assert "MatMul" in [op.name for op in ops]
    assert [op.name for op in ops if op_def_registry.get(op.name) is None] == []
    found = [line for op in ops for line in differences(op, op_def_registry.get(op.name))]
    assert not found, "\n".join(found)
