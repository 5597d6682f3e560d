// The bits of a Map do not depend on layout, fusion or threads.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "devices/cpu/map/register_map.h"
#include "tests/devices/cpu/every_device.h"
#include "tests/devices/cpu/map_runner.h"
#include "tests/support/tensors.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

using ::testing::ElementsAre;
using Random = std::mt19937;

constexpr std::array kNumericTypes = {
    kBool,   kInt8, kInt16,    kInt32, kInt64,  kUInt8,     kUInt16,    kUInt32,
    kUInt64, kHalf, kBFloat16, kFloat, kDouble, kComplex64, kComplex128};

int Below(Random& random, size_t limit) {
  return static_cast<int>(random() % limit);
}

// Values on which no instruction fails.
Array Sample(DType dtype, int64_t count, uint64_t seed) {
  if (IsFloating(dtype) || IsComplex(dtype))
    return Noise({count}, dtype, seed).array();
  Random random(seed);
  return Tabulate({count}, dtype,
                  [&](int64_t) {
                    return dtype == kBool ? Scalar(Below(random, 2) == 1)
                                          : Scalar(1 + Below(random, 100));
                  })
      .array();
}

absl::Status Same(const Array& actual, const Array& expected) {
  return CheckIdentical(Tensor(actual), Tensor(expected));
}

int ArityOf(MapOp op) {
  if (op == MapOp::kSelect) return 3;
  return op >= MapOp::kComplex && op != MapOp::kIsNan ? 2 : 1;
}

// Calls `check` with every instruction that the device has: its program and
// operands.
void ForEveryInstruction(
    CpuDevice& device, int64_t count,
    absl::FunctionRef<void(const MapPrimitive&, const std::vector<Array>&)>
        check) {
  const auto check_if_known = [&](MapOp op, DType result,
                                  const std::vector<Array>& operands) {
    SCOPED_TRACE(
        Cat(MapOpName(op), " from ", operands.back().dtype(), " to ", result));
    const MapPrimitive map = Lone(op, result, ArityOf(op));
    std::vector<MapInput> inputs(operands.size());
    std::ranges::transform(operands, inputs.begin(), WholeOf);
    if (!absl::IsUnimplemented(RunMap(device, map, inputs).status()))
      check(map, operands);
  };
  for (const DType dtype : kNumericTypes) {
    const Array x = Sample(dtype, count, 1);
    const Array y = Sample(dtype, count, 2);
    for (const DType to : kNumericTypes) check_if_known(MapOp::kCast, to, {x});
    check_if_known(MapOp::kSelect, dtype, {Sample(kBool, count, 3), x, y});
    for (int i = static_cast<int>(MapOp::kNeg);
         i < static_cast<int>(MapOp::kSelect); ++i) {
      const auto op = static_cast<MapOp>(i);
      check_if_known(op, MapResultType(op, dtype),
                     ArityOf(op) == 1 ? std::vector{x} : std::vector{x, y});
    }
  }
}

// A page between two that fault when touched.
class GuardedPage {
 public:
  GuardedPage() { mprotect(start(), size_, PROT_READ | PROT_WRITE); }
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;
  ~GuardedPage() { munmap(mapping_, 3 * size_); }

  // Room for `bytes` that touches one guard or the other.
  char* Room(size_t bytes, bool at_end) {
    return at_end ? start() + size_ - bytes : start();
  }

 private:
  char* start() { return static_cast<char*>(mapping_) + size_; }

