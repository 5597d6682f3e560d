// The kinds of line in a random program. Each keeps its numbers moderate, since
// results that were all NaN would agree whatever the planner did.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "core/shapes.h"
#include "core/status.h"
#include "tests/runtime/program_drawer.h"
#include "unified_api/ops.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
using Numbers = std::vector<int64_t>;
using T = const Tensor&;

Numbers ToNumbers(const Dims& dims) { return {dims.begin(), dims.end()}; }
int RankOf(const ProgramDrawer& d, int x) { return d.value(x).rank(); }

int CastTo(ProgramDrawer& d, int x, DType dtype) {
  if (d.value(x).dtype() == dtype) return x;
  return d.Add("cast", x, [dtype](T a) { return Cast(a, dtype); });
}

int Floating(ProgramDrawer& d, int x) {
  return IsFloating(d.value(x).dtype()) ? x : CastTo(d, x, kFloat);
}

// A value of the dtype of `x`, which is floating, that broadcasts with it.
int Partner(ProgramDrawer& d, int x) {
  const Tensor like = d.value(x);
  if (!d.OneIn(3)) {
    const int found = d.PickIf([&](T other) {
      const auto both = BroadcastShapes(like.shape(), other.shape());
      return both.ok() && both->num_elements() <= ProgramDrawer::kMaxElements;
    });
    return CastTo(d, found, like.dtype());
  }
  Dims dims = d.dims(x);
  dims.erase(dims.begin(), dims.begin() + d.Below(like.rank() + 1));
  for (int64_t& size : dims) size = d.OneIn(3) ? 1 : size;
  return d.AddConstant(d.DrawNoise(dims, like.dtype()));
}

void Unary(ProgramDrawer& d, int x) {
  const auto [name, run] = d.Among<std::pair<const char*, Tensor (*)(T)>>({
      {"neg", [](T a) { return -a; }},
      {"relu", [](T a) { return Relu(a); }},
      {"tanh", [](T a) { return Tanh(a); }},
      {"root", [](T a) { return Sqrt(Abs(a)); }},
      {"bell", [](T a) { return Exp(-Square(a)); }},
      {"swish", [](T a) { return a * Sigmoid(a); }},
      {"affine", [](T a) { return a * 0.7 + 0.1; }},
      {"third", [](T a) { return a / 3; }},
      {"sign", [](T a) { return a > 0; }},
      {"digit", [](T a) { return Cast(Tanh(a) * 9, kInt32) % 4 + 1; }},
      {"ones", [](T a) { return OnesLike(a); }},
  });
  d.Add(name, Floating(d, x), run);
}

void Binary(ProgramDrawer& d, int x) {
  const auto [name, run] = d.Among<std::pair<const char*, Tensor (*)(T, T)>>({
      {"add", [](T a, T b) { return a + b; }},
      {"subtract", [](T a, T b) { return b - a; }},
      {"multiply", [](T a, T b) { return a * b; }},
      {"multiply-add", [](T a, T b) { return a * b + a; }},
      {"divide", [](T a, T b) { return a / (Abs(b) + 1); }},
      {"maximum", [](T a, T b) { return Maximum(a, b); }},
      {"select", [](T a, T b) { return Select(a < b, a * 2, b); }},
  });
  x = Floating(d, x);
  d.Add(name, x, Partner(d, x), run);
}

// More elementwise work than one fused step has room for.
void Burst(ProgramDrawer& d, int x) {
  if (!d.OneIn(3)) return;
  for (int64_t left = d.Below(100); left > 0; --left, x = d.Pick()) {
    if (d.value(x).shape().num_elements() > 5000) return;
    (d.OneIn(4) ? Unary : Binary)(d, x);
  }
}

void Conversion(ProgramDrawer& d, int x) {
  CastTo(d, x, d.Among({kFloat, kFloat, kDouble, kHalf, kBFloat16}));
}

// Reads floats as bytes and back. NaNs, whose bits may vary, are left out.
void ByteView(ProgramDrawer& d, int x) {
  const int bytes = d.Add("to bytes", CastTo(d, x, kFloat), [](T a) {
    return Bitcast(Select(a == a, a, 0), kUInt8);
  });
  if (d.value(bytes).dtype() != kUInt8) return;
  d.Add("from bytes", bytes, [](T a) { return Bitcast(a, kFloat); });
}

void Permutation(ProgramDrawer& d, int x) {
  Numbers order(RankOf(d, x));
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 1; i < std::ssize(order); ++i) {
    std::swap(order[i], order[d.Below(i + 1)]);
  }
  d.Add(Cat("transpose ", Join(order)), x,
        [order](T a) { return Transpose(a, order); });
}

