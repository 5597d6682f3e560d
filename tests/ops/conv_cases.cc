#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"
#include "tests/support/matchers.h"
#include "unified_api/ops/conv.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

struct AxisSizes {
  int64_t output() const {
    return ((before + input + after - ((taps - 1) * dilation) - 1) / stride) +
           1;
  }

  int64_t input;
  int64_t taps;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
};

// A 2-D convolution with its channels last, or a 3-D one without padding.
struct Problem {
  Shape ShapeOf(int64_t AxisSizes::* size, Dims head, const Dims& tail) const {
    for (const AxisSizes& axis : axes) {
      head.push_back(size != nullptr ? axis.*size : axis.output());
    }
    head.insert(head.end(), tail.begin(), tail.end());
    return Shape(std::move(head));
  }
  Shape input() const {
    return ShapeOf(&AxisSizes::input, {batch}, {groups * inputs});
  }
  Shape filter() const {
    return ShapeOf(&AxisSizes::taps, {}, {inputs, groups * outputs});
  }
  Shape output() const { return ShapeOf(nullptr, {batch}, {groups * outputs}); }

  ConvOptions options() const {
    ConvOptions options;
    options.strides.values.clear();
    options.dilations.values.clear();
    if (axes.size() == 2) options.padding = PaddingRule::kExplicit;
    for (const AxisSizes& axis : axes) {
      options.strides.values.push_back(axis.stride);
      options.dilations.values.push_back(axis.dilation);
      options.padding.amounts.emplace_back(axis.before, axis.after);
    }
    return options;
  }

  int64_t batch;
  std::vector<AxisSizes> axes;
  int64_t inputs;
  int64_t outputs;
  int64_t groups = 1;
};

// The indices of a pixel of the input, a tap and a window that meet.
struct Meeting {
  int64_t pixel;
  int64_t tap;
  int64_t window;
};

std::vector<Meeting> Meetings(const Problem& problem) {
  std::vector<Meeting> meetings;
  for (int64_t i = 0; i < problem.batch; ++i) meetings.push_back({i, 0, i});
  for (const AxisSizes& axis : problem.axes) {
    for (const Meeting& outer : std::exchange(meetings, {})) {
      for (int64_t i = 0; i < axis.output() * axis.taps; ++i) {
        const int64_t window = i / axis.taps;
        const int64_t tap = i % axis.taps;
        const int64_t at =
            (window * axis.stride) + (tap * axis.dilation) - axis.before;
        if (at < 0 || at >= axis.input) continue;
        meetings.push_back({(outer.pixel * axis.input) + at,
                            (outer.tap * axis.taps) + tap,
                            (outer.window * axis.output()) + window});
      }
    }
  }
  return meetings;
}

// Small whole numbers, whose sums are exact in any order.
int64_t Digit(int64_t index, int64_t seed) {
  return ((index + seed) * (index + 17) % 251 % 7) - 3;
}

// The output, and the gradients of the input and the filter, by definition.
std::vector<Tensor> Expected(const Problem& p, DType dtype) {
  std::vector<int64_t> y(p.output().num_elements());
  std::vector<int64_t> dx(p.input().num_elements());
  std::vector<int64_t> dw(p.filter().num_elements());
  const int64_t width = p.groups * p.outputs;
  for (const Meeting& at : Meetings(p)) {
    for (int64_t i = 0; i < p.inputs * width; ++i) {
      const int64_t group = i % width / p.outputs;
      const int64_t in =
          (((at.pixel * p.groups) + group) * p.inputs) + (i / width);
      const int64_t weight = (at.tap * p.inputs * width) + i;
      const int64_t out = (at.window * width) + (i % width);
      y[out] += Digit(in, 1) * Digit(weight, 2);
      dx[in] += Digit(out, 3) * Digit(weight, 2);
      dw[weight] += Digit(in, 1) * Digit(out, 3);
    }
  }
  return {Tabulate(p.output(), dtype, [&](int64_t i) { return y[i]; }),
          Tabulate(p.input(), dtype, [&](int64_t i) { return dx[i]; }),
          Tabulate(p.filter(), dtype, [&](int64_t i) { return dw[i]; })};
}

