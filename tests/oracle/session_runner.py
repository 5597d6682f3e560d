"""Runs GraphDefs in sessions of the C library.

It needs a process of its own, in which `serve` takes the library's path and pickled jobs. A job
is a GraphDef and its runs, each a dict of feeds and a list of the names of tensors and targets.
"""

import ctypes
import pickle
import sys

from random_ops.workers import CLibrary


class Output(ctypes.Structure):
    _fields_ = [("operation", ctypes.c_void_p), ("index", ctypes.c_int)]


def c_array(kind, items):
    return (kind * len(items))(*items)


class Sessions(CLibrary):
    POINTER_RESULTS = CLibrary.POINTER_RESULTS + (
        " TF_NewGraph TF_NewBufferFromString TF_NewImportGraphDefOptions TF_NewSessionOptions"
        " TF_NewSession TF_GraphOperationByName"
    )

    def replies(self, graph_def, runs):
        c = self.c
        graph = c.TF_NewGraph()
        buffer = c.TF_NewBufferFromString(graph_def, ctypes.c_size_t(len(graph_def)))
        c.TF_GraphImportGraphDef(graph, buffer, c.TF_NewImportGraphDefOptions(), self.status)
        if refusal := self.refusal():
            return [refusal] * len(runs)
        session = c.TF_NewSession(graph, c.TF_NewSessionOptions(), self.status)
        replies = [self.reply(graph, session, *run) for run in runs]
        c.TF_DeleteSession(session, self.status)
        return replies

    def reply(self, graph, session, feeds, names):
        c = self.c

        def operation(name):
            return c.TF_GraphOperationByName(graph, name.split(":")[0].encode())

        def outputs(names):
            return c_array(Output, [Output(operation(n), int(n.split(":")[1])) for n in names])

        fetches = [name for name in names if ":" in name]
        targets = [operation(name) for name in names if ":" not in name]
        values = [c.TFE_TensorHandleResolve(self.handle(x), self.status) for x in feeds.values()]
        results = (ctypes.c_void_p * len(fetches))()
        given = (outputs(feeds), c_array(ctypes.c_void_p, values), len(feeds))
        wanted = (outputs(fetches), results, len(fetches))
        run = (c_array(ctypes.c_void_p, targets), len(targets))
        c.TF_SessionRun(session, None, *given, *wanted, *run, None, self.status)
        return self.refusal() or [
            self.array(c.TFE_NewTensorHandle(ctypes.c_void_p(x), self.status)) for x in results
        ]


def serve():
    library = Sessions(sys.argv[1])
    while sys.stdin.buffer.peek(1):
        pickle.dump(library.replies(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
