"""Runs ops in processes of their own, since both libraries export the same C names.

A request is (op, inputs, attributes), where an input is an array or a list of arrays. The
reply is the list of all results, or a Refusal.
"""

import ctypes
import inspect
import os
import pickle
import signal
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numpy as np

from .draw import DTYPE_NUMBERS, STRING

Refusal = namedtuple("Refusal", ["code", "message"])
CRASHED = Refusal(-1, "the process crashed or hung")
SECONDS_PER_CALL = 60


class Worker:
    """The C library at a path, or else TensorFlow."""

    def __init__(self, library=""):
        self.process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import serve; serve()", library],
            cwd=Path(__file__).parents[1],
            # The reference is TensorFlow's own kernels.
            env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def send(self, request):
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()

    def receive(self):
        return pickle.load(self.process.stdout)

    def close(self):
        self.process.communicate()


class TensorFlow:
    def __init__(self):
        import tensorflow as tf

        self.tf = tf

    def tensors(self, x):
        if isinstance(x, list):
            return [self.tensors(item) for item in x]
        return self.tf.constant(x, self.tf.string if x.dtype == STRING else None)

    def run(self, op, inputs, attrs):
        function = getattr(self.tf.raw_ops, op)
        # Python has names of its own for some inputs, and for one attribute.
        names = inspect.signature(function).parameters
        arguments = dict(zip(names, map(self.tensors, inputs), strict=False))
        arguments |= {name.replace("squeeze_dims", "axis"): v for name, v in attrs.items()}
        try:
            results = function(**arguments)
        except self.tf.errors.OpError as error:
            return Refusal(error.error_code, error.message)
        except (TypeError, ValueError) as error:
            return Refusal(self.tf.errors.INVALID_ARGUMENT, str(error))
        results = [] if results is None else self.tf.nest.flatten(results)
        return [np.array(x.numpy(), STRING if x.dtype == "string" else None) for x in results]


