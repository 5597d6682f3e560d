#include "devices/gpu/opencl/target.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "devices/gpu/opencl/host_guard.h"

namespace unified::gpu::opencl {
namespace {

struct ReleaseProgram {
  void operator()(cl_program program) const { Cl().release_program(program); }
};
using Program =
    std::unique_ptr<std::remove_pointer_t<cl_program>, ReleaseProgram>;

std::string LogOf(const Target& target, cl_program program) {
  size_t size = 0;
  Cl().get_build_info(program, target.device, CL_PROGRAM_BUILD_LOG, 0, nullptr,
                      &size);
  std::string log(size, '\0');
  Cl().get_build_info(program, target.device, CL_PROGRAM_BUILD_LOG, size,
                      log.data(), nullptr);
  return log.substr(0, log.find('\0'));
}

// Empty if the implementation gives none.
std::string BinaryOf(cl_program program) {
  size_t size = 0;
  Cl().get_program_info(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                        nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (size == 0 ||
      Cl().get_program_info(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes,
                            nullptr) != CL_SUCCESS) {
    return "";
  }
  return binary;
}

// The kernel keeps its program alive.
absl::StatusOr<cl_kernel> Build(const Target& target, cl_program program,
                                const std::string& name) {
  cl_int code = Cl().build_program(program, 1, &target.device,
                                   target.options.c_str(), nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE) {
    return Internal("OpenCL cannot compile the kernel ", name, ":\n",
                    LogOf(target, program));
  }
  UNIFIED_RETURN_IF_ERROR(Check(code, "build a program"));
  cl_kernel kernel = Cl().create_kernel(program, name.c_str(), &code);
  UNIFIED_RETURN_IF_ERROR(Check(code, "create a kernel"));
  return kernel;
}

absl::StatusOr<cl_kernel> FromBinary(const Target& target,
                                     const std::string& binary,
                                     const std::string& name) {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_int code = CL_SUCCESS;
  const Program program(Cl().program_of_binary(
      target.context, 1, &target.device, &size, &bytes, nullptr, &code));
  UNIFIED_RETURN_IF_ERROR(Check(code, "read a binary"));
  return Build(target, program.get(), name);
}

}  // namespace

absl::StatusOr<cl_kernel> BuildKernel(const Target& target,
                                      const KernelCache& cache,
                                      const std::string& name,
                                      const std::string& text) {
  const HostGuard guard;
  const std::string key =
      absl::StrCat(target.identity, "\n", target.options, "\n", text);
  if (const std::optional<std::string> binary = cache.Find(key)) {
    absl::StatusOr<cl_kernel> kernel = FromBinary(target, *binary, name);
    if (kernel.ok()) return kernel;
  }
  const char* characters = text.c_str();
  cl_int code = CL_SUCCESS;
  const Program program(
      Cl().program_of_source(target.context, 1, &characters, nullptr, &code));
  UNIFIED_RETURN_IF_ERROR(Check(code, "create a program"));
  UNIFIED_ASSIGN_OR_RETURN(cl_kernel kernel,
                           Build(target, program.get(), name));
  // Even for no cache: this makes PoCL finish compiling here, under the guard.
  if (const std::string binary = BinaryOf(program.get()); !binary.empty()) {
    cache.Store(key, binary);
  }
  return kernel;
}

}  // namespace unified::gpu::opencl
