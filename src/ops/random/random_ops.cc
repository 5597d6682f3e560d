// Random numbers that are functions of a seed. The stream of Philox words, and
// the way that words become numbers, are TensorFlow's.

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/accumulation.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/random/truncated_normal.h"

namespace unified {
namespace {

constexpr int64_t kWordsPerBlock = 4;

// The values of the `alg` input that mean Philox.
constexpr int64_t kPhilox = 1;
constexpr int64_t kDevicesChoice = 3;

// The operands of the Philox primitive.
struct Stream {
  View key;
  View counter;
};

// A vector of 64-bit integers as twice as many words, the low ones first.
View AsWords(Lowering& c, const View& x) {
  return c.Reshape(c.Bitcast(x, kUInt32), {2 * x.num_elements()});
}

View FromWords(Lowering& c, const View& words) {
  return c.Bitcast(c.Reshape(words, {words.num_elements() / 2, 2}), kUInt64);
}

// The first `count` words of a stream.
View Draw(Lowering& c, const Stream& stream, int64_t count) {
  const int64_t blocks = (count + kWordsPerBlock - 1) / kWordsPerBlock;
  const View words = c.Philox(stream.key, stream.counter, blocks);
  return SliceAxis(c.Reshape(words, {blocks * kWordsPerBlock}), 0, 0, count);
}

// Scrambles a seed with one Philox block, so that similar seeds give unrelated
// streams. The low half of the counter starts at zero.
Stream StreamOfSeed(Lowering& c, const View& seed) {
  constexpr uint64_t kScramblingKey = 0x02461e293ec8f720;
  const Stream scrambler = {
      .key = AsWords(c, c.Number(kUInt64, kScramblingKey)),
      .counter = AsWords(c, c.Cast(seed, kInt64))};
  const View words = Draw(c, scrambler, kWordsPerBlock);
  const View zeros = Broadcast(c.Number(kUInt32, 0), {2});
  return {.key = SliceAxis(words, 0, 0, 2),
          .counter = c.Concat({zeros, SliceAxis(words, 0, 2, 2)}, 0)};
}

// The elements of a vector at even positions, and those at odd ones.
std::pair<View, View> Unzip(const View& x) {
  const int64_t count = x.num_elements();
  return {SliceAxis(x, 0, 0, (count + 1) / 2, 2),
          SliceAxis(x, 0, 1, count / 2, 2)};
}

View Scale(Lowering& c, const View& x, double factor) {
  return c.Map(MapOp::kMul, {x, c.Number(x.dtype, factor)});
}

// The low `bits` bits of each word, read as the digits after a binary point.
View Fraction(Lowering& c, const View& words, int bits, DType dtype) {
  const View mask = c.Number(kUInt32, (uint32_t{1} << bits) - 1);
  // Processors convert signed integers faster than unsigned ones.
  const View digits =
      c.Bitcast(c.Map(MapOp::kBitwiseAnd, {words, mask}), kInt32);
  return Scale(c, c.Cast(digits, dtype), std::ldexp(1.0, -bits));
}

// Numbers in [0, 1) with as many random bits as the dtype's mantissa stores.
// All the arithmetic is exact.
View Uniform(Lowering& c, const Stream& stream, int64_t count, DType dtype) {
  if (dtype == kDouble) {
    const auto [high, low] = Unzip(Draw(c, stream, 2 * count));
    return c.Map(MapOp::kAdd, {Fraction(c, high, 20, kDouble),
                               Scale(c, c.Cast(low, kDouble), 0x1p-52)});
  }
  const int short_bits = dtype == kHalf ? 10 : 7;
  const int bits = dtype == kFloat ? 23 : short_bits;
  return c.Cast(Fraction(c, Draw(c, stream, count), bits, kFloat), dtype);
}

// Box and Muller's transform: each two uniform numbers give two normal ones.
View Normal(Lowering& c, const Stream& stream, int64_t count, DType dtype) {
  constexpr double kAwayFromZero = 1e-7;
  const DType wide = AccumulatorType(dtype);
  const auto [u, v] = Unzip(Uniform(c, stream, count + count % 2, wide));
  const View log =
      c.Map(MapOp::kLog,
            {c.Map(MapOp::kMaximum, {u, c.Number(wide, kAwayFromZero)})});
  const View radius = c.Map(MapOp::kSqrt, {Scale(c, log, -2)});
  const View angle = Scale(c, v, 2 * std::numbers::pi);
  const auto project = [&](MapOp op) {
    return c.Cast(c.Map(MapOp::kMul, {c.Map(op, {angle}), radius}), dtype);
  };
  const View sines = project(MapOp::kSin);
  const View cosines = project(MapOp::kCos);

  View result = c.Allocate(dtype, {count});
  const auto [even, odd] = Unzip(result);
  c.CopyInto(sines, even);
  c.CopyInto(SliceAxis(cosines, 0, 0, count / 2), odd);
  return result;
}

View TruncatedNormal(Lowering& c, const Stream& stream, int64_t count,
                     DType dtype) {
  return c.Cast(DrawTruncatedNormal(c, stream.key, stream.counter, count,
                                    AccumulatorType(dtype)),
                dtype);
}

// Integers of 32 or 64 bits, all of which are random.
View Bits(Lowering& c, const Stream& stream, int64_t count, DType dtype) {
  const bool is_wide = ElementSize(dtype) == sizeof(uint64_t);
  return c.Bitcast(is_wide ? FromWords(c, Draw(c, stream, 2 * count))
                           : Draw(c, stream, count),
                   dtype);
}

absl::Status CheckRange(const Array& ends) {
  absl::Status status;
  VisitDType(ends.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T> && sizeof(T) >= sizeof(uint32_t)) {
      const absl::Span<const T> values = ends.values<T>();
      if (values[0] < values[1]) return;
      status = InvalidArgument("minval must be less than maxval, but they are ",
                               values[0], " and ", values[1]);
    }
  });
  return status;
}

