#include "formats/checkpoint/reader.h"

#include <algorithm>
#include <new>
#include <utility>

#include "core/dtypes.h"
#include "core/quoted_list.h"
#include "core/status.h"
#include "core/suggest.h"
#include "formats/file.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

// Fails unless `boxes`, which lie within `whole`, have each element once. The
// files must be known to hold that many.
absl::Status CheckTiling(absl::Span<const Box> boxes, const Box& whole) {
  int64_t covered = 0;
  for (const Box& box : boxes) covered += box.num_elements();
  if (covered < whole.num_elements()) {
    return NotFound("the stored slices have only ", covered, " of the ",
                    whole.num_elements(), " elements of ", whole);
  }
  const std::optional<Box> both = FindOverlap(boxes, whole);
  return both ? absl::DataLossError(Cat("two of its slices have ", *both))
              : absl::OkStatus();
}

}  // namespace

CheckpointReader::CheckpointReader(std::string_view path)
    : label_(path.empty() ? "the checkpoint"
                          : Cat("the checkpoint ", Quoted(path))) {}

void CheckpointReader::Add(Spec tensor, std::vector<Part> parts) {
  tensors_.push_back(std::move(tensor));
  parts_.push_back(std::move(parts));
}

const Spec* CheckpointReader::Find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(tensors_, name, {}, &Spec::name);
  return found != tensors_.end() && found->name == name ? &*found : nullptr;
}

absl::StatusOr<const Spec*> CheckpointReader::Require(
    std::string_view name) const {
  if (const Spec* tensor = Find(name)) return tensor;
  constexpr size_t kMostListed = 8;
  std::vector<std::string_view> names;
  for (const Spec& tensor : tensors_) names.push_back(tensor.name);
  return NotFound(label_, " has no tensor ", Quoted(name), "; it has ",
                  QuotedList(names, kMostListed), DidYouMean(name, names));
}

absl::StatusOr<Array> CheckpointReader::Read(const Spec& tensor,
                                             const Box& box) const {
  absl::StatusOr<Array> array;
  try {
    array = Assemble(tensor, box);
  } catch (const std::bad_alloc&) {
    array = TooLargeForMemory();
  }
  if (array.ok()) return array;
  return Annotate(array.status(),
                  Cat("cannot read ", Quoted(tensor.name), " from ", label_));
}

absl::StatusOr<Array> CheckpointReader::Assemble(const Spec& tensor,
                                                 const Box& box) const {
  if (!VisitDType(tensor.dtype, [](auto) {})) {
    return Unimplemented("arrays cannot hold its dtype, ", tensor.dtype);
  }
  std::vector<Part> parts;
  std::vector<Box> wanted;
  for (const Part& part : parts_[&tensor - tensors_.data()]) {
    if (std::optional<Box> both = Intersection(part.box, box)) {
      parts.push_back(part);
      wanted.push_back(*std::move(both));
    }
  }
  UNIFIED_RETURN_IF_ERROR(CheckStored(tensor, parts));
  UNIFIED_RETURN_IF_ERROR(CheckTiling(wanted, box));
  UNIFIED_ASSIGN_OR_RETURN(Array array,
                           Array::Allocate(tensor.dtype, Shape(box.sizes)));
  for (size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    if (const std::optional<int64_t> offset = ContiguousOffset(part.box, box)) {
      UNIFIED_RETURN_IF_ERROR(
          ReadPart(tensor, part,
                   static_cast<char*>(array.mutable_data()) +
                       *offset * ElementSize(tensor.dtype)));
      continue;
    }
    UNIFIED_ASSIGN_OR_RETURN(
        Array stored, Array::Allocate(tensor.dtype, Shape(part.box.sizes)));
    UNIFIED_RETURN_IF_ERROR(ReadPart(tensor, part, stored.mutable_data()));
    CopyBox(wanted[i], stored, part.box, array, box);
  }
  return array;
}

absl::StatusOr<Shape> StoredShape(const proto::TensorShapeProto& message) {
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ShapeFromProto(message));
  if (shape.is_full()) return shape;
  return absl::DataLossError(Cat("its shape, ", shape, ", is not full"));
}

absl::Status CheckVersion(const proto::CheckpointVersion& version) {
  if (version.min_consumer() <= kCheckpointVersion &&
      std::count(version.bad_consumers().begin(), version.bad_consumers().end(),
                 kCheckpointVersion) == 0) {
    return absl::OkStatus();
  }
  return Unimplemented("it has version ", version.producer(),
                       " of its format, and is not for readers of version ",
                       kCheckpointVersion);
}

}  // namespace unified
