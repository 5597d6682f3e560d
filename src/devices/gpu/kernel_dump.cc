#include "devices/gpu/kernel_dump.h"

#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/status.h"

namespace unified::gpu {

absl::Status DumpKernel(const KernelSource& source) {
  const char* const folder = secure_getenv("UNIFIED_GPU_DUMP");
  if (folder == nullptr || *folder == '\0') return absl::OkStatus();
  const std::string text = Render(source, Api::kCuda);
  const std::string path =
      absl::StrCat(folder, "/", source.name, "-",
                   absl::Hex(std::hash<std::string>()(text)), ".cu");
  std::ofstream file(path);
  file << text << std::flush;
  if (file) return absl::OkStatus();
  return FailedPrecondition("cannot write ", Quoted(path),
                            ", in the folder that UNIFIED_GPU_DUMP names");
}

}  // namespace unified::gpu
