#include "ops/nn/normalization_gradients.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ops/related_op.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/diagonals.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

Tensor As(DType dtype, const Tensor& x) {
  return x.dtype() == dtype ? x : Cast(x, dtype);
}

bool HasChannelsFirst(const Backward& b) {
  return b.attr<std::string>("data_format").starts_with("NC");
}

// Moves between images and vectors that have a number for each channel.
class NormalizedChannels {
 public:
  NormalizedChannels(const Backward& b, const Tensor& images)
      : are_first_(HasChannelsFirst(b)) {
    if (images.shape().has_rank()) {
      const int rank = images.rank();
      std::vector<int64_t> others;
      for (int axis = 0; axis < rank; ++axis) {
        if (axis != (are_first_ ? 1 : rank - 1)) others.push_back(axis);
      }
      other_axes_ = Ints(others).ToTensor();
      std::vector<int64_t> column(rank - 1, 1);
      column[0] = -1;
      column_ = Ints(column).ToTensor();
    } else {
      const Tensor axes = Range(Rank(images) - 1);
      other_axes_ = are_first_ ? axes + Cast(axes > 0, kInt32) : axes;
      column_ = Select(axes == 0, -1, 1);
    }
  }

  // Makes a vector broadcast over the images.
  Tensor Spread(const Tensor& vector) const {
    return are_first_ ? Reshape(vector, column_) : vector;
  }
  Tensor Sum(const Tensor& images) const {
    return unified::Sum(images, other_axes_);
  }
  Tensor Mean(const Tensor& images) const {
    return unified::Mean(images, other_axes_);
  }

 private:
  bool are_first_;
  Tensor other_axes_;
  Tensor column_;
};

Tensor InverseDeviation(const Backward& b, const Tensor& variance) {
  return Rsqrt(variance + b.attr<float>("epsilon"));
}

// Those of x, the scale and the offset, from that of y.
std::array<Tensor, 3> GradientsFromY(const Backward& b,
                                     std::string_view gradient_op) {
  const bool is_training = b.attr<bool>("is_training");
  if (is_training || !HasChannelsFirst(b)) {
    RawOp op = RelatedOp(b, gradient_op);
    op.Input(b.dy()).Input(b.input(0)).Input(b.input(1));
    for (const int i : {3, 4}) op.Input(is_training ? b.output(i) : b.input(i));
    if (b.num_outputs() > 5) op.Input(b.output(5));
    const Outputs gradients = op.RunAll();
    return {gradients[0], gradients[1], gradients[2]};
  }
  // TensorFlow's kernel refuses inference with the channels first.
  const NormalizedChannels channels(b, b.input(0));
  const Tensor dy = As(kFloat, b.dy());
  const Tensor inverse = InverseDeviation(b, b.input(4));
  const Tensor x = As(kFloat, b.input(0));
  const Tensor centered = x - channels.Spread(b.input(3));
  return {As(b.dtype(), dy * channels.Spread(inverse * b.input(1))),
          channels.Sum(dy * centered) * inverse, channels.Sum(dy)};
}

// In training, what x gets through the batch's mean and variance.
Tensor ViaStatistics(const Backward& b, const Tensor& d_running_mean,
                     const Tensor& d_running_variance) {
  const float factor = b.attr<float>("exponential_avg_factor");
  const NormalizedChannels channels(b, b.input(0));
  const Tensor x = As(kFloat, b.input(0));
  const Tensor count = channels.Sum(OnesLike(x));
  const Tensor bessel = count / Maximum(count - 1, 1);
  Tensor d_mean = d_running_mean * factor;
  d_mean += b.dy(3);
  Tensor d_variance = d_running_variance * factor * bessel;
  d_variance += b.dy(4);
  Tensor dx = x - channels.Spread(b.output(3));
  dx *= channels.Spread(d_variance * 2 / count);
  return As(b.dtype(), dx + channels.Spread(d_mean / count));
}

}  // namespace

void BatchNormRule(Backward& b, std::string_view gradient_op) {
  const std::array<Tensor, 3> gradients = GradientsFromY(b, gradient_op);
  for (int i = 0; i < 3; ++i) b.Give(i, [&] { return gradients[i]; });
  const bool uses_statistics = std::ranges::any_of(
      std::array{1, 2, 3, 4},
      [&](int i) { return b.output_gradient(i).has_value(); });

  if (!b.attr<bool>("is_training")) {
    // The given statistics come out again, twice.
    const auto with_copies = [&](int output, Tensor gradient) {
      if (!uses_statistics) return gradient;
      gradient += b.dy(output);
      return gradient + b.dy(output + 2);
    };
    b.Give(3, [&] {
      const Tensor gain = InverseDeviation(b, b.input(4)) * b.input(1);
      return with_copies(1, -gain * gradients[2]);
    });
    b.Give(4, [&] {
      const Tensor square = b.input(4) + b.attr<float>("epsilon");
      return with_copies(2, gradients[1] * b.input(1) * -0.5F / square);
    });
  } else if (uses_statistics) {
    const Tensor d_mean = b.dy(1);
    const Tensor d_variance = b.dy(2);
    b.Give(0,
           [&] { return gradients[0] + ViaStatistics(b, d_mean, d_variance); });
    const float kept = 1 - b.attr<float>("exponential_avg_factor");
    if (kept == 0) return;
    b.Give(3, [&] { return d_mean * kept; });
    b.Give(4, [&] { return d_variance * kept; });
  }
}

