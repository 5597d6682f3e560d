"""Runs lists of calls, whose inputs may be variables or tables, in TensorFlow or in the C library.

The latter needs a process of its own, in which `serve` takes its path and pickled calls.
"""

import ctypes
import pickle
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

from random_ops.workers import CLibrary, TensorFlow

# Stands for the handle of the variable with this shared_name.
Named = namedtuple("Named", ["name", "dtype"])
# Stands for the handle that this call gives.
Made = namedtuple("Made", ["op", "inputs", "attrs"])


class TensorFlowWithVariables(TensorFlow):
    def tensors(self, x):
        if isinstance(x, Made):
            marks = dict(zip(["empty_key", "deleted_key"], self.tensors(x.inputs), strict=False))
            attrs = {name: v for name, v in x.attrs.items() if not marks or name != "key_dtype"}
            return getattr(self.tf.raw_ops, x.op)(**marks, **attrs)
        if not isinstance(x, Named):
            return super().tensors(x)
        return self.tf.raw_ops.VarHandleOp(dtype=x.dtype, shape=None, shared_name=x.name)


class CLibraryWithVariables(CLibrary):
    def handle(self, x):
        c = self.c
        if isinstance(x, Made):
            op = c.TFE_NewOp(self.context, x.op.encode(), self.status)
            for array in x.inputs:
                c.TFE_OpAddInput(op, self.handle(array), self.status)
            for name, value in x.attrs.items():
                self.set_attr(op, name.encode(), value)
        elif isinstance(x, Named):
            op = c.TFE_NewOp(self.context, b"VarHandleOp", self.status)
            self.set_attr(op, b"shared_name", x.name)
            self.set_attr(op, b"dtype", x.dtype)
            c.TFE_OpSetAttrShape(op, b"shape", None, -1, self.status)
        else:
            return super().handle(x)
        handle, count = ctypes.c_void_p(), ctypes.c_int(1)
        c.TFE_Execute(op, ctypes.byref(handle), ctypes.byref(count), self.status)
        c.TFE_DeleteOp(op)
        assert not self.refusal()
        return handle


def run_in_c_library(build, calls):
    library = build / "lib/compat/libtensorflow.so"
    replies = subprocess.check_output(
        [sys.executable, "-c", "import state_runner; state_runner.serve()", library],
        cwd=Path(__file__).parent,
        input=pickle.dumps(calls),
    )
    return pickle.loads(replies)


def serve():
    library = CLibraryWithVariables(sys.argv[1])
    replies = [library.run(*call) for call in pickle.load(sys.stdin.buffer)]
    pickle.dump(replies, sys.stdout.buffer)
