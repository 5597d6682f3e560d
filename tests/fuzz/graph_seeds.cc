#include "tests/fuzz/graph_seeds.h"

#include <string>
#include <tuple>
#include <utility>

#include "tests/fuzz/dice.h"
#include "tests/fuzz/graph_values.h"
#include "unified_api/unified_api.h"

namespace unified::fuzz {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;

Tensor Weights(const Shape& shape) {
  Dice dice(shape.num_elements());
  return Tensor(SmallValues(kFloat, shape, dice));
}

// Every seed takes these, so that `body` compiles once.
Function Seed(Tensors (*body)(T x, T n), Shape shape = {kAny, 4}) {
  return Trace("seed", body,
               {{kFloat, std::move(shape), "x"}, {kInt32, {}, "n"}});
}

Tensors Chain(T x, T n) {
  const Tensor y = Tanh(x * 2 + Weights({4})) - Cast(n, kFloat);
  return {Maximum(Exp(-y), x) / (Square(x) + 1), Cast(y > 0, kInt32)};
}

Tensors Dense(T x, T /*n*/) {
  const Tensor hidden = Relu(BiasAdd(MatMul(x, Weights({4, 4})), Weights({4})));
  return {Softmax(MatMul(hidden + x, Weights({3, 4}), {.transpose_b = true}))};
}

Tensors Rows(T x, T /*n*/) {
  const Tensor centred = x - Mean(x, -1, {.keep_dims = true});
  const Tensor y =
      centred / Sqrt(Sum(centred * centred, 1, {.keep_dims = true}));
  return {y, ArgMax(Transpose(y), 0)};
}

Tensors Image(T x, T /*n*/) {
  const Tensor padded = Pad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}});
  const Tensor c = Weights({2});
  const Tensor normal = FusedBatchNorm(Conv2D(padded, Weights({3, 3, 2, 2})), c,
                                       c, c, c * c, {.is_training = false})
                            .y;
  return {
      MaxPool(DepthwiseConv2D(Relu6(normal + x), Weights({1, 1, 2, 1})), 2)};
}

Tensors Shapes(T x, T n) {
  const Tensor flat = Reshape(Concat({x, x[Slice(kOpen, kOpen, -1)]}), {-1});
  const Tensor picked = Gather(flat, Reshape(Where(flat > 0), {-1}));
  return {Tile(picked, {n}), SliceBlock(x, {0, n}, {Dim(x, 0), 1}),
          Stack({x[{0, 1}] * 2, x[{0, n}] + 1})};
}

Tensors Calls(T x, T n) {
  const Function inner = Trace("inner", [](T a) { return a * a; }, {{kFloat}});
  const Function outer = Trace(
      "outer", [&](T a, T b) { return std::pair(Tensor(inner(a)) + a, b + 1); },
      {{kFloat, {kAny, 4}}, {kInt32}});
  return outer(inner(x), n);
}

Tensors Branches(T x, T n) {
  const auto inner = [&] {
    return Switch(
        n, [&] { return -x; }, [&] { return MatMul(x, Weights({4, 16})); });
  };
  return {Cond(Sum(x) > 0, inner, [&] { return x * x; })};
}

Tensors Loop(T x, T n) {
  const auto [i, y] = While(
      [&](T i, T) { return i < n + 3; },
      [&](T i, T y) { return std::tuple(i + 1, y * x + 1); }, std::tuple(0, x));
  return {i, y};
}

Tensors NestedLoops(T x, T n) {
  const auto turn = [&](T i, T y) {
    const auto grow = [&] {
      return While([](T z) { return Dim(z, 0) < 3; },
                   [](T z) { return Concat({z, Weights({1, 4})}); }, y);
    };
    return std::tuple(i + 1, Cond(i > 0, grow, [&] { return Sin(y); }));
  };
  return {std::get<1>(
      While([&](T i, T) { return i < n; }, turn, std::tuple(0, x)))};
}

