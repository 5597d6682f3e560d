"""What generators are written with: dtypes, a source of random arguments, and their table."""

import math
import random

import ml_dtypes
import numpy as np

BOOL, STRING, BFLOAT16 = np.dtype(bool), np.dtype(object), np.dtype(ml_dtypes.bfloat16)
HALF, FLOAT, DOUBLE, COMPLEX64, COMPLEX128 = map(np.dtype, ["f2", "f4", "f8", "c8", "c16"])
INT8, INT16, INT32, INT64 = SIGNED = [np.dtype(f"i{n}") for n in (1, 2, 4, 8)]
UINT8, UINT16, UINT32, UINT64 = UNSIGNED = [np.dtype(f"u{n}") for n in (1, 2, 4, 8)]

INDEX = [INT32, INT64]
INTEGER = SIGNED + UNSIGNED
SHORT = [HALF, BFLOAT16]
# Float is there twice, since it has the most code of its own.
FLOATING = [FLOAT, FLOAT, DOUBLE, *SHORT]
COMPLEX = [COMPLEX64, COMPLEX128]
INEXACT = FLOATING + COMPLEX
REAL = FLOATING + INTEGER
NUMBER = REAL + COMPLEX
ANY = [*NUMBER, BOOL, STRING]

DTYPE_NUMBERS = {
    **{FLOAT: 1, DOUBLE: 2, INT32: 3, UINT8: 4, INT16: 5, INT8: 6, STRING: 7, COMPLEX64: 8},
    **{INT64: 9, BOOL: 10, BFLOAT16: 14, UINT16: 17, COMPLEX128: 18, HALF: 19},
    **{UINT32: 22, UINT64: 23},
}

# For each op, a function from a Draw to a Call.
GENERATORS = {}


def generates(ops, *arguments):
    """Registers a generator for each of `ops`; it is called with a Draw and the `arguments`."""

    def register(generator):
        for op in ops.split():
            assert op not in GENERATORS, op
            GENERATORS[op] = lambda draw: generator(draw, *arguments)
        return generator

    return register


class Call:
    """The inputs and attributes of an op. Its results must be exact, unless said otherwise."""

    def __init__(self, *inputs, **attrs):
        self.inputs, self.attrs = list(inputs), attrs
        self.floor = self.compared = None
        self.widened = False
        self.zeros_have_signs = True
        self.is_fragile = self.is_spoiled = False
        self.images = self.unset = ()
        self.gives_images = True

    def either_zero(self):
        """Exact, but 0 may stand for -0, since TensorFlow's vector and scalar loops disagree."""
        self.zeros_have_signs = False
        return self

    def rounded(self, floor=0.0):
        """Allows an error relative to the result plus `floor`, the size of terms that cancel."""
        self.floor = floor
        return self

    def summed(self, floor):
        """As `rounded`, but TensorFlow gets 16-bit floats widened, as it may sum in 16 bits."""
        self.widened = True
        return self.rounded(floor)

    def fragile(self):
        """Spoiling may break a rule that neither library checks, and so leaves results open."""
        self.is_fragile = True
        return self

    def first(self, count):
        """Compares only so many results, because the others are scratch space."""
        self.compared = count
        return self

    def without(self, positions):
        """Leaves these results out, because TensorFlow does not set them."""
        self.unset = positions
        return self

    def channels_first(self, images, gives_images=True):
        """Our library gets the inputs `images` as NCHW, which TensorFlow's CPU mostly lacks."""
        self.images, self.gives_images = images, gives_images
        return self