// With n the normalised x, the op gives scale * inverse * project(dy), Sum(dy *
// n) and Sum(dy). Their gradients are u, u_scale and u_offset.
void BatchNormGradRule(Backward& b) {
  const bool is_training = b.attr<bool>("is_training");
  const NormalizedChannels channels(b, b.input(1));
  const Tensor dy = As(kFloat, b.input(0));
  const Tensor x = As(kFloat, b.input(1));
  const Tensor& scale = b.input(2);
  const Tensor centered =
      x - channels.Spread(is_training ? channels.Mean(x) : b.input(3));
  const Tensor inverse = InverseDeviation(
      b, is_training ? channels.Mean(Square(centered)) : b.input(4));
  const Tensor n = centered * channels.Spread(inverse);
  const auto mean = [&](const Tensor& z) {
    return channels.Spread(channels.Mean(z));
  };
  // Takes out what moves the statistics. It is its own transpose.
  const auto project = [&](const Tensor& z) {
    if (!is_training) return z;
    const Tensor along_n = n * mean(z * n);
    return z - mean(z) - along_n;
  };
  const Tensor u = As(kFloat, b.dy(0));
  const Tensor u_scale = b.dy(1);
  const Tensor projected_u = project(u);
  const Tensor projected_dy = project(dy);
  const Tensor gain = scale * inverse;
  Tensor d_scale = channels.Sum(u * projected_dy) * inverse;

  b.Give(0, [&] {
    Tensor sum = projected_u * channels.Spread(gain);
    sum += n * channels.Spread(u_scale);
    return As(b.dtype(), sum + channels.Spread(b.dy(2)));
  });
  b.Give(1, [&] {
    const Tensor direct = projected_dy * channels.Spread(u_scale * inverse);
    if (!is_training) return As(b.dtype(), direct);
    Tensor sum = n * mean(u * projected_dy);
    sum += projected_u * mean(dy * n);
    sum += projected_dy * mean(u * n);
    return As(b.dtype(), direct - (sum * channels.Spread(gain * inverse)));
  });
  b.Give(2, [&] { return d_scale; });
  if (is_training) return;
  b.Give(3, [&] { return -(channels.Sum(dy) * u_scale * inverse); });
  b.Give(4, [&] {
    Tensor sum = channels.Sum(dy * n) * u_scale;
    sum += scale * d_scale;
    return sum * inverse * inverse * -0.5F;
  });
}

// The op gives dy / norm^beta - slope * x * nearby(dy * y / norm), and u is the
// gradient of that. The sum over nearby channels is its own transpose.
void LrnGradRule(Backward& b) {
  const Tensor dy = As(kFloat, b.input(0));
  const Tensor x = As(kFloat, b.input(1));
  const Tensor y = As(kFloat, b.input(2));
  const Tensor u = As(kFloat, b.dy());
  const float alpha = b.attr<float>("alpha");
  const float beta = b.attr<float>("beta");
  const float slope = 2 * alpha * beta;

  const Tensor depth = Dim(x, 3);
  const Tensor radius = Minimum(depth, b.attr<int64_t>("depth_radius"));
  const Tensor band = MatrixBandPart(Ones({depth, depth}), radius, radius);
  const auto nearby = [&](const Tensor& z) { return BatchMatMul(z, band); };
  const Tensor norm = (nearby(Square(x)) * alpha) + b.attr<float>("bias");
  const Tensor direct = u * Pow(norm, -beta);
  const Tensor via_norms = nearby(u * x) * slope / norm;
  const Tensor via_y = via_norms * y;

  b.Give(0, [&] { return As(b.dtype(), direct - via_y); });
  b.Give(1, [&] {
    const Tensor d_norm = (via_y - (direct * beta)) * dy / norm;
    const Tensor via_squares = nearby(d_norm) * x * (2 * alpha);
    return As(b.dtype(), via_squares - (nearby(dy * y / norm) * u * slope));
  });
  b.Give(2, [&] { return As(b.dtype(), -(via_norms * dy)); });
}

}  // namespace unified
