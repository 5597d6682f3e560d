// Batch normalisation and its gradient. Everything is computed in float.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/int_inputs.h"
#include "ops/nn/normalization_gradients.h"

namespace unified {
namespace {

// As in TensorFlow, the format says where the channels are, but not the rank.
int ChannelAxis(const OpContext& op, int rank) {
  return op.attr<std::string>("data_format").starts_with("NC") ? 1 : rank - 1;
}

absl::StatusOr<int64_t> ChannelsOf(const OpContext& op, const Shape& x) {
  if (!x.has_rank()) return kAny;
  if (x.rank() == 4 || x.rank() == 5) return x[ChannelAxis(op, x.rank())];
  return InvalidArgument("x must have rank 4 or 5, but has shape ", x);
}

// Checks that an input has a number for each channel, and learns their count.
absl::Status MatchChannels(const ShapeContext& c, int input,
                           std::string_view name, int64_t& channels) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, input, name));
  const int64_t size = c.shape(input)[0];
  if (channels == kAny) channels = size;
  if (size == kAny || size == channels) return absl::OkStatus();
  return InvalidArgument(name, " has ", Count(size, "element"), ", but x has ",
                         Count(channels, "channel"));
}

float AverageFactor(const OpContext& op) {
  return op.attr<float>("exponential_avg_factor");
}

absl::Status BatchNormShape(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(int64_t channels, ChannelsOf(c, c.shape(0)));
  UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 1, "scale", channels));
  UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 2, "offset", channels));
  if (c.attr<bool>("is_training") && AverageFactor(c) == 1) {
    // They are not read, and are usually empty.
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, 3, "mean"));
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, 4, "variance"));
  } else {
    UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 3, "mean", channels));
    UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 4, "variance", channels));
  }
  c.set_output(0, c.shape(0));
  for (int i = 1; i < c.num_outputs(); ++i) {
    c.set_output(i, i < 5 ? Shape({channels}) : Shape());
  }
  return absl::OkStatus();
}

absl::Status BatchNormGradShape(ShapeContext& c) {
  const absl::StatusOr<Shape> x = MergeShapes(c.shape(0), c.shape(1));
  if (!x.ok()) {
    return InvalidArgument("the gradient has shape ", c.shape(0),
                           ", but x has ", c.shape(1));
  }
  UNIFIED_ASSIGN_OR_RETURN(int64_t channels, ChannelsOf(c, *x));
  UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 2, "scale", channels));
  UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 3, "the mean", channels));
  UNIFIED_RETURN_IF_ERROR(MatchChannels(c, 4, "the variance", channels));
  c.set_output(0, *x);
  for (int i = 1; i < 5; ++i) c.set_output(i, Shape({i < 3 ? channels : 0}));
  return absl::OkStatus();
}

// An op's operands, shaped so that those per channel broadcast over the images.
class Batch {
 public:
  explicit Batch(Lowering& c) : c_(c), per_channel_(c.input(0).rank(), 1) {
    const Dims& dims = c.input(0).dims;
    const int channel_axis = ChannelAxis(c, c.input(0).rank());
    per_channel_[channel_axis] = dims[channel_axis];
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (axis == channel_axis) continue;
      other_axes_.push_back(axis);
      count_ *= dims[axis];
    }
  }

  // The elements of each channel.
  int64_t count() const { return count_; }

  Formula Images(int input) const {
    return {c_, c_.Cast(c_.input(input), kFloat)};
  }
  Formula PerChannel(int input) const {
    return {c_, c_.Reshape(c_.input(input), per_channel_)};
  }

  Formula Sum(const Formula& x) const {
    return {c_, c_.Reduce(ReduceOp::kSum, x.view(), other_axes_)};
  }
  Formula Mean(const Formula& x) const {
    return Sum(x) / static_cast<float>(count_);
  }
  Formula InverseDeviation(const Formula& variance) const {
    return (variance + c_.attr<float>("epsilon")).Map(MapOp::kRsqrt);
  }

  // Sets the first outputs, and the others, which hold nothing of use, to 0.
  absl::Status Return(std::initializer_list<Formula> results) const {
    int i = 0;
    for (const Formula& result : results) {
      c_.set_output(i, c_.Reshape(c_.Cast(result.view(), c_.output_dtype(i)),
                                  c_.output_dims(i)));
      ++i;
    }
    for (; i < c_.num_outputs(); ++i) {
      c_.set_output(i, Broadcast(c_.Number(kFloat, 0), c_.output_dims(i)));
    }
    return absl::OkStatus();
  }

 private:
  Lowering& c_;
  Dims per_channel_;
  Dims other_axes_;
  int64_t count_ = 1;
};

// Here and below, x - mean is formed anew for each use: fused into its reader,
// it costs less than storing it would.
absl::Status LowerBatchNorm(Lowering& c) {
  const Batch batch(c);
  const auto centered = [&](const Formula& mean) {
    return batch.Images(0) - mean;
  };
  const auto normalized = [&](const Formula& mean, const Formula& variance) {
    const Formula gain = batch.InverseDeviation(variance) * batch.PerChannel(1);
    return (centered(mean) * gain) + batch.PerChannel(2);
  };
  // The statistics of an empty batch are NaN even in inference.
  if (!c.attr<bool>("is_training") && batch.count() > 0) {
    const Formula mean = batch.PerChannel(3);
    const Formula variance = batch.PerChannel(4);
    return batch.Return(
        {normalized(mean, variance), mean, variance, mean, variance});
  }

  const Formula mean = batch.Mean(batch.Images(0));
  const Formula variance = batch.Mean(centered(mean).Map(MapOp::kSquare));
  const auto averaged = [&](int input, const Formula& latest) {
    const float factor = AverageFactor(c);
    if (factor == 1) return latest;
    return (batch.PerChannel(input) * (1 - factor)) + (latest * factor);
  };
  const float bessel =
      static_cast<float>(batch.count()) /
      static_cast<float>(std::max<int64_t>(batch.count() - 1, 1));
  return batch.Return({normalized(mean, variance), averaged(3, mean),
                       averaged(4, variance * bessel), mean, variance});
}