// Integers from the last input but one, up to but not including the last.
// Unsigned arithmetic keeps a range wider than the greatest integer exact.
View UniformInts(Lowering& c, const Stream& stream, int64_t count,
                 DType dtype) {
  const DType word = ElementSize(dtype) == sizeof(uint64_t) ? kUInt64 : kUInt32;
  const absl::Span<const View> given = c.inputs().last(2);
  const View pair =
      c.Concat({Broadcast(given[0], {1}), Broadcast(given[1], {1})}, 0);
  const auto [low, high] =
      Unzip(c.Bitcast(AfterCheck<CheckRange>(c, pair, pair), word));
  const View offsets =
      c.Map(MapOp::kTruncateMod,
            {Bits(c, stream, count, word), c.Map(MapOp::kSub, {high, low})});
  return c.Bitcast(c.Map(MapOp::kAdd, {low, offsets}), dtype);
}

using Distribution = View (*)(Lowering&, const Stream&, int64_t, DType);

absl::Status ReturnSamples(Lowering& c, Distribution distribution,
                           const Stream& stream) {
  const int64_t count = Shape(c.output_dims()).num_elements();
  return c.Return(c.Reshape(distribution(c, stream, count, c.output_dtype()),
                            c.output_dims()));
}

absl::Status RequireShape(const ShapeContext& c, int input,
                          std::string_view name, const Shape& wanted) {
  if (c.shape(input).IsCompatibleWith(wanted)) return absl::OkStatus();
  return InvalidArgument("the ", name, " must have shape ", wanted,
                         ", but has shape ", c.shape(input));
}

// Gives the output the sizes that the first input lists.
absl::Status SampleShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "the shape"));
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ShapeFromInput(c, 0, "the shape"));
  c.set_output(0, std::move(shape));
  return absl::OkStatus();
}

absl::Status SeededShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(RequireShape(c, 1, "seed", {2}));
  return SampleShape(c);
}

absl::Status KeyedShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(RequireShape(c, 1, "key", {1}));
  // A longer counter is allowed, so that one can serve any algorithm.
  const Shape& counter = c.shape(2);
  if (counter.has_rank() &&
      (counter.rank() != 1 || (counter[0] != kAny && counter[0] < 2))) {
    return InvalidArgument(
        "the counter must be a vector of at least 2 elements, but has shape ",
        counter);
  }
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 3, "the algorithm"));
  const int64_t algorithm = KnownInt(c, 3).value_or(kPhilox);
  if (algorithm != kPhilox && algorithm != kDevicesChoice) {
    return InvalidArgument("algorithm ", algorithm, " is not supported; use ",
                           kPhilox, " (Philox) or ", kDevicesChoice,
                           " (the device's choice)");
  }
  return SampleShape(c);
}

// `rule`, for an op whose last two inputs are the ends of a range.
ShapeRule WithRange(absl::Status (*rule)(ShapeContext&)) {
  return [rule](ShapeContext& c) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, c.num_inputs() - 2, "minval"));
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, c.num_inputs() - 1, "maxval"));
    return rule(c);
  };
}

constexpr std::string_view kSampleType = "dtype: {floating} = float";
constexpr std::string_view kBitsType =
    "dtype: {int32, int64, uint32, uint64} = uint64";
constexpr std::string_view kSeedType = "Tseed: {int32, int64} = int64";

