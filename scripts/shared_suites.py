"""Runs the shared conformance cases, models and C stories; see check-shared.

No story is listed here. One waits if it uses a function that the library does
not export, or names an op that it does not have, and runs as soon as those exist.
"""

import argparse
import ctypes
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

PROTOS = Path(__file__).resolve().parent.parent / "proto"
TENSORFLOW_HEADERS = Path(sysconfig.get_path("purelib")) / "tensorflow/include"

# OpenCL on the CPU stands in for a GPU, unless the environment names a driver.
ON_GPU = {"UNIFIED_GPU": "opencl:cpu"}
# It takes up to a second to compile a kernel, so a quick run has one op for each primitive.
QUICK_GPU_OPS = (
    "Sub",
    "Transpose",
    "LogSoftmax",
    "Cumprod",
    "BatchMatMulV2",
    "Conv2DBackpropFilter",
    "AvgPoolGrad",
    "GatherNd",
    "TensorScatterAdd",
    "TopKV2",
    "StatelessRandomUniformV2",
)
QUICK_GPU_MODEL = "train_step_mlp"


class Buffer(ctypes.Structure):
    """The start of a TF_Buffer."""

    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t))


def output_of(*command: str | Path, stdin: bytes = b"") -> str:
    return subprocess.check_output(command, input=stdin).decode(errors="replace")


def succeeds(*command: str | Path, settings: dict[str, str] | None = None) -> bool:
    environment = {"CLIENT_STRICT": "1"} | (settings or {}) | os.environ
    return subprocess.run(command, env=environment, check=False).returncode == 0


def say(text: str) -> None:
    print(f"==> {text}", flush=True)


def c_functions(file: Path, *options: str) -> set[str]:
    return set(re.findall(r"\bTFE?_\w+(?=[(@\n])", output_of("nm", "--demangle", *options, file)))


def ops_of(library: Path) -> set[str]:
    get_op_list = ctypes.CDLL(str(library)).TF_GetAllOpList
    get_op_list.restype = ctypes.POINTER(Buffer)
    op_list = get_op_list().contents
    text = output_of(
        "protoc",
        "--decode=unified.proto.OpList",
        f"--proto_path={PROTOS}",
        *PROTOS.rglob("*.proto"),
        stdin=ctypes.string_at(op_list.data, op_list.length),
    )
    return set(re.findall(r'^  name: "(\w+)"$', text, re.MULTILINE))


@dataclass
class Suites:
    shared: Path
    library: Path
    headers: Path
    missing_ops: set[str]

    def wants_of(self, story: Path) -> list[str]:
        """The functions and ops that a story needs and the library lacks."""
        with tempfile.TemporaryDirectory() as folder:
            compiled = Path(folder, "story.o")
            # Unoptimised, it holds just the helpers that the story uses.
            output_of("cc", "-c", "-w", "-isystem", TENSORFLOW_HEADERS, story, "-o", compiled)
            used = c_functions(compiled, "--undefined-only")
            texts = set(output_of("strings", "--data", "--bytes=2", compiled).splitlines())
        exported = c_functions(self.library, "--dynamic", "--defined-only")
        return sorted(used - exported) + sorted(texts & self.missing_ops)

    def run_stories(self) -> bool:
        runner = self.shared / "c_api/run_clients.sh"
        waiting = []
        with tempfile.TemporaryDirectory() as ready:
            for file in sorted((self.shared / "c_api/clients").iterdir()):
                if file.suffix != ".h" and (wants := self.wants_of(file)):
                    more = f" and {len(wants) - 3} more" if wants[3:] else ""
                    waiting.append(f"WAIT {file.stem}: needs {', '.join(wants[:3])}{more}")
                else:
                    Path(ready, file.name).symlink_to(file)
            passed = True
            for whose, headers in (("our", self.headers), ("TensorFlow's", TENSORFLOW_HEADERS)):
                say(f"C stories, with {whose} headers")
                passed &= succeeds("bash", runner, ready, headers, self.library)
        say(f"{len(waiting)} C stories wait for a feature")
        print(*waiting, sep="\n", flush=True)
        return passed

    def run_conformance(self, mode: str) -> bool:
        say(f"Conformance, {mode}")
        return succeeds(
            sys.executable,
            "-B",
            self.shared / "conformance/run.py",
            f"--library={self.library}",
            f"--mode={mode}",
        )

    def run_conformance_on_gpu(self, mode: str, ops: tuple[str, ...]) -> bool:
        say(f"Conformance on the GPU, {mode}")
        return succeeds(
            sys.executable,
            "-B",
            self.shared / "conformance/run.py",
            f"--library={self.library}",
            f"--mode={mode}",
            "--device=/device:GPU:0",
            "--timeout=200",
            *(f"--op={op}" for op in ops),
            settings=ON_GPU,
        )

    def run_keras_models_on_gpu(self, named_like: str) -> bool:
        say("Keras models on the GPU")
        return succeeds(
            sys.executable,
            "-B",
            self.shared / "models/run.py",
            f"--library={self.library}",
            f"-k={named_like}",
            "--timeout=900",
            self.shared / "models/keras",
            settings=ON_GPU | {"UNIFIED_DEVICE": "GPU:0"},
        )

    def run_models(self) -> bool:
        say("Real models, and graphs that a careless optimiser changes")
        runner = self.shared / "models/run.py"
        return succeeds(sys.executable, "-B", runner, f"--library={self.library}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder of the suites")
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--full", action="store_true", help="run all cases on the GPU too")
    args = parser.parse_args()
    shared, build = args.shared.resolve(), args.build.resolve()

    library = build / "lib/compat/libtensorflow.so"
    listed = (shared / "conformance/ops.txt").read_text()
    wanted = set(re.findall(r"^\w+ +(\w+)", listed, re.MULTILINE))
    suites = Suites(shared, library, build / "include/compat", wanted - ops_of(library))
    gpu_ops = () if args.full else QUICK_GPU_OPS
    results = [
        suites.run_stories(),
        *map(suites.run_conformance, ("eager", "traced", "grad")),
        suites.run_models(),
        *(suites.run_conformance_on_gpu(mode, gpu_ops) for mode in ("eager", "traced")),
        suites.run_keras_models_on_gpu("" if args.full else QUICK_GPU_MODEL),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
