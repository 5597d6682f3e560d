#include "ops/variants/rows.h"

#include <algorithm>
#include <string_view>

#include "core/op_context.h"
#include "core/op_record.h"
#include "core/status.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

// Planning an op costs more per row than copying a small one does. So long
// lists go in blocks, which share a plan.
constexpr int64_t kBlock = 256;

// Runs `op` on `inputs` and then `others`, and appends its outputs.
absl::Status Run(KernelHost& host, std::string_view op, const AttrMap& attrs,
                 absl::Span<const Array> inputs, ArrayRefs others,
                 std::vector<Array>& results) {
  std::vector<const Array*> all;
  all.reserve(inputs.size() + others.size());
  for (const Array& input : inputs) all.push_back(&input);
  all.insert(all.end(), others.begin(), others.end());
  ArrayList outputs;
  UNIFIED_RETURN_IF_ERROR(
      host.RunOp(*OpRegistry::Global().Find(op), attrs, {}, all, outputs));
  for (const Array& output : outputs) {
    UNIFIED_ASSIGN_OR_RETURN(results.emplace_back(), output.Snapshot());
  }
  return absl::OkStatus();
}

absl::StatusOr<Array> FirstAxis() { return IntArray(kInt32, {0}, {}); }

AttrMap OneAttr(std::string_view name, int64_t value) {
  AttrMap attrs;
  attrs.Set(name, value);
  return attrs;
}

}  // namespace

absl::StatusOr<Array> NoRows(DType dtype, const Shape& row) {
  if (row.is_full()) return Array::Allocate(dtype, Chained({{0}, row}));
  return InvalidArgument("there are no items to tell the rest of the shape ",
                         Chained({{0}, row}));
}

absl::StatusOr<Array> StackRows(KernelHost& host,
                                absl::Span<const Array> rows) {
  std::vector<Array> blocks;
  for (size_t first = 0; first < rows.size(); first += kBlock) {
    UNIFIED_RETURN_IF_ERROR(
        Run(host, "Pack", {}, rows.subspan(first, kBlock), {}, blocks));
  }
  return ConcatRows(host, blocks);
}

absl::StatusOr<Array> ConcatRows(KernelHost& host,
                                 absl::Span<const Array> parts) {
  if (parts.size() == 1) return parts[0];
  UNIFIED_ASSIGN_OR_RETURN(const Array axis, FirstAxis());
  std::vector<Array> joined;
  UNIFIED_RETURN_IF_ERROR(Run(host, "ConcatV2", {}, parts, {&axis}, joined));
  return joined[0];
}

absl::StatusOr<std::vector<Array>> UnstackRows(KernelHost& host,
                                               const Array& whole) {
  Dims lengths;
  for (int64_t left = whole.shape()[0]; left > 0; left -= kBlock) {
    lengths.push_back(std::min(left, kBlock));
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Array> blocks,
                           SplitRows(host, whole, lengths));
  std::vector<Array> rows;
  for (const Array& block : blocks) {
    UNIFIED_RETURN_IF_ERROR(Run(
        host, "Unpack", OneAttr("num", block.shape()[0]), {}, {&block}, rows));
  }
  return rows;
}

absl::StatusOr<std::vector<Array>> SplitRows(
    KernelHost& host, const Array& whole, absl::Span<const int64_t> lengths) {
  std::vector<Array> parts;
  if (lengths.empty()) return parts;
  UNIFIED_ASSIGN_OR_RETURN(const Array sizes,
                           IntArray(kInt64, lengths, {std::ssize(lengths)}));
  UNIFIED_ASSIGN_OR_RETURN(const Array axis, FirstAxis());
  UNIFIED_RETURN_IF_ERROR(Run(host, "SplitV",
                              OneAttr("num_split", std::ssize(lengths)), {},
                              {&whole, &sizes, &axis}, parts));
  return parts;
}

}  // namespace unified
