#include "core/program/lowering.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace unified {
namespace {

// The dims that `a` and `b`, which are known to fit, broadcast to.
Dims BroadcastDims(absl::Span<const int64_t> a, absl::Span<const int64_t> b) {
  if (a.size() < b.size()) std::swap(a, b);
  Dims dims(a.begin(), a.end());
  for (size_t i = 0; i < b.size(); ++i) {
    if (b[i] != 1) dims[a.size() - b.size() + i] = b[i];
  }
  return dims;
}

int64_t Product(const Dims& dims, int64_t begin, int64_t end) {
  int64_t product = 1;
  for (int64_t axis = begin; axis < end; ++axis) product *= dims[axis];
  return product;
}

}  // namespace

View ProgramBuilder::Number(DType dtype, Scalar value) {
  absl::StatusOr<Array> array = value.ToArray(dtype);
  program_.status.Update(array.status());
  return array.ok() ? Constant(*std::move(array)) : Allocate(dtype, {});
}

View ProgramBuilder::Map(MapOp op, std::initializer_list<View> operands) {
  return EmitMap(op, MapResultType(op, std::prev(operands.end())->dtype),
                 operands);
}

View ProgramBuilder::Cast(const View& x, DType dtype) {
  return x.dtype == dtype ? x : EmitMap(MapOp::kCast, dtype, {x});
}

View ProgramBuilder::Bitcast(const View& x, DType dtype) {
  if (x.dtype == dtype) return x;
  const auto from = static_cast<int64_t>(ElementSize(x.dtype));
  const auto to = static_cast<int64_t>(ElementSize(dtype));
  if (from == to) return EmitMap(MapOp::kBitcast, dtype, {x});

  // Only fresh storage is sure to be aligned for a wider type.
  const View source = to > from ? Copy(x) : Dense(x);
  Dims dims = x.dims;
  if (to > from) {
    dims.pop_back();
  } else {
    dims.push_back(from / to);
  }
  View result = View::Dense(source.storage, dtype, std::move(dims));
  result.offset = source.offset * from / to;
  return result;
}

View ProgramBuilder::Reduce(ReduceOp op, const View& x,
                            absl::Span<const int64_t> axes) {
  const bool gives_index = op == ReduceOp::kArgMax || op == ReduceOp::kArgMin;
  View result = x;
  // Each run of neighbouring axes is one step, the innermost first.
  while (!axes.empty()) {
    const int64_t end = axes.back() + 1;
    int64_t begin = end;
    for (; !axes.empty() && axes.back() == begin - 1; axes.remove_suffix(1))
      --begin;

    Dims dims = result.dims;
    const int64_t outer = Product(dims, 0, begin);
    const int64_t length = Product(dims, begin, end);
    const int64_t inner = Product(dims, end, result.rank());
    if (length == 1 && !gives_index) continue;
    const View output =
        Allocate(gives_index ? kInt64 : x.dtype, {outer, inner});
    Emit(ReducePrimitive{op}, {Reshape(Dense(result), {outer, length, inner})},
         {output});
    std::fill(dims.begin() + begin, dims.begin() + end, 1);
    result = Reshape(output, dims);
  }
  return result;
}

View ProgramBuilder::Gemm(const View& a, const View& b) {
  const Dims batch =
      BroadcastDims(absl::MakeConstSpan(a.dims).first(a.rank() - 2),
                    absl::MakeConstSpan(b.dims).first(b.rank() - 2));
  const auto matrices = [&](int64_t rows, int64_t columns) {
    Dims dims = batch;
    dims.insert(dims.end(), {rows, columns});
    return dims;
  };
  const int64_t m = a.dims[a.rank() - 2];
  const int64_t k = a.dims.back();
  const int64_t n = b.dims.back();
  View product = Allocate(a.dtype, matrices(m, n));
  // Matrices that share their right factor are the rows of a taller one. A GPU
  // must decide that by the shapes alone, and would else copy the factor for
  // each.
  if (!batch.empty() && a.num_elements() > 0 && n > 0 &&
      b.num_elements() == k * n) {
    const int64_t rows = a.num_elements() / k;
    Emit(GemmPrimitive{}, {Reshape(a, {rows, k}), Reshape(b, {k, n})},
         {View::Dense(product.storage, product.dtype, {rows, n})});
    return product;
  }
  Emit(GemmPrimitive{},
       {Broadcast(a, matrices(m, k)), Broadcast(b, matrices(k, n))}, {product});
  return product;
}

View ProgramBuilder::Philox(const View& key, const View& counter,
                            int64_t blocks) {
  View words = Allocate(kUInt32, {blocks, 4});
  Emit(PhiloxPrimitive{}, {Dense(key), Dense(counter)}, {words});
  return words;
}

View ProgramBuilder::Dense(const View& x) { return x.is_dense() ? x : Copy(x); }

View ProgramBuilder::Whole(const View& x) {
  return program_.IsWhole(x) ? x : Copy(x);
}

View ProgramBuilder::Reshape(const View& x, absl::Span<const int64_t> dims) {
  if (std::optional<View> view = TryReshape(x, dims)) return *std::move(view);
  return View::Dense(Copy(x).storage, x.dtype, Dims(dims.begin(), dims.end()));
}

View ProgramBuilder::Concat(absl::Span<const View> parts, int axis) {
  if (parts.size() == 1) return parts[0];
  Dims dims = parts[0].dims;
  for (const View& part : parts.subspan(1)) dims[axis] += part.dims[axis];
  View whole = Allocate(parts[0].dtype, std::move(dims));
  int64_t start = 0;
  for (const View& part : parts) {
    CopyInto(part, SliceAxis(whole, axis, start, part.dims[axis]));
    start += part.dims[axis];
  }
  return whole;
}

void ProgramBuilder::CopyInto(const View& source, const View& destination) {
  Emit(CopyPrimitive{}, {source}, {destination});
}

void ProgramBuilder::Emit(Primitive primitive, std::vector<View> inputs,
                          std::vector<View> outputs) {
  const bool does_nothing = !std::holds_alternative<HostPrimitive>(primitive) &&
                            std::ranges::all_of(outputs, [](const View& view) {
                              return view.num_elements() == 0;
                            });
  if (does_nothing) return;
  program_.steps.push_back(
      {std::move(primitive), std::move(inputs), std::move(outputs), origin_});
}

View ProgramBuilder::EmitMap(MapOp op, DType dtype,
                             std::initializer_list<View> operands) {
  Dims dims;
  for (const View& operand : operands) dims = BroadcastDims(dims, operand.dims);
  MapPrimitive::Instruction instruction{op, dtype};
  std::vector<View> inputs;
  inputs.reserve(operands.size());
  for (const View& operand : operands) {
    instruction.operands[inputs.size()] = static_cast<int>(inputs.size());
    inputs.push_back(Broadcast(operand, dims));
  }
  View result = Allocate(dtype, std::move(dims));
  Emit(MapPrimitive{{instruction}, {static_cast<int>(operands.size())}},
       std::move(inputs), {result});
  return result;
}

View ProgramBuilder::Copy(const View& x) {
  View copy = Allocate(x.dtype, x.dims);
  CopyInto(x, copy);
  return copy;
}

}  // namespace unified