class CLibrary:
    POINTER_RESULTS = (
        "TF_NewStatus TF_AllocateTensor TF_TensorData TF_StringGetDataPointer TFE_NewOp "
        "TFE_NewContextOptions TFE_NewContext TFE_NewTensorHandle TFE_TensorHandleResolve"
    )
    STRING_BYTES = 24
    MOST_RESULTS = 64

    def __init__(self, path):
        class Pointer(ctypes.c_void_p):
            """A subclass, which ctypes does not turn into an int."""

        self.c = c = ctypes.CDLL(path)
        for name in self.POINTER_RESULTS.split():
            getattr(c, name).restype = Pointer
        c.TF_Message.restype = ctypes.c_char_p
        c.TF_Dim.restype = c.TF_StringGetSize.restype = ctypes.c_int64
        self.status = c.TF_NewStatus()
        self.context = c.TFE_NewContext(c.TFE_NewContextOptions(), self.status)
        self.dtypes = {number: dtype for dtype, number in DTYPE_NUMBERS.items()}

    def strings(self, tensor, count):
        start = self.c.TF_TensorData(tensor).value
        return [ctypes.c_void_p(start + i * self.STRING_BYTES) for i in range(count)]

    def handle(self, x):
        c = self.c
        size = x.size * self.STRING_BYTES if x.dtype == STRING else x.nbytes
        dims = (ctypes.c_int64 * x.ndim)(*x.shape)
        tensor = c.TF_AllocateTensor(DTYPE_NUMBERS[x.dtype], dims, x.ndim, ctypes.c_size_t(size))
        if x.dtype == STRING:
            for string, text in zip(self.strings(tensor, x.size), x.flat, strict=True):
                c.TF_StringInit(string)
                c.TF_StringCopy(string, text, ctypes.c_size_t(len(text)))
        else:
            ctypes.memmove(c.TF_TensorData(tensor), x.tobytes(), size)
        handle = c.TFE_NewTensorHandle(tensor, self.status)
        c.TF_DeleteTensor(tensor)
        return handle

    def array(self, handle):
        c = self.c
        tensor = c.TFE_TensorHandleResolve(handle, self.status)
        shape = [c.TF_Dim(tensor, i) for i in range(c.TF_NumDims(tensor))]
        x = np.empty(shape, self.dtypes[c.TF_TensorType(tensor)])
        if x.dtype == STRING:
            for i, string in enumerate(self.strings(tensor, x.size)):
                text = c.TF_StringGetDataPointer(string)
                x.flat[i] = ctypes.string_at(text, c.TF_StringGetSize(string))
        else:
            ctypes.memmove(x.ctypes.data, c.TF_TensorData(tensor), x.nbytes)
        c.TF_DeleteTensor(tensor)
        return x

    @staticmethod
    def dims(shape):
        return (ctypes.c_int64 * len(shape))(*(-1 if n is None else n for n in shape))

    def set_attr(self, op, name, value):
        """A tuple is a shape, and the first item of a list tells its kind."""
        c = self.c
        if isinstance(value, bool):
            c.TFE_OpSetAttrBool(op, name, value)
        elif isinstance(value, int):
            c.TFE_OpSetAttrInt(op, name, ctypes.c_int64(value))
        elif isinstance(value, float):
            c.TFE_OpSetAttrFloat(op, name, ctypes.c_float(value))
        elif isinstance(value, str):
            c.TFE_OpSetAttrString(op, name, value.encode(), ctypes.c_size_t(len(value)))
        elif isinstance(value, np.dtype):
            c.TFE_OpSetAttrType(op, name, DTYPE_NUMBERS[value])
        elif isinstance(value, tuple):
            c.TFE_OpSetAttrShape(op, name, self.dims(value), len(value), self.status)
        elif value and isinstance(value[0], str):
            texts = (ctypes.c_char_p * len(value))(*(text.encode() for text in value))
            sizes = (ctypes.c_size_t * len(value))(*map(len, texts))
            c.TFE_OpSetAttrStringList(op, name, texts, sizes, len(value))
        elif value and isinstance(value[0], np.dtype):
            numbers = (ctypes.c_int * len(value))(*map(DTYPE_NUMBERS.get, value))
            c.TFE_OpSetAttrTypeList(op, name, numbers, len(value))
        elif value and isinstance(value[0], tuple):
            shapes = [self.dims(shape) for shape in value]
            pointers = (ctypes.c_void_p * len(value))(*map(ctypes.addressof, shapes))
            ranks = (ctypes.c_int * len(value))(*map(len, value))
            c.TFE_OpSetAttrShapeList(op, name, pointers, ranks, len(value), self.status)
        elif value and isinstance(value[0], float):
            c.TFE_OpSetAttrFloatList(op, name, (ctypes.c_float * len(value))(*value), len(value))
        else:
            c.TFE_OpSetAttrIntList(op, name, (ctypes.c_int64 * len(value))(*value), len(value))

    def refusal(self):
        code = self.c.TF_GetCode(self.status)
        message = self.c.TF_Message(self.status).decode(errors="replace")
        return Refusal(code, message) if code else None

    def execute(self, op, inputs, attrs, handles):
        c = self.c
        for x in inputs:
            added = [self.handle(item) for item in (x if isinstance(x, list) else [x])]
            handles += added
            if isinstance(x, list):
                items = (ctypes.c_void_p * len(x))(*added)
                c.TFE_OpAddInputList(op, items, len(x), self.status)
            else:
                c.TFE_OpAddInput(op, added[0], self.status)
            if refusal := self.refusal():
                return refusal
        for name, value in attrs.items():
            self.set_attr(op, name.encode(), value)
        slots, count = (ctypes.c_void_p * self.MOST_RESULTS)(), ctypes.c_int(self.MOST_RESULTS)
        c.TFE_Execute(op, slots, ctypes.byref(count), self.status)
        if refusal := self.refusal():
            return refusal
        results = [ctypes.c_void_p(slot) for slot in slots[: count.value]]
        handles += results
        return [self.array(handle) for handle in results]

    def run(self, name, inputs, attrs):
        op = self.c.TFE_NewOp(self.context, name.encode(), self.status)
        handles = []
        reply = self.refusal() or self.execute(op, inputs, attrs, handles)
        for handle in handles:
            self.c.TFE_DeleteTensorHandle(handle)
        self.c.TFE_DeleteOp(op)
        return reply


def reply(answer):
    sys.stdout.buffer.write(pickle.dumps(answer))
    sys.stdout.buffer.flush()


def serve():
    """Answers from a child process, which is replaced if it crashes, without a new import."""
    library = CLibrary(sys.argv[1]) if sys.argv[1] else TensorFlow()
    while child := os.fork():
        if os.waitpid(child, 0)[1] == 0:
            return
        reply(CRASHED)
    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        signal.alarm(SECONDS_PER_CALL)
        reply(library.run(*request))
        signal.alarm(0)
