"""Where one library refuses a call on purpose, and the other does not.

Each entry is a pattern for the ops and one for "MESSAGE in CALL", as a failing test prints
the refusal and the call. Differences in values are never listed.
"""

# A call whose first input is a shape with a size of 0.
OF_EMPTY_SHAPE = r".* in \w+\(\[\w+\[\d\]=\[([\d, ]*, )?0\b"

# Arguments that make no sense, which TensorFlow does not look at.
ONLY_WE_REFUSE = [
    (r"Sparse.*|RaggedCross", r"outside the dense shape|has a negative size|must be sorted"),
    (r"SparseCrossHashed", r"salt must have shape"),
    (r"SparseSlice", r"must not be negative"),
    (r"SparseSegment.*GradV2", r"is not in \[0, 0\)"),
    (r"RaggedCross", r"for indices of shape"),
    (r"RaggedTensorToTensor", r"the row (splits|ids) must|there are row ids for"),
    (r"Ragged.*|StringNGrams|SparseCrossHashed|ParseExample", r"must be a (vector|scalar)"),
    (r"(Max|Avg)Pool.*", r"(ksize|strides) must (have \d positive|be 1 for the batch)"),
    (r"MaxPool(Grad)?V2", r"ksize and strides must have shape \[4\]"),
    (r"AvgPool(3D)?Grad", r"the gradient has shape .* for a pool from"),
    (r"Depthwise.*|Conv.DBackprop.*|Dilation2D|Fused.*PadConv2D", r"a window cannot be empty"),
    (r"Conv2D", r"the input has 0 channels"),
    (r"Broadcast(Gradient)?Args|ConcatOffset", r"negative size"),
    (r".*LSTM.*|Fused.*PadConv2D", r"must have shape"),
    # It logs an error, and gives zeros.
    (r"Mfcc", r"does not reach the upper_frequency_limit"),
    # It compares only the numbers of elements.
    (r"(Tanh|Sigmoid|Sqrt|Rsqrt|Reciprocal|Inv)Grad", r"all inputs must have one shape"),
    # It returns early if there is nothing to write.
    (r"TensorStridedSliceUpdate", r"to the slice, \[([\d,]*,)?0\b"),
    (r"Unpack", r"into 0 parts"),
    (r"Stateless.*V2", r"algorithm -?\d+ is not supported" + OF_EMPTY_SHAPE),
    (r"StatelessRandomUniformInt(V2)?", r"m(in|ax)val must be a scalar" + OF_EMPTY_SHAPE),
]

ONLY_TENSORFLOW_REFUSES = [
    # Its kernels lack these.
    (r"Depthwise.*", r"only supports equal length strides"),
    (r"ParseSequenceExample.*", r"Inconsistent max number.* in \w+\(\[object\[0\]"),
    (r"SparseReduce.*", r"reduction_axes to be a scalar or a vector"),
    (r"ReverseSequence", r"Unhandled input dimensions"),
    (r"SplitV", r"only one output.* output size: -1\b"),
    (r"QuantizeAndDequantizeV.", r"input_m(in|ax) must be a scalar|Axis: -1 Input Dimensions: 0"),
    (r"MaxPoolWithArgmax|Fused.*PadConv2D", r"(must not|can.t) be empty"),
    (r"CombinedNonMaxSuppression", r"must be (> 0|positive)"),
    # The result is empty, so no index is used.
    (r"SparseSegment.*", r"out of range.* in \w+\(\[\w+\[[\d, ]*, 0\b"),
    (r"GatherNd", r"params is empty"),
    (r"ScatterNd|TensorScatter.*", r"specified for empty output"),
    (r"Reverse", r"Invalid input first dimension"),
]