Tensors Recurrence(T x, T /*n*/) {
  const Tensor w = Weights({4, 16});
  const auto step = [&](T state, T item) {
    const Tensor next = Tanh(MatMul(item, w) + state);
    return std::pair(next, next);
  };
  const auto [last, all] = Scan(step, Zeros({1, 16}), ExpandDims(x, 1));
  return {last, all};
}

Tensors Lists(T x, T n) {
  const auto [rest, top] = TensorList::Unstack(x).Push(Weights({4})).Pop();
  const Tensor held = OptionalFromValue({rest.Set(0, top * x[0]).Stack(), n});
  return OptionalGetValue(held, {{kFloat}, {kInt32}});
}

Tensors Variables(T x, T n) {
  const Variable w("w", Weights({4}));
  const Variable count("count", Constant(0));
  Cond(n > 1, [&] { count += n; });
  w -= Sum(x, 0);
  return {x * w, count};
}

Tensors Custom(T x, T n) {
  Assert(n >= 0, "negative", {n});
  return {CustomGradient(x, Round(x), [&](T dy) { return dy * x; }),
          StatelessRandomUniform({2}, {n, 1})};
}

// These capture their state.
std::vector<Function> StatefulSeeds() {
  const Variable w("w", Weights({4, 4}));
  const Variable steps("steps", Constant(0));
  const LookupTable words("words", Constant({"a", "b"}), Constant({1, 2}));
  const LookupTable seen = LookupTable::Mutable("seen", kInt32, kFloat);
  const std::vector<Spec> inputs = {{kFloat, {kAny, 4}, "x"},
                                    {kInt32, {}, "n"}};
  const auto reads = [&](T x, T n) {
    return std::get<1>(
        While([&](T i, T) { return i < n; },
              [&](T i, T y) { return std::tuple(i + 1, MatMul(y, w)); },
              std::tuple(0, x + SparseRead(w, {0}))));
  };
  const auto writes = [&](T x, T n) {
    Cond(n > 0, [&] { steps += 1; });
    w -= MatMul(x, x, {.transpose_a = true});
    return std::pair(MatMul(x, w), steps.Read());
  };
  const auto looks_up = [&](T text, T n) {
    seen.Insert(n, 1.5F);
    return seen.Find(words.Find(text, -1), 0.0F);
  };
  return {Trace("reads", reads, inputs), Trace("writes", writes, inputs),
          Trace("looks_up", looks_up, {{kString, {kAny}, "text"}, inputs[1]})};
}

Lines OldBranches() {
  return {InputLine("x", kFloat),
          InputLine("p", kBool),
          InputLine("n"),
          {"s", "Switch", {"x", "p"}},
          {"pivot", "Identity", {"s:1"}},
          ConstLine("c", Constant(2.0F), {"^pivot"}),
          {"ways", "_SwitchN", {"s:1", "n"}, {{"num_outs", 3}}},
          {"first", "Mul", {"ways", "c"}},
          {"inner", "Merge", {"first", "ways:1", "ways:2"}},
          {"else", "Square", {"s"}},
          {"m", "Merge", {"else", "inner"}},
          {"y", "Neg", {"m"}},
          {"which", "Neg", {"m:1"}}};
}

Lines OldLoopWithBranch() {
  Lines lines = CountingLoop() + Lines{{"odd", "Less", {"one", "i/body"}},
                                       {"s", "Switch", {"sum/body", "odd"}},
                                       {"add", "AddV2", {"s:1", "less/int"}},
                                       {"less/int", "Square", {"i"}},
                                       {"m", "Merge", {"s", "add"}}};
  AddLoopVariable(lines, "sum", "zero", "m");
  return lines;
}

