#include "core/shape_inference.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/memory/memory_charge.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/system/float_mode.h"

namespace unified {
namespace {

// An attribute can ask for millions of outputs, each of which takes about this
// much memory to plan, even if it is empty.
constexpr size_t kBytesPerOutput = 2048;
constexpr size_t kManyOutputs = 1024;

bool IsIndexType(DType dtype) { return dtype == kInt32 || dtype == kInt64; }

// A few ops take int16 indices too, though those are not followed.
bool HasIntValue(const TensorInfo& info) {
  return info.value != nullptr &&
         (IsIndexType(info.dtype) || info.dtype == kInt16);
}

bool IsFollowed(const TensorInfo& info) {
  const int64_t count = info.shape.num_elements();
  return IsIndexType(info.dtype) && count != kAny && count <= kMaxFollowedInts;
}

}  // namespace

PartialInts SizesAsInts(const Shape& shape) {
  PartialInts sizes;
  for (const int64_t size : shape.dims()) {
    sizes.push_back(size == kAny ? std::nullopt : std::optional(size));
  }
  return sizes;
}

TensorInfo TensorInfo::OfConstant(Array array) {
  TensorInfo info{array.dtype(), array.shape()};
  info.value = std::make_shared<const Array>(std::move(array));
  return info;
}

std::optional<PartialInts> ShapeContext::partial_ints(int i) const {
  const TensorInfo& info = input(i);
  if (HasIntValue(info)) {
    const Dims values = IntsOf(*info.value);
    return PartialInts(values.begin(), values.end());
  }
  if (!IsFollowed(info)) return std::nullopt;
  return info.ints.empty() ? PartialInts(info.shape.num_elements()) : info.ints;
}

std::optional<Dims> ShapeContext::ints(int i) const {
  const TensorInfo& info = input(i);
  if (HasIntValue(info)) return IntsOf(*info.value);
  if (!IsFollowed(info) || std::ssize(info.ints) != info.shape.num_elements())
    return std::nullopt;
  Dims values;
  for (const std::optional<int64_t>& value : info.ints) {
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

void ShapeContext::set_output_ints(int i, PartialInts ints) {
  TensorInfo& info = outputs_[i];
  if (IsFollowed(info) && std::ssize(ints) == info.shape.num_elements())
    info.ints = std::move(ints);
}

absl::Status InferOutputs(const OpRecord& record, const AttrMap& attrs,
                          absl::Span<const TensorInfo* const> inputs,
                          TensorInfos& outputs) {
  const DefaultFloatMode float_mode;
  UNIFIED_ASSIGN_OR_RETURN(const DTypeList dtypes,
                           ArgTypes(record.signature.outputs, attrs));
  if (dtypes.size() > kManyOutputs) [[unlikely]] {
    const uint64_t bytes = dtypes.size() * kBytesPerOutput;
    if (!FitsInMemory(bytes)) {
      return NoMemoryFor(Cat("the plan of ", dtypes.size(), " outputs"), bytes);
    }
  }
  outputs.clear();
  outputs.resize(dtypes.size());
  for (size_t i = 0; i < dtypes.size(); ++i) outputs[i].dtype = dtypes[i];
  if (!record.shape_rule) return absl::OkStatus();

  ShapeContext context(attrs, inputs, outputs);
  UNIFIED_RETURN_IF_ERROR(record.shape_rule(context));
  for (const TensorInfo& output : outputs)
    UNIFIED_RETURN_IF_ERROR(CheckShape(output.shape));
  return absl::OkStatus();
}

}  // namespace unified
