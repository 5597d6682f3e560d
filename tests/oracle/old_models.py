"""Models in the style of TensorFlow 1. Each builds its nodes, and gives or yields its runs.

A run is a list of what to fetch, and a dict of feeds.
"""

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import control_flow_ops, gen_control_flow_ops

v1 = tf.compat.v1
MODELS = []


def model(build):
    MODELS.append(build)
    return build


def noise(*shape):
    return np.random.default_rng(len(shape) + sum(shape)).normal(size=shape).astype(np.float32) / 2


def variable(*shape):
    return v1.Variable(noise(*shape), use_resource=False)


def number(dtype=tf.float32):
    return v1.placeholder(dtype, [])


def with_gradients(y, xs):
    return [y, *map(tf.convert_to_tensor, tf.gradients(y, xs))]


@model
def nested_conds():
    x = number()

    def positive():
        return tf.cond(x > 2, lambda: (x * x, x), lambda: (tf.sin(x), tf.constant(7.0)))

    a, b = tf.cond(x > 0, positive, lambda: (tf.exp(x), -x))
    y = tf.cond(x > 0, lambda: a * b, lambda: a + b)
    first = with_gradients(y, x)
    return [(first + tf.gradients(first[1], x), {x: value}) for value in (-1, 1, 3)]


@model
def many_clauses():
    i = number(tf.int32)
    y = tf.case([(i < n, lambda n=n: tf.constant(n)) for n in range(40)], lambda: -i)
    z = tf.switch_case(i, [lambda: i + 5, lambda: i * 7, lambda: i - 9])
    return [([y, z], {i: value}) for value in (-1, 0, 1, 15, 16, 35, 50)]


@model
def bare_switches():
    x, p, q = number(), number(tf.bool), number(tf.bool)
    (not_p, if_p), (not_q, if_q) = control_flow_ops.switch(x, p), control_flow_ops.switch(2 * x, q)
    some = control_flow_ops.merge([if_p + if_q, not_p * not_q])
    every = control_flow_ops.merge([if_q - if_p, not_p, not_q * if_p])
    with tf.control_dependencies([tf.identity(if_p).op]):
        trigger = gen_control_flow_ops.control_trigger()
    with tf.control_dependencies([trigger]):
        after = x + 1
    for feeds in ({x: 3, p: a, q: b} for a in (False, True) for b in (False, True)):
        yield from ((list(fetches), feeds) for fetches in (some, every, [if_p], [after]))


@model
def loops_and_conds_within_each_other():
    x, n = number(), number(tf.int32)
    w = variable()

    def inner(i, y):
        def step(j, z):
            return j + 1, tf.cond(z > 0.5, lambda: tf.sin(z) * w, lambda: z + x * x)

        return tf.while_loop(lambda j, _: j < i, step, [0, y])[1]

    def outer(i, y):
        return i + 1, tf.cond(tf.equal(i % 3, 1), lambda: y * x, lambda: inner(i, y))

    y = tf.cond(n > 1, lambda: tf.while_loop(lambda i, _: i < n, outer, [0, x])[1], lambda: x * w)
    fetches = with_gradients(y, [x, w])
    return [(fetches, {x: 0.6, n: count}) for count in (0, 2, 6)]


@model
def growing_shape_and_feeds():
    n = number(tf.int32)
    start = tf.ones([1, 2]) * 2
    count, y = tf.while_loop(
        lambda i, _: i < n,
        lambda i, y: (i + 1, tf.concat([y, y[-1:] * 2], 0)),
        [0, start],
        [tf.TensorShape([]), tf.TensorShape([None, 2])],
    )
    yield from (([count, y], {n: turns}) for turns in (0, 4))
    yield [y], {n: 2, start: [[5, 6]]}
    yield [count + 1], {count: 8}


@model
def a_condition_with_an_effect_that_the_body_uses():
    calls = v1.Variable(0, use_resource=False)
    seen = []

    def condition(i, _):
        seen.append(v1.assign_add(calls, 1) * 10)
        return seen[0] < 35 + i

    total = tf.while_loop(
        condition, lambda i, s: (i + 1, s + seen[0]), [0, 0], parallel_iterations=1
    )
    return [(total, {}), ([calls], {})] * 2


def recurrence(x, lengths):
    """A dynamic RNN, built as tf.nn.dynamic_rnn builds it."""
    w, u = variable(3, 4), variable(4, 4)
    steps = tf.shape(x)[0]
    inputs = tf.TensorArray(tf.float32, steps).unstack(x)

    def step(t, state, outputs):
        new = tf.tanh(inputs.read(t) @ w + state @ u)
        state = tf.cond(
            t < tf.reduce_min(lengths), lambda: new, lambda: v1.where(t < lengths, new, state)
        )
        return t + 1, state, outputs.write(t, state)

    first = [0, tf.zeros([tf.shape(x)[1], 4]), tf.TensorArray(tf.float32, steps)]
    _, state, outputs = tf.while_loop(lambda t, *_: t < steps, step, first)
    return state, outputs.stack()


@model
def training_a_dynamic_rnn():
    x, lengths = v1.placeholder(tf.float32, [None, None, 3]), v1.placeholder(tf.int32, [None])
    state, outputs = recurrence(x, lengths)
    loss = tf.reduce_sum(outputs**2) + tf.reduce_sum(state)
    step = v1.train.AdamOptimizer(0.05).minimize(loss)
    feeds = {x: noise(5, 2, 3), lengths: [5, 3]}
    return [([loss, step], feeds), ([outputs], feeds), (with_gradients(loss, x), feeds)] * 2


