#include "devices/gpu/cuda/compiler.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/status.h"

namespace unified::gpu::cuda {
namespace {

bool Knows(const Nvrtc& nvrtc, int architecture) {
  int count = 0;
  nvrtc.count_architectures(&count);
  std::vector<int> known(count);
  nvrtc.get_architectures(known.data());
  return std::find(known.begin(), known.end(), architecture) != known.end();
}

}  // namespace

absl::StatusOr<CudaCompiler> CudaCompiler::Find(int major, int architecture) {
  const std::vector<std::string> files = ToolkitFiles("libnvrtc", major);
  absl::Status why = NotFound("the CUDA toolkit's NVRTC is missing: none of ",
                              Join(files), " loads");
  for (const std::string& file : files) {
    Nvrtc nvrtc(file);
    if (absl::IsNotFound(nvrtc.status())) continue;
    if (!nvrtc.status().ok()) {
      why = nvrtc.status();
    } else if (Knows(nvrtc, architecture)) {
      return CudaCompiler(std::move(nvrtc), architecture);
    } else {
      why = FailedPrecondition(file, " cannot compile for sm_", architecture);
    }
  }
  return why;
}

CudaCompiler::CudaCompiler(Nvrtc nvrtc, int architecture)
    : nvrtc_(std::move(nvrtc)),
      options_{Cat("--gpu-architecture=sm_", architecture),
               "--std=c++17",
               "--fmad=false",
               "--ftz=true",
               "--prec-div=true",
               "--prec-sqrt=true"} {
  int major = 0;
  int minor = 0;
  nvrtc_.get_version(&major, &minor);
  identity_ = Cat("NVRTC ", major, ".", minor, " ", Join(options_, " "));
  // NVRTC asks the loader for this by name, and the loader would not look in a
  // folder that is off its path.
  const std::string& file = nvrtc_.file();
  const SharedLibrary builtins(Cat(file.substr(0, file.rfind('/') + 1),
                                   "libnvrtc-builtins.so.", major, ".", minor));
}

absl::StatusOr<std::string> CudaCompiler::Compile(
    const std::string& name, const std::string& text) const {
  Opaque program = nullptr;
  Code code =
      nvrtc_.create(&program, text.c_str(), name.c_str(), 0, nullptr, nullptr);
  if (code != 0) {
    return Internal("NVRTC failed to create a program (error ", code, ")");
  }
  const absl::Cleanup destroy = [&] { nvrtc_.destroy(&program); };
  std::vector<const char*> options;
  for (const std::string& option : options_) options.push_back(option.c_str());
  code =
      nvrtc_.compile(program, static_cast<int>(options.size()), options.data());
  size_t size = 0;
  if (code == 0) code = nvrtc_.get_cubin_size(program, &size);
  std::string cubin(size, '\0');
  if (code == 0) code = nvrtc_.get_cubin(program, cubin.data());
  if (code == 0) return cubin;

  nvrtc_.get_log_size(program, &size);
  std::string log(size, '\0');
  nvrtc_.get_log(program, log.data());
  return Internal("NVRTC cannot compile the kernel ", name, " (error ", code,
                  "):\n", log.c_str());
}

}  // namespace unified::gpu::cuda
