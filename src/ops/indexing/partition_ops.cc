// Ops that group elements by value. They size their own outputs, on the host.

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/dtypes.h"
#include "core/memory/hash_room.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/indexing/index_gradients.h"
#include "ops/int_inputs.h"
#include "ops/nested_ops.h"
#include "ops/shape_rules.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

// Copies run `from_row` of `source` to run `to_row` of `target`, where a run is
// `length` elements.
void CopyRow(const Array& source, int64_t from_row, Array& target,
             int64_t to_row, int64_t length) {
  if (length == 0) return;
  if (source.dtype() == kString) {
    std::copy_n(
        static_cast<const std::string*>(source.data()) + from_row * length,
        length,
        static_cast<std::string*>(target.mutable_data()) + to_row * length);
    return;
  }
  const size_t bytes = length * ElementSize(source.dtype());
  std::memcpy(static_cast<std::byte*>(target.mutable_data()) + to_row * bytes,
              static_cast<const std::byte*>(source.data()) + from_row * bytes,
              bytes);
}

// What equal elements share, or nothing for a NaN, which equals no other. A
// denormal counts as zero, as it does in every kernel.
template <typename T>
auto IdentityOf(const T& x) {
  if constexpr (std::same_as<T, std::string>) {
    return std::optional<std::string_view>(x);
  } else if constexpr (std::integral<T>) {
    return std::optional(static_cast<uint64_t>(x));
  } else if constexpr (std::floating_point<T>) {
    if (std::isnan(x)) return std::optional<uint64_t>();
    const double flushed = std::abs(x) < std::numeric_limits<T>::min() ? 0 : x;
    return std::optional(std::bit_cast<uint64_t>(flushed));
  } else {
    return IdentityOf(static_cast<float>(x));
  }
}

// Numbers groups of equal elements in the order in which they first occur.
struct Groups {
  template <typename Key>
  void Add(const std::optional<Key>& key,
           absl::flat_hash_map<Key, int64_t>& known) {
    const int64_t next = std::ssize(firsts);
    MakeRoomFor(1, known);
    const int64_t group =
        key ? known.try_emplace(*key, next).first->second : next;
    if (group == next) {
      firsts.push_back(std::ssize(of_element));
      sizes.push_back(0);
    }
    ++sizes[group];
    of_element.push_back(group);
  }

  WorkingVector<int64_t> of_element;
  WorkingVector<int64_t> firsts;
  WorkingVector<int64_t> sizes;
};

Groups GroupEqual(const Array& x) {
  Groups groups;
  groups.of_element.reserve(x.num_elements());
  VisitDType(x.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (!IsComplex(kDTypeOf<T>)) {
      using Key = typename decltype(IdentityOf(T()))::value_type;
      absl::flat_hash_map<Key, int64_t> known;
      for (const T& element : x.values<T>()) {
        groups.Add(IdentityOf(element), known);
      }
    }
  });
  return groups;
}

absl::Status UniqueShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "the input"));
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, {i == 1 ? c.shape(0)[0] : kAny});
  }
  return absl::OkStatus();
}

absl::Status UniqueKernel(KernelContext& c, bool counts) {
  const Array& x = c.input(0);
  const Groups groups = GroupEqual(x);
  const Shape shape = {std::ssize(groups.firsts)};
  UNIFIED_ASSIGN_OR_RETURN(Array y, Array::Allocate(x.dtype(), shape));
  for (int64_t i = 0; i < shape[0]; ++i) CopyRow(x, groups.firsts[i], y, i, 1);
  c.set_output(0, std::move(y));

  const DType dtype = c.attr<DType>("out_idx");
  UNIFIED_ASSIGN_OR_RETURN(Array indices,
                           IntArray(dtype, groups.of_element, x.shape()));
  c.set_output(1, std::move(indices));
  if (!counts) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(Array sizes, IntArray(dtype, groups.sizes, shape));
  c.set_output(2, std::move(sizes));
  return absl::OkStatus();
}

absl::Status DifferenceShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "x"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "y"));
  for (const int i : {0, 1}) c.set_output(i, {kAny});
  return absl::OkStatus();
}

absl::Status DifferenceKernel(KernelContext& c) {
  const Array& x = c.input(0);
  const int64_t excluded = c.input(1).num_elements();
  UNIFIED_ASSIGN_OR_RETURN(const Array axis, IntArray(kInt32, {0}, {}));
  UNIFIED_ASSIGN_OR_RETURN(
      const Array both, RunNested(c, "ConcatV2", {}, {&c.input(1), &x, &axis}));
  const Groups groups = GroupEqual(both);
  WorkingVector<int64_t> kept;
  for (int64_t i = 0; i < x.num_elements(); ++i) {
    if (groups.firsts[groups.of_element[excluded + i]] >= excluded) {
      kept.push_back(i);
    }
  }
  const Shape shape = {std::ssize(kept)};
  UNIFIED_ASSIGN_OR_RETURN(Array out, Array::Allocate(x.dtype(), shape));
  for (int64_t i = 0; i < shape[0]; ++i) CopyRow(x, kept[i], out, i, 1);
  c.set_output(0, std::move(out));
  UNIFIED_ASSIGN_OR_RETURN(Array indices,
                           IntArray(c.attr<DType>("out_idx"), kept, shape));
  c.set_output(1, std::move(indices));
  return absl::OkStatus();
}

absl::Status PartitionShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape row,
                           AxesAfter(c, 0, "data", 1, "partitions"));
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, Chained({{kAny}, row}));
  }
  return absl::OkStatus();
}

