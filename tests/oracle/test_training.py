"""TensorFlow gets the example's accuracy from the file that the example exports."""

import gzip
import re
from pathlib import Path

import numpy as np
import tensorflow as tf

DATA = Path("/usr/share/datasets/fashion-mnist")


def read_idx(name, header_size):
    return np.frombuffer(gzip.decompress((DATA / name).read_bytes()), np.uint8, offset=header_size)


def test_a_short_run_on_fashion_mnist(run, tmp_path):
    model = tmp_path / "model.pb"
    printed = run("fashion_mnist", "--epochs=1", "--images=10000", f"--output={model}")
    ours = int(re.search(r"Test accuracy: .* \((\d+) of 10000\)", printed)[1])
    assert ours > 7800

    images = read_idx("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 500, 28, 28)
    labels = read_idx("t10k-labels-idx1-ubyte.gz", 8)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(model.read_bytes()), name="")
        probabilities = np.concatenate(
            [session.run("probabilities:0", {"images:0": batch}) for batch in images]
        )

    # Rounding may decide between two classes that are all but equally likely.
    second, first = np.sort(probabilities)[:, -2:].T
    ties = np.count_nonzero(first - second < 1e-5)
    assert ties < 5
    assert abs(np.count_nonzero(probabilities.argmax(1) == labels) - ours) <= ties
