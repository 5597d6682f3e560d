// A vendor's library, which is loaded at run time and never unloaded.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_SHARED_LIBRARY_H_
#define UNIFIED_API_SRC_DEVICES_GPU_SHARED_LIBRARY_H_

#include <string>

#include "absl/status/status.h"

namespace unified::gpu {

// The base of a table of functions, each of which is initialised with Find.
class SharedLibrary {
 public:
  // A path, or a name for the loader to look up.
  explicit SharedLibrary(std::string file);

  const std::string& file() const { return file_; }
  // NotFound if the file did not load, and FailedPrecondition if it lacks a
  // function. None may be called then.
  const absl::Status& status() const { return status_; }

 protected:
  template <typename Function>
  Function* Find(const char* symbol) {
    return reinterpret_cast<Function*>(FindSymbol(symbol));
  }

 private:
  void* FindSymbol(const char* symbol);

  std::string file_;
  void* handle_;
  absl::Status status_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_SHARED_LIBRARY_H_
