"""A SavedModel in a session of TensorFlow's own C library."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2

TF_FLOAT = 1


class Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t), ("deallocator", c_void_p))


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


library = ctypes.CDLL(str(Path(tf.__file__).parent / "libtensorflow_cc.so.2"))


def call(name, result, *arguments):
    """Calls a function. A pointer comes back in the form in which it must be passed on."""
    function = getattr(library, name)
    function.restype = result
    value = function(*arguments)
    return c_void_p(value) if result is c_void_p else value


def checked(name, result, *arguments):
    status = call("TF_NewStatus", c_void_p)
    value = call(name, result, *arguments, status)
    assert call("TF_GetCode", c_int, status) == 0, call("TF_Message", c_char_p, status)
    return value


def array_of(item_type, items):
    return (item_type * len(items))(*items)


def to_tensor(array):
    dims = array_of(c_int64, array.shape)
    size = c_size_t(array.nbytes)
    tensor = call("TF_AllocateTensor", c_void_p, TF_FLOAT, dims, array.ndim, size)
    ctypes.memmove(call("TF_TensorData", c_void_p, tensor), array.tobytes(), array.nbytes)
    return tensor


def to_array(tensor):
    shape = [call("TF_Dim", c_int64, tensor, i) for i in range(call("TF_NumDims", c_int, tensor))]
    size = call("TF_TensorByteSize", c_size_t, tensor)
    data = ctypes.string_at(call("TF_TensorData", c_void_p, tensor), size)
    return np.frombuffer(data, np.float32).reshape(shape)


class CSession:
    """Takes and gives float32 only."""

    def __init__(self, folder):
        self.graph = call("TF_NewGraph", c_void_p)
        options = call("TF_NewSessionOptions", c_void_p)
        buffer = Buffer()
        tags = array_of(c_char_p, [b"serve"])
        arguments = (options, None, bytes(folder), tags, 1, self.graph, byref(buffer))
        self.session = checked("TF_LoadSessionFromSavedModel", c_void_p, *arguments)
        message = ctypes.string_at(buffer.data, buffer.length)
        self.signatures = meta_graph_pb2.MetaGraphDef.FromString(message).signature_def

    def ports(self, infos, keys):
        names = [infos[key].name.split(":") for key in keys]
        find = "TF_GraphOperationByName"
        ports = [Output(call(find, c_void_p, self.graph, n.encode()), int(i)) for n, i in names]
        return array_of(Output, ports)

    def run(self, name, inputs):
        signature = self.signatures[name]
        keys = list(signature.outputs)
        results = (c_void_p * len(keys))()
        values = array_of(c_void_p, [to_tensor(value) for value in inputs.values()])
        feeds = (self.ports(signature.inputs, inputs), values, len(inputs))
        fetches = (self.ports(signature.outputs, keys), results, len(keys))
        checked("TF_SessionRun", None, self.session, None, *feeds, *fetches, None, 0, None)
        return {key: to_array(c_void_p(r)) for key, r in zip(keys, results, strict=True)}
