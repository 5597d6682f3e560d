"""Runs lists of calls, whose inputs may be variables, in TensorFlow or in the C library.

The latter needs a process of its own, in which `serve` takes its path and pickled calls.
"""

import ctypes
import pickle
import sys
from collections import namedtuple

from random_ops.workers import CLibrary, TensorFlow

# Stands for the handle of the variable with this shared_name.
Named = namedtuple("Named", ["name", "dtype"])


class TensorFlowWithVariables(TensorFlow):
    def tensors(self, x):
        if not isinstance(x, Named):
            return super().tensors(x)
        return self.tf.raw_ops.VarHandleOp(dtype=x.dtype, shape=None, shared_name=x.name)


class CLibraryWithVariables(CLibrary):
    def handle(self, x):
        if not isinstance(x, Named):
            return super().handle(x)
        c = self.c
        op = c.TFE_NewOp(self.context, b"VarHandleOp", self.status)
        self.set_attr(op, b"shared_name", x.name)
        self.set_attr(op, b"dtype", x.dtype)
        c.TFE_OpSetAttrShape(op, b"shape", None, -1, self.status)
        handle, count = ctypes.c_void_p(), ctypes.c_int(1)
        c.TFE_Execute(op, ctypes.byref(handle), ctypes.byref(count), self.status)
        c.TFE_DeleteOp(op)
        assert not self.refusal()
        return handle


def serve():
    library = CLibraryWithVariables(sys.argv[1])
    replies = [library.run(*call) for call in pickle.load(sys.stdin.buffer)]
    pickle.dump(replies, sys.stdout.buffer)