absl::Status PartitionKernel(KernelContext& c) {
  const Array& data = c.input(0);
  const absl::Span<const int32_t> partitions = c.input(1).values<int32_t>();
  const Shape row = AxesOf(data.shape(), c.input(1).shape().rank());
  WorkingVector<int64_t> sizes(c.attr<int64_t>("num_partitions"));
  for (const int32_t partition : partitions) {
    if (partition < 0 || partition >= std::ssize(sizes)) {
      return InvalidArgument("the partition ", partition, " is not in [0, ",
                             sizes.size(), ")");
    }
    ++sizes[partition];
  }
  std::vector<Array> parts(sizes.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(
        parts[i], Array::Allocate(data.dtype(), Chained({{sizes[i]}, row})));
  }
  const int64_t length = row.num_elements();
  for (int64_t i = std::ssize(partitions); i-- > 0;) {
    CopyRow(data, i, parts[partitions[i]], --sizes[partitions[i]], length);
  }
  for (int i = 0; i < std::ssize(parts); ++i) {
    c.set_output(i, std::move(parts[i]));
  }
  return absl::OkStatus();
}

// The number of rows that holds `indices` as well as `rows` others.
template <typename Range>
absl::StatusOr<int64_t> RowsToHold(const Range& indices, int64_t rows) {
  for (const int64_t index : indices) {
    if (index < 0) return InvalidArgument("the index ", index, " is negative");
    rows = std::max(rows, index + 1);
  }
  return rows;
}

// The first half of the inputs are the indices, and the second half the data.
absl::Status StitchShapes(ShapeContext& c) {
  const int count = c.num_inputs() / 2;
  Shape row = Shape::Unknown();
  int64_t rows = 0;
  for (int i = 0; i < count; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(const Shape own,
                             AxesAfter(c, count + i, "data", i, "its indices"));
    const absl::StatusOr<Shape> merged = MergeShapes(row, own);
    if (!merged.ok()) {
      return InvalidArgument("data ", i, " has rows of shape ", own,
                             ", but the data before it has ", row);
    }
    row = *merged;
    const std::optional<Dims> indices = c.ints(i);
    if (!indices) rows = kAny;
    if (rows == kAny) continue;
    UNIFIED_ASSIGN_OR_RETURN(rows, RowsToHold(*indices, rows));
  }
  c.set_output(0, Chained({{rows}, row}));
  return absl::OkStatus();
}

// The last of equal indices wins, and a row that none names is zero.
absl::Status StitchKernel(KernelContext& c) {
  const auto indices = c.inputs().first(c.inputs().size() / 2);
  const auto data = c.inputs().last(indices.size());
  int64_t rows = 0;
  for (const Array& part : indices) {
    UNIFIED_ASSIGN_OR_RETURN(rows, RowsToHold(part.values<int32_t>(), rows));
  }
  const Shape row = AxesOf(data[0].shape(), indices[0].shape().rank());
  UNIFIED_ASSIGN_OR_RETURN(
      Array merged, Array::Allocate(data[0].dtype(), Chained({{rows}, row})));
  if (merged.dtype() != kString) {
    std::fill_n(static_cast<std::byte*>(merged.mutable_data()),
                merged.byte_size(), std::byte{0});
  }
  const int64_t length = row.num_elements();
  for (size_t i = 0; i < indices.size(); ++i) {
    int64_t from = 0;
    for (const int32_t to : indices[i].values<int32_t>()) {
      CopyRow(data[i], from++, merged, to, length);
    }
  }
  c.set_output(0, std::move(merged));
  return absl::OkStatus();
}

const OpFamily kPartitionOps([](OpRegistry& ops) {
  const OpBuilder::Specs unique_attrs = {"T: {real, bool, string}",
                                         "out_idx: {int32, int64} = int32"};
  ops.Add("Unique", "The distinct elements, and which of them each element is.")
      .Attrs(unique_attrs)
      .Inputs({"x: T"})
      .Outputs({"y: T", "idx: out_idx"})
      .Shapes(UniqueShapes)
      .Kernel([](KernelContext& c) { return UniqueKernel(c, false); })
      .Gradient({"idx"}, UniqueGradient);
  ops.Add("UniqueWithCounts", "Unique, and how often each element occurs.")
      .Attrs(unique_attrs)
      .Inputs({"x: T"})
      .Outputs({"y: T", "idx: out_idx", "count: out_idx"})
      .Shapes(UniqueShapes)
      .Kernel([](KernelContext& c) { return UniqueKernel(c, true); })
      .Gradient({"idx"}, UniqueGradient);
  ops.Add("ListDiff", "The elements of x that y lacks, and their positions.")
      .Attrs(unique_attrs)
      .Inputs({"x: T", "y: T"})
      .Outputs({"out: T", "idx: out_idx"})
      .Shapes(DifferenceShapes)
      .Kernel(DifferenceKernel);
  ops.Add("DynamicPartition", "Deals out rows among several tensors.")
      .Attrs({"num_partitions: int >= 1", "T: type"})
      .Inputs({"data: T", "partitions: int32"})
      .Outputs({"outputs: num_partitions * T"})
      .Shapes(PartitionShapes)
      .Kernel(PartitionKernel)
      .Gradient({"shapes"}, PartitionGradient);
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    ops.Add(name, "Puts the rows of several tensors at given indices in one.")
        .Attrs({"N: int >= 1", "T: type"})
        .Inputs({"indices: N * int32", "data: N * T"})
        .Outputs({"merged: T"})
        .Shapes(StitchShapes)
        .Kernel(StitchKernel)
        .Gradient({}, StitchGradient);
  }
});

}  // namespace
}  // namespace unified
