"""Generators for convolutions, pools, normalisation and the other ops on images."""

import math

import numpy as np

from .draw import BFLOAT16, DOUBLE, FLOAT, FLOATING, HALF, INT32, REAL, SHORT, Call, generates


class Windows:
    """Images, and windows that fit into them."""

    def __init__(
        self, d, rank, paddings=("VALID", "SAME"), dilates=False, is_square=False, most_taps=6
    ):
        def each(*choices):
            values = [d.pick(*choices) for _ in range(rank)]
            return values[:1] * rank if is_square else values

        self.batch = d.pick(0, *[1, 2, 3] * 6)
        self.channels = d.pick(16, 19, 33) if d.is_large else d.size(1)
        self.taps = [d.int(1, d.pick(3, most_taps)) for _ in range(rank)]
        self.strides = each(1, 1, 1, 2, 2, 3, 4)
        self.dilations = each(1, 1, 2) if dilates else [1] * rank
        padding = d.pick(*paddings)
        self.attrs = {"strides": [1, *self.strides, 1], "padding": padding}
        self.sizes, self.counts, amounts = [], [], [0, 0]
        for taps, stride, dilation in zip(self.taps, self.strides, self.dilations, strict=True):
            span = (taps - 1) * dilation + 1
            size = d.int(
                1 if padding == "SAME" else span, span + (90 // rank**2 if d.is_large else 5)
            )
            margin = [d.int(0, span - 1) if padding == "EXPLICIT" else 0 for _ in range(2)]
            reach = size - 1 if padding == "SAME" else size + sum(margin) - span
            self.sizes.append(size)
            self.counts.append(reach // stride + 1)
            amounts += margin
        if padding == "EXPLICIT":
            self.attrs["explicit_paddings"] = [*amounts, 0, 0]
        self.input = [self.batch, *self.sizes, self.channels]
        self.attrs["data_format"] = "NHWC" if rank == 2 else "NDHWC"

    def output(self, channels):
        return [self.batch, *self.counts, channels]


def in_either_format(d, call, images, gives_images=True):
    return call.channels_first(images, gives_images) if d.chance(0.3) else call


@generates("Conv2D Conv2DBackpropInput Conv2DBackpropFilter", 2)
@generates("Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2", 3)
@generates("DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput", 2)
@generates("DepthwiseConv2dNativeBackpropFilter", 2)
def convolution(d, rank):
    is_depthwise = "Depthwise" in d.op
    paddings = ("VALID", "SAME", "EXPLICIT")[: 3 if rank == 2 else 2]
    # TensorFlow's other CPU kernels refuse dilations, or ignore them.
    w = Windows(d, rank, paddings, dilates=d.op == "Conv2D", is_square=is_depthwise)
    if is_depthwise and "Filter" in d.op:
        # For an empty batch, TensorFlow hands back memory that it has not written.
        w.batch = w.input[0] = max(w.batch, 1)
    dtype = d.dtype([*FLOATING, INT32] if d.op == "Conv2D" else FLOATING)
    features = d.int(1, 3) if is_depthwise else d.size(1)
    groups = d.pick(1, 1, 2, 3) if d.op == "Conv2D" else 1
    w.input[-1] *= groups
    x = d.array(w.input, dtype, -1, 1)
    weights = d.array([*w.taps, w.channels, features * groups], dtype, -1, 1)
    dy = d.array(w.output(features * (w.channels if is_depthwise else groups)), dtype, -1, 1)
    attrs = {**w.attrs, "dilations": [1, *w.dilations, 1]} if d.op == "Conv2D" else w.attrs
    if "Input" in d.op:
        inputs, images = [d.index(x.shape, INT32), weights, dy], [0, 2]
    elif "Filter" in d.op:
        inputs, images = [x, d.index(weights.shape, INT32), dy], [0, 2]
    else:
        inputs, images = [x, weights], [0]
    call = Call(*inputs, **attrs).summed(
        max(dy.size if "Filter" in d.op else 0, weights.size) ** 0.5
    )
    return in_either_format(d, call, images, "Filter" not in d.op)


def pool_windows(d):
    # These gradients of TensorFlow's take a window for the whole axis if it is longer than the
    # axis, although one that starts 2 or more before the axis may end inside it.
    most_taps = 4 if d.op in ("AvgPoolGrad", "AvgPool3DGrad", "MaxPool3DGrad") else 6
    paddings = ("VALID", "SAME", "EXPLICIT")[: 3 if d.op in ("MaxPool", "MaxPoolGrad") else 2]
    w = Windows(d, 3 if "3D" in d.op else 2, paddings, most_taps=most_taps)
    w.attrs["ksize"] = [1, *w.taps, 1]
    return w


def pool_call(d, w, *inputs):
    """The V2 ops take two of the attributes as inputs."""
    if d.op.endswith("V2"):
        inputs += tuple(d.index(w.attrs.pop(name), INT32) for name in ("ksize", "strides"))
    return Call(*inputs, **w.attrs)


@generates("MaxPool MaxPoolV2", REAL)
@generates("MaxPool3D", [FLOAT, BFLOAT16])
@generates("AvgPool AvgPool3D", FLOATING)
def pool(d, usual):
    w = pool_windows(d)
    call = pool_call(d, w, d.array(w.input, d.dtype(usual)))
    call = call.either_zero() if "Max" in d.op else call.summed(4)
    return call if "V2" in d.op else in_either_format(d, call, [0])


@generates("AvgPoolGrad AvgPool3DGrad")
def average_pool_gradient(d):
    w = pool_windows(d)
    dy = d.array(w.output(w.channels), d.dtype(FLOATING))
    call = pool_call(d, w, d.index(w.input, INT32), dy).summed(10).fragile()
    return in_either_format(d, call, [0, 1])


@generates("MaxPoolGrad MaxPoolGradV2", REAL)
@generates("MaxPool3DGrad", [FLOAT, BFLOAT16])
def max_pool_gradient(d, usual):
    w, dtype = pool_windows(d), d.pick(*usual)
    # Few values, so that maxima tie, and elements match what is given as the pool's output.
    x, y = (d.array(s, INT32, 0, 4).astype(dtype) for s in (w.input, w.output(w.channels)))
    call = pool_call(d, w, x, y, d.array(y.shape, dtype)).summed(10)
    call = call.fragile() if "3D" in d.op else call
    return call if "V2" in d.op else in_either_format(d, call, [0, 1, 2])


@generates("FusedBatchNorm FusedBatchNormGrad", [FLOAT])
@generates("FusedBatchNormV2 FusedBatchNormGradV2", [FLOAT, *SHORT])
@generates("FusedBatchNormV3 FusedBatchNormGradV3", [FLOAT, *SHORT])
def batch_norm(d, dtypes):
    layout = d.pick("NHWC", "NCHW", *(["NDHWC", "NCDHW"] if "V3" in d.op else []))
    is_training = d.chance()
    # TensorFlow has this gradient only with the channels last.
    is_moved = "Grad" in d.op and not is_training and layout.startswith("NC")
    layout = f"N{layout[2:]}C" if is_moved else layout
    shape, dtype = d.shape(len(layout), len(layout), least=2, large=20_000), d.pick(*dtypes)
    attrs = {"epsilon": d.pick(0.001, 0.1), "data_format": layout, "is_training": is_training}
    channels = shape[layout.index("C")]
    x, dy = (d.array(shape, dtype) for _ in range(2))
    scale, offset, mean = (d.array([channels], FLOAT, -1, 1) for _ in range(3))
    variance = d.array([channels], FLOAT, 2, 6)
    if "Grad" not in d.op:
        factor = d.pick(1.0, 0.25)
        call = Call(x, scale, offset, mean, variance, exponential_avg_factor=factor, **attrs)
        return call.rounded(10).first(3)
    if is_training:
        others = tuple(i for i, c in enumerate(layout) if c != "C")
        mean, variance = x.astype(FLOAT).mean(others), x.astype(FLOAT).var(others)
    scratch = [np.zeros([], FLOAT)] if "V3" in d.op else []
    call = Call(dy, x, scale, mean, variance, *scratch, **attrs).rounded(10 * x.size**0.5).first(3)
    return call.channels_first([0, 1]) if is_moved else call


@generates("LRN LRNGrad")
def local_response(d):
    x = d.array([*d.shape(3, 3, large=1_000), d.size()], d.pick(FLOAT, FLOAT, HALF), -2, 2)
    radius, bias, alpha, beta = (
        d.int(0, 5),
        d.pick(1.0, 2.0),
        d.pick(1.0, 0.1),
        d.pick(0.5, 0.75, 1.0, 0.3),
    )
    attrs = {"depth_radius": radius, "bias": bias, "alpha": alpha, "beta": beta}
    if d.op == "LRN":
        return Call(x, **attrs).summed(4)
    channels = np.arange(x.shape[-1])
    y = x * (bias + alpha * x**2 @ (abs(channels[:, None] - channels) <= radius)) ** -beta
    return Call(d.array(x.shape, x.dtype), x, y.astype(x.dtype), **attrs).summed(10)


@generates("ResizeBilinear ResizeNearestNeighbor ResizeBicubic")
@generates("ResizeBilinearGrad ResizeNearestNeighborGrad")
def resize(d):
    shape = [d.size(), d.size(1), d.size(1), d.size(1)]
    size = [d.int(1, 90 if d.is_large else 12) for _ in range(2)]
    attrs = d.pick({}, {"align_corners": True}, {"half_pixel_centers": True})
    if "Grad" not in d.op:
        return Call(d.array(shape, d.dtype(REAL)), d.index(size, INT32), **attrs).rounded(16)
    dtype, floor = d.dtype(FLOATING), 8 * math.prod(size) ** 0.5
    if d.op == "ResizeNearestNeighborGrad":
        dy = d.array([shape[0], *size, shape[3]], dtype)
        return Call(dy, d.index(shape[1:3], INT32), **attrs).summed(floor)
    if dtype != DOUBLE:
        dy = d.array([shape[0], *size, shape[3]], FLOAT)
        return Call(dy, d.array(shape, dtype), **attrs).summed(floor)
    # TensorFlow multiplies in float even for a result of doubles, so no product may round.
    size = [2 ** d.int(0, 4) + ("align_corners" in attrs and n > 1) for n in shape[1:3]]
    dy = d.array([shape[0], *size, shape[3]], INT32).astype(FLOAT)
    return Call(dy, d.array(shape, dtype), **attrs).rounded(floor).fragile()


@generates("CropAndResize")
def crop_and_resize(d):
    images, count = d.array(d.shape(4, 4, least=1, large=10_000), d.dtype(REAL)), d.size()
    boxes, size = d.array([count, 4], FLOAT, -0.2, 1.2), d.index([d.size(1), d.size(1)], INT32)
    attrs = {"method": d.pick("bilinear", "nearest"), "extrapolation_value": d.pick(0.0, 7.0)}
    owners = d.indices([count], len(images), INT32)
    return Call(images, boxes, owners, size, **attrs).rounded(4 * max(images.shape[1:3]))


@generates("NonMaxSuppression", 0)
@generates("NonMaxSuppressionV2", 1)
@generates("NonMaxSuppressionV3 NonMaxSuppressionV4", 2)
@generates("NonMaxSuppressionV5", 3)
def suppression(d, thresholds):
    count = d.int(100, 500) if d.is_large else d.size()
    limits = [d.pick(0.0, 0.1, 0.5, 1.0), d.pick(-np.inf, 0.3), d.pick(0.0, 0.5)]
    attrs = d.flags("pad_to_max_output_size") if d.op[-1] in "45" else {}
    attrs |= {} if thresholds else {"iou_threshold": limits[0]}
    boxes, scores = d.array([count, 4], FLOAT), d.array([count], FLOAT, 0, 1)
    scalars = [np.array(limit, FLOAT) for limit in limits[:thresholds]]
    return Call(boxes, scores, d.index(d.size(), INT32), *scalars, **attrs).rounded(1)


@generates("ExtractImagePatches")
def patches(d):
    w = Windows(d, 2, dilates=True)
    del w.attrs["data_format"]
    attrs = {**w.attrs, "ksizes": [1, *w.taps, 1], "rates": [1, *w.dilations, 1]}
    return Call(d.array(w.input, d.dtype(REAL)), **attrs)