Tensor Digits(const Shape& shape, DType dtype, int64_t seed) {
  return Tabulate(shape, dtype, [&](int64_t i) { return Digit(i, seed); });
}

std::vector<Tensor> Operands(const Problem& p, DType dtype) {
  return {Digits(p.input(), dtype, 1), Digits(p.filter(), dtype, 2),
          Digits(p.output(), dtype, 3)};
}

// A convolution and both its gradients.
auto AllThree(const Problem& p) {
  return [p](const Tensor& x, const Tensor& w,
             const Tensor& dy) -> std::vector<Tensor> {
    const ConvOptions options = p.options();
    if (p.axes.size() == 3) {
      return {Conv3D(x, w, options),
              Conv3DBackpropInput(p.input(), w, dy, options),
              Conv3DBackpropFilter(x, p.filter(), dy, options)};
    }
    return {Conv2D(x, w, options),
            Conv2DBackpropInput(p.input(), w, dy, options),
            Conv2DBackpropFilter(x, p.filter(), dy, options)};
  };
}

void Check(const Problem& p, DType dtype = kFloat) {
  SCOPED_TRACE(::testing::Message()
               << p.input() << " with " << p.filter() << " to " << p.output());
  const std::vector<Tensor> operands = Operands(p, dtype);
  const std::vector<Tensor> expected = Expected(p, dtype);
  Given(operands, AllThree(p)).GivesAll(expected);
  // A captured filter is packed in advance.
  Given({operands[0], operands[2]}, [&](const Tensor& x, const Tensor& dy) {
    return AllThree(p)(x, operands[1], dy);
  }).GivesAll(expected);
}

auto Convolving(const ConvOptions& options = {}) {
  return
      [=](const Tensor& x, const Tensor& w) { return Conv2D(x, w, options); };
}

Tensor Whole(const Shape& shape, const std::vector<int>& values,
             DType dtype = kFloat) {
  return Tabulate(shape, dtype, [&](int64_t i) { return values[i]; });
}

OP_CASE(Conv2D, SlidesTheFilterWithoutFlippingIt) {
  for (const DType dtype : {kHalf, kBFloat16, kFloat, kDouble, kInt32}) {
    const std::vector<Tensor> inputs = {Counting({1, 3, 3, 1}, dtype),
                                        Counting({2, 2, 1, 1}, dtype)};
    Given(inputs, Convolving())
        .Gives(Whole({1, 2, 2, 1}, {19, 25, 37, 43}, dtype));
    Given(inputs, Convolving({.strides = 2, .padding = kSame}))
        .Gives(Whole({1, 2, 2, 1}, {19, 10, 7, 0}, dtype));
    Given(inputs, Convolving({.dilations = {2, 1}}))
        .Gives(Whole({1, 1, 2, 1}, {34, 40}, dtype));
  }
}

OP_CASE(Conv2D, FollowsItsDefinitionOnRandomGeometries) {
  std::minstd_rand engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto up_to = [&](int64_t most) {
    return 1 + (static_cast<int64_t>(engine()) % most);
  };
  for (int round = 0; round < 90; ++round) {
    Problem p = {
        up_to(2), {}, up_to(4), up_to(4), round % 2 == 0 ? 1 : up_to(5)};
    const bool is_3d = round % 5 == 0;
    for (int i = 0; i < (is_3d ? 3 : 2); ++i) {
      AxisSizes axis = {0, up_to(4), up_to(4), up_to(2) == 1 ? 1 : up_to(3)};
      if (!is_3d) axis.before = up_to(4) - 1;
      if (!is_3d) axis.after = up_to(4) - 1;
      const int64_t missing =
          ((axis.taps - 1) * axis.dilation) - axis.before - axis.after;
      axis.input = up_to(6) + (missing > 0 ? missing : 0);
      p.axes.push_back(axis);
    }
    Check(p, round % 3 == 0 ? kDouble : kFloat);
  }
}

constexpr AxisSizes kPadded3 = {9, 3, 1, 1, 1, 1};

