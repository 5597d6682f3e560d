"""Generators for quantisation, audio, recurrent cells and the ops of frozen vision models."""

import io
import wave

import numpy as np

from .draw import DOUBLE, FLOAT, FLOATING, INT8, INT32, INT64, REAL, STRING, UINT8, Call, generates
from .images import Windows


def scalar(value, dtype=FLOAT):
    return np.array(value, dtype)


@generates("LinSpace")
def lin_space(d):
    dtype = d.pick(FLOAT, DOUBLE)
    return Call(d.array([], dtype), d.array([], dtype), d.index(d.size()))


@generates("ListDiff")
def list_diff(d):
    dtype = d.dtype([*REAL, STRING])
    x, y = (d.with_special_values(d.array([d.size()], dtype), (0.0, 1, 2)) for _ in range(2))
    return Call(x, y, out_idx=d.pick(INT32, INT64))


@generates("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient")
@generates("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsGradient")
@generates("FakeQuantWithMinMaxVarsPerChannel FakeQuantWithMinMaxVarsPerChannelGradient")
def fake_quant(d):
    shape = d.shape(1 if "Channel" in d.op else 0)
    inputs = [d.array(shape, FLOAT) for _ in range(2 if "Gradient" in d.op else 1)]
    attrs = {"num_bits": d.pick(2, 4, 8, 8, 16), **d.flags("narrow_range")}
    bound = shape[-1:] if "Channel" in d.op else []
    low = d.array(bound, FLOAT, -4, 1)
    high = np.array(low + d.array(bound, FLOAT, 0.1, 6))
    if "Args" in d.op:
        return Call(*inputs, min=float(low), max=float(high), **attrs)
    is_set = d.numbers.random(bound) < 0.9
    call = Call(*inputs, np.array(low * is_set), np.array(high * is_set), **attrs)
    return call.rounded(inputs[0].size ** 0.5 * 4) if "Gradient" in d.op else call


@generates("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
@generates("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize(d):
    shape, dtype = d.shape(1, least=1), d.pick(FLOAT, DOUBLE)
    axis = d.int(-1, len(shape) - 1)
    bound = [] if axis < 0 else [shape[axis]]
    inputs = [d.array(shape, dtype), d.array(bound, dtype, -4, 0.5), d.array(bound, dtype, 0.5, 4)]
    if "Grad" in d.op:
        return Call(d.array(shape, dtype), *inputs, axis=axis)
    attrs = {"axis": axis, **d.flags("signed_input range_given narrow_range")}
    bits = d.pick(2, 4, 8, 8, 20)
    if d.op.endswith("3"):
        return Call(*inputs, scalar(bits, INT32), **attrs).either_zero()
    mode = d.pick("HALF_UP", "HALF_TO_EVEN")
    return Call(*inputs, num_bits=bits, round_mode=mode, **attrs).either_zero()


@generates("EncodeWav")
def encode_wav(d):
    audio = d.array([d.size(), d.int(1, 3)], FLOAT, -1.2, 1.2)
    return Call(audio, scalar(d.pick(8000, 44100), INT32))


@generates("DecodeWav")
def decode_wav(d):
    file, channels = io.BytesIO(), d.int(1, 3)
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, d.pick(8000, 44100), 0, "NONE", ""))
        writer.writeframes(d.numbers.bytes(2 * channels * d.size()))
    contents = file.getvalue()[: -1 if d.chance(0.1) else None]
    desired = {"desired_channels": d.pick(-1, 1, 2, 4), "desired_samples": d.pick(-1, 3, 20)}
    return Call(scalar(contents, STRING), **desired)


@generates("AudioSpectrogram")
def spectrogram(d):
    window = d.pick(2, 5, 16, 30, 480)
    audio = d.array([d.int(window - 1, 4 * window), d.int(1, 2)], FLOAT, -1, 1)
    attrs = {"window_size": window, "stride": d.int(1, 2 * window)}
    return Call(audio, **attrs, **d.flags("magnitude_squared")).rounded(1e-3)


@generates("Mfcc")
def mfcc(d):
    power = d.array([d.int(1, 2), d.size(), d.pick(9, 129, 257)], FLOAT, 0, 100)
    bands = d.pick(13, 20, 40)
    return Call(
        power,
        scalar(d.pick(16000, 44100), INT32),
        lower_frequency_limit=d.pick(0.0, 20.0, 125.0),
        upper_frequency_limit=d.pick(4000.0, 7600.0, 8000.0),
        filterbank_channel_count=bands,
        dct_coefficient_count=d.int(1, bands),
    ).rounded(1e-3)


def uniform(d, *shapes):
    return [d.array(shape, FLOAT, -1, 1) for shape in shapes]


@generates("GRUBlockCell GRUBlockCellGrad")
def gru(d):
    batch, width, cells = d.size(1), d.size(1), d.size(1)
    rows, state = width + cells, [batch, cells]
    inputs = uniform(d, [batch, width], state, [rows, 2 * cells], [rows, cells])
    inputs += uniform(d, [2 * cells], [cells], *[state] * (4 if "Grad" in d.op else 0))
    return Call(*inputs).rounded(2)


