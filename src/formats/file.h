// Reading and writing whole files, with errors that name the file and the
// cause.

#ifndef UNIFIED_API_SRC_FORMATS_FILE_H_
#define UNIFIED_API_SRC_FORMATS_FILE_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/hidden_name.h"

namespace unified {

// Reads a regular file or a pipe.
absl::StatusOr<std::string> ReadFile(const std::string& path);
// For the paths that a model names, where a pipe could only make it hang.
absl::StatusOr<std::string> ReadRegularFile(const std::string& path);

// Replaces the file in one step, so that a reader sees the old bytes or the new
// ones. Symbolic links are followed, and the file keeps its permissions. Pipes
// and devices are written in place.
absl::Status WriteFile(const std::string& path, std::string_view bytes);
// The same for bytes that lie in several places.
using Pieces = absl::Span<const std::string_view>;
absl::Status WritePieces(const std::string& path, Pieces pieces);

// These put "cannot read 'path'" or "cannot write 'path'" before a failure.
absl::Status WhileReading(std::string_view path, const absl::Status& status);
absl::Status WhileWriting(std::string_view path, const absl::Status& status);
template <typename T>
absl::StatusOr<T> WhileReading(std::string_view path,
                               absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return WhileReading(path, result.status());
}

// The part of the file's name from its last dot on, in lower case, or "".
std::string EndingOf(std::string_view path);

// With its closing slash; "" for a bare name.
std::string FolderOf(const std::string& path);

// Fails if the system would not see all of `path`.
absl::Status CheckPath(const std::string& path);

// What `path` leads to, which need not exist.
absl::StatusOr<std::string> FollowLinks(std::string path);

// Has the names in a folder reach the disk, where the file system can.
void SyncFolder(const std::string& folder);

// A finished file that is removed again unless it is moved to its place.
class TemporaryFile {
 public:
  // Writes it to the disk, in the folder of `target` and with the permissions
  // of that if it exists. Removes what killed processes have left of theirs.
  static absl::StatusOr<TemporaryFile> Beside(const std::string& target,
                                              Pieces pieces);

  TemporaryFile(TemporaryFile&& other) noexcept = default;
  ~TemporaryFile();

  const std::string& path() const { return name_.path(); }
  // Replaces what is at `target`, even a symbolic link.
  absl::Status MoveTo(const std::string& target);

 private:
  explicit TemporaryFile(HiddenName name) : name_(std::move(name)) {}

  HiddenName name_;
};

// To a descriptor. No signal is raised if that fails.
absl::Status WriteAll(int descriptor, Pieces pieces);

// Owns a file descriptor; a negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  // Opens a file for reading, and never waits. A failure is left in `errno`.
  explicit Descriptor(const std::string& path);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  // From the current position to the end.
  absl::StatusOr<std::string> ReadAll() const;

 private:
  int number_;
};

// The status for a value of `errno`, with the system's words for it.
absl::Status SystemError(int error);

// Whether that value says that a file system, or a sandbox, lacks a call.
bool MeansUnsupported(int error);

absl::Status TooLargeForMemory();

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_FILE_H_