OP_CASE(Conv2D, CrossesEveryKindOfBlock) {
  Check({1, {{5, 3, 1, 1, 1, 1}, kPadded3}, 70, 21});  // Blocks split taps.
  Check({1, {{4, 4}, {9, 7, 1, 1, 3, 3}}, 31, 5});     // And runs at an edge.
  Check({5, {kPadded3, kPadded3}, 2, 17});             // Many windows.
  Check({1, {{2, 2}, {3, 2}}, 2, 530});                // Many outputs.
  Check({1, {{3, 2}, {4, 2}}, 300, 3}, kDouble);       // Many inputs.
  Check({1, {{3, 2}, kPadded3}, 5, 18, 3});            // Packed groups.
}

OP_CASE(Conv2D, TakesWindowsThatDoNotOverlap) {
  Check({2, {{3, 1}, {4, 1}}, 5, 7});
  Check({2, {{4, 2, 2}, {6, 3, 3}}, 3, 2});
  Check({2, {{3, 3}, {4, 4}}, 3, 2});
  Check({1, {{4, 2, 2}, {2, 1}, {3, 3}}, 2, 3});
}

OP_CASE(Conv2D, TakesHugeStridesAndPads) {
  constexpr int64_t kHuge = int64_t{1} << 59;
  for (const int64_t channels : {1, 2}) {
    Check({1,
           {{3, 2, INT64_MAX}, {3, 2, kHuge, 1, kHuge, kHuge}},
           channels,
           channels,
           3 - channels});
    Check({1,
           {{3, 1, 1, INT64_MAX}, {3, 3, 1, kHuge, kHuge, kHuge}},
           channels,
           channels,
           3 - channels});
  }
}

OP_CASE(Conv2D, TakesGroupsOfIntegers) {
  const Problem p = {2, {kPadded3, {5, 2, 2}}, 1, 2, 3};
  const std::vector<Tensor> expected = Expected(p, kInt32);
  Given(Operands(p, kInt32), [&](const Tensor& x, const Tensor& w,
                                 const Tensor& dy) {
    return std::vector{Conv2D(x, w, p.options()),
                       Conv2DBackpropInput(p.input(), w, dy, p.options())};
  }).GivesAll({expected[0], expected[1]});
}

OP_CASE(Conv2D, TakesChannelsFirst) {
  const Problem p = {2, {{5, 2, 2, 1, 1, 0}, {7, 3, 1, 2, 0, 2}}, 2, 3};
  ConvOptions options = p.options();
  options.data_format = kChannelsFirst;
  Given(Operands(p, kFloat), [&](const Tensor& x, const Tensor& w,
                                 const Tensor& dy) {
    const Tensor planes = Transpose(x, {0, 3, 1, 2});
    const Tensor gradient = Transpose(dy, {0, 3, 1, 2});
    return std::vector{
        Transpose(Conv2D(planes, w, options), {0, 2, 3, 1}),
        Transpose(Conv2DBackpropInput({2, 2, 5, 7}, w, gradient, options),
                  {0, 2, 3, 1}),
        Conv2DBackpropFilter(planes, p.filter(), gradient, options)};
  }).GivesAll(Expected(p, kFloat));
}

TEST(Conv2D, RoundsAlikeInEveryModeAndOnAnyThreads) {
  const AxisSizes axis = {20, 3, 1, 1, 1, 1};
  for (const Problem& p :
       {Problem{1, {axis, axis}, 40, 72}, Problem{1, {{4, 3}, {4, 3}}, 64, 200},
        Problem{1, {axis, axis}, 8, 24, 3},
        Problem{2, {axis, axis}, 1, 1, 77}}) {
    const std::vector<Tensor> inputs = {Noise(p.input()),
                                        Noise(p.filter(), kFloat, 1),
                                        Noise(p.output(), kFloat, 2)};
    const auto on = [&](int threads) {
      const Runtime runtime({.threads = threads});
      return Given(inputs, AllThree(p)).Results();
    };
    const std::vector<Tensor> alone = on(1);
    for (const int threads : {2, 5}) {
      const std::vector<Tensor> shared = on(threads);
      for (const int i : {0, 1, 2}) EXPECT_IDENTICAL(shared[i], alone[i]);
    }
  }
}

