"""Random calls of every op give TensorFlow's results, and fail where its calls fail."""

import numpy as np
import pytest
from random_ops import (  # noqa: F401
    algebra,
    elementwise,
    examples,
    images,
    indexing,
    layout,
    seeded,
    signals,
    sparse,
    strings,
    text,
)
from random_ops.comparison import compare, describe
from random_ops.draw import GENERATORS, Draw
from random_ops.workers import Worker

# Every fourth call has one of its arguments spoiled, but no large one: it might broadcast to
# gigabytes.
SPOILED_EVERY = 4


@pytest.fixture(scope="module")
def workers(build):
    both = Worker(build / "lib/compat/libtensorflow.so"), Worker()
    yield both
    for worker in both:
        worker.close()


@pytest.mark.parametrize("op", sorted(GENERATORS))
def test_agrees_with_tensorflow(op, workers, pytestconfig):
    draws, seed = pytestconfig.getoption("draws"), pytestconfig.getoption("seed")
    faults, compared = [], 0
    for number in range(1, draws + 1):
        with np.errstate(all="ignore"):
            draw = Draw(op, seed, number)
            call = GENERATORS[op](draw)
            if number % SPOILED_EVERY == 0 and not draw.is_large:
                draw.spoil(call)
            had_values, fault = compare(op, call, *workers)
        compared += had_values
        if fault:
            faults.append(f"draw {number}: {fault}\n    {describe(op, call)}")
    if faults:
        pytest.fail("\n".join([f"{len(faults)} of {draws} draws", *faults]), pytrace=False)
    assert compared >= draws // 10, "too few calls gave values to compare"