absl::Status LowerBatchNormGrad(Lowering& c) {
  const Batch batch(c);
  const Formula inverse = batch.InverseDeviation(batch.PerChannel(4));
  const auto standardized = [&] {
    return (batch.Images(1) - batch.PerChannel(3)) * inverse;
  };
  const Formula d_offset = batch.Sum(batch.Images(0));
  const Formula d_scale = batch.Sum(batch.Images(0) * standardized());
  const Formula gain = inverse * batch.PerChannel(2);
  if (!c.attr<bool>("is_training")) {
    return batch.Return({batch.Images(0) * gain, d_scale, d_offset});
  }
  // In training, x also moves the mean and the variance.
  const auto count = static_cast<float>(batch.count());
  const Formula via_mean = d_offset / count;
  const Formula slope = d_scale / count;
  const Formula via_variance = standardized() * slope;
  return batch.Return(
      {(batch.Images(0) - via_mean - via_variance) * gain, d_scale, d_offset});
}

constexpr std::string_view kEpsilon = "epsilon: float = 0.0001";
constexpr std::string_view kFactor = "exponential_avg_factor: float = 1";
constexpr std::string_view kTraining = "is_training: bool = true";
constexpr std::string_view kFormat = "data_format: {'NHWC', 'NCHW'} = 'NHWC'";
constexpr std::string_view kAnyFormat =
    "data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'";
constexpr std::string_view kImageTypes = "T: {half, bfloat16, float}";

void AddBatchNorm(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary).Shapes(BatchNormShape).Lower(LowerBatchNorm);
  };
  const auto add_mixed = [&](std::string_view name, std::string_view summary,
                             std::string_view format) {
    return add(name, summary)
        .Attrs(
            {kImageTypes, "U: {float}", kEpsilon, kFactor, format, kTraining})
        .Inputs({"x: T", "scale: U", "offset: U", "mean: U", "variance: U"})
        .Outputs({"y: T", "batch_mean: U", "batch_variance: U",
                  "reserve_space_1: U", "reserve_space_2: U"});
  };
  const auto rule = [](std::string_view gradient_op) {
    return [gradient_op](Backward& b) { BatchNormRule(b, gradient_op); };
  };
  const OpBuilder::Specs needs = {
      "x", "scale", "mean", "variance", "reserve_space_1", "reserve_space_2"};
  add_mixed("FusedBatchNormV3",
            "Normalises each channel by a mean and a variance.", kAnyFormat)
      .Outputs({"reserve_space_3: U"})
      .Gradient({"x", "scale", "mean", "variance", "reserve_space_1",
                 "reserve_space_2", "reserve_space_3"},
                rule("FusedBatchNormGradV3"));
  add_mixed("FusedBatchNormV2", "FusedBatchNormV3 without its last output.",
            kFormat)
      .Gradient(needs, rule("FusedBatchNormGradV2"));
  add("FusedBatchNorm", "FusedBatchNormV2 for float32 alone.")
      .Attrs({"T: {float}", kEpsilon, kFactor, kFormat, kTraining})
      .Inputs({"x: T", "scale: T", "offset: T", "mean: T", "variance: T"})
      .Outputs({"y: T", "batch_mean: T", "batch_variance: T",
                "reserve_space_1: T", "reserve_space_2: T"})
      .Gradient(needs, rule("FusedBatchNormGrad"));
}

void AddBatchNormGrad(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Shapes(BatchNormGradShape)
        .Lower(LowerBatchNormGrad);
  };
  const auto add_mixed = [&](std::string_view name, std::string_view summary,
                             std::string_view format) {
    return add(name, summary)
        .Attrs({kImageTypes, "U: {float}", kEpsilon, format, kTraining})
        .Inputs({"y_backprop: T", "x: T", "scale: float", "reserve_space_1: U",
                 "reserve_space_2: U"})
        .Outputs({"x_backprop: T", "scale_backprop: U", "offset_backprop: U"});
  };
  const OpBuilder::Specs needs = {"y_backprop", "x", "scale", "reserve_space_1",
                                  "reserve_space_2"};
  add_mixed("FusedBatchNormGradV3", "The gradients of FusedBatchNormV3.",
            kAnyFormat)
      .Inputs({"reserve_space_3: U"})
      .Outputs({"reserve_space_4: U", "reserve_space_5: U"})
      .Gradient(needs, BatchNormGradRule);
  add_mixed("FusedBatchNormGradV2", "The gradients of FusedBatchNormV2.",
            kFormat)
      .Outputs({"reserve_space_3: U", "reserve_space_4: U"})
      .Gradient(needs, BatchNormGradRule);
  add("FusedBatchNormGrad", "The gradients of FusedBatchNorm.")
      .Attrs({"T: {float}", kEpsilon, kFormat, kTraining})
      .Inputs({"y_backprop: T", "x: T", "scale: T", "reserve_space_1: T",
               "reserve_space_2: T"})
      .Outputs({"x_backprop: T", "scale_backprop: T", "offset_backprop: T",
                "reserve_space_3: T", "reserve_space_4: T"})
      .Gradient(needs, BatchNormGradRule);
}

const OpFamily kBatchNormOps([](OpRegistry& ops) {
  AddBatchNorm(ops);
  AddBatchNormGrad(ops);
});

}  // namespace
}  // namespace unified
