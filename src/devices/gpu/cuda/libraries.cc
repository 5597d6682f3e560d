#include "devices/gpu/cuda/libraries.h"

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"

namespace unified::gpu::cuda {

absl::Status Cuda::Failure(Code code, std::string_view action) const {
  const char* text = nullptr;
  get_error_text(code, &text);
  return MakeStatus(
      code == kOutOfMemory ? absl::StatusCode::kResourceExhausted
                           : absl::StatusCode::kInternal,
      {"CUDA failed to ", action, ": ", text == nullptr ? "unknown" : text,
       " (error ", code, ")"});
}

const Cuda& Cu() {
  static const Cuda& library = *new Cuda;
  return library;
}

std::vector<std::string> ToolkitFiles(std::string_view library, int major) {
  constexpr int kOldestMajor = 12;
  // An empty one leaves the search to the loader.
  std::vector<std::string> folders = {"", "/usr/local/cuda/lib64/"};
  if (const char* home = secure_getenv("CUDA_HOME"); home && *home) {
    folders.insert(folders.begin() + 1, Cat(home, "/lib64/"));
  }
  if (const char* own = secure_getenv("UNIFIED_CUDA_LIBRARIES"); own && *own) {
    folders = {Cat(own, "/")};
  }
  std::vector<std::string> files;
  for (int version = major; version >= kOldestMajor; --version) {
    for (const std::string& folder : folders) {
      files.push_back(Cat(folder, library, ".so.", version));
    }
  }
  return files;
}

}  // namespace unified::gpu::cuda
