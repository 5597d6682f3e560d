// Random ops that advance a generator, and the stateless shuffle and choice
// that they share with the C++ Generator. All take their words from the
// stateless ops, and use up as much of the stream as TensorFlow's do.

#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "core/resource_table.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/host_arrays.h"
#include "ops/indexing/index_gradients.h"
#include "ops/int_inputs.h"
#include "ops/nested_ops.h"
#include "ops/variables/variable_access.h"

namespace unified {
namespace {

// The values of an `alg` input that mean Philox.
constexpr int32_t kPhiloxAlgorithm = 1;
constexpr int32_t kDefaultAlgorithm = 3;

// Enough for any distribution, even one that rejects.
constexpr uint64_t kBlocksPerSample = 256;

// The low and the high half of the counter, and the key.
constexpr int64_t kStateSize = 3;
using State = std::array<uint64_t, kStateSize>;

void Skip(State& state, uint64_t blocks) {
  const absl::uint128 counter = absl::MakeUint128(state[1], state[0]) + blocks;
  state[0] = absl::Uint128Low64(counter);
  state[1] = absl::Uint128High64(counter);
}

absl::Status CheckState(const Shape& shape) {
  if (!shape.has_rank() ||
      (shape.rank() == 1 && (shape[0] == kAny || shape[0] >= kStateSize))) {
    return absl::OkStatus();
  }
  return InvalidArgument("a generator's state must be a vector of at least ",
                         kStateSize, " elements, but has shape ", shape);
}

absl::Status CheckAlgorithm(int64_t algorithm) {
  if (algorithm == kPhiloxAlgorithm || algorithm == kDefaultAlgorithm) {
    return absl::OkStatus();
  }
  return InvalidArgument("algorithm ", algorithm, " is not supported; use ",
                         kPhiloxAlgorithm, " (Philox) or ", kDefaultAlgorithm,
                         " (the device's choice)");
}

absl::Status ReadAndSkipShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const TensorInfo held, HeldBy(c, 0, kInt64));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "the algorithm"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "delta"));
  c.set_output(0, {kStateSize});
  return CheckState(held.shape);
}

absl::Status ReadAndSkip(KernelContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckAlgorithm(c.input(1).values<int32_t>()[0]));
  LockedVariables variable;
  UNIFIED_RETURN_IF_ERROR(variable.Lock(c.inputs().first(1), kInt64));
  Array& value = *variable.values()[0];
  UNIFIED_RETURN_IF_ERROR(CheckState(value.shape()));
  UNIFIED_ASSIGN_OR_RETURN(
      Array before,
      Array::CopyOf(value.values<int64_t>().first(kStateSize), {kStateSize}));
  if (!value.buffer()->is_unique() || value.buffer()->is_on_device()) {
    UNIFIED_ASSIGN_OR_RETURN(value, value.Clone());
  }
  State state;
  std::ranges::copy(before.values<int64_t>(), state.begin());
  Skip(state, c.input(2).values<uint64_t>()[0] * kBlocksPerSample);
  std::ranges::copy(state, value.mutable_values<int64_t>().begin());
  c.set_output(0, std::move(before));
  return absl::OkStatus();
}

// Where in its stream a node is.
class NodeGenerator final : public Object {
 public:
  explicit NodeGenerator(State state) : Object(kResource), state_(state) {}

  // The state from which so many blocks are the caller's.
  State Reserve(uint64_t blocks) {
    const std::lock_guard lock(mutex_);
    const State start = state_;
    Skip(state_, blocks);
    return start;
  }

  std::string Describe() const override { return "a random op's generator"; }

 private:
  std::mutex mutex_;
  State state_;
};

// The inputs by which a stateless op knows its stream.
struct DrawStream {
  Array key;
  Array counter;
  Array algorithm;
};

absl::StatusOr<DrawStream> StreamAt(const State& state) {
  DrawStream stream;
  UNIFIED_ASSIGN_OR_RETURN(stream.key,
                           Array::CopyOf<uint64_t>({state[2]}, {1}));
  UNIFIED_ASSIGN_OR_RETURN(stream.counter,
                           Array::CopyOf<uint64_t>({state[0], state[1]}, {2}));
  UNIFIED_ASSIGN_OR_RETURN(stream.algorithm,
                           IntArray(kInt32, {kPhiloxAlgorithm}, {}));
  return stream;
}

