// Looking into folders, and replacing one as a whole.

#ifndef UNIFIED_API_SRC_FORMATS_FOLDER_H_
#define UNIFIED_API_SRC_FORMATS_FOLDER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace unified {

// These follow symbolic links.
bool Exists(const std::string& path);
bool IsFolder(const std::string& path);

// The names in a folder, sorted. "" is the working directory.
absl::StatusOr<std::vector<std::string>> ListFolder(const std::string& path);

// Makes a folder and those above it, unless they exist.
absl::Status MakeFolders(const std::string& path);

// Removes a folder and all in it, as far as it can.
void RemoveFolder(const std::string& path) noexcept;

// Has `fill` write into a new folder, and puts that in the place of `path` in
// one step. Files must be on the disk when `fill` returns, as WriteFile leaves
// them. On a file system that cannot exchange two names, a crash between two
// renames leaves the old folder whole under a hidden name beside `path`. The
// next call first finishes or undoes what a crash has left.
//
// A folder that is there already must be empty or hold one of `markers`. What
// it has under those names, or under paths that begin as one of `other_parts`,
// goes, as does what `fill` writes anew. The rest is somebody else's, and moves
// to the new folder.
absl::Status WriteFolder(
    const std::string& path, absl::Span<const std::string_view> markers,
    absl::FunctionRef<absl::Status(const std::string& folder)> fill,
    absl::Span<const std::string_view> other_parts = {});

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_FOLDER_H_