@generates("LSTMBlockCell LSTMBlockCellGrad", False)
@generates("BlockLSTM BlockLSTMV2 BlockLSTMGrad BlockLSTMGradV2", True)
def lstm(d, is_sequence):
    batch, width, cells = d.size(1), d.size(1), d.size(1)
    steps = [d.int(1, 5)] if is_sequence else []
    inputs = uniform(d, [*steps, batch, width], [batch, cells], [batch, cells])
    inputs += uniform(d, [width + cells, 4 * cells], [cells], [cells], [cells], [4 * cells])
    attrs = d.flags("use_peephole")
    if "Grad" in d.op:
        inputs += uniform(d, *[[*steps, batch, cells]] * (9 if is_sequence else 8))
    else:
        attrs["cell_clip"] = d.pick(-1.0, 0.5, 3.0)
        attrs |= {} if "V2" in d.op else {"forget_bias": d.pick(0.0, 1.0)}
    if is_sequence:
        # Of the steps that it does not run, TensorFlow leaves the gates unwritten.
        inputs.insert(0, scalar(d.int(1, *steps) if "Grad" in d.op else steps[0], INT64))
    floor = 2 * 4 ** sum(steps) if "Grad" in d.op else 2
    return Call(*inputs, **attrs).rounded(floor).fragile()


@generates("CTCGreedyDecoder")
def ctc(d):
    steps, batch, labels = d.size(1), d.size(1), d.int(2, 4)
    logits = d.array([steps, batch, labels], d.pick(FLOAT, DOUBLE))
    attrs = {"blank_index": d.int(-labels, labels - 1), **d.flags("merge_repeated")}
    return Call(logits, d.indices([batch], steps + 1, INT32), **attrs)


@generates("RGBToHSV HSVToRGB")
def colors(d):
    pixels = d.array([*d.shape(0, 3), 3], d.pick(FLOAT, DOUBLE), 0, 1)
    return Call(d.with_special_values(pixels, (0.0, 0.5, 1))).rounded(1)


@generates("AdjustContrastv2")
def contrast(d):
    return Call(d.array(d.shape(3, 5, large=5000), FLOAT), d.array([], FLOAT)).rounded(16)


@generates("ResizeArea")
def resize_area(d):
    images = d.array([d.size(), d.size(1) + 1, d.size(1) + 1, d.size(1)], d.dtype(REAL))
    size = d.index([d.int(1, 12), d.int(1, 12)], INT32)
    return Call(images, size, **d.flags("align_corners")).rounded(16).fragile()


@generates("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def warp(d):
    shape = [d.size(1) for _ in range(4)]
    images = d.array(shape, d.pick(*FLOATING, UINT8, INT32), 0, 100)
    transforms = d.array([d.pick(1, shape[0]), 8], FLOAT, -2, 2)
    transforms[:, 6:] *= d.pick(0, 0.01)
    inputs = [images, transforms, d.index([d.size(1), d.size(1)], INT32)]
    return Call(
        *inputs,
        *[d.array([], FLOAT, 0, 9)] * d.op.endswith("3"),
        interpolation=d.pick("NEAREST", "BILINEAR"),
        fill_mode=d.pick("CONSTANT", "NEAREST", "REFLECT", "WRAP"),
    ).fragile()


@generates("Dilation2D MaxPoolWithArgmax")
def window_maxima(d):
    w = Windows(d, 2, dilates=d.op == "Dilation2D")
    del w.attrs["data_format"]
    dtype = d.pick(*FLOATING, INT32, INT64)
    x = d.array(w.input, dtype, -50, 50)
    if d.op == "Dilation2D":
        weights = d.array([*w.taps, w.channels], dtype)
        return Call(x, weights, rates=[1, *w.dilations, 1], **w.attrs).either_zero()
    attrs = w.attrs | d.flags("include_batch_in_index")
    return Call(x, ksize=[1, *w.taps, 1], **attrs).either_zero()


@generates("FusedPadConv2D FusedResizeAndPadConv2D")
def padded_convolution(d):
    w = Windows(d, 2, most_taps=3)
    del w.attrs["data_format"]
    # TensorFlow's kernel differs from its own unfused ops for any image but the first, and
    # with SAME padding and strides longer than the filter.
    w.attrs["strides"] = [1, *map(min, w.strides, w.taps), 1]
    sizes = [size + 1 for size in w.sizes]
    paddings = d.index([[0, 0], *([d.int(0, 1), d.int(0, 1)] for _ in sizes), [0, 0]], INT32)
    x, weights = uniform(d, [1, *sizes, w.channels], [*w.taps, w.channels, d.size(1)])
    attrs = {"mode": d.pick("REFLECT", "SYMMETRIC"), **w.attrs}
    if "Resize" not in d.op:
        return Call(x, paddings, weights, **attrs).rounded(16).fragile()
    size = d.index([size + d.int(0, 9) for size in sizes], INT32)
    attrs |= d.flags("resize_align_corners")
    return Call(x, size, paddings, weights, **attrs).rounded(16).fragile()


@generates("CombinedNonMaxSuppression")
def combined_suppression(d):
    batch, count, classes = d.int(1, 3), d.size(1), d.int(1, 4)
    boxes = d.array([batch, count, d.pick(1, classes), 4], FLOAT, -0.2, 1.2)
    scores = d.array([batch, count, classes], FLOAT, 0, 1)
    limits = [scalar(d.size(1), INT32), scalar(d.size(1), INT32)]
    limits += [scalar(d.pick(0.0, 0.2, 1.0)), scalar(d.pick(-np.inf, 0.4))]
    return Call(boxes, scores, *limits, **d.flags("pad_per_class clip_boxes")).fragile()


@generates("BatchMatMulV3")
def widening_product(d):
    batch, (m, k, n) = d.shape(0, 2, large=50), (d.size() for _ in range(3))
    x = d.array([*batch, m, k], d.pick(INT8, UINT8), -100, 100)
    y = d.array([*d.broadcastable(batch), k, n], d.pick(INT8, UINT8), -100, 100)
    return Call(x, y, Tout=INT32)