// Reserves blocks of the calling node's stream. Eager calls count as one node
// if their attributes are equal. Nodes without seeds all share one stream.
absl::StatusOr<DrawStream> Reserve(const KernelContext& c, std::string_view op,
                                   uint64_t blocks) {
  const auto seed = static_cast<uint64_t>(c.attr<int64_t>("seed"));
  const auto seed2 = static_cast<uint64_t>(c.attr<int64_t>("seed2"));
  const bool has_seed = seed != 0 || seed2 != 0;
  std::string key = "random/";
  if (has_seed) {
    absl::StrAppend(&key, std::string(op), "/", seed, "/", seed2, "/");
    for (const auto& [name, value] : c.attrs()) {
      if (const DType* dtype = value.get_if<DType>()) {
        absl::StrAppend(&key, static_cast<int>(*dtype), "/");
      }
    }
    key += c.site();
  }
  const Array handle = c.host().resources().FindOrAdd(key, [&] {
    State state = {0, seed2, seed};
    if (!has_seed) {
      std::random_device entropy;
      std::uniform_int_distribution<uint64_t> word;
      state = {0, word(entropy), word(entropy)};
    }
    return MakeRef<NodeGenerator>(state)->AsArray();
  });
  return StreamAt(Object::In<NodeGenerator>(handle)->Reserve(blocks));
}

// Runs a stateless op that takes a key and a counter, and then `more`.
absl::StatusOr<Array> Draw(const KernelContext& c, std::string_view op,
                           const Dims& dims, DType dtype,
                           const DrawStream& stream,
                           absl::Span<const Array> more = {}) {
  UNIFIED_ASSIGN_OR_RETURN(const Array shape,
                           IntArray(kInt64, dims, {std::ssize(dims)}));
  absl::InlinedVector<const Array*, 6> inputs = {
      &shape, &stream.key, &stream.counter, &stream.algorithm};
  for (const Array& input : more) inputs.push_back(&input);
  return RunNested(c, op, {{"dtype", dtype}}, inputs);
}

absl::Status SampleShapes(ShapeContext& c) {
  if (c.num_inputs() > 1) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "minval"));
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "maxval"));
  }
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "the shape"));
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape,
                           ShapeFromInput(c, 0, "the shape"));
  return absl::OkStatus();
}

HostKernel Sampler(std::string_view op, std::string_view stateless,
                   std::string_view type_attr) {
  return [=](KernelContext& c) -> absl::Status {
    const Dims dims = IntsOf(c.input(0));
    const uint64_t count = Shape(dims).num_elements();
    UNIFIED_ASSIGN_OR_RETURN(const DrawStream stream,
                             Reserve(c, op, count * kBlocksPerSample));
    return SetOutputs(c, {Draw(c, stateless, dims, c.attr<DType>(type_attr),
                               stream, c.inputs().subspan(1))});
  };
}

// The number of exchanges that shuffle the rows of `x`.
int64_t NumExchanges(const Array& x) {
  return x.num_elements() <= 1 ? 0 : x.shape()[0] - 1;
}

// Fisher and Yates's shuffle of the first input's rows.
absl::Status Shuffle(KernelContext& c, const DrawStream& stream) {
  const Array& x = c.input(0);
  const int64_t count = NumExchanges(x);
  if (count == 0) return SetOutputs(c, {x});
  UNIFIED_ASSIGN_OR_RETURN(
      const Array words,
      Draw(c, "StatelessRandomUniformFullIntV2", {count}, kUInt32, stream));
  UNIFIED_ASSIGN_OR_RETURN(Array order, Array::Allocate(kInt64, {count + 1}));
  const absl::Span<int64_t> rows = order.mutable_values<int64_t>();
  std::iota(rows.begin(), rows.end(), 0);
  int64_t i = 0;
  for (const uint32_t word : words.values<uint32_t>()) {
    std::swap(rows[i], rows[i + word % (count + 1 - i)]);
    ++i;
  }
  return SetOutputs(c, {RunNested(c, "Gather", {}, {&x, &order})});
}

