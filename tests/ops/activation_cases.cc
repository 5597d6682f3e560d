#include <limits>

#include "tests/ops/op_case.h"
#include "unified_api/ops.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

OP_CASE(BiasAdd, AddsAlongTheChannelAxis) {
  const auto in_format = [](DataFormat format) {
    return [format](const Tensor& x, const Tensor& bias) {
      return BiasAdd(x, bias, format);
    };
  };
  const Tensor bias = Constant({10, 20});
  Given({Counting({1, 2, 2}), bias}, in_format(kChannelsLast))
      .Gives({{{10, 21}, {12, 23}}});
  Given({Counting({1, 2, 2}), bias}, in_format(kChannelsFirst))
      .Gives({{{10, 11}, {22, 23}}});
  Given({Counting({0, 2}), bias}, in_format(kChannelsFirst))
      .Gives(Counting({0, 2}));

  Given({Counting({2, 3}), Constant({1})}, in_format(kChannelsLast))
      .Fails({"BiasAdd", "[1]", "size 3"});
  Given({Counting({2}), bias}, in_format(kChannelsLast))
      .Fails({"at least 2 axes"});
  Given({Counting({2, 2}), Counting({1, 2})}, in_format(kChannelsLast))
      .Fails({"must be a vector"});
  Given({Counting({2, 2}), bias}, [](const Tensor& x, const Tensor& y) {
    return RawOp("BiasAdd").Inputs(x, y).Attr("data_format", "CHWN").Run();
  }).Fails({"data_format", "CHWN"});
}

OP_CASE(Rectifiers, Clamp) {
  const auto both = [](const Tensor& x) {
    return std::vector{Relu(x), Relu6(x)};
  };
  for (const DType dtype :
       {kInt8, kInt32, kInt64, kHalf, kBFloat16, kFloat, kDouble}) {
    Given({Constant({-2, 0, 3, 9}, dtype)}, both)
        .GivesAll(
            {Constant({0, 0, 3, 9}, dtype), Constant({0, 0, 3, 6}, dtype)});
  }
  const Tensor nan = Constant(std::numeric_limits<float>::quiet_NaN());
  Given({nan}, both).GivesAll({nan, nan});
}

OP_CASE(LeakyRelu, ScalesWhatIsNegative) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble}) {
    const Tensor x = Constant({-4, 0, 3}, dtype);
    Given({x}, [](const Tensor& t) {
      return LeakyRelu(t, 0.25F);
    }).Gives({-1, 0, 3}, dtype);
    Given({x}, [](const Tensor& t) {
      return LeakyRelu(t, 2);
    }).Gives({-8, 0, 3}, dtype);
  }
  Given({Constant(-1.0)}, [](const Tensor& x) {
    return LeakyRelu(x);
  }).Gives(-0.2);
}

}  // namespace
}  // namespace unified
