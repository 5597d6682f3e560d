"""Times in PyTorch, on the first CUDA device, what gpu_benchmark.cc times."""

import importlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any

# PyTorch is not among the project's requirements, so the type checker cannot see it.
torch: Any = importlib.import_module("torch")


def seconds(call: Callable[[], object]) -> float:
    """The time of a call in the best of five batches of 50 ms or more."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    batch(2)
    calls = 1
    while batch(calls) < 0.05:
        calls *= 2
    return min(batch(calls) for _ in range(5)) / calls


def show(name: str, value: float, unit: str) -> None:
    print(f"{name:28} {value:10.1f} {unit}", flush=True)


def main() -> None:
    print(f"PyTorch {torch.__version__}, {torch.cuda.get_device_name()}")
    x, y = torch.randn(2, 8192, 8192, device="cuda")
    # Each with the number of arrays like x that it must read and write.
    cases: list[tuple[str, int, Callable[[Any, Any], Any]]] = [
        ("x + y", 3, lambda x, y: x + y),
        ("relu(x * y + 1) * 2", 3, lambda x, y: (x * y + 1).relu() * 2),
        ("x * sigmoid(x) + tanh(y)", 3, lambda x, y: x * x.sigmoid() + y.tanh()),
        ("sum(x)", 1, lambda x, _: x.sum()),
        ("sum(x, 0)", 1, lambda x, _: x.sum(0)),
        ("sum(x, 1)", 1, lambda x, _: x.sum(1)),
    ]
    for name, passes, body in cases:
        show(name, 1e-9 * passes * x.nbytes / seconds(partial(body, x, y)), "GB/s")
    for n in (1024, 4096):
        a, b = torch.randn(2, n, n, device="cuda")
        show(f"matmul {n}", 2e-9 * n**3 / seconds(partial(torch.mm, a, b)), "GFLOP/s")
    step = torch.randn(256, device="cuda")
    show("eager add", 1e6 * seconds(partial(torch.add, step, step)), "us")

    print("With torch.compile, which fuses:")
    for name, passes, body in cases[1:3]:
        fused = partial(torch.compile(body), x, y)
        show(name, 1e-9 * passes * x.nbytes / seconds(fused), "GB/s")


if __name__ == "__main__":
    main()