absl::Status ShuffleShapes(ShapeContext& c) {
  c.set_output(0, c.shape(0));
  if (c.num_inputs() == 1) return absl::OkStatus();
  return InferNested("StatelessRandomUniformFullIntV2", {},
                     {{kInt32, {1}}, c.input(1), c.input(2), c.input(3)})
      .status();
}

absl::Status SeededShuffle(KernelContext& c) {
  constexpr int64_t kWordsPerBlock = 4;
  const int64_t words = NumExchanges(c.input(0));
  UNIFIED_ASSIGN_OR_RETURN(
      const DrawStream stream,
      Reserve(c, "RandomShuffle",
              (words + kWordsPerBlock - 1) / kWordsPerBlock));
  return Shuffle(c, stream);
}

absl::Status MultinomialShapes(ShapeContext& c) {
  const Shape& logits = c.shape(0);
  if (!logits.IsCompatibleWith(Shape::OfRank(2)) || logits[1] == 0) {
    return InvalidArgument(
        "the logits must be a matrix with at least one column, but have shape ",
        logits);
  }
  UNIFIED_ASSIGN_OR_RETURN(const int64_t count,
                           SizeFromInput(c, 1, "num_samples"));
  c.set_output(0, {logits[0], count});
  if (c.num_inputs() == 2) return absl::OkStatus();
  return InferNested("StatelessRandomUniform", {}, {{kInt32, {2}}, c.input(2)})
      .status();
}

// From logits and uniform numbers, gives each row's running sum of weights, and
// the numbers stretched to its total. A logit that is not finite has no weight.
absl::Status LowerWeights(Lowering& c) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Dims& dims = c.input(0).dims;
  const Formula logits = Formula(c, c.input(0)).Cast(kDouble);
  const Formula is_finite = logits.Map(MapOp::kAbs) < kInfinity;
  const Formula peak(
      c, c.Reduce(ReduceOp::kMax,
                  Choose(is_finite, logits, logits.Number(-kInfinity)).view(),
                  {1}));
  const Formula weights =
      Choose(is_finite, (logits - peak).Map(MapOp::kExp), logits.Number(0));
  const View sums = c.Allocate(kDouble, dims);
  c.Emit(ScanPrimitive{ReduceOp::kSum, false, false},
         {c.Reshape(weights.view(), {dims[0], dims[1], 1})},
         {c.Reshape(sums, {dims[0], dims[1], 1})});
  c.set_output(0, sums);
  c.set_output(
      1, c.Map(MapOp::kMul, {c.input(1), SliceAxis(sums, 1, dims[1] - 1, 1)}));
  return absl::OkStatus();
}

const OpRecord* NewWeightsRecord() {
  auto* record = new OpRecord{.signature = {"RunningWeights"}};
  absl::Status status;
  OpBuilder(*record, status)
      .Attrs({"T: type"})
      .Inputs({"logits: T", "uniform: double"})
      .Outputs({"sums: double", "targets: double"})
      .Shapes([](ShapeContext& c) {
        for (const int i : {0, 1}) c.set_output(i, c.shape(i));
        return absl::OkStatus();
      })
      .Lower(LowerWeights);
  return record;
}

// Turns each uniform number into a class of its row of the first input.
absl::Status ChooseClasses(KernelContext& c, const Array& uniform) {
  static const OpRecord* const kWeights = NewWeightsRecord();
  ArrayList weights;
  UNIFIED_RETURN_IF_ERROR(
      c.host().RunOp(*kWeights, {}, {}, {&c.input(0), &uniform}, weights));
  return SetOutputs(c, {RunNested(c, "UpperBound",
                                  {{"out_type", c.attr<DType>("output_dtype")}},
                                  {&weights.front(), &weights.back()})});
}

Dims ChoiceDims(const KernelContext& c) {
  return {c.input(0).shape()[0], c.input(1).values<int32_t>()[0]};
}

absl::Status SeededMultinomial(KernelContext& c) {
  const Dims dims = ChoiceDims(c);
  // Rows are padded to whole blocks, and a double counts as two samples.
  const uint64_t samples = dims[0] * ((dims[1] + 3) / 4 * 4) * 2;
  UNIFIED_ASSIGN_OR_RETURN(
      const DrawStream stream,
      Reserve(c, "Multinomial", samples * kBlocksPerSample));
  UNIFIED_ASSIGN_OR_RETURN(
      const Array uniform,
      Draw(c, "StatelessRandomUniformV2", dims, kDouble, stream));
  return ChooseClasses(c, uniform);
}

