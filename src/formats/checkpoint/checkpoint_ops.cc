// The ops of TensorFlow's savers.

#include <unistd.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/file_access.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/checksum.h"
#include "formats/checkpoint/mount.h"
#include "formats/checkpoint/open.h"
#include "formats/checkpoint/slice_files.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/folder.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

absl::Span<const std::string> Strings(const KernelContext& c, int input) {
  return c.input(input).values<std::string>();
}

absl::Status CheckCount(const ShapeContext& c, int input, std::string_view name,
                        int64_t count) {
  const Shape& shape = c.shape(input);
  if (shape.rank() <= 1 &&
      (!shape.is_full() || shape.num_elements() == count)) {
    return absl::OkStatus();
  }
  return InvalidArgument(name, " must have ", Count(count, "element"),
                         ", one for each tensor, but has the shape ", shape);
}

// Nothing for "", which stands for the whole tensor.
absl::StatusOr<std::optional<TensorSlice>> SliceOf(std::string_view text) {
  if (text.empty()) return std::nullopt;
  UNIFIED_ASSIGN_OR_RETURN(TensorSlice slice, TensorSlice::Parse(text));
  return std::optional(std::move(slice));
}

// The inputs of all these ops start with a path and the names. All but Save and
// Restore have slices next.
constexpr int kPath = 0;
constexpr int kNames = 1;
constexpr int kSlices = 2;

absl::Status RestoreShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, kPath, "the path"));
  UNIFIED_RETURN_IF_ERROR(CheckCount(c, kNames, "the names", c.num_outputs()));
  if (c.num_inputs() <= kSlices) return absl::OkStatus();
  UNIFIED_RETURN_IF_ERROR(
      CheckCount(c, kSlices, "the slices", c.num_outputs()));
  const Array* slices = c.input(kSlices).value.get();
  for (int i = 0; slices != nullptr && i < c.num_outputs(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(const auto slice,
                             SliceOf(slices->values<std::string>()[i]));
    if (slice) c.set_output(i, Shape(slice->box.sizes));
  }
  return absl::OkStatus();
}

absl::StatusOr<Array> RestoreOne(const CheckpointReader& reader,
                                 std::string_view name, DType dtype,
                                 std::string_view slice_text) {
  UNIFIED_ASSIGN_OR_RETURN(const auto slice, SliceOf(slice_text));
  UNIFIED_ASSIGN_OR_RETURN(const Spec* tensor, reader.Require(name));
  if (tensor->dtype != dtype || (slice && slice->shape != tensor->shape)) {
    return InvalidArgument(
        Quoted(name), " is to be ", dtype, slice ? slice->shape.ToString() : "",
        ", but ", reader.label(), " has ", tensor->dtype, tensor->shape);
  }
  return reader.Read(*tensor, slice ? slice->box : Box::Whole(tensor->shape));
}

// Keras writes each weight twice, under two names. Equal arrays can share their
// memory, since a variable copies a shared value before it updates that.
class DistinctArrays {
 public:
  // `value`, or an earlier array that is equal to it.
  Array Add(Array value) {
    if (value.dtype() == kString) return value;
    const uint32_t crc =
        Crc32c({static_cast<const char*>(value.data()), value.byte_size()});
    const Array& first = by_crc_.try_emplace(crc, value).first->second;
    return SameBits(first, value) ? first : value;
  }

 private:
  std::map<uint32_t, Array> by_crc_;
};