@model
def maps_and_scans():
    x = v1.placeholder(tf.float32, [None, 3])
    w = variable(3)
    scanned = tf.scan(lambda a, row: a * w + row, x)
    mapped = tf.map_fn(lambda row: tf.map_fn(lambda e: e * e, row * w), x)
    folded = tf.foldr(lambda a, row: tf.sin(a) + row, x)
    for y in (scanned, mapped, folded * w):
        yield [y], {x: noise(4, 3)}
        yield with_gradients(y, [x, w]), {x: noise(4, 3)}


@model
def tensor_arrays():
    x, i = v1.placeholder(tf.float32, [None, 2]), number(tf.int32)
    feeds = {x: noise(5, 2), i: 1}

    def array(size=3, **options):
        return tf.TensorArray(tf.float32, size, **options)

    parts = array(infer_shape=False, clear_after_read=False).split(x, [2, 0, 3])
    grown = array(0, dynamic_size=True, element_shape=[2]).write(3, x[0]).write(i, x[1])
    scattered = array(5, clear_after_read=False).scatter([4, 2, 0, 1, 3], x)
    twice = scattered.read(i) * scattered.read(i)
    for y in (parts.concat(), parts.read(2), grown.stack(), scattered.gather([3, 0]), twice):
        yield [y], feeds
        yield with_gradients(y * y, x), feeds
    yield [grown.size(), array(0, element_shape=[2]).stack()], feeds
    once = array().write(0, x)
    yield [once.read(0) + once.read(0)], feeds
    yield [once.write(0, x).read(0)], feeds
    yield [array().write(3 * i, x).size()], feeds
    unordered = array()
    with tf.control_dependencies([unordered.write(i, x).flow]):
        yield [unordered.read(i)], feeds


@model
def reads_and_writes():
    v, rows = variable(2), variable(4, 2)
    with tf.control_dependencies([v1.assign_add(v, [1, 2])]):
        later = v * 1
    yield from [([later], {})] * 2
    derived = v1.Variable(v.initialized_value() * 2, use_resource=False)
    yield [derived, v1.is_variable_initialized(v)], {}
    for scatter in ["update", "add", "sub", "mul", "div", "min", "max"]:
        yield [getattr(v1, f"scatter_{scatter}")(rows, [2, 0], noise(2, 2) + 1)], {}
    for scatter in (v1.scatter_nd_update, v1.scatter_nd_add, v1.scatter_nd_sub):
        yield [scatter(rows, [[1, 1], [3, 0]], [5, 6])], {}
    yield [rows[1:3, 0].assign([8, 9])], {}
    yield [v1.assign(variable(2), [1, 2, 3], validate_shape=False)], {}
    yield from [([v1.Variable(0, use_resource=False).count_up_to(2)], {})] * 3


@model
def writes_in_branches_and_loops():
    v, p = variable(), number(tf.bool)
    chosen = tf.cond(p, lambda: v1.assign_add(v, 1) * 1, lambda: v1.assign_sub(v, 3) * 1)

    def turn(i, total):
        with tf.control_dependencies([v1.assign_add(v, tf.cast(i, tf.float32))]):
            total += v
        with tf.control_dependencies([total]):
            return i + 1, total

    total = tf.while_loop(lambda i, _: i < 4, turn, [0, 0.0], parallel_iterations=1)[1]
    return [([chosen], {p: True}), ([chosen], {p: False}), ([total], {}), ([v], {})]


@model
def optimizers():
    train = v1.train
    for optimizer in (
        train.GradientDescentOptimizer(0.1),
        train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
        train.AdamOptimizer(0.1),
        train.AdagradOptimizer(0.1),
        train.AdadeltaOptimizer(0.1),
        train.RMSPropOptimizer(0.1, momentum=0.5),
        train.RMSPropOptimizer(0.1, centered=True),
        train.FtrlOptimizer(0.1, l1_regularization_strength=0.01),
        train.FtrlOptimizer(0.1, l2_shrinkage_regularization_strength=0.1),
        train.ProximalGradientDescentOptimizer(0.1, 0.1, 0.2),
        train.ProximalAdagradOptimizer(0.1, 0.1, 0.1, 0.2),
    ):
        table, w = variable(5, 3), variable(3, 2)
        loss = tf.reduce_sum((tf.gather(table, [3, 1, 3]) @ w - 1) ** 2)
        yield from [([loss, optimizer.minimize(loss)], {})] * 2
        yield [table, w], {}


def random_program(random, values, depth):
    """A value computed from `values` by conds and loops, nested up to `depth`."""

    def pick():
        return values[random.integers(len(values))]

    def inner(*more):
        return random_program(random, [*values, *more], depth - 1)

    for _ in range(2):
        kind = random.integers(4) if depth else 0
        if kind == 0:
            value = tf.sin(pick()) * pick() + 0.3
        elif kind == 1:
            turns = int(random.integers(4))
            value = tf.while_loop(
                lambda i, _, turns=turns: i < turns,
                lambda i, y: (i + 1, tf.tanh(inner(y) + y)),
                [0, pick()],
            )[1]
        else:
            value = tf.cond(pick() > 0.2, inner, inner if kind == 2 else pick)
        values = [*values, value]
    return values[-1] + values[-2]


def random_model(seed):
    x, y = number(), number()
    fetches = with_gradients(random_program(np.random.default_rng(seed), [x, y], 2) + x * y, [x, y])
    return [(fetches, {x: a, y: b}) for a, b in ((0.9, -0.7), (-0.4, 0.6), (1.3, 0.8))]
