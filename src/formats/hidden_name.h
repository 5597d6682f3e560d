// The names under which files and folders are written before they take their
// place, and what a killed process leaves under them.

#ifndef UNIFIED_API_SRC_FORMATS_HIDDEN_NAME_H_
#define UNIFIED_API_SRC_FORMATS_HIDDEN_NAME_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace unified {

// ".NAME.unified-N" beside NAME, with the lowest N that is free, so that old
// ones are found without listing the folder. Its owner holds a lock on it,
// which ends with the process: one that is not locked has been abandoned.
class HiddenName {
 public:
  enum class Kind : uint8_t { kFile, kFolder };

  // Makes an empty file or folder, which the caller must move or remove.
  static absl::StatusOr<HiddenName> Beside(const std::string& target,
                                           Kind kind);
  // Calls `clear` for each that this user has abandoned, and locks it
  // meanwhile. Where there are no locks it finds none.
  static void ForEachAbandoned(
      const std::string& target, Kind kind,
      absl::FunctionRef<void(const std::string& path)> clear);

  HiddenName(HiddenName&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~HiddenName();

  const std::string& path() const { return path_; }
  // A file's is open for writing.
  int descriptor() const { return descriptor_; }
  // Whether the name has been given up, so that it may be another's by now.
  bool IsGone() const;

 private:
  HiddenName(std::string path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_HIDDEN_NAME_H_