void Reshaping(ProgramDrawer& d, int x) {
  Numbers dims = ToNumbers(d.dims(x));
  if (dims.size() > 1 && dims[0] > 0 && d.OneIn(3)) {
    d.Add("flatten", x, [](T a) { return Reshape(a, {Dim(a, 0), -1}); });
    return;
  }
  // Moves a factor from one axis to another, which may be a new one.
  if (dims.size() < 4) dims.insert(dims.begin() + d.Below(RankOf(d, x) + 1), 1);
  int64_t& from = dims[d.Below(std::ssize(dims))];
  const int64_t factor = std::gcd(from, d.Among<int64_t>({2, 3, 12, from}));
  if (factor > 0) {
    from /= factor;
    dims[d.Below(std::ssize(dims))] *= factor;
  }
  if (d.OneIn(2)) std::erase(dims, 1);
  d.Add("reshape", x, [dims](T a) { return Reshape(a, dims); });
}

void Repetition(ProgramDrawer& d, int x) {
  Numbers dims = ToNumbers(d.dims(x));
  if (dims.size() < 3) dims.insert(dims.begin(), 1);
  for (int64_t& size : dims) size = size == 1 ? 1 + d.Below(3) : size;
  d.Add("broadcast", x, [dims](T a) { return BroadcastTo(a, dims); });
}

void Slicing(ProgramDrawer& d, int x) {
  std::vector<Index> indices;
  std::string text = "slice";
  for (const int64_t size : d.dims(x)) {
    const int64_t start = d.Below(size / 2 + 1);
    const int64_t step = d.Among({1, 1, 1, 2, -1, -3});
    if (size > 0 && d.OneIn(6)) {
      indices.emplace_back(start);
      text += Cat(" ", start);
    } else if (d.OneIn(2)) {
      indices.emplace_back(kAll);
      text += " :";
    } else {
      const int64_t begin = step > 0 ? start : -1 - start;
      indices.push_back(Slice(begin, kOpen, step));
      text += Cat(" ", begin, "::", step);
    }
  }
  d.Add(text, x, [indices](T a) { return StridedSlice(a, indices); });
}

void Joining(ProgramDrawer& d, int x) {
  const Tensor like = d.value(x);
  const int y = d.PickIf([&](T other) {
    return other.dtype() == like.dtype() && other.shape() == like.shape();
  });
  const int axis = static_cast<int>(d.Below(like.rank() + 1));
  if (axis < like.rank() && !d.OneIn(3)) {
    d.Add("concat", x, y, [axis](T a, T b) { return Concat({a, b}, axis); });
  } else if (like.rank() < 5) {
    d.Add("stack", x, y, [axis](T a, T b) { return Stack({a, b, a}, axis); });
  }
}

void Division(ProgramDrawer& d, int x) {
  if (RankOf(d, x) == 0) return;
  const int axis = static_cast<int>(d.Below(RankOf(d, x)));
  const int64_t size = d.dims(x)[axis];
  const int64_t count = std::gcd(size, d.Among({2, 3, 4}));
  d.Add({Cat("divide along ", axis), {x}, [=](const Tensors& v) {
           return count == size ? Unstack(v[0], axis, count)
                                : Split(v[0], count, axis);
         }});
}

void Reduction(ProgramDrawer& d, int x) {
  x = Floating(d, x);
  Numbers axes;
  for (int axis = 0; axis < RankOf(d, x); ++axis) {
    if (d.OneIn(2)) axes.push_back(axis);
  }
  const ReduceOptions options = {.keep_dims = !d.OneIn(3)};
  const int64_t kind = d.value(x).shape().num_elements() > 0 ? d.Below(4) : 0;
  d.Add(Cat("reduction ", kind, " over ", Join(axes)), x, [=](T a) {
    if (kind == 0) return Sum(a, axes, options) * 0.125;
    if (kind == 1) return Max(a, axes, options);
    if (kind == 2) return Mean(a, axes, options);
    return a - Mean(Square(a), axes, {.keep_dims = true});
  });
}

void AlongLastAxis(ProgramDrawer& d, int x) {
  if (RankOf(d, x) == 0 || d.dims(x).back() == 0) return;
  x = Floating(d, x);
  if (d.OneIn(3)) {
    d.Add("argmax", x, [](T a) { return ArgMax(a, -1); });
  } else {
    d.Add("softmax", x, [](T a) { return Softmax(a); });
  }
}

