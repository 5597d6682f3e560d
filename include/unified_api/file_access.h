// Which files a graph may touch.
//
// An op that the program runs or traces itself may touch any file. One that
// came from a GraphDef, a FunctionDef or a SavedModel may only
//
//   - read the folder that it was loaded from,
//   - read and write checkpoints at and under a path that the caller feeds, and
//   - do what a FileAccessGrant allows.
//
// Anything else is PermissionDenied. docs/checkpoints.md has the details.

#ifndef UNIFIED_API_FILE_ACCESS_H_
#define UNIFIED_API_FILE_ACCESS_H_

#include <cstdint>
#include <memory>
#include <string>

namespace unified {

// Lets all loaded graphs, on all threads, use a file, or a folder and all that
// is in it, for as long as it or a copy of it lives. The environment variables
// UNIFIED_ALLOW_READ and UNIFIED_ALLOW_WRITE, lists like PATH, do the same.
class [[nodiscard]] FileAccessGrant {
 public:
  enum Mode : uint8_t { kRead, kReadWrite };

  // `path` need not exist yet. A relative one starts at the present working
  // directory, and an empty one allows nothing.
  FileAccessGrant(const std::string& path, Mode mode);

 private:
  std::shared_ptr<const void> entry_;
};

}  // namespace unified

#endif  // UNIFIED_API_FILE_ACCESS_H_
