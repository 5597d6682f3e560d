#include "ops/nn/pool_gradients.h"

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "ops/related_op.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/padding.h"

namespace unified {
namespace {

bool IsVolume(const Backward& b) {
  return b.attr<std::string>("data_format").find('D') != std::string::npos;
}

// Runs the version of MaxPool<suffix> that goes with the op.
Tensor AtMaxima(const Backward& b, std::string_view suffix, const Tensor& image,
                const Tensor& maxima) {
  const bool is_v2 = b.attrs().Find("ksize") == nullptr;
  RawOp op = RelatedOp(
      b, Cat("MaxPool", IsVolume(b) ? "3D" : "", suffix, is_v2 ? "V2" : ""));
  op.Input(image).Input(maxima).Input(b.dy());
  if (is_v2) {
    op.Input(b.input(b.num_inputs() - 2)).Input(b.input(b.num_inputs() - 1));
  }
  return op.Run();
}

// MaxPoolGradGrad takes no explicit padding, so the images get real margins.
Tensor AtMaximaOfPadded(const Backward& b) {
  const Margins margins(
      FromSpan(b.attr<std::vector<int64_t>>("explicit_paddings"), {4, 2}));
  return RawOp("MaxPoolGradGrad")
      .Input(Pad(b.input(0), margins, -std::numeric_limits<float>::infinity()))
      .Input(b.input(1))
      .Input(Pad(b.dy(), margins))
      .Attr("ksize", b.attr<std::vector<int64_t>>("ksize"))
      .Attr("strides", b.attr<std::vector<int64_t>>("strides"))
      .Attr("data_format", b.attr<std::string>("data_format"))
      .Attr("padding", "VALID")
      .Run();
}

}  // namespace

void MaxPoolRule(Backward& b) {
  b.set(0, AtMaxima(b, "Grad", b.input(0), b.output()));
}

void MaxPoolGradRule(Backward& b) {
  if (!b.wants(2)) return;
  if (b.attr<std::string>("padding") == "EXPLICIT") {
    b.set(2, AtMaximaOfPadded(b));
    return;
  }
  // Only MaxPool3DGrad takes images of another dtype than the gradient's.
  const auto image = [&](int i) {
    return b.dtype(i) == b.dtype(2) ? b.input(i) : Cast(b.input(i), b.dtype(2));
  };
  const Tensor input = image(0);
  b.set(2, AtMaxima(b, "GradGrad", input, image(1)));
}

void MaxPoolGradGradRule(Backward& b) {
  b.Give(2, [&] { return AtMaxima(b, "Grad", b.input(0), b.input(1)); });
}

void AvgPoolRule(Backward& b) {
  b.set(0, RelatedOp(b, IsVolume(b) ? "AvgPool3DGrad" : "AvgPoolGrad")
               .Input(b.shape(0))
               .Input(b.dy())
               .Run());
}

void AvgPoolGradRule(Backward& b) {
  b.set(
      1,
      RelatedOp(b, IsVolume(b) ? "AvgPool3D" : "AvgPool").Input(b.dy()).Run());
}

}  // namespace unified
