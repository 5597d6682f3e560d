// A .npz file is a zip archive with a .npy file for each array.

#include <set>

#include "core/exceptions.h"
#include "core/status.h"
#include "formats/array_files.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/npy.h"
#include "formats/zip.h"
#include "unified_api/numpy.h"

namespace unified {
namespace {

constexpr std::string_view kEnding = ".npy";

absl::StatusOr<std::string> SerializeNpz(const NamedArrays& arrays) {
  std::vector<ZipMember> members;
  std::set<std::string_view> names;
  for (const auto& [name, array] : arrays) {
    if (!names.insert(name).second) {
      return InvalidArgument("two arrays are named ", Quoted(name));
    }
    absl::StatusOr<std::string> npy = SerializeNpy(array);
    if (!npy.ok()) return Annotate(npy.status(), Quoted(name));
    members.push_back({Cat(name, kEnding), *std::move(npy)});
  }
  return Zip(members);
}

}  // namespace

absl::StatusOr<NamedArrays> ParseNpz(std::string_view bytes) {
  const FileKind kind = KindOf(bytes);
  if (kind != FileKind::kNpz && kind != FileKind::kZip) {
    return NotA(".npz file", bytes);
  }
  UNIFIED_ASSIGN_OR_RETURN(std::vector<ZipMember> members, Unzip(bytes));
  NamedArrays arrays;
  for (auto& [name, npy] : members) {
    const absl::StatusOr<Array> array = ParseNpy(std::exchange(npy, {}));
    if (!array.ok()) {
      return Annotate(array.status(), Cat("its member ", Quoted(name)));
    }
    if (name.ends_with(kEnding)) name.resize(name.size() - kEnding.size());
    arrays.emplace_back(name, *array);
  }
  return arrays;
}

absl::StatusOr<NamedArrays> LoadNpz(const std::string& path) try {
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return WhileReading(path, ParseNpz(bytes));
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status SaveNpz(const std::string& path, const NamedArrays& arrays) try {
  const absl::StatusOr<std::string> bytes = SerializeNpz(arrays);
  return bytes.ok() ? WriteFile(path, *bytes)
                    : WhileWriting(path, bytes.status());
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
