// Loads the shared libraries that register ops and kernels.
//
// libunified_api and the C library each hold a registry, so a plugin must call
// into the one that loads it. For a plugin written in C, libunified_api first
// loads a "plugin host": the C functions alone, linked against libunified_api
// and with the C library's soname, so that it stands in for that.

#ifndef UNIFIED_API_SRC_FORMATS_PLUGIN_H_
#define UNIFIED_API_SRC_FORMATS_PLUGIN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/op_record.h"

namespace unified {

// It lasts as long as the process.
struct Plugin {
  // What dlopen gave.
  void* library;
  std::vector<const OpRecord*> ops;
  bool has_kernels;
};

// These fail if one of its registrations does; the others then stay. Opening a
// library again has the first outcome. Messages do not name the file.

// For libunified_api. It takes both kinds of plugin, and fails in a program
// that links the static library.
absl::StatusOr<const Plugin*> OpenPlugin(const std::string& path);
// For the C library. A bare name is searched for, as dlopen does.
absl::StatusOr<const Plugin*> OpenPluginFromC(const std::string& name);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_PLUGIN_H_
