#include "unified_api/tensor.h"

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

#include "core/status.h"
#include "tests/support/matchers.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

static_assert(!std::is_constructible_v<bool, Tensor>);

TEST(Tensor, IsMadeFromSpansAndRead) {
  const Tensor x = FromSpan(std::vector<int64_t>{1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(x.dtype(), kInt64);
  EXPECT_EQ(x.rank(), 2);
  EXPECT_EQ(x.size(-1), 3);
  EXPECT_THAT(x.values<int64_t>(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(x.at<int64_t>({1, -3}), 4);
  EXPECT_EQ(Constant("text").item<std::string>(), "text");
  EXPECT_THAT(FromSpan(std::array{true, false}).ToVector<bool>(),
              ElementsAre(true, false));
}

TEST(Tensor, RefusesWrongReads) {
  const Tensor x = Constant({{1, 2}, {3, 4}});
  EXPECT_THROWS(x.values<float>(), kInvalidArgument, "int32", "float32");
  EXPECT_THROWS(x.item<int32_t>(), kInvalidArgument, "one element", "[2,2]");
  EXPECT_THROWS(x.at<int32_t>({0, 2}), kInvalidArgument, "(0, 2)");
  EXPECT_THROWS(x.at<int32_t>({0}), kInvalidArgument, "(0)");
  EXPECT_THROWS(x.size(2), kInvalidArgument, "axis 2");
  EXPECT_THROWS(Tensor().shape(), kFailedPrecondition, "refers to nothing");
  EXPECT_THROWS(Tensor(Array()), kInvalidArgument, "no value");
}

TEST(Tensor, InATraceHasNoValueAndMayLackSizes) {
  const auto inspect = [](const Tensor& rows, const Tensor& anything) {
    EXPECT_EQ(rows.size(1), 4);
    EXPECT_EQ(Cat(rows), "float32[?,4] (traced)");
    EXPECT_THROWS(rows.size(0), kFailedPrecondition, "Dim(x, 0)");
    EXPECT_THROWS(Zeros(rows.shape()), kFailedPrecondition, "ShapeOf");
    EXPECT_THROWS(anything.rank(), kFailedPrecondition, "rank");
    EXPECT_THROWS(rows.array(), kFailedPrecondition, "belongs to a trace");
  };
  Trace("f", inspect, {{kFloat, {kAny, 4}}, {kFloat}});
}

TEST(Operand, TakesTheOtherDTypeButNeverPromotes) {
  const Runtime runtime;
  EXPECT_IDENTICAL(2 * Constant({1.5}, kDouble), Constant({3.0}, kDouble));
  EXPECT_IDENTICAL(Constant({1}, kUInt8) + 2.0, Constant({3}, kUInt8));
  EXPECT_IDENTICAL(Add(1, 0.5), Constant(1.5));
  EXPECT_IDENTICAL(Add(1, int64_t{1} << 40), Constant((int64_t{1} << 40) + 1));
  EXPECT_THROWS(Constant({1}) * 0.5, kInvalidArgument, "0.5", "int32",
                "tensor_test.cc");
  EXPECT_THROWS(Constant(1) + Constant(1.0), kInvalidArgument, "must be int32",
                "float32");
  EXPECT_THROWS(Tensor() + Constant(1), kFailedPrecondition, "nothing");
}

TEST(Errors, NameTheOpTheShapesAndTheLine) {
  const Runtime runtime;
  const Tensor a = Zeros({2, 3});
  const Tensor b = Zeros({4});
  const std::string next_line = Cat("tensor_test.cc:", __LINE__ + 1);
  const absl::Status status = Try([&] { return a + b; }).status();
  EXPECT_FAILS(status, kInvalidArgument, "AddV2(float32[2,3], float32[4])",
               next_line);
}

TEST(Try, TurnsAnyExceptionIntoAStatus) {
  EXPECT_EQ(*Try([] { return 3; }), 3);
  EXPECT_FAILS(Try([] { throw std::runtime_error("mine"); }), kUnknown, "mine");
  EXPECT_FAILS(Try([] { throw 1; }), kUnknown, "exception");
}

TEST(Scopes, BelongToOneThread) {
  const Runtime runtime;
  std::thread([&] {
    EXPECT_THROWS(Constant(1) + 1, kFailedPrecondition, "Runtime",
                  "ContextScope");
    const ContextScope scope(runtime.context());
    EXPECT_IDENTICAL(Constant(1) + 1, Constant(2));
  }).join();
}

TEST(Scopes, MayEndInAnyOrderAndLeaveTensorsUsable) {
  auto first = std::make_unique<Runtime>();
  const Tensor made_by_first = Constant(1) + 1;
  auto second = std::make_unique<Runtime>();
  first.reset();
  EXPECT_EQ(&CurrentContext(), &second->context());
  EXPECT_IDENTICAL(made_by_first + 1, Constant(3));
  second.reset();
  EXPECT_EQ(ContextScope::Current(), nullptr);
}

}  // namespace
}  // namespace unified
