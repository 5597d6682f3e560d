"""Runs test programs' GPU kernels under Oclgrind, and compiles them with NVRTC.

scripts/check-gpu-kernels calls this. What passed before is not checked again.
"""

import argparse
import ctypes
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

JOBS = len(os.sched_getaffinity(0))
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
ARCHITECTURES = ("sm_80", "sm_90")
# Those of src/devices/gpu/cuda, and one that reports spills.
NVRTC_OPTIONS = (
    "--std=c++17",
    "--fmad=false",
    "--ftz=true",
    "--prec-div=true",
    "--prec-sqrt=true",
    "--ptxas-options=--verbose",
)


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


class Passed:
    """Remembers checks that passed, by all that they depend on."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.script = Path(__file__).read_bytes()

    def mark_of(self, *inputs: bytes) -> Path:
        digest = hashlib.sha256(self.script)
        for part in inputs:
            digest.update(hashlib.sha256(part).digest())
        return self.folder / digest.hexdigest()


def run_tests(program: Path, arguments: list[str], environment: dict[str, str]) -> str | None:
    """Returns what is wrong, if a test fails or none ran."""
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        result = subprocess.run(
            [str(program), "--gtest_brief=1", f"--gtest_output=json:{report.name}", *arguments],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if result.returncode != 0:
            return f"{program} failed with status {result.returncode}:\n{result.stdout}"
        if json.loads(Path(report.name).read_text())["tests"] == 0:
            return f"{program} has no test for {' '.join(arguments)}"
    return None


def check_under_oclgrind(program: Path, passed: Passed) -> str | None:
    # The host's code chooses the kernels and their sizes, so all of it counts.
    library = program.parent.parent / "lib" / "libunified_api.so"
    mark = passed.mark_of(program.read_bytes(), library.read_bytes(), OCLGRIND.read_bytes())
    if mark.exists():
        return None
    with tempfile.TemporaryDirectory() as folder:
        # Its log is the standard error, on which passing tests write nothing.
        result = subprocess.run(
            [str(program), "--gtest_brief=1", "--gtest_filter=*Small*"],
            env=os.environ
            | {
                "OCL_ICD_VENDORS": str(OCLGRIND),
                "OCLGRIND_DATA_RACES": "1",
                "OCLGRIND_CHECK_API": "1",
                "OCLGRIND_MAX_ERRORS": "5",
                "UNIFIED_KERNEL_CACHE": folder,
            },
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    # Oclgrind's findings do not change the exit status.
    if result.returncode != 0 or result.stderr.strip():
        return f"{program} under Oclgrind:\n{result.stdout}{result.stderr[:20000]}"
    if not re.search(r"PASSED +\] [1-9]", result.stdout):
        return f"{program} has no test with Small in its name"
    mark.touch()
    return None


class Nvrtc:
    """NVIDIA's compiler, which needs no card."""

    def __init__(self, library: Path) -> None:
        self.path = library.resolve()
        self.api = ctypes.CDLL(str(self.path))
        major, minor = ctypes.c_int(), ctypes.c_int()
        self.api.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        self.version = f"{major.value}.{minor.value}"
        # NVRTC opens this by its name alone, which the linker's path may lack.
        for builtins in self.path.parent.glob(f"libnvrtc-builtins.so.{self.version}"):
            ctypes.CDLL(str(builtins))

    def compile(self, file: Path, architecture: str) -> tuple[bool, str]:
        """Returns whether it succeeded, and the log."""
        program = ctypes.c_void_p()
        if self.api.nvrtcCreateProgram(
            ctypes.byref(program), file.read_bytes(), file.name.encode(), 0, None, None
        ):
            return False, "NVRTC could not create a program"
        options = [text.encode() for text in (f"--gpu-architecture={architecture}", *NVRTC_OPTIONS)]
        status = self.api.nvrtcCompileProgram(
            program, len(options), (ctypes.c_char_p * len(options))(*options)
        )
        size = ctypes.c_size_t()
        self.api.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        self.api.nvrtcGetProgramLog(program, log)
        self.api.nvrtcDestroyProgram(ctypes.byref(program))
        return status == 0, log.value.decode(errors="replace")


def check_with_nvrtc(nvrtc: Nvrtc, file: Path, passed: Passed) -> str | None:
    mark = passed.mark_of(file.read_bytes(), nvrtc.version.encode())
    if mark.exists():
        return None
    for architecture in ARCHITECTURES:
        compiled, log = nvrtc.compile(file, architecture)
        spills = re.findall(r"(\d+) bytes spill (?:stores|loads)", log)
        if not compiled:
            return f"{file} does not compile for {architecture}:\n{log}"
        if not spills:
            return f"NVRTC did not say whether {file} spills for {architecture}:\n{log}"
        if any(map(int, spills)):
            return f"{file} spills for {architecture}:\n{log}"
    mark.touch()
    return None


def check_cuda_texts(programs: list[Path], full: bool, passed: Passed) -> list[str | None]:
    library = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64" / "libnvrtc.so"
    if not library.exists():
        say(f"Skipping NVRTC: there is no {library}. CUDA_HOME names another toolkit.")
        if not full:
            return []
    # They stay, for the messages to point to.
    texts = programs[0].parent.parent / "gpu_kernels"
    texts.mkdir(exist_ok=True)
    for file in texts.glob("*.cu"):
        file.unlink()
    say(f"Running the tests, and collecting their kernels in {texts}")
    arguments = ["--gtest_also_run_disabled_tests"] if full else []
    faults = [run_tests(p, arguments, {"UNIFIED_GPU_DUMP": str(texts)}) for p in programs]
    if not library.exists():
        return faults
    files = sorted(texts.glob("*.cu"))
    if not files:
        return [*faults, "the tests loaded no kernel"]
    nvrtc = Nvrtc(library)
    say(f"Compiling {len(files)} kernels with NVRTC {nvrtc.version}: {', '.join(ARCHITECTURES)}")
    with ThreadPoolExecutor(JOBS) as pool:
        return [*faults, *pool.map(lambda file: check_with_nvrtc(nvrtc, file, passed), files)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--full", action="store_true", help="also run the disabled tests")
    parser.add_argument("programs", type=Path, nargs="+")
    options = parser.parse_args()
    if not OCLGRIND.exists():
        sys.exit(f"error: there is no {OCLGRIND}; install Oclgrind")
    passed = Passed(options.cache)

    started = time.monotonic()
    say("Running the small tests under Oclgrind")
    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(lambda p: check_under_oclgrind(p, passed), options.programs))
    say(f"That took {time.monotonic() - started:.0f} s")
    results += check_cuda_texts(options.programs, options.full, passed)
    faults = [fault for fault in results if fault is not None]
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    say(f"{len(faults) or 'No'} faults, after {time.monotonic() - started:.0f} s")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