absl::Status Restore(KernelContext& c, const FileAccess& access,
                     absl::Span<const DType> dtypes) {
  const std::string& prefix = Strings(c, kPath)[0];
  CheckpointReaderPtr reader = MountedCheckpoint::Find(prefix);
  if (reader == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(reader, OpenCheckpoint(prefix, access));
  }
  const bool has_slices = c.inputs().size() > kSlices;
  DistinctArrays values;
  for (int i = 0; i < c.num_outputs(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(
        Array value, RestoreOne(*reader, Strings(c, kNames)[i], dtypes[i],
                                has_slices ? Strings(c, kSlices)[i] : ""));
    c.set_output(i, values.Add(std::move(value)));
  }
  return absl::OkStatus();
}

absl::Status RestoreV1(KernelContext& c, const FileAccess& access) {
  return Restore(c, access, {c.attr<DType>("dt")});
}

absl::Status RestoreV2(KernelContext& c, const FileAccess& access) {
  return Restore(c, access, c.attr<std::vector<DType>>("dtypes"));
}

// How many tensors one of the three save ops has, as its last inputs.
int CountSaved(const OpContext& c, std::string_view types_attr) {
  return static_cast<int>(c.attr<std::vector<DType>>(types_attr).size());
}

ShapeRule SaveShapes(std::string_view types_attr) {
  return [types_attr](ShapeContext& c) -> absl::Status {
    const int count = CountSaved(c, types_attr);
    UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, kPath, "the path"));
    UNIFIED_RETURN_IF_ERROR(CheckCount(c, kNames, "the names", count));
    if (c.num_inputs() - count <= kSlices) return absl::OkStatus();
    return CheckCount(c, kSlices, "the slices", count);
  };
}

absl::StatusOr<std::vector<TensorToSave>> TensorsToSave(
    const KernelContext& c, std::string_view types_attr) {
  const absl::Span<const Array> values =
      c.inputs().last(CountSaved(c, types_attr));
  const bool has_slices = c.inputs().size() - values.size() > kSlices;
  std::vector<TensorToSave> tensors;
  for (size_t i = 0; i < values.size(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(auto slice,
                             SliceOf(has_slices ? Strings(c, kSlices)[i] : ""));
    tensors.push_back({Strings(c, kNames)[i], values[i], std::move(slice)});
  }
  return tensors;
}

absl::Status SaveV1(KernelContext& c, const FileAccess& access) {
  const std::string& path = Strings(c, kPath)[0];
  UNIFIED_RETURN_IF_ERROR(access.CheckWriteCheckpoint(path));
  // This format adds no ending, so a fed string could name any file.
  if (Exists(path) && !access.CheckWrite(path).ok()) {
    UNIFIED_ASSIGN_OR_RETURN(const FileKind kind, KindOfFile(path));
    if (kind != FileKind::kCheckpoint && kind != FileKind::kEmpty) {
      return access.CheckWrite(path);
    }
  }
  UNIFIED_ASSIGN_OR_RETURN(const auto tensors, TensorsToSave(c, "T"));
  return WriteSliceFile(path, tensors);
}

absl::Status SaveV2(KernelContext& c, const FileAccess& access) {
  const std::string& prefix = Strings(c, kPath)[0];
  UNIFIED_RETURN_IF_ERROR(access.CheckWriteCheckpoint(prefix));
  UNIFIED_ASSIGN_OR_RETURN(const auto tensors, TensorsToSave(c, "dtypes"));
  return WriteBundle(prefix, tensors);
}

absl::Status MergeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "checkpoint_prefixes"));
  return CheckScalar(c, 1, "destination_prefix");
}

absl::Status Merge(KernelContext& c, const FileAccess& access) {
  const std::string& prefix = Strings(c, 1)[0];
  UNIFIED_RETURN_IF_ERROR(access.CheckWriteCheckpoint(prefix));
  std::vector<std::string> sources;
  for (const std::string& source : Strings(c, 0)) {
    UNIFIED_RETURN_IF_ERROR(access.CheckWriteCheckpoint(source));
    if (!c.attr<bool>("allow_missing_files") || Exists(IndexPath(source))) {
      sources.push_back(source);
    }
  }
  UNIFIED_RETURN_IF_ERROR(MergeBundles(sources, prefix));
  if (!c.attr<bool>("delete_old_dirs")) return absl::OkStatus();
  for (const std::string& source : sources) {
    const std::string folder = FolderOf(source);
    // Only an empty folder goes, so not that of the result.
    if (access.CheckWriteCheckpoint(folder).ok()) rmdir(folder.c_str());
  }
  return absl::OkStatus();
}