  size_t size_ = sysconf(_SC_PAGESIZE);
  void* mapping_ =
      mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

TEST(MapKernelTest, TailsGiveTheSameBitsAndStayWithinTheirViews) {
  constexpr int64_t kLongest = 200;
  std::array<GuardedPage, 4> pages;
  ForEveryTarget([&](CpuDevice& device) {
    int checked = 0;
    ForEveryInstruction(
        device, kLongest,
        [&](const MapPrimitive& map, const std::vector<Array>& operands) {
          std::vector<MapInput> inputs(operands.size());
          std::ranges::transform(operands, inputs.begin(), WholeOf);
          const Array whole = OrThrow(RunMap(device, map, inputs))[0];
          const size_t size = ElementSize(whole.dtype());
          for (const int64_t count : {1, 2, 3, 7, 15, 17, 65, 131}) {
            const bool at_end = count != 2 && count != 17;
            for (size_t i = 0; i < operands.size(); ++i) {
              const size_t bytes = ElementSize(operands[i].dtype());
              char* room = pages[i].Room(count * bytes, at_end);
              std::memcpy(room,
                          static_cast<const char*>(operands[i].data()) +
                              (kLongest - count) * bytes,
                          count * bytes);
              inputs[i] = {room, View::Dense(0, operands[i].dtype(), {count})};
            }
            char* out = pages[3].Room(count * size, at_end);
            ASSERT_OK(RunMapInto(device, map, inputs, {out}));
            const char* expected = static_cast<const char*>(whole.data()) +
                                   (kLongest - count) * size;
            const Shape shape{count};
            ASSERT_OK(Same(
                OrThrow(Array::CopyOf(whole.dtype(), out, count, shape)),
                OrThrow(Array::CopyOf(whole.dtype(), expected, count, shape))))
                << count;
          }
          ++checked;
        });
    EXPECT_GT(checked, 500);
  });
}

// The elements of a view, copied one by one.
Array Materialize(const MapInput& input) {
  const View& view = input.view;
  const size_t size = ElementSize(view.dtype);
  Array dense = OrThrow(Array::Allocate(view.dtype, Shape(view.dims)));
  const int64_t* dims = view.dims.data();
  const int64_t* strides = view.strides.data();
  const int rank = view.rank();
  char* out = static_cast<char*>(dense.mutable_data());
  for (int64_t i = 0, count = view.num_elements(); i < count; ++i) {
    int64_t offset = view.offset;
    int64_t rest = i;
    for (int axis = rank - 1; axis >= 0; rest /= dims[axis--])
      offset += rest % dims[axis] * strides[axis];
    std::memcpy(out + i * size,
                static_cast<const char*>(input.data) + offset * size, size);
  }
  return dense;
}

TEST(MapKernelTest, ARepeatedOperandGivesWhatItsCopiesDo) {
  ForEveryTarget([](CpuDevice& device) {
    ForEveryInstruction(
        device, 83,
        [&](const MapPrimitive& map, const std::vector<Array>& operands) {
          for (unsigned repeated = 1; repeated < 1U << operands.size();
               ++repeated) {
            std::vector<MapInput> views;
            std::vector<Array> copies;
            std::vector<MapInput> dense;
            for (size_t i = 0; i < operands.size(); ++i) {
              views.push_back(WholeOf(operands[i]));
              if ((repeated >> i & 1U) != 0) views.back().view.strides = {0};
              dense.push_back(
                  WholeOf(copies.emplace_back(Materialize(views.back()))));
            }
            ASSERT_OK(Same(OrThrow(RunMap(device, map, views))[0],
                           OrThrow(RunMap(device, map, dense))[0]))
                << repeated;
          }
        });
  });
}

// Axes in any order, each perhaps repeated, reversed or stepped. It spans at
// most twice the elements of `dims`.
View RandomView(Random& random, DType dtype, const Dims& dims) {
  View view = View::Dense(0, dtype, dims);
  std::vector<int> order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (Below(random, 4) == 0) std::ranges::shuffle(order, random);
  int64_t stride = Below(random, 5) == 0 ? 2 : 1;
  for (const int axis : order) {
    const int kind = Below(random, 6);
    view.strides[axis] = kind < 2 ? 0 : kind == 2 ? -stride : stride;
    if (kind == 2) view.offset += stride * (dims[axis] - 1);
    if (kind >= 2) stride *= dims[axis];
  }
  return view;
}

TEST(MapKernelTest, ReadsAnyStrides) {
  constexpr int64_t kLargest = 30'000;
  const std::vector<Dims> shapes = {{},
                                    {1, 1},
                                    {5},
                                    {2600},
                                    {900, 3},
                                    {300, 10},
                                    {9, 300},
                                    {3, 1100},
                                    {70, 2, 1, 7},
                                    {5, 7, 11, 13},
                                    {2, 3, 2, 700},
                                    {3, 2, 3, 2, 3, 2, 9},
                                    {150, 200}};
  Random random(1);
  const Array flags = Sample(kBool, 2 * kLargest, 1);
  for (const DType dtype : {kUInt8, kHalf, kFloat, kInt64, kComplex128}) {
    const Array values = Sample(dtype, 2 * kLargest, 2);
    for (int trial = 0; trial < 5 * std::ssize(shapes); ++trial) {
      const Dims& dims = shapes[trial % shapes.size()];
      const std::vector<MapInput> inputs = {
          {flags.data(), RandomView(random, kBool, dims)},
          {values.data(), RandomView(random, dtype, dims)},
          {values.data(), RandomView(random, dtype, dims)}};
      const Array condition = Materialize(inputs[0]);
      const Array if_true = Materialize(inputs[1]);
      Array expected = Materialize(inputs[2]);
      const size_t size = ElementSize(dtype);
      size_t at = 0;
      for (const bool flag : condition.values<bool>()) {
        if (flag)
          std::memcpy(static_cast<char*>(expected.mutable_data()) + at,
                      static_cast<const char*>(if_true.data()) + at, size);
        at += size;
      }
      ForEveryDevice([&](CpuDevice& device) {
        ASSERT_TRUE(
            SameBits(Apply(device, MapOp::kSelect, dtype, inputs), expected))
            << dtype << " " << Shape(dims) << ", trial " << trial;
      });
    }
  }
}

// Runs each instruction as a step of its own on one thread, and compares.
void CheckFusedAgainstUnfused(const MapPrimitive& map,
                              const std::vector<MapInput>& inputs) {
  ForEveryTarget([&](CpuDevice& single) {
    std::vector<MapInput> registers = inputs;
    std::vector<Array> values;
    for (const MapPrimitive::Instruction& instruction : map.code) {
      std::vector<MapInput> operands;
      for (const int operand : instruction.operands) {
        if (operand >= 0) operands.push_back(registers[operand]);
      }
      registers.push_back(WholeOf(values.emplace_back(
          Apply(single, instruction.op, instruction.dtype, operands))));
    }
    for (const int threads : {1, 3}) {
      CpuDevice device(single.target(), threads);
      const std::vector<Array> fused = OrThrow(RunMap(device, map, inputs));
      for (size_t i = 0; i < fused.size(); ++i) {
        ASSERT_OK(Same(fused[i], values[map.results[i] - inputs.size()]))
            << "output " << i;
      }
    }
  });
}

// Instructions that the register machine has, on registers of `types`.
MapPrimitive::Instruction RandomFloatInstruction(Random& random,
                                                 std::vector<DType>& types) {
  using enum MapOp;
  constexpr std::array kOps = {
      kAdd,        kSub,   kMul, kDiv,  kMaximum, kMinimum, kLess,
      kLessEqual,  kEqual, kNeg, kAbs,  kSquare,  kSqrt,    kRsqrt,
      kReciprocal, kExp,   kLog, kTanh, kSigmoid, kErf};
  // Mostly the latest, as in a chain.
  const auto any_float = [&] {
    int found = static_cast<int>(types.size()) - 1;
    while (types[found] != kFloat || Below(random, 2) == 0)
      found = Below(random, types.size());
    return found;
  };
  const int last = static_cast<int>(types.size()) - 1;
  MapPrimitive::Instruction instruction = {kCast, kFloat, {last, -1, -1}};
  if (types[last] == kFloat) {
    const MapOp op =
        kOps[Below(random, Below(random, 2) == 0 ? 9 : kOps.size())];
    instruction = {op,
                   MapResultType(op, kFloat),
                   {any_float(), ArityOf(op) == 2 ? any_float() : -1, -1}};
  } else if (Below(random, 4) > 0) {
    instruction = {kSelect, kFloat, {last, any_float(), any_float()}};
  }
  types.push_back(instruction.dtype);
  return instruction;
}

TEST(MapKernelTest, TheRegisterMachineKeepsTheBits) {
  const std::vector<Dims> shapes = {{1, 17},  {1, 1003}, {400, 3},
                                    {9, 130}, {7, 477},  {300, 901}};
  const Array data = Sample(kFloat, 600'000, 1);
  Random random(3);
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const Dims& dims =
        shapes[trial % (trial < 18 ? shapes.size() : shapes.size() - 1)];
    // Dense, one row, one element; and for long rows, one column and a part.
    const std::vector<Dims> strides = {
        {dims[1], 1}, {0, 1}, {0, 0}, {1, 0}, {dims[1] + 5, 1}};
    std::vector<MapInput> inputs;
    std::vector<View> views;
    for (int i = 0; i < (dims[1] > 100 ? 5 : 3); ++i) {
      views.push_back({0, kFloat, dims, strides[i], Below(random, 1000)});
      inputs.push_back({data.data(), views.back()});
    }
    std::vector<DType> types(inputs.size(), kFloat);
    MapPrimitive map;
    for (int left = 2 + trial % 13; left > 0 || types.back() != kFloat;
         --left) {
      map.code.push_back(RandomFloatInstruction(random, types));
      if (types.back() == kFloat && (left <= 1 || Below(random, 4) == 0)) {
        map.results.push_back(static_cast<int>(types.size()) - 1);
        views.push_back(View::Dense(0, kFloat, dims));
      }
    }
    ASSERT_TRUE(RegisterMap::Compile(map, views, {SupportedSimdTargets()[0]})
                    .has_value());
    CheckFusedAgainstUnfused(map, inputs);
  }
}

TEST(MapKernelTest, OutputsMayReplaceInputsThatAreReadLater) {
  const Array x = Sample(kFloat, 3001, 1);
  const Array y = Sample(kFloat, 3001, 2);
  MapPrimitive map = {
      {{MapOp::kAdd, kFloat, {0, 1, -1}}, {MapOp::kSub, kFloat, {0, 1, -1}}},
      {2, 3}};
  ForEveryTarget([&](CpuDevice& device) {
    map.overwritten = 0;
    const std::vector<Array> expected =
        OrThrow(RunMap(device, map, {WholeOf(x), WholeOf(y)}));
    Array sum = OrThrow(x.Clone());
    Array difference = OrThrow(y.Clone());
    map.overwritten = 0b11;
    ASSERT_OK(RunMapInto(device, map, {WholeOf(sum), WholeOf(difference)},
                         {sum.mutable_data(), difference.mutable_data()}));
    EXPECT_OK(Same(sum, expected[0]));
    EXPECT_OK(Same(difference, expected[1]));
  });
}

// Arithmetic, comparisons and casts on registers of `types`, which it extends.
MapPrimitive::Instruction RandomInstruction(Random& random,
                                            std::vector<DType>& types) {
  using enum MapOp;
  const auto any_of = [&](DType dtype) {
    int found = 0;
    do found = Below(random, types.size());
    while (types[found] != dtype);
    return found;
  };
  const int x = Below(random, types.size());
  const DType dtype = types[x];
  constexpr std::array kOps = {kAdd,  kSub, kMul,  kMaximum, kLess, kSelect,
                               kCast, kAbs, kTanh, kExp,     kSin,  kDiv};
  constexpr std::array kTargets = {kFloat,  kHalf,  kBFloat16,
                                   kDouble, kInt32, kInt8};
  const MapOp op =
      dtype == kBool ? kCast
                     : kOps[Below(random, IsFloating(dtype) ? kOps.size() : 8)];
  MapPrimitive::Instruction instruction = {
      op, MapResultType(op, dtype), {x, -1, -1}};
  if (op == kCast) instruction.dtype = kTargets[Below(random, kTargets.size())];
  if (op == kSelect) instruction.operands = {any_of(kBool), x, any_of(dtype)};
  if (ArityOf(op) == 2) instruction.operands[1] = any_of(dtype);
  types.push_back(instruction.dtype);
  return instruction;
}

TEST(MapKernelTest, FusingKeepsTheBits) {
  const std::vector<Dims> shapes = {{}, {7}, {3001}, {501, 10}, {5, 3, 700}};
  constexpr std::array kInputTypes = {kBool, kFloat,  kFloat, kFloat,
                                      kHalf, kDouble, kInt32};
  std::vector<Array> data;
  data.reserve(kInputTypes.size());
  for (const DType dtype : kInputTypes)
    data.push_back(Sample(dtype, 21'000, data.size()));
  Random random(2);
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    std::vector<MapInput> inputs;
    inputs.reserve(data.size());
    for (const Array& array : data) {
      inputs.push_back(
          {array.data(),
           RandomView(random, array.dtype(), shapes[trial % shapes.size()])});
    }
    std::vector<DType> types(kInputTypes.begin(), kInputTypes.end());
    MapPrimitive map;
    for (int left = 2 + 3 * trial; left > 0; --left) {
      map.code.push_back(RandomInstruction(random, types));
      if (left == 1 || Below(random, 5) == 0)
        map.results.push_back(static_cast<int>(types.size()) - 1);
    }
    CheckFusedAgainstUnfused(map, inputs);
  }
}

TEST(MapKernelTest, ReadsLargeTransposes) {
  const Array data = Sample(kFloat, int64_t{130} * 70 + 5, 1);
  View across = TransposeMatrices(View::Dense(0, kFloat, {130, 70}));
  across.offset = 5;
  const MapInput x = {data.data(), across};
  const MapInput y = {data.data(), SliceAxis(across, 1, 129, 130, -1)};
  const Array dense_x = Materialize(x);
  const Array dense_y = Materialize(y);
  ForEveryDevice([&](CpuDevice& device) {
    EXPECT_OK(Same(Apply(device, MapOp::kSub, kFloat, {x, y}),
                   Apply(device, MapOp::kSub, kFloat,
                         {WholeOf(dense_x), WholeOf(dense_y)})));
  });
}

TEST(MapKernelTest, HoldsManyLiveValuesOfTheWidestType) {
  constexpr int kInputs = 32;
  constexpr int kLive = 128;
  const Array data = Sample(kComplex128, 400, 1);
  Random random(3);
  std::vector<MapInput> inputs(kInputs);
  for (MapInput& input : inputs)
    input = {data.data(), RandomView(random, kComplex128, {20, 9})};
  MapPrimitive map;
  for (int i = 0; i < kLive; ++i) {
    map.code.push_back(
        {MapOp::kMul, kComplex128, {i % kInputs, i / kInputs, -1}});
  }
  for (int i = 0; i < kLive; ++i) {
    map.code.push_back(
        {MapOp::kAdd, kComplex128, {kInputs + kLive + i - 1, kInputs + i, -1}});
  }
  map.results = {kInputs + 2 * kLive - 1};
  CheckFusedAgainstUnfused(map, inputs);
}

TEST(MapKernelTest, FusesStrings) {
  const std::string tail(40, 'z');
  const std::vector<std::string> words = {"a", tail, "a" + tail};
  const View all = View::Dense(0, kString, {3});
  View second = all;
  second.strides = {0};
  second.offset = 1;
  // joined = words + tail; result = joined == "a" + tail ? joined + joined :
  // words
  View third = second;
  third.offset = 2;
  const MapPrimitive map = {{{MapOp::kAdd, kString, {0, 1, -1}},
                             {MapOp::kEqual, kBool, {3, 2, -1}},
                             {MapOp::kAdd, kString, {3, 3, -1}},
                             {MapOp::kSelect, kString, {4, 5, 0}}},
                            {6}};
  ForEveryDevice([&](CpuDevice& device) {
    const Array result = OrThrow(RunMap(device, map,
                                        {{words.data(), all},
                                         {words.data(), second},
                                         {words.data(), third}}))[0];
    EXPECT_THAT(result.values<std::string>(),
                ElementsAre(words[2] + words[2], tail, words[2]));
  });
}

TEST(MapKernelTest, ReportsAFailureInAnyTile) {
  constexpr int64_t kCount = 100'000;
  for (const int64_t at : {int64_t{0}, kCount / 2, kCount - 1}) {
    std::vector<int32_t> zero(kCount, 1);
    std::vector<int32_t> negative = zero;
    zero[at] = 0;
    negative[at] = -1;
    ForEveryDevice([&](CpuDevice& device) {
      EXPECT_THROWS(ApplyTo<int32_t>(device, MapOp::kFloorMod, zero, zero),
                    kInvalidArgument, "division by zero");
      EXPECT_THROWS(ApplyTo<int32_t>(device, MapOp::kPow, zero, negative),
                    kInvalidArgument, "negative power");
    });
  }
}

TEST(MapKernelTest, RefusesAnInstructionWithoutAFunction) {
  ForEveryTarget([](CpuDevice& device) {
    EXPECT_THROWS(ApplyTo<int32_t>(device, MapOp::kExp, std::vector{1}),
                  kUnimplemented, "Exp", "int32");
  });
}

}  // namespace
}  // namespace unified
