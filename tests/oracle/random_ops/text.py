"""Generators for the ops that cut, match, hash and decode strings."""

import base64
import math

import numpy as np

from .draw import (
    ANY,
    BOOL,
    COMPLEX,
    DOUBLE,
    FLOAT,
    FLOATING,
    INDEX,
    INT32,
    INT64,
    SIGNED,
    STRING,
    UINT8,
    UINT16,
    Call,
    generates,
)
from .sparse import row_splits

PIECES = [piece.encode() for piece in [*"abAB  ,,.\t\n1éÉßİΣςǆ世😀\x01", "ab", "<>", "ΟΣ "]]
MALFORMED = [b"\xff", b"\x80", b"\xe4\xb8", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"]
PATTERNS = ["", "a", "a*", ".*", "(a|b)+", r"(\w)(\W)", r"\s+", "^.", "[[:punct:]]", r"\pL+", "("]
ENCODINGS = ["UTF-8", "UTF-16-BE", "UTF-32-BE"]


def scalar(text):
    return np.array(text.encode() if isinstance(text, str) else text, STRING)


def filled(shape, element):
    return np.array([element() for _ in range(math.prod(shape))], STRING).reshape(shape)


def texts(d, shape=None, malformed=True, least=0):
    pieces = PIECES + MALFORMED * (malformed and d.chance(0.3))
    shape = d.shape(0, 3, large=500) if shape is None else shape
    return filled(shape, lambda: b"".join(d.random.choices(pieces, k=d.int(least, 8))))


def blobs(d, shape=None):
    shape = d.shape(0, 3, large=500) if shape is None else shape
    return filled(shape, lambda: d.random.randbytes(d.int(0, 40)))


@generates("RegexFullMatch StaticRegexFullMatch RegexReplace StaticRegexReplace")
def regex(d):
    settings, attrs = {"pattern": d.pick(*PATTERNS)}, {}
    if "Replace" in d.op:
        settings["rewrite"] = d.pick("", "x", r"<\0>", r"\2\1", r"\\")
        attrs = d.flags("replace_global")
    if d.op.startswith("Static"):
        return Call(texts(d), **settings, **attrs)
    return Call(texts(d), *map(scalar, settings.values()), **attrs)


@generates("StringLower StringUpper")
def change_case(d):
    return Call(texts(d), encoding=d.pick("", "utf-8", "utf-8", "utf-8", "latin-1"))


@generates("StringStrip")
def strip(d):
    return Call(texts(d))


@generates("StringLength")
def length(d):
    return Call(texts(d), unit=d.pick("BYTE", "UTF8_CHAR"))


@generates("Substr")
def substr(d):
    x = texts(d, d.shape(0, 2, large=500), least=d.pick(1, 3, 3, 3))
    shape, dtype = d.broadcastable(list(x.shape)), d.pick(*INDEX)
    position, size = d.array(shape, dtype, -3, 3), d.array(shape, dtype, d.pick(0, 0, -1), 6)
    return Call(x, position, size, unit=d.pick("BYTE", "UTF8_CHAR"))


@generates("StringSplit StringSplitV2")
def split(d):
    attrs = {"maxsplit": d.int(-1, 3)} if d.op.endswith("V2") else d.flags("skip_empty")
    return Call(texts(d, [d.size()]), scalar(d.pick("", "", " ", ",", "ab", ", ", "<>")), **attrs)


@generates("ReduceJoin")
def reduce_join(d):
    x = texts(d)
    axes = d.index(d.signed(d.some(range(x.ndim)), x.ndim), INT32)
    return Call(x, axes, separator=d.pick("", "+-"), **d.flags("keep_dims"))


@generates("UnsortedSegmentJoin")
def segment_join(d):
    x, count = texts(d, d.shape(1, 3, least=1, large=500)), d.int(1, 4)
    ids = d.indices(x.shape[: d.int(1, x.ndim)], count)
    return Call(x, ids, d.index(count), separator=d.pick("", "+-"))


@generates("StringNGrams")
def ngrams(d):
    splits = row_splits(d, d.size())
    return Call(
        texts(d, [splits[-1]]),
        d.index(splits),
        separator=d.pick("", " "),
        ngram_widths=[d.int(1, 5) for _ in range(d.int(0, 3))],
        left_pad=d.pick("", "<"),
        right_pad=">",
        pad_width=d.int(-1, 3),
        **d.flags("preserve_short_sequences"),
    )


@generates("StringToHashBucket StringToHashBucketStrong")
def hash_bucket(d):
    key = {"key": [d.int(-(2**63), 2**63 - 1), d.int(0, 9)]} if "Strong" in d.op else {}
    return Call(blobs(d), num_buckets=d.pick(1, 10, 2**63 - 1), **key)


@generates("Fingerprint")
def fingerprint(d):
    # TensorFlow leaves the result unset for rows without strings.
    x = d.array([d.size(), *d.shape(0, 2, least=1, large=20)], d.dtype([*ANY, *[STRING] * 8]))
    return Call(x, scalar(d.pick(*["farmhash64"] * 9, "md5"))).fragile()


def error_attrs(d):
    return {
        "errors": d.pick("strict", "replace", "replace", "ignore"),
        "replacement_char": d.pick(65533, 63, 0x1F600, 0),
    }


@generates("UnicodeDecode UnicodeDecodeWithOffsets UnicodeTranscode")
def decode(d):
    # Not "UTF-16": TensorFlow heeds the byte-order mark of the first string alone.
    encoding, codec = d.pick(
        *[("UTF-8", None), ("utf8", None), ("UTF-16-BE", "utf-16-be"), ("UTF-16LE", "utf-16-le")],
        *[("UTF-32-BE", "utf-32-be"), ("US-ASCII", None), ("ISO-8859-1", None), ("no such", None)],
    )
    x = texts(d, malformed=codec is None)
    if codec:
        ending = d.pick(b"", b"", b"\xd8", b"\xdc\xdc")
        encoded = [text.decode().encode(codec) + ending for text in x.flat]
        x = np.array(encoded, STRING).reshape(x.shape)
    attrs = error_attrs(d) | d.flags("replace_control_characters")
    if "Transcode" in d.op:
        return Call(x, input_encoding=encoding, output_encoding=d.pick(*ENCODINGS), **attrs)
    return Call(x, input_encoding=encoding, Tsplits=d.pick(*INDEX), **attrs)


@generates("UnicodeEncode")
def encode(d):
    attrs, points = error_attrs(d), [0, 65, 0xE9, 0x4E16, 0x1F600, 0xFFFD]
    points += [-1, 0xFFFE, 0xFDD0, 0x10FFFF, 0x110000] * d.chance()
    # TensorFlow writes surrogates where it is told to ignore them.
    points += [0xD800, 0xDC00] * (attrs["errors"] != "ignore" and d.chance())
    splits = row_splits(d, d.size())
    values = d.index(d.random.choices(points, k=splits[-1]), INT32)
    return Call(values, d.index(splits), output_encoding=d.pick(*ENCODINGS), **attrs)


RAW_DTYPES = [*FLOATING, *SIGNED, UINT8, UINT16]


@generates("DecodeRaw")
def decode_raw(d):
    dtype, shape = d.pick(*RAW_DTYPES, *COMPLEX, BOOL), d.shape(0, 2, large=500)
    count, odd = d.int(0, 3), b"x" * d.chance(0.1)
    x = filled(shape, lambda: d.array([count], dtype).tobytes() + odd * (dtype != BOOL))
    return Call(x, out_type=dtype, **d.flags("little_endian"))


@generates("DecodePaddedRaw")
def decode_padded_raw(d):
    dtype = d.pick(*RAW_DTYPES)
    size = d.index(d.int(1, 4) * dtype.itemsize, INT32)
    return Call(blobs(d), size, out_type=dtype, **d.flags("little_endian"))


@generates("EncodeBase64")
def encode_base64(d):
    return Call(blobs(d), **d.flags("pad"))


@generates("DecodeBase64")
def decode_base64(d):
    if d.chance(0.3):
        return Call(
            scalar(d.pick("Q", "QQ", "QR", "QQ=", "Q Q==", "+/+/", "QQ..", "====", "QQ==QQ"))
        )
    padding = d.pick(b"", b"=")
    encoded = [base64.urlsafe_b64encode(blob).rstrip(padding) for blob in blobs(d).flat]
    return Call(np.array(encoded, STRING))


@generates("DecodeCSV")
def decode_csv(d):
    dtypes = [d.pick(FLOAT, DOUBLE, INT32, INT64, STRING, STRING) for _ in range(d.int(1, 4))]
    delimiter, odd = d.pick(",", ";", "\t"), d.chance(0.2)

    def field(dtype):
        if odd and d.chance(0.3):
            return d.pick('"a', 'a"', '"a"b', "\n1", "1\r", "x", "1.5", delimiter, '"')
        if dtype == STRING:
            return d.pick("", "NA", "a b", f'"a{delimiter}""\nb"', '""', " é ")
        return d.pick("", "NA", " 7 ", '"-3"', "12", "12" if dtype in INDEX else "1.5e3")

    records = filled(d.shape(0, 2, large=200), lambda: delimiter.join(map(field, dtypes)).encode())
    columns = sorted(d.some(range(len(dtypes)))) if d.chance(0.4) else []
    shapes = [[], [1]] * 6 + [[0]]
    defaults = [d.array(d.pick(*shapes), dtypes[i]) for i in columns or range(len(dtypes))]
    attrs = {"field_delim": delimiter, "use_quote_delim": d.chance(0.9), "na_value": "NA"}
    return Call(records, defaults, select_cols=columns, **attrs)


@generates("SerializeTensor")
def serialize_tensor(d):
    return Call(d.tensor())