OP_CASE(Conv2D, TakesEmptyTensors) {
  Check({0, {{3, 2}, {3, 2}}, 2, 3});
  Check({1, {{3, 2}, {3, 2}}, 0, 3});
  Check({1, {{3, 2}, {3, 2}}, 2, 0});
  Check({1, {{2, 3}, {3, 2}}, 2, 3});
  Check({1, {{0, 2, 1, 1, 1, 1}, {3, 2}}, 2, 3});
}

OP_CASE(Conv2D, RefusesWhatDoesNotFit) {
  const auto given = [](const Shape& x, const Shape& w) {
    return std::vector{Noise(x), Noise(w)};
  };
  Given(given({4, 4, 3}, {1, 1, 3, 2}), Convolving())
      .Fails({"Conv2D", "input must have rank 4"});
  Given(given({1, 4, 4, 3}, {1, 3, 2}), Convolving())
      .Fails({"filter must have rank 4"});
  Given(given({1, 4, 4, 3}, {1, 1, 2, 2}), Convolving())
      .Fails({"3 channels", "takes 2"});
  Given(given({1, 4, 4, 3}, {1, 1, 0, 2}), Convolving()).Fails({"takes 0"});
  Given(given({1, 4, 4, 4}, {1, 1, 2, 3}), Convolving()).Fails({"2 groups"});
  Given(given({1, 4, 4, 1}, {6, 1, 1, 1}), Convolving())
      .Fails({"spans 6", "size of 4"});
  Given(given({1, 4, 4, 1}, {0, 1, 1, 1}), Convolving()).Fails({"empty"});

  const std::vector<Tensor> inputs = given({1, 4, 4, 1}, {3, 3, 1, 1});
  Given(inputs, Convolving({.strides = 0})).Fails({"strides", "1, 0, 0, 1"});
  Given(inputs, Convolving({.strides = {1, 1, 1}})).Fails({"4 positive"});
  Given(inputs, Convolving({.dilations = INT64_MAX})).Fails({"too large"});
  Given(inputs, Convolving({.padding = {{0, -1}, {0, 0}}}))
      .Fails({"explicit_paddings", "-1"});
  Given(inputs, [](const Tensor& x, const Tensor& w) {
    return RawOp("Conv2D")
        .Inputs(x, w)
        .Attr("strides", std::vector<int64_t>{2, 1, 1, 1})
        .Attr("padding", "SAME")
        .Run();
  }).Fails({"1 for the batch"});
}

TEST(Conv2DShapes, KeepWhatIsKnown) {
  const auto infer = [](const Shape& x, const Shape& w,
                        const Padding& padding) {
    Shape shape;
    Trace("f",
          [&](const Tensor& input, const Tensor& filter) {
            const Tensor y = Conv2D(input, filter, {2, padding});
            shape = y.shape();
            return y;
          },
          {{kFloat, x}, {kFloat, w}});
    return shape;
  };
  EXPECT_EQ(infer({kAny, 9, kAny, 3}, {3, 3, 3, 8}, kValid),
            (Shape{kAny, 4, kAny, 8}));
  EXPECT_EQ(infer({2, 9, 4, 3}, Shape::Unknown(), kSame),
            (Shape{2, 5, 2, kAny}));
  EXPECT_EQ(infer(Shape::Unknown(), {3, 3, 3, 8}, kSame),
            (Shape{kAny, kAny, kAny, 8}));
}

OP_CASE(Conv2DBackpropInput, NeedsOnlyTheHeightAndWidth) {
  const Problem p = {2, {{5, 2, 2}, {4, 3}}, 2, 3};
  Given(Operands(p, kFloat), [&](const Tensor& /*x*/, const Tensor& w,
                                 const Tensor& dy) {
    return Conv2DBackpropInput({5, 4}, w, dy, p.options());
  }).Gives(Expected(p, kFloat)[1]);
}