Lines OldNestedLoops() {
  const auto enter = [](const char* name, const char* input, bool is_constant) {
    return Line{name,
                "Enter",
                {input},
                {{"frame_name", "inner"}, {"is_constant", is_constant}}};
  };
  Lines lines =
      CountingLoop() + Lines{enter("j/enter", "sum/body", false),
                             enter("step", "one", true),
                             enter("end", "i/body", true),
                             {"j", "Merge", {"j/enter", "j/next"}},
                             {"more", "LessEqual", {"j", "end"}},
                             {"j/cond", "LoopCond", {"more"}},
                             {"j/switch", "Switch", {"j", "j/cond"}},
                             {"j/add", "AddV2", {"j/switch:1", "step"}},
                             {"j/next", "NextIteration", {"j/add"}},
                             {"j/exit", "Exit", {"j/switch"}}};
  AddLoopVariable(lines, "sum", "zero", "j/exit");
  return lines;
}

Lines OldArrayLoop() {
  const AttrMap floats = {{"dtype", kFloat}};
  Lines lines =
      CountingLoop() +
      Lines{
          ConstLine("x", Constant({1.5F})),
          {"a",
           "TensorArrayV3",
           {"n"},
           {{"dtype", kFloat}, {"element_shape", Shape({1})}}},
          EnterLine("a/enter", "a", true),
          {"square", "Square", {"y/body"}},
          {"write",
           "TensorArrayWriteV3",
           {"a/enter", "i/body", "square", "flow/body"}},
          {"size", "TensorArraySizeV3", {"a", "flow/exit"}},
          {"step", "OnesLike", {"zero"}},
          {"range", "Range", {"zero", "size", "step"}},
          {"all", "TensorArrayGatherV3", {"a", "range", "flow/exit"}, floats}};
  AddLoopVariable(lines, "y", "x", "square");
  AddLoopVariable(lines, "flow", "a:1", "write");
  return lines;
}

Lines OldArraysAndStacks(const std::string& version) {
  const AttrMap floats = {{"dtype", kFloat}};
  const auto op = [&](const char* verb) {
    return "TensorArray" + (verb + version);
  };
  return {ConstLine("x", Weights({2, 2})),
          ConstLine("two", Constant(2)),
          ConstLine("one", Constant(1)),
          ConstLine("flow", Constant(0.0F)),
          ConstLine("rows", Constant({1, 0})),
          {"a", op(""), {"two"}, floats},
          {"fill",
           op("Scatter"),
           {"a", "rows", "x", version == "V3" ? "a:1" : "flow"}},
          {"item", op("Read"), {"a", "one", "fill"}, floats},
          {"stack", "Stack", {}, {{"elem_type", kFloat}}},
          {"push", "StackPush", {"stack", "item"}},
          {"pop", "StackPop", {"stack", "^push"}, {{"elem_type", kFloat}}}};
}

Lines OldVariables() {
  Lines lines = CountingLoop() + Lines{VariableLine("v"),
                                       {"init", "Assign", {"v", "n"}},
                                       {"read", "Identity", {"init"}},
                                       {"add", "AssignAdd", {"r/body", "one"}},
                                       {"p", "Less", {"n", "i/exit"}},
                                       {"s", "RefSwitch", {"r/exit", "p"}},
                                       {"set", "Assign", {"s:1", "n"}},
                                       {"m", "RefMerge", {"s", "set"}},
                                       {"y", "AddV2", {"m", "read"}}};
  AddLoopVariable(lines, "r", "init", "add", "Ref");
  return lines;
}

}  // namespace

std::vector<Function> TracedSeeds() {
  std::vector<Function> seeds = StatefulSeeds();
  for (const auto body : {Chain, Dense, Rows, Shapes, Calls, Branches, Loop,
                          NestedLoops, Recurrence, Lists, Variables, Custom}) {
    seeds.push_back(Seed(body));
  }
  seeds.push_back(Seed(Image, {kAny, 4, 4, 2}));
  return seeds;
}

std::vector<Lines> OldSeeds() {
  return {OldBranches(),  OldLoopWithBranch(),      OldNestedLoops(),
          OldArrayLoop(), OldArraysAndStacks("V2"), OldArraysAndStacks("V3"),
          OldVariables()};
}

}  // namespace unified::fuzz