class Draw:
    """Random arguments for one call of `op`, the same for the same seed and number."""

    def __init__(self, op, seed, number):
        self.op = op
        self.random = random.Random(f"{op} {seed} {number}")
        self.numbers = np.random.default_rng(self.random.getrandbits(64))
        # Enough elements for vector loops with tails, and for several threads.
        self.is_large = self.chance(0.06)

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def int(self, low, high):
        return self.random.randint(low, high)

    def some(self, items):
        """Distinct items, in any order."""
        return self.random.sample(items, self.int(0, len(items)))

    def flags(self, names):
        return {name: self.chance() for name in names.split()}

    def dtype(self, usual=ANY):
        """Now and then any dtype, to find those that only TensorFlow takes."""
        return self.pick(*(ANY if self.chance(0.1) else usual))

    def size(self, least=0):
        if least == 0 and self.chance(0.06):
            return 0
        return max(least, self.pick(1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 17))

    def shape(self, low=0, high=4, least=0, large=150_000):
        shape = [self.size(least) for _ in range(self.int(low, high))]
        for _ in range(2 if self.is_large and shape else 0):
            room = large // math.prod(max(n, 1) for n in shape)
            shape[self.int(0, len(shape) - 1)] *= self.int(max(1, room // 300), max(1, room))
        return shape

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`."""
        if self.chance():
            return shape
        return [1 if self.chance(0.3) else n for n in shape[self.int(0, len(shape)) :]]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def signed(self, axes, rank):
        return [axis - rank * self.chance(0.3) for axis in axes]

    def index(self, values, dtype=None):
        return np.array(values, dtype or self.pick(*INDEX))

    def indices(self, shape, bound, dtype=None):
        return self.index(self.numbers.integers(0, max(bound, 1), shape), dtype)

    def array(self, shape, dtype, low=-4, high=4):
        """Numbers from `low` to `high`, as far as the dtype has them."""
        if dtype == STRING:
            words = np.array([b"", b"a", b"\0b", b"word", b"long enough for the heap " * 2], STRING)
            return np.array(words[self.numbers.integers(0, len(words), shape)], STRING)
        if dtype == BOOL:
            return np.array(self.numbers.random(shape) < 0.5)
        if dtype in INTEGER:
            low = max(math.ceil(low), np.iinfo(dtype).min)
            high = min(max(math.ceil(high), low), np.iinfo(dtype).max)
            return np.array(self.numbers.integers(low, high, shape, dtype, endpoint=True))
        values = self.numbers.uniform(low, high, shape)
        if dtype in COMPLEX:
            values = values + 1j * self.numbers.uniform(low, high, shape)
        return np.array(values).astype(dtype)

    def tensor(self, low=0, high=4, usual=ANY):
        return self.array(self.shape(low, high), self.dtype(usual), -100, 100)

    def with_special_values(self, x, values=(0.0, -0.0, 1, -1, 0.5, np.inf, -np.inf, np.nan)):
        if x.dtype in FLOATING and self.chance(0.4):
            chosen = self.numbers.choice(values, x.shape)
            return np.where(self.numbers.random(x.shape) < 0.3, chosen, x).astype(x.dtype)
        return x

    def spoil(self, call):
        """Changes one shape, small integer or attribute, which mostly makes the call invalid."""
        places = [(call.inputs, i) for i in range(len(call.inputs))]
        places += [(call.attrs, name) for name, v in call.attrs.items() if type(v) in (int, list)]
        if places:
            self.spoil_item(*self.pick(*places))
        call.images, call.is_spoiled = (), True

    def spoil_item(self, holder, key):
        item = holder[key]
        wrong = self.pick(-9, -2, -1, 0, 1, 5, 19)
        if isinstance(item, list):
            holder[key] = item = list(item)
            if item and self.chance(0.8):
                self.spoil_item(item, self.int(0, len(item) - 1))
            elif len(item) > 2:
                item.pop()
        elif isinstance(item, np.dtype | tuple):
            return
        elif not isinstance(item, np.ndarray):
            holder[key] = type(item)(wrong)
        elif item.dtype in INDEX and item.size and self.chance(0.6):
            holder[key] = item = item.copy()
            item.flat[self.int(0, item.size - 1)] = wrong
        else:
            shape = list(item.shape)
            axis = self.int(0, len(shape))
            size = sum(shape[axis : axis + 1])
            shape[axis : axis + 1] = self.pick([], [1, size], [size + 1], [0])
            source = item if item.size else self.array([1], item.dtype, 1, 1)
            holder[key] = np.resize(source, shape)