OP_CASE(Conv2DBackpropInput, RefusesWrongSizes) {
  const std::vector<Tensor> inputs = {Noise({2, 2, 1, 1}), Noise({1, 2, 2, 1})};
  const auto of_shape = [](const std::vector<int64_t>& sizes) {
    return [=](const Tensor& w, const Tensor& dy) {
      return Conv2DBackpropInput(sizes, w, dy);
    };
  };
  Given(inputs, of_shape({1, 4, 3, 1})).Fails({"[1,2,2,1]", "gives [1,3,2,1]"});
  Given(inputs, of_shape({1, -3, 3, 1})).Fails({"input_sizes", "-3"});
  Given(inputs, of_shape({1, 3, 3})).Fails({"rank 4"});
}

OP_CASE(Conv3D, HasOlderGradientsThatTakeTensors) {
  const Problem p = {1, {{3, 2}, {4, 2}, {3, 1}}, 2, 3};
  const std::vector<Tensor> expected = Expected(p, kHalf);
  Given(Operands(p, kHalf), [](const Tensor& x, const Tensor& w,
                               const Tensor& dy) {
    const auto run = [&](const char* name) {
      return RawOp(name)
          .Inputs(x, w, dy)
          .Attr("strides", std::vector<int64_t>(5, 1))
          .Attr("padding", "VALID")
          .Run();
    };
    return std::vector{run("Conv3DBackpropInput"), run("Conv3DBackpropFilter")};
  }).GivesAll({expected[1], expected[2]});
}

OP_CASE(Conv3D, CentersWindowsThatLeaveGaps) {
  Given({Counting({1, 1, 1, 6, 1}, kFloat), Constant({{{{{2.0F}}}}})},
        [](const Tensor& x, const Tensor& filter) {
          return Conv3D(x, filter, {.strides = 3, .padding = kSame});
        })
      .Gives({{{{{2.0F}, {8.0F}}}}});
}

OP_CASE(Conv3D, PadsChannelsFirstToTheSameSize) {
  Given({Counting({1, 2, 3, 1, 1}, kFloat), Counting({3, 1, 1, 2, 1}, kFloat)},
        [](const Tensor& x, const Tensor& w) {
          return Conv3D(x, w,
                        {.padding = kSame, .data_format = kChannelsFirst});
        })
      .Gives(Whole({1, 1, 3, 1, 1}, {33, 50, 23}));
}

// It is a grouped convolution whose filter has another shape.
void CheckDepthwise(const Problem& p, DType dtype = kFloat) {
  const Shape filter = {p.axes[0].taps, p.axes[1].taps, p.groups, p.outputs};
  const ConvOptions options = p.options();
  Given(Operands(p, dtype), [&](const Tensor& x, const Tensor& w,
                                const Tensor& dy) {
    const Tensor weights = Reshape(w, filter);
    return std::vector{
        DepthwiseConv2D(x, weights, options),
        DepthwiseConv2DBackpropInput(p.input(), weights, dy, options),
        Reshape(DepthwiseConv2DBackpropFilter(x, filter, dy, options),
                p.filter())};
  }).GivesAll(Expected(p, dtype));
}

OP_CASE(DepthwiseConv2D, TakesAnyChannelsAndMultiplier) {
  for (const int64_t channels : {1, 3, 16, 87}) {
    CheckDepthwise({2, {{5, 3, 2, 1, 0, 1}, kPadded3}, 1, 1, channels});
  }
  CheckDepthwise({1, {{4, 2}, {15, 3, 2, 2, 2, 2}}, 1, 1, 43}, kDouble);
  CheckDepthwise({1, {{4, 2}, kPadded3}, 1, 3, 5}, kHalf);
  CheckDepthwise({1, {{4, 2}, kPadded3}, 1, 17, 2});
}

OP_CASE(DepthwiseConv2D, SumsManyTaps) {
  CheckDepthwise({1, {{17, 17}, {21, 17}}, 1, 1, 5});
  CheckDepthwise({4, {kPadded3, kPadded3}, 1, 1, 5});
}

OP_CASE(DepthwiseConv2D, NeedsAFilterForEachChannel) {
  Given({Noise({1, 3, 3, 4}), Noise({1, 1, 2, 2})}, [](const Tensor& x,
                                                       const Tensor& w) {
    return DepthwiseConv2D(x, w);
  }).Fails({"DepthwiseConv2dNative", "4 channels", "takes 2"});
}

}  // namespace
}  // namespace unified