void DenseLayer(ProgramDrawer& d, int x) {
  if (RankOf(d, x) < 2 || d.dims(x).back() > 600) return;
  x = Floating(d, x);
  const DType dtype = d.value(x).dtype();
  const int64_t k = d.dims(x).back();
  const int64_t n = d.Among<int64_t>({1, 3, 16, 37, std::min<int64_t>(k, 70)});
  const bool flipped = d.OneIn(3);
  const bool batched = RankOf(d, x) > 2;
  const int weights =
      d.AddConstant(d.DrawNoise(flipped ? Dims{n, k} : Dims{k, n}, dtype));
  const int product = d.Add("matmul", x, weights, [=](T a, T b) {
    return batched ? BatchMatMul(a, b, {.adjoint_b = flipped})
                   : MatMul(a, b, {.transpose_b = flipped});
  });
  if (product == x || d.OneIn(3)) return;
  d.Add("bias and relu", product, d.AddConstant(d.DrawNoise({n}, dtype)),
        [](T a, T b) { return Relu(BiasAdd(a, b)); });
}

void InnerProducts(ProgramDrawer& d, int x) {
  if (RankOf(d, x) < 2) return;
  const Dims dims = d.dims(x);
  const bool of_rows = dims[dims.size() - 2] < dims.back();
  d.Add("inner products", Floating(d, x), [of_rows](T a) {
    return BatchMatMul(a, Tanh(a), {!of_rows, of_rows}) * 0.125;
  });
}

// Shapes and positions that follow from the values of `x`.
void ValueDependent(ProgramDrawer& d, int x) {
  if (RankOf(d, x) == 0 || d.dims(x)[0] == 0) return;
  const auto [name, run] = d.Among<std::pair<const char*, Tensor (*)(T, T)>>({
      {"where", [](T a, T) { return Cast(Where(a > 0.5) % 5, kFloat); }},
      {"row", [](T a, T i) { return a[i]; }},
      {"rows", [](T a, T i) { return a[Slice(i, kOpen)]; }},
      {"range", [](T, T i) { return Range(i % 7 + 1); }},
      {"fill", [](T a, T i) { return Fill({i % 3 + 1, 2}, Sum(a)); }},
  });
  x = Floating(d, x);
  const int position = d.Add(
      "position", x, [](T a) { return Sum(Cast(a > 0, kInt32)) % Dim(a, 0); });
  d.Add(name, x, position, run);
}

void Dropout(ProgramDrawer& d, int x) {
  const int64_t seed = d.Below(100);
  d.Add("dropout", x, [seed](T a) {
    return Select(StatelessRandomUniform(ShapeOf(a), {seed, 1}) < 0.8, a,
                  ZerosLike(a));
  });
}

void VariableUse(ProgramDrawer& d, int x) {
  x = CastTo(d, x, kFloat);
  const Variable v = d.PickVariable(d.value(x));
  using Use = Tensor (*)(const Variable&, T);
  const auto [name, use] = d.Among<std::pair<const char*, Use>>({
      {"read", [](const Variable& w, T) { return w.Read(); }},
      {"read, then add",
       [](const Variable& w, T a) {
         Tensor before = w;
         w += Tanh(before + Sum(a));
         return before;
       }},
      {"subtract in place",
       [](const Variable& w, T a) {
         w -= Fill(ShapeOf(w), Tanh(Sum(a)));
         return a;
       }},
      {"assign",
       [](const Variable& w, T a) {
         w.Assign(w.shape().has_rank() ? Tanh(w) : a);
         return a;
       }},
  });
  d.Add(name, x, [v, use = use](T a) { return use(v, a); });
}

void Assertion(ProgramDrawer& d, int x) {
  d.Add("assert", x, [](T a) {
    Assert(Size(a) >= 0, "a size is negative", {a});
    return StopGradient(a);
  });
}

}  // namespace

void AddRandomLines(ProgramDrawer& drawer, int x) {
  // What is listed more often is drawn more often.
  drawer.Among(
      {Unary,          Unary,         Unary,       Unary,      Binary,
       Binary,         Binary,        Binary,      Binary,     Conversion,
       ByteView,       Permutation,   Permutation, Reshaping,  Reshaping,
       Repetition,     Slicing,       Slicing,     Joining,    Division,
       Reduction,      AlongLastAxis, DenseLayer,  DenseLayer, InnerProducts,
       ValueDependent, Dropout,       Assertion,   Burst,      VariableUse,
       VariableUse,    VariableUse})(drawer, x);
}

}  // namespace unified
