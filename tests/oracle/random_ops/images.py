"""Generators for convolutions, pools, normalisation and the other ops on images."""

import math

import numpy as np

from .draw import FLOAT, FLOATING, INT32, REAL, Call, generates


class Windows:
    """Images, and windows that fit into them."""

    def __init__(self, d, rank, paddings=("VALID", "SAME"), dilates=False, is_square=False):
        def each(*choices):
            values = [d.pick(*choices) for _ in range(rank)]
            return values[:1] * rank if is_square else values

        self.batch = d.pick(0, *[1, 2, 3] * 6)
        self.channels = d.pick(16, 19, 33) if d.is_large else d.size(1)
        self.taps, self.strides = [d.int(1, 3) for _ in range(rank)], each(1, 1, 2, 3)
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
    w = Windows(d, rank, paddings, dilates=d.op == "Conv2D", is_square=is_depthwise)
    dtype, features = d.dtype(FLOATING), d.int(1, 3) if is_depthwise else d.size(1)
    groups = d.pick(1, 1, 2, 3) if d.op == "Conv2D" else 1
    w.input[-1] *= groups
    x = d.array(w.input, dtype, -1, 1)
    weights = d.array([*w.taps, w.channels, features * groups], dtype, -1, 1)
    dy = d.array(w.output(features * (w.channels if is_depthwise else 1)), dtype, -1, 1)
    attrs = {**w.attrs, "dilations": [1, *w.dilations, 1]}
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


@generates("MaxPool AvgPool MaxPoolGrad AvgPoolGrad", 2)
@generates("MaxPool3D AvgPool3D MaxPool3DGrad AvgPool3DGrad", 3)
def pool(d, rank):
    is_max = d.op.startswith("Max")
    w = Windows(d, rank, ("VALID", "SAME", "EXPLICIT")[: 3 if d.op == "MaxPool" else 2])
    attrs = {**w.attrs, "ksize": [1, *w.taps, 1]}
    if "Grad" not in d.op:
        call = Call(d.array(w.input, d.dtype(REAL if d.op == "MaxPool" else FLOATING)), **attrs)
        return in_either_format(d, call if is_max else call.summed(4), [0])
    if not is_max:
        dy = d.array(w.output(w.channels), d.dtype(FLOATING))
        return in_either_format(d, Call(d.index(w.input, INT32), dy, **attrs).summed(10), [0, 1])
    # Distinct values. TensorFlow's kernels find the maxima anew, whatever the output holds.
    x = d.numbers.permutation(math.prod(w.input)).reshape(w.input).astype(FLOAT)
    y, dy = (d.array(w.output(w.channels), FLOAT) for _ in range(2))
    return in_either_format(d, Call(x, y, dy, **attrs).summed(10), [0, 1, 2])


@generates("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
@generates("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3")
def batch_norm(d):
    shape = d.shape(4, 4, least=2, large=20_000)
    attrs = {"epsilon": d.pick(0.001, 0.1), "data_format": d.pick("NHWC", "NCHW")}
    attrs |= d.flags("is_training")
    channels = shape[attrs["data_format"].index("C")]
    x, dy = (d.array(shape, FLOAT) for _ in range(2))
    scale, offset, mean = (d.array([channels], FLOAT, -1, 1) for _ in range(3))
    variance = d.array([channels], FLOAT, 2, 6)
    if "Grad" not in d.op:
        factor = d.pick(1.0, 0.25)
        call = Call(x, scale, offset, mean, variance, exponential_avg_factor=factor, **attrs)
        return call.rounded(10).first(3)
    if attrs["is_training"]:
        others = tuple(i for i, c in enumerate(attrs["data_format"]) if c != "C")
        mean, variance = x.mean(others), x.var(others)
    scratch = [np.zeros([], FLOAT)] if "V3" in d.op else []
    return Call(dy, x, scale, mean, variance, *scratch, **attrs).rounded(10 * x.size**0.5).first(3)


@generates("LRN LRNGrad")
def local_response(d):
    x = d.array([*d.shape(3, 3, large=1_000), d.size()], d.pick(FLOAT), -2, 2)
    radius, bias, alpha, beta = (
        d.int(0, 5),
        d.pick(1.0, 2.0),
        d.pick(1.0, 0.1),
        d.pick(0.5, 0.75, 1.0),
    )
    attrs = {"depth_radius": radius, "bias": bias, "alpha": alpha, "beta": beta}
    if d.op == "LRN":
        return Call(x, **attrs).rounded(4)
    channels = np.arange(x.shape[-1])
    y = x * (bias + alpha * x**2 @ (abs(channels[:, None] - channels) <= radius)) ** -beta
    return Call(d.array(x.shape, FLOAT), x, y.astype(FLOAT), **attrs).rounded(10)


@generates("ResizeBilinear ResizeNearestNeighbor ResizeBicubic")
@generates("ResizeBilinearGrad ResizeNearestNeighborGrad")
def resize(d):
    shape = [d.size(), d.size(1), d.size(1), d.size(1)]
    size = [d.int(1, 90 if d.is_large else 12) for _ in range(2)]
    attrs = d.pick({}, {"align_corners": True}, {"half_pixel_centers": True})
    if "Grad" not in d.op:
        return Call(d.array(shape, d.dtype(REAL)), d.index(size, INT32), **attrs).rounded(16)
    resized = [shape[0], *size, shape[3]]
    if d.op == "ResizeBilinearGrad":
        inputs = [d.array(resized, FLOAT), d.array(shape, d.dtype(FLOATING))]
    else:
        inputs = [d.array(resized, d.dtype(FLOATING)), d.index(shape[1:3], INT32)]
    return Call(*inputs, **attrs).summed(8 * math.prod(size) ** 0.5)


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