absl::Status StatelessMultinomial(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Array shape,
                           IntArray(kInt64, ChoiceDims(c), {2}));
  UNIFIED_ASSIGN_OR_RETURN(
      const Array uniform,
      RunNested(c, "StatelessRandomUniform", {{"dtype", kDouble}},
                {&shape, &c.input(2)}));
  return ChooseClasses(c, uniform);
}

constexpr std::string_view kClassType = "output_dtype: {int32, int64} = int64";

OpBuilder Seeded(OpBuilder op) {
  return op.Attrs({"seed: int = 0", "seed2: int = 0"}).Stateful();
}

const OpFamily kSamples([](OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary,
                       std::string_view stateless) {
    Seeded(ops.Add(name, summary))
        .Attrs({"dtype: {floating}", "T: {int32, int64}"})
        .Inputs({"shape: T"})
        .Outputs({"output: dtype"})
        .ReadsValuesOf({"shape"})
        .Shapes(SampleShapes)
        .Kernel(Sampler(name, stateless, "dtype"));
  };
  add("RandomUniform", "Uniform numbers in [0, 1), new on each run.",
      "StatelessRandomUniformV2");
  add("RandomStandardNormal", "Standard normal numbers, new on each run.",
      "StatelessRandomNormalV2");
  add("TruncatedNormal",
      "Standard normal numbers within (-2, 2), new on each run.",
      "StatelessTruncatedNormalV2");
  Seeded(ops.Add("RandomUniformInt",
                 "Integers in [minval, maxval), new on each run."))
      .Attrs({"Tout: {int32, int64}", "T: {int32, int64}"})
      .Inputs({"shape: T", "minval: Tout", "maxval: Tout"})
      .Outputs({"output: Tout"})
      .ReadsValuesOf({"shape"})
      .Shapes(SampleShapes)
      .Kernel(
          Sampler("RandomUniformInt", "StatelessRandomUniformIntV2", "Tout"));
  ops.Add("RngReadAndSkip",
          "The state of a generator, which then skips delta samples.")
      .Inputs({"resource: resource", "alg: int32", "delta: uint64"})
      .Outputs({"value: int64"})
      .Stateful()
      .Shapes(ReadAndSkipShapes)
      .Kernel(ReadAndSkip);
});

const OpFamily kChoices([](OpRegistry& ops) {
  Seeded(ops.Add("RandomShuffle", "The rows, in a new order on each run."))
      .Attrs({"T: type"})
      .Inputs({"value: T"})
      .Outputs({"output: T"})
      .Shapes(ShuffleShapes)
      .Kernel(SeededShuffle);
  ops.Add("StatelessShuffle",
          "The rows, in an order decided by a key and a counter.")
      .Attrs({"T: type"})
      .Inputs({"value: T", "key: uint64", "counter: uint64", "alg: int32"})
      .Outputs({"output: T"})
      .Shapes(ShuffleShapes)
      .Kernel([](KernelContext& c) {
        return Shuffle(c, {c.input(1), c.input(2), c.input(3)});
      })
      .Gradient({}, ShuffleGradient);
  Seeded(ops.Add("Multinomial",
                 "Classes drawn from each row of logits, new on each run."))
      .Attrs({"T: {floating}", kClassType})
      .Inputs({"logits: T", "num_samples: int32"})
      .Outputs({"output: output_dtype"})
      .ReadsValuesOf({"num_samples"})
      .Shapes(MultinomialShapes)
      .Kernel(SeededMultinomial);
  ops.Add("StatelessMultinomial",
          "Classes drawn from each row of logits, decided by a seed.")
      .Attrs({"T: {floating}", "Tseed: {int32, int64} = int64", kClassType})
      .Inputs({"logits: T", "num_samples: int32", "seed: Tseed"})
      .Outputs({"output: output_dtype"})
      .ReadsValuesOf({"num_samples"})
      .Shapes(MultinomialShapes)
      .Kernel(StatelessMultinomial);
});

}  // namespace
}  // namespace unified
