"""TensorFlow runs two replicas of our export, with its own collectives, and gets our numbers."""

import numpy as np
import tensorflow as tf

# A collective that finds no partner would otherwise wait for ever.
CONFIG = tf.compat.v1.ConfigProto(
    device_count={"CPU": 2}, use_per_session_threads=True, operation_timeout_in_ms=20_000
)


def test_two_replicas_of_one_graph(run, tmp_path):
    run("write_collectives", tmp_path)
    replica = tf.compat.v1.GraphDef.FromString((tmp_path / "replica.pb").read_bytes())
    values = np.load(tmp_path / "values.npz")
    with tf.Graph().as_default():
        feeds = {}
        for i in range(2):
            with tf.device(f"CPU:{i}"):
                tf.import_graph_def(replica, name=f"replica{i}")
            feeds |= {f"replica{i}/x:0": values["x"][i], f"replica{i}/id:0": i}
        with tf.compat.v1.Session(config=CONFIG) as session:
            for _ in range(2):
                results = session.run(["replica0/output:0", "replica1/output:0"], feeds)
                np.testing.assert_array_equal(results, values["y"])