OpBuilder Seeded(OpBuilder op, Distribution distribution,
                 std::string_view dtype = kSampleType,
                 std::string_view shape_type = "T: {int32, int64} = int32") {
  return op.Attrs({dtype, shape_type, kSeedType})
      .Inputs({"shape: T", "seed: Tseed"})
      .Outputs({"output: dtype"})
      .ReadsValuesOf({"shape"})
      .Shapes(SeededShape)
      .Lower([distribution](Lowering& c) {
        return ReturnSamples(c, distribution, StreamOfSeed(c, c.input(1)));
      });
}

OpBuilder Keyed(OpBuilder op, Distribution distribution,
                std::string_view dtype = kSampleType) {
  return op.Attrs({dtype, "Tshape: {int32, int64} = int32"})
      .Inputs({"shape: Tshape", "key: uint64", "counter: uint64", "alg: int32"})
      .Outputs({"output: dtype"})
      .ReadsValuesOf({"shape", "alg"})
      .Shapes(KeyedShape)
      .Lower([distribution](Lowering& c) {
        return ReturnSamples(
            c, distribution,
            {.key = AsWords(c, c.input(1)),
             .counter = AsWords(c, SliceAxis(c.input(2), 0, 0, 2))});
      });
}

void AddIntegers(OpRegistry& ops) {
  const OpBuilder::Specs range = {"minval: dtype", "maxval: dtype"};
  Seeded(ops.Add("StatelessRandomUniformInt",
                 "Integers in [minval, maxval), decided by a seed."),
         UniformInts, "dtype: {int32, int64}", "T: {int32, int64}")
      .Inputs(range)
      .Shapes(WithRange(SeededShape));
  Keyed(
      ops.Add("StatelessRandomUniformIntV2",
              "Integers in [minval, maxval), decided by a key and a counter."),
      UniformInts, "dtype: {int32, int64, uint32, uint64}")
      .Inputs(range)
      .Shapes(WithRange(KeyedShape));
  Seeded(ops.Add("StatelessRandomUniformFullInt",
                 "Integers of random bits, decided by a seed."),
         Bits, kBitsType);
  Keyed(ops.Add("StatelessRandomUniformFullIntV2",
                "Integers of random bits, decided by a key and a counter."),
        Bits, kBitsType);
}

absl::Status KeyAndCounterShapes(ShapeContext& c) {
  c.set_output(0, {1});
  c.set_output(1, {2});
  if (c.num_outputs() > 2) c.set_output(2, {});
  return RequireShape(c, 0, "seed", {2});
}

absl::Status LowerKeyAndCounter(Lowering& c) {
  const Stream stream = StreamOfSeed(c, c.input(0));
  c.set_output(0, FromWords(c, stream.key));
  c.set_output(1, FromWords(c, stream.counter));
  if (c.num_outputs() > 2) c.set_output(2, c.Number(kInt32, kPhilox));
  return absl::OkStatus();
}

void AddKeyMakers(OpRegistry& ops) {
  const auto from_seed = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({kSeedType})
        .Inputs({"seed: Tseed"})
        .Outputs({"key: uint64", "counter: uint64"})
        .Shapes(KeyAndCounterShapes)
        .Lower(LowerKeyAndCounter);
  };
  from_seed("StatelessRandomGetKeyCounter",
            "The key and the counter that a seed stands for.");
  from_seed("StatelessRandomGetKeyCounterAlg",
            "The key and the counter of a seed, and the algorithm: Philox.")
      .Outputs({"alg: int32"});
  ops.Add("StatelessRandomGetAlg", "The number of the algorithm: Philox.")
      .Outputs({"alg: int32"})
      .Stateful()
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return absl::OkStatus();
      })
      .Lower([](Lowering& c) { return c.Return(c.Number(kInt32, kPhilox)); });
}

const OpFamily kRandomOps([](OpRegistry& ops) {
  AddIntegers(ops);
  AddKeyMakers(ops);
  Seeded(ops.Add("StatelessRandomUniform",
                 "Uniform numbers in [0, 1), decided by a seed."),
         Uniform);
  Seeded(ops.Add("StatelessRandomNormal",
                 "Standard normal numbers, decided by a seed."),
         Normal);
  Keyed(ops.Add("StatelessRandomUniformV2",
                "Uniform numbers in [0, 1), decided by a key and a counter."),
        Uniform);
  Keyed(ops.Add("StatelessRandomNormalV2",
                "Standard normal numbers, decided by a key and a counter."),
        Normal);
  Seeded(ops.Add("StatelessTruncatedNormal",
                 "Standard normal numbers within (-2, 2), decided by a seed."),
         TruncatedNormal);
  Keyed(ops.Add("StatelessTruncatedNormalV2",
                "Standard normal numbers within (-2, 2), decided by a key and "
                "a counter."),
        TruncatedNormal);
});

}  // namespace
}  // namespace unified
