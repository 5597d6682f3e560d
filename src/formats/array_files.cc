#include "formats/array_files.h"

#include <utility>

#include "core/dtypes.h"
#include "core/status.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/folder.h"
#include "formats/npy.h"
#include "unified_api/checkpoint.h"
#include "unified_api/safetensors.h"

namespace unified {
namespace {

absl::StatusOr<NamedArrays> ReadAll(const Checkpoint& checkpoint) {
  NamedArrays arrays;
  for (const Spec& tensor : checkpoint.tensors()) {
    if (!VisitDType(tensor.dtype, [](auto) {})) continue;
    UNIFIED_ASSIGN_OR_RETURN(Array array, checkpoint.Read(tensor.name));
    arrays.emplace_back(tensor.name, std::move(array));
  }
  return arrays;
}

absl::StatusOr<NamedArrays> Parse(std::string_view bytes) {
  const FileKind kind = KindOf(bytes);
  if (kind == FileKind::kSafetensors)
    return ParseSafetensors(ByteSource(bytes));
  if (IsZip(bytes)) return ParseNpz(bytes);
  if (kind != FileKind::kNpy) {
    return NotA(".npy, .npz or .safetensors file or a checkpoint", bytes);
  }
  UNIFIED_ASSIGN_OR_RETURN(Array array, ParseNpy(bytes));
  return NamedArrays{{"", std::move(array)}};
}

}  // namespace

absl::StatusOr<NamedArrays> LoadArrays(const std::string& path) {
  const absl::StatusOr<FileKind> kind = KindOfFile(path);
  if (kind.ok() && *kind == FileKind::kSafetensors)
    return LoadSafetensors(path);
  // A prefix is no file, and a shard may start with any bytes.
  if (!kind.ok() || *kind == FileKind::kCheckpoint ||
      *kind == FileKind::kCheckpointState ||
      EndingOf(path).starts_with(".data-")) {
    const absl::StatusOr<Checkpoint> checkpoint = Checkpoint::Open(path);
    if (checkpoint.ok()) return ReadAll(*checkpoint);
    const bool is_nothing =
        !Exists(path) && absl::IsNotFound(checkpoint.status());
    return is_nothing ? kind.status() : checkpoint.status();
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return WhileReading(path, Parse(bytes));
}

absl::Status SaveArrays(const std::string& path, const NamedArrays& arrays) {
  const std::string ending = EndingOf(path);
  if (ending == ".npz") return SaveNpz(path, arrays);
  if (ending == ".safetensors") return SaveSafetensors(path, arrays);
  if (ending == ".ckpt") return SaveCheckpoint(path, arrays);
  if (ending == ".index") {
    return SaveCheckpoint(path.substr(0, path.size() - ending.size()), arrays);
  }
  if (ending == ".npy" && arrays.size() == 1) {
    return SaveNpy(path, arrays.front().second);
  }
  return WhileWriting(
      path, ending == ".npy"
                ? InvalidArgument("a .npy file holds one array, but there are ",
                                  arrays.size(), "; use .npz")
                : InvalidArgument("its name must end in .npy, .npz, "
                                  ".safetensors, .ckpt or .index"));
}

}  // namespace unified