absl::Status ShardNameShapes(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, i, "each input"));
  }
  c.set_output(0, {});
  return absl::OkStatus();
}

// Without the number of a shard, it gives the pattern that matches all.
absl::Status ShardName(KernelContext& c) {
  const auto number = [](const Array& input) {
    return absl::StrFormat("%05d", input.values<int32_t>()[0]);
  };
  UNIFIED_ASSIGN_OR_RETURN(Array name, Array::Allocate(kString, {}));
  name.mutable_values<std::string>()[0] =
      Cat(Strings(c, 0)[0], "-",
          c.inputs().size() == 3 ? number(c.input(1)) : "?????", "-of-",
          number(c.inputs().back()));
  c.set_output(0, std::move(name));
  return absl::OkStatus();
}

const OpFamily kCheckpointOps([](OpRegistry& ops) {
  ops.Add("RestoreV2", "Tensors, or slices of them, from a checkpoint.")
      .Attrs({"dtypes: list(type) >= 1"})
      .Inputs({"prefix: string", "tensor_names: string",
               "shape_and_slices: string"})
      .Outputs({"tensors: dtypes"})
      .Stateful()
      .Shapes(RestoreShapes)
      .Kernel(FileKernel{RestoreV2});
  ops.Add("Restore", "One tensor from a checkpoint.")
      .Attrs({"dt: type", "preferred_shard: int = -1"})
      .Inputs({"file_pattern: string", "tensor_name: string"})
      .Outputs({"tensor: dt"})
      .Stateful()
      .Shapes(RestoreShapes)
      .Kernel(FileKernel{RestoreV1});
  ops.Add("RestoreSlice", "A slice of one tensor from a checkpoint.")
      .Attrs({"dt: type", "preferred_shard: int = -1"})
      .Inputs({"file_pattern: string", "tensor_name: string",
               "shape_and_slice: string"})
      .Outputs({"tensor: dt"})
      .Stateful()
      .Shapes(RestoreShapes)
      .Kernel(FileKernel{RestoreV1});
  ops.Add("SaveV2", "Writes tensors, or slices of them, as a V2 checkpoint.")
      .Attrs({"dtypes: list(type) >= 1"})
      .Inputs({"prefix: string", "tensor_names: string",
               "shape_and_slices: string", "tensors: dtypes"})
      .Stateful()
      .Shapes(SaveShapes("dtypes"))
      .Kernel(FileKernel{SaveV2});
  ops.Add("Save", "Writes tensors as a V1 checkpoint.")
      .Attrs({"T: list(type) >= 1"})
      .Inputs({"filename: string", "tensor_names: string", "data: T"})
      .Stateful()
      .Shapes(SaveShapes("T"))
      .Kernel(FileKernel{SaveV1});
  ops.Add("SaveSlices", "Writes slices of tensors as a V1 checkpoint.")
      .Attrs({"T: list(type) >= 1"})
      .Inputs({"filename: string", "tensor_names: string",
               "shapes_and_slices: string", "data: T"})
      .Stateful()
      .Shapes(SaveShapes("T"))
      .Kernel(FileKernel{SaveV1});
  ops.Add("MergeV2Checkpoints", "Makes checkpoints the shards of a new one.")
      .Attrs(
          {"delete_old_dirs: bool = true", "allow_missing_files: bool = false"})
      .Inputs({"checkpoint_prefixes: string", "destination_prefix: string"})
      .Stateful()
      .Shapes(MergeShapes)
      .Kernel(FileKernel{Merge});
  ops.Add("ShardedFilename", "The name of one shard of a checkpoint.")
      .Inputs({"basename: string", "shard: int32", "num_shards: int32"})
      .Outputs({"filename: string"})
      .Shapes(ShardNameShapes)
      .Kernel(ShardName);
  ops.Add("ShardedFilespec", "The pattern for all shards of a checkpoint.")
      .Inputs({"basename: string", "num_shards: int32"})
      .Outputs({"filename: string"})
      .Shapes(ShardNameShapes)
      .Kernel(ShardName);
});

}  // namespace
}  // namespace unified
